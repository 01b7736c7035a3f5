"""Renders a project's test as `up` does, for its assertions to be held against.

Since 0.50, `up` renders with Crossplane's reconciler. Before, it rendered as Crossplane's CLI did until v2.2: the XR
goes in as it is written, so it has no uid, and nothing comes out with a generated name. Tests assert all of these.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.crossplane.composed import CLAIM_LABELS, COMPOSITE_LABEL, check_desired, text_map
from function.crossplane.composite import custom_conditions, readiness_of
from function.crossplane.operation import operate
from function.crossplane.rendered import RENDER_API, Observed, Rendered
from function.crossplane.steps import Runner, run_steps
from function.crossplane.world import Overlay, Selector, Store, World
from function.fn import Function
from function.objects import structs
from function.objects.kubernetes import KEY_ANNOTATION, labels, meta, owner_references, with_conditions
from function.objects.values import Object, dig, non_empty, without
from function.outcome import Outcome
from function.schemas.catalogue import KindSchema
from function.simulator.calls import recorded
from function.simulator.trace import StepCall
from function.workspace.functions import LocalFunctions
from function.workspace.jobs import Job

Find = Callable[[str, str], KindSchema | None]
OnOutcome = Callable[[Outcome], None]


def current(job: Job, function: Function, on_outcome: OnOutcome, find: Find) -> tuple[Rendered, list[Object]]:
    assert isinstance(job.world, Store)
    state = job.state
    if state:
        found = {key: each for key, each in state.composed.items() if key and _is_found(each, state.xr)}
        state = replace(state, composed=found)
    world = Store(job.world.objects(), _Fixtures(job.world, find))
    rendered = replace(job, state=state, world=world).run(function, on_outcome)
    return rendered, rendered.documents(full_xr=True, results=True, context=True)


def _is_found(observed: Object, xr: Object) -> bool:
    """Whether the reconciler would see it. It reads each by its name, in a namespaced XR's namespace."""
    return bool(meta(observed, "name")) and meta(xr, "namespace") in ("", meta(observed, "namespace"))


def older(job: Job, function: Function, on_outcome: OnOutcome, find: Find) -> tuple[Rendered, list[Object]]:
    calls: list[StepCall] = []
    runners = recorded(LocalFunctions(function, lambda _: job.wiring, on_outcome), job.pipeline, calls)
    world = _Fixtures(job.world, find)
    if job.state:
        rendered = _composed(job, job.state, runners, world)
    else:
        rendered = operate(job.pipeline, runners, world, job.context)
    *documents, context = rendered.documents(full_xr=True, context=True)
    return rendered, [*documents, *_results(calls), context]


@dataclass
class _Fixtures(Overlay):
    """A requirement finds a test's resources in whatever namespace they are."""

    find: Find

    def select(self, selector: Selector) -> Sequence[Object]:
        anywhere = self.world.select(replace(selector, namespace="", name=None))
        if selector.name is None:
            return anywhere
        return self.world.select(selector) or [each for each in anywhere if meta(each, "name") == selector.name][:1]

    def schema(self, api_version: str, kind: str) -> Object | None:
        found = self.find(api_version, kind)
        return found.schema if found else None


def _composed(job: Job, state: Observed, runners: Sequence[Runner], world: World) -> Rendered:
    observed = fnv1.State()
    structs.fill(observed.composite.resource, state.xr)
    for key, resource in state.composed.items():
        structs.fill(observed.resources[key].resource, resource)
    answers = run_steps(job.pipeline, runners, world, observed, job.context)
    desired = dict(sorted(answers.desired.resources.items()))
    resources = {
        key: _with_composed_metadata(key, structs.to_dict(each.resource), state) for key, each in desired.items()
    }
    unready = [key for key, each in desired.items() if each.ready != fnv1.READY_TRUE]
    status = {"status": structs.to_dict(answers.desired.composite.resource).get("status")}
    status = with_conditions(
        status, readiness_of(answers.desired.composite.ready, unready), *custom_conditions(answers)
    )
    given = without(state.xr, "status")
    deleted = {key: resource for key, resource in state.composed.items() if key and key not in resources}
    return Rendered(given, status, resources, answers.events, answers.context, answers.requirements, deleted=deleted)


def _with_composed_metadata(key: str, desired: Object, state: Observed) -> Object:
    check_desired(key, desired)
    xr, named = state.xr, state.composed.get(key, desired)
    root = labels(xr).get(COMPOSITE_LABEL) or meta(xr, "name")
    names = {
        "name": meta(named, "name"),
        # Before v2.0 a resource with a name got one too, and tests of that time assert it.
        "generateName": meta(named, "generateName") or f"{root}-",
        "namespace": meta(xr, "namespace") or meta(named, "namespace"),
    }
    metadata = without(desired.get("metadata") or {}, *names)
    owner = {"apiVersion": xr["apiVersion"], "kind": xr["kind"], "name": meta(xr, "name"), "uid": meta(xr, "uid")}
    others = [other for other in owner_references(desired) if dig(other, "uid") != owner["uid"]]
    metadata |= non_empty(names) | {
        "annotations": text_map(desired, "annotations") | {KEY_ANNOTATION: key},
        "labels": text_map(desired, "labels") | {COMPOSITE_LABEL: root} | _claim_labels(xr),
        "ownerReferences": [*others, owner | {"controller": True, "blockOwnerDeletion": True}],
    }
    return desired | {"metadata": metadata}


def _claim_labels(xr: Object) -> Object:
    inherited = [labels(xr).get(label) for label in CLAIM_LABELS]
    referred = [dig(xr, "spec", "claimRef", field) for field in ("name", "namespace")]
    return next((dict(zip(CLAIM_LABELS, each, strict=True)) for each in (inherited, referred) if all(each)), {})


def _results(calls: Sequence[StepCall]) -> Iterator[Object]:
    """Yield the steps' results. Of a step that was called again for its requirements, the last answer counts."""
    for step, rsp in {each.step: each.response for each in calls if each.response}.items():
        for result in rsp.results:
            fields = {"step": step, "severity": fnv1.Severity.Name(result.severity), "message": result.message}
            yield {"apiVersion": RENDER_API, "kind": "Result", **fields}
