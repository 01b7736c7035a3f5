"""One reconcile of an XR, as Crossplane does it, with nothing written anywhere."""

import base64
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.wording import quoted
from function.crossplane.composed import COMPOSITE_LABEL, dress, not_text
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import Pipeline, machinery
from function.crossplane.rounds import Event, Round, Stripped, XrState, condition
from function.crossplane.steps import Answers, Runner, run_steps
from function.crossplane.world import World, read_secret
from function.objects import structs
from function.objects.kubernetes import Ref, conditions_of, meta, type_of, with_conditions
from function.objects.values import Object, dig, merged, text_at

_SYSTEM_CONDITIONS = ("Ready", "Synced", "Healthy", "UpToDate", "Responsive")
_STATUS: Mapping[int, str] = {fnv1.STATUS_CONDITION_TRUE: "True", fnv1.STATUS_CONDITION_FALSE: "False"}
_NAMED_UNREADY = 3


def reconcile(
    state: XrState,
    composition: Pipeline,
    runners: Sequence[Runner],
    world: World,
    context: Object,
    *,
    any_scope: bool = False,
) -> Round:
    """Return what Crossplane would do, or raise PipelineError where it would fail. `state.after` takes the result.

    With `any_scope`, a namespaced XR may compose cluster-scoped resources, which the round then lists.
    """
    xr, live = state.xr, _as_live(state, composition)
    observed = {key: _observe(resource, world) for key, resource in state.composed.items()}
    answers = run_steps(
        composition, runners, world, fnv1.State(composite=_observe(live, world), resources=observed), context
    )

    selected = Event("Normal", "SelectComposition", f"Successfully selected composition: {composition.name}")
    is_new_choice = machinery(xr, "compositionRef", "name") != composition.name
    events = [*([selected] if is_new_choice else []), *answers.events]
    desired = dict(sorted(answers.desired.resources.items()))
    asked = {key: structs.to_dict(wanted.resource) for key, wanted in desired.items()}
    resources = {key: dress(key, each, state.composed.get(key), live, world, events) for key, each in asked.items()}
    misplaced = tuple(key for key, each in resources.items() if meta(xr, "namespace") and not meta(each, "namespace"))
    if misplaced and not any_scope:
        raise PipelineError(misplacement(misplaced[0], resources[misplaced[0]]))
    unready = tuple(key for key, wanted in desired.items() if wanted.ready != fnv1.READY_TRUE)
    names = [key or "0" for key in unready]  # Crossplane calls a resource with no key by its position.
    events += [Event("Normal", "ComposeResources", f"Composed resource {quoted(n)} is not yet ready") for n in names]
    readiness = readiness_of(answers.desired.composite.ready, names)
    updated = _identity(xr) | _machinery({"resourceRefs": _references(xr, resources.values())}, state.legacy)
    return Round(
        given=xr,
        xr=with_conditions(
            updated | _status(live, answers), condition("Synced", "True", "ReconcileSuccess"), readiness
        ),
        resources=resources,
        events=events,
        context=answers.context,
        requirements=answers.requirements,
        asked=asked,
        deleted={key: state.composed[key] for key in sorted(state.composed) if key not in resources},
        abandoned={key: old for key, old in sorted(state.composed.items()) if _other_kind(old, resources.get(key))},
        stripped=[
            Stripped(key, field, culprits)
            for key, each in asked.items()
            for field in ("labels", "annotations")
            if (culprits := not_text(each, field))
        ],
        ready=readiness["status"] == "True",
        unready=unready,
        connection_details=dict(answers.desired.composite.connection_details),
        misplaced=misplaced,
    )


def misplacement(key: str, resource: Object) -> str:
    return (
        f"the desired resource {quoted(key)} is a {type_of(resource)[1]}, which is cluster-scoped, "
        "so a namespaced XR cannot compose it"
    )


def connection_secret(
    xr: Object, composition: Pipeline, round_: Round, allowed: Collection[str] = ()
) -> tuple[Object, bool]:
    """Return the Secret for the connection details, and whether the XR names one. `allowed` is the XRD's filter."""
    reference = dig(_as_live(XrState(xr, legacy=True), composition), "spec", "writeConnectionSecretToRef")
    place = {
        "name": text_at(reference, "name") or f"{meta(xr, 'name')}-connection",
        "namespace": meta(xr, "namespace") or text_at(reference, "namespace"),
    }
    details = {name: value for name, value in round_.connection_details.items() if not allowed or name in allowed}
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {field: value for field, value in place.items() if value},
        "type": "connection.crossplane.io/v1alpha1",
        "data": {name: base64.b64encode(value).decode() for name, value in details.items()},
    }
    return secret, bool(text_at(reference, "name"))


def uid_of(xr: Object) -> str:
    """Return the XR's uid, or the one that Crossplane's CLI makes up. Generated names depend on it."""
    group, _, version = xr["apiVersion"].rpartition("/")
    identity = f"{group}/{version}, Kind={xr['kind']}\0{meta(xr, 'namespace')}\0{meta(xr, 'name')}"
    return meta(xr, "uid") or str(uuid.uuid5(uuid.UUID(int=0), identity))


def _as_live(state: XrState, composition: Pipeline) -> Object:
    """Return the XR as the pipeline sees it, once the API server and Crossplane have had their say."""
    xr, legacy = state.xr, state.legacy
    metadata = {
        "uid": uid_of(xr),
        "resourceVersion": meta(xr, "resourceVersion") or "999",
        "labels": {COMPOSITE_LABEL: dig(xr, "metadata", "labels", COMPOSITE_LABEL) or meta(xr, "name")},
    }
    fields: Object = {"compositionRef": {"name": composition.name}}
    if references := _references(xr, state.composed.values()):
        fields["resourceRefs"] = references
    live = merged(xr, {"metadata": metadata} | _machinery(fields, legacy))
    namespace = dig(composition.definition, "spec", "writeConnectionSecretsToNamespace")
    if legacy and namespace:
        live["spec"].setdefault("writeConnectionSecretToRef", {"name": metadata["uid"], "namespace": namespace})
    responsive = condition("Responsive", "True", "WatchCircuitClosed")
    if generation := dig(xr, "metadata", "generation"):
        responsive["observedGeneration"] = generation
    return with_conditions(live, responsive)


def _observe(resource: Object, world: World) -> fnv1.Resource:
    observed = fnv1.Resource()
    structs.fill(observed.resource, resource)
    reference = dig(resource, "spec", "writeConnectionSecretToRef")
    if name := dig(reference, "name"):
        namespace = meta(resource, "namespace") or dig(reference, "namespace") or ""
        observed.connection_details.update(read_secret(world, str(namespace), str(name)) or {})
    return observed


def _other_kind(observed: Object, desired: Object | None) -> bool:
    return desired is not None and Ref.to(*type_of(observed), "", "") != Ref.to(*type_of(desired), "", "")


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


def _status(live: Object, answers: Answers) -> Object:
    """The desired status replaces the observed one, apart from the conditions."""
    desired = {"status": structs.to_dict(answers.desired.composite.resource).get("status")}
    return with_conditions(desired, *conditions_of(live), *custom_conditions(answers))


def custom_conditions(answers: Answers) -> list[Object]:
    custom = [entry for entry in answers.conditions if entry.type not in _SYSTEM_CONDITIONS]
    return [condition(c.type, _STATUS.get(c.status, "Unknown"), c.reason, c.message) for c in custom]


def readiness_of(verdict: int, unready: Sequence[str]) -> Object:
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
