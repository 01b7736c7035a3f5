"""An XR's life under the model of Crossplane, with what the model leaves out.

Deletions take time, requirements are seeded from the last reconcile, and Crossplane can stop after any write.
"""

from itertools import count

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common.errors import FunctionError
from function.compose import response
from function.crossplane import observing
from function.crossplane.composite import reconcile
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import parse_pipeline
from function.crossplane.rendered import Observed
from function.crossplane.world import Store
from function.objects.kubernetes import Ref, is_being_deleted, meta
from function.objects.values import dig, merged
from tests.cases import XR_TYPE
from tests.compose.steps import HEALTHY, answer


class Foreign(dict):
    """Another function's step, which desires these resources by key whatever it observes."""

    def run(self, req):
        rsp = pb.RunFunctionResponse(desired=req.desired, context=req.context)
        for key, resource in self.items():
            rsp.desired.resources[key].resource.update(resource)
        return rsp


class Kinds:
    def __init__(self, schemas=()):
        self.schemas = dict(schemas)

    def schema(self, _api_version, kind):
        return self.schemas.get(kind)

    def namespaced(self, _api_version, kind):
        return not kind.startswith("Cluster")


class Cluster:
    """A step is its items, or a function of the request that gives them, or either of those paired with a spec."""

    def __init__(self, *objects, schemas=(), silent=False):
        self.objects = {Ref.of(each): each for each in objects}
        self.xr = XR_TYPE | {"metadata": {"name": "shop", "uid": "xr"}}
        self.log = []
        """What was created and deleted, in order."""
        self.refused = []
        """The names of the objects whose `spec.fixed` an apply would have changed."""
        self.calls = 0
        self._kinds, self._silent = Kinds(schemas), silent
        self._refs, self._seeds, self._uids = [], [], count(1)

    def reconcile(self, *steps, stop_after=None):
        """Return the round, or raise PipelineError. With `stop_after`, Crossplane restarts after so many writes."""
        steps = [step if isinstance(step, tuple) else (step, {}) for step in steps]
        pipeline = [self._step(str(index), spec) for index, (_, spec) in enumerate(steps)]
        definition = {"kind": "Composition", "metadata": {"name": "test"}, "spec": {"pipeline": pipeline}}
        observed = observing.by_key(self.objects[ref] for ref in self._refs if ref in self.objects)
        round_ = reconcile(
            Observed(self.xr, observed),
            parse_pipeline(definition, "test"),
            [lambda req, items=items: self._run(req, items) for items, _ in steps],
            Store(self.objects.values(), self._kinds),
            {},
        )
        # In Crossplane's order.
        writes = [(self._delete, each) for each in round_.deleted.values()] + [(self._refer, round_)]
        for write, what in [*writes, *((self._apply, each) for each in round_.resources.values())][:stop_after]:
            write(what)
        if stop_after is None:
            self.xr |= {"status": round_.xr["status"]}
        self._seeds = round_.requirements if stop_after is None and not self._silent else []
        return round_

    def failure(self, *steps):
        try:
            self.reconcile(*steps)
        except PipelineError as error:
            return str(error).partition("returned a fatal result: ")[2]
        raise AssertionError("the reconcile succeeded")

    def settle(self, *steps):
        for _ in range(12):
            before = dict(self.objects)
            round_ = self.reconcile(*steps)
            self.finish_deletions()
            self.make_ready()
            if round_.ready and self.objects == before:
                return round_
        raise AssertionError(f"it does not settle: {round_.events}")

    def make_ready(self):
        self.objects = {ref: each | HEALTHY for ref, each in self.objects.items()}

    def finish_deletions(self):
        self.objects = {ref: each for ref, each in self.objects.items() if not is_being_deleted(each)}

    def living(self, kind="Thing"):
        """Return the objects that are not being deleted, by name."""
        return {ref.name: each for ref, each in self.objects.items() if ref.kind == kind and not is_being_deleted(each)}

    def leaked(self):
        return [ref for ref, each in self.objects.items() if ref not in self._refs and not is_being_deleted(each)]

    def _step(self, name, spec):
        seeds = [
            {"requirementName": each.name, "apiVersion": wanted.api_version, "kind": wanted.kind}
            | {"name": wanted.name, "namespace": wanted.namespace, "matchLabels": dict(wanted.labels)}
            for each in self._seeds
            if each.step == name and (wanted := each.selector)
        ]
        step = {"step": name, "functionRef": {"name": "kcl"}, "input": {"spec": {"source": "unused"} | spec}}
        return step | {"requirements": {"requiredResources": seeds}}

    def _run(self, req, items):
        if isinstance(items, Foreign):
            return items.run(req)
        self.calls += 1
        if self._silent:  # Like Crossplane 1.
            req = type(req).FromString(req.SerializeToString())
            for field in ("meta", "required_resources", "required_schemas"):
                req.ClearField(field)
        try:
            return answer(req, items)
        except FunctionError as error:
            return response.fatal(req, error)

    def _refer(self, round_):
        self._refs = [Ref.of(each) for each in round_.resources.values()]

    def _delete(self, resource):
        if not is_being_deleted(resource):
            self.objects[Ref.of(resource)] = merged(resource, {"metadata": {"deletionTimestamp": "now"}})
            self.log.append(f"delete {meta(resource, 'name')}")

    def _apply(self, resource):
        old = self.objects.get(ref := Ref.of(resource))
        if old is None:
            self.objects[ref] = merged(resource, {"metadata": {"uid": str(next(self._uids))}})
            self.log.append(f"create {ref.name}")
        elif dig(old, "spec", "fixed") != dig(resource, "spec", "fixed"):
            self.refused.append(ref.name)
        else:
            kept = {name: meta(old, name) for name in ("uid", "deletionTimestamp") if meta(old, name)}
            self.objects[ref] = old | merged(resource, {"metadata": kept})
