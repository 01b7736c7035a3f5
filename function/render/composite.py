"""One reconcile of an XR, as Crossplane does it, with nothing written anywhere."""

import uuid
from collections.abc import Callable, Iterable, Mapping

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.wording import quoted
from function.fn import Function
from function.objects import structs
from function.objects.values import Object, dig, merged
from function.render.composed import COMPOSITE_LABEL, dress
from function.render.definitions import Pipeline
from function.render.objects import meta, type_of
from function.render.pipeline import Event, Outcome, run_pipeline
from function.render.rendered import Rendered, condition, conditions_of, with_conditions
from function.render.runners import runners_for
from function.render.world import World, read_secret

_SYSTEM_CONDITIONS = ("Ready", "Synced", "Healthy", "UpToDate", "Responsive")
_STATUS: Mapping[int, str] = {fnv1.STATUS_CONDITION_TRUE: "True", fnv1.STATUS_CONDITION_FALSE: "False"}
_NAMED_UNREADY = 3


def render_xr(
    xr: Object,
    composition: Pipeline,
    world: World,
    function: Function,
    context: Object,
    legacy: bool,
    on_print: Callable[[str], None] | None,
) -> Rendered:
    """Raise PipelineError where the reconcile would fail. A `legacy` XR has Crossplane's fields directly in spec."""
    runners = runners_for(composition, function, on_print)
    observed = world.observed()
    live = _as_live(xr, composition, observed.values(), legacy)
    state = fnv1.State(
        composite=_observe(live, world), resources={key: _observe(found, world) for key, found in observed.items()}
    )
    outcome = run_pipeline(composition, runners, world, state, context)

    name = meta(composition.definition, "name")
    events = [Event("Normal", "SelectComposition", f"Successfully selected composition: {name}"), *outcome.events]
    desired = dict(sorted(outcome.desired.resources.items()))
    resources = {
        key: dress(key, structs.to_dict(wanted.resource), observed.get(key), live, world, events)
        for key, wanted in desired.items()
    }
    unready = tuple(key for key, wanted in desired.items() if wanted.ready != fnv1.READY_TRUE)
    events += [
        Event("Normal", "ComposeResources", f"Composed resource {quoted(key)} is not yet ready") for key in unready
    ]
    readiness = _readiness(outcome.desired.composite.ready, unready)
    updated = _identity(xr) | _machinery({"resourceRefs": _references(xr, resources.values())}, legacy)
    return Rendered(
        given=xr,
        xr=with_conditions(
            updated | _status(live, outcome), condition("Synced", "True", "ReconcileSuccess"), readiness
        ),
        resources=resources,
        events=events,
        context=outcome.context,
        ready=readiness["status"] == "True",
        unready=unready,
        connection_details=dict(outcome.desired.composite.connection_details),
    )


def uid_of(xr: Object) -> str:
    """Return the XR's uid, or the one that Crossplane's CLI makes up. Generated names depend on it."""
    group, _, version = xr["apiVersion"].rpartition("/")
    identity = f"{group}/{version}, Kind={xr['kind']}\0{meta(xr, 'namespace')}\0{meta(xr, 'name')}"
    return meta(xr, "uid") or str(uuid.uuid5(uuid.UUID(int=0), identity))


def _as_live(xr: Object, composition: Pipeline, observed: Iterable[Object], legacy: bool) -> Object:
    """Return the XR as the pipeline sees it, once the API server and Crossplane have had their say."""
    metadata = {
        "uid": uid_of(xr),
        "resourceVersion": meta(xr, "resourceVersion") or "999",
        "labels": {COMPOSITE_LABEL: dig(xr, "metadata", "labels", COMPOSITE_LABEL) or meta(xr, "name")},
    }
    fields: Object = {"compositionRef": {"name": meta(composition.definition, "name")}}
    if references := _references(xr, observed):
        fields["resourceRefs"] = references
    live = merged(xr, {"metadata": metadata} | _machinery(fields, legacy))
    namespace = dig(composition.definition, "spec", "writeConnectionSecretsToNamespace")
    if legacy and namespace:
        live["spec"].setdefault("writeConnectionSecretToRef", {"name": metadata["uid"], "namespace": namespace})
    return with_conditions(live, condition("Responsive", "True", "WatchCircuitClosed"))


def _observe(resource: Object, world: World) -> fnv1.Resource:
    observed = fnv1.Resource()
    structs.fill(observed.resource, resource)
    reference = dig(resource, "spec", "writeConnectionSecretToRef")
    if name := dig(reference, "name"):
        namespace = meta(resource, "namespace") or dig(reference, "namespace") or ""
        observed.connection_details.update(read_secret(world, str(namespace), str(name)) or {})
    return observed


def _identity(xr: Object) -> Object:
    metadata = {field: meta(xr, field) for field in ("name", "namespace") if meta(xr, field)}
    return {"apiVersion": xr["apiVersion"], "kind": xr["kind"], "metadata": metadata}


def _machinery(fields: Object, legacy: bool) -> Object:
    return {"spec": fields if legacy else {"crossplane": fields}}


def _references(xr: Object, resources: Iterable[Object]) -> list[Object]:
    references = []
    for resource in resources:
        api_version, kind = type_of(resource)
        namespace = "" if meta(xr, "namespace") else meta(resource, "namespace")
        fields = {"apiVersion": api_version, "kind": kind, "name": meta(resource, "name"), "namespace": namespace}
        references.append({field: value for field, value in fields.items() if value})
    return sorted(references, key=lambda reference: "".join(reference.values()))


def _status(live: Object, outcome: Outcome) -> Object:
    """The desired status replaces the observed one, apart from the conditions."""
    desired = {"status": structs.to_dict(outcome.desired.composite.resource).get("status")}
    custom = [entry for entry in outcome.conditions if entry.type not in _SYSTEM_CONDITIONS]
    conditions = [condition(c.type, _STATUS.get(c.status, "Unknown"), c.reason, c.message) for c in custom]
    return with_conditions(desired, *conditions_of(live), *conditions)


def _readiness(verdict: int, unready: tuple[str, ...]) -> Object:
    if verdict == fnv1.READY_FALSE:
        return condition("Ready", "False", "Creating")
    if verdict == fnv1.READY_TRUE or not unready:
        return condition("Ready", "True", "Available")
    names = list(unready[:_NAMED_UNREADY])
    if len(unready) > _NAMED_UNREADY:
        names.append(f"{len(unready) - _NAMED_UNREADY} more")
    if len(names) >= _NAMED_UNREADY:
        names[-1] = f"and {names[-1]}"
    return condition("Ready", "False", "Creating", f"Unready resources: {', '.join(names)}")
