"""One reconcile of an XR, as Crossplane does it, with nothing written anywhere."""

import base64
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.wording import quoted
from function.crossplane import conversions
from function.crossplane.composed import COMPOSITE_LABEL, with_composed_metadata
from function.crossplane.errors import PipelineError, UnansweredError
from function.crossplane.observing import connection_secret_ref
from function.crossplane.pipelines import Pipeline, as_machinery, machinery
from function.crossplane.rendered import Event, Observed, Rendered, condition
from function.crossplane.steps import PipelineResult, Runner, run_steps
from function.crossplane.world import World, read_secret
from function.objects import structs
from function.objects.kubernetes import Ref, conditions_of, meta, same_kind, type_of, with_conditions
from function.objects.values import Object, dig, merged, non_empty, text_at

CONNECTION_TYPE = "connection.crossplane.io/v1alpha1"
SYSTEM_CONDITIONS = ("Ready", "Synced", "Healthy", "UpToDate", "Responsive")
_STATUS: Mapping[int, str] = {fnv1.STATUS_CONDITION_TRUE: "True", fnv1.STATUS_CONDITION_FALSE: "False"}
_NAMED_UNREADY = 3


def reconcile(
    state: Observed, composition: Pipeline, runners: Sequence[Runner], world: World, context: Object
) -> Rendered:
    """Return what Crossplane would do, or raise PipelineError where it would fail.

    As in Crossplane's CLI, a namespaced XR may compose cluster-scoped resources. `check_scopes` refuses those.
    """
    xr, live = state.xr, _as_live(state, composition)
    observed = fnv1.State()
    _observe(observed.composite, live, world)
    for key, resource in state.composed.items():
        _observe(observed.resources[key], resource, world)
    answers = run_steps(composition, runners, world, observed, context)

    selected = Event("Normal", "SelectComposition", f"Successfully selected composition: {composition.name}")
    is_new_choice = machinery(xr, "compositionRef", "name") != composition.name
    events = [*([selected] if is_new_choice else []), *answers.events]
    desired = dict(sorted(answers.desired.resources.items()))
    asked = {key: conversions.to_dict(wanted.resource) for key, wanted in desired.items()}
    resources = {
        key: with_composed_metadata(key, each, state.composed.get(key), live, world, events)
        for key, each in asked.items()
    }
    misplaced = tuple(key for key, each in resources.items() if meta(xr, "namespace") and not meta(each, "namespace"))
    unready = tuple(key for key, wanted in desired.items() if wanted.ready != fnv1.READY_TRUE)
    names = [key or "0" for key in unready]  # Crossplane calls a resource with no key by its position.
    events += [Event("Normal", "ComposeResources", f"Composed resource {quoted(n)} is not yet ready") for n in names]
    readiness = readiness_of(answers.desired.composite.ready, names)
    updated = _identity(xr) | as_machinery({"resourceRefs": _references(xr, resources.values())}, state.legacy)
    composed = sorted(state.composed.items())
    return Rendered(
        given=xr,
        xr=with_conditions(
            updated | _status(live, answers), condition("Synced", "True", "ReconcileSuccess"), readiness
        ),
        resources=resources,
        events=events,
        context=answers.context,
        requirements=answers.requirements,
        asked=asked,
        deleted={key: old for key, old in composed if key not in resources},
        abandoned={key: old for key, old in composed if key in resources and not same_kind(old, resources[key])},
        ready=readiness["status"] == "True",
        unready=unready,
        connection_details=dict(answers.desired.composite.connection_details),
        misplaced=misplaced,
    )


def check_scopes(rendered: Rendered) -> None:
    for key in rendered.misplaced:
        raise PipelineError(misplacement(key, rendered.resources[key]))


def misplacement(key: str, resource: Object) -> str:
    return (
        f"the desired resource {quoted(key)} is a {type_of(resource)[1]}, which is cluster-scoped, "
        "so a namespaced XR cannot compose it"
    )


def connection_secret(
    xr: Object, composition: Pipeline, rendered: Rendered, allowed: Collection[str] = ()
) -> tuple[Object, bool]:
    """Return the Secret for the connection details, and whether the XR names one. `allowed` is the XRD's filter."""
    reference = dig(_as_live(Observed(xr, legacy=True), composition), "spec", "writeConnectionSecretToRef")
    place = {
        "name": text_at(reference, "name") or f"{meta(xr, 'name')}-connection",
        "namespace": meta(xr, "namespace") or text_at(reference, "namespace"),
    }
    details = {name: value for name, value in rendered.connection_details.items() if not allowed or name in allowed}
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": non_empty(place),
        "type": CONNECTION_TYPE,
        "data": {name: base64.b64encode(value).decode() for name, value in details.items()},
    }
    return secret, bool(text_at(reference, "name"))


def uid_of(xr: Object) -> str:
    """Return the XR's uid, or the one that Crossplane's CLI makes up. Generated names depend on it."""
    ref = Ref.of(xr)
    identity = f"{ref.group}/{ref.version}, Kind={ref.kind}\0{ref.namespace}\0{ref.name}"
    return meta(xr, "uid") or str(uuid.uuid5(uuid.UUID(int=0), identity))


def configuration(xr: Object, composition: Pipeline, legacy: bool) -> Object:
    """Return what the API server and Crossplane write into an XR before its pipeline runs."""
    label = dig(xr, "metadata", "labels", COMPOSITE_LABEL) or meta(xr, "name")
    fields: Object = {"compositionRef": {"name": composition.name}}
    namespace = dig(composition.definition, "spec", "writeConnectionSecretsToNamespace")
    if legacy and namespace and dig(xr, "spec", "writeConnectionSecretToRef") is None:
        fields["writeConnectionSecretToRef"] = {"name": uid_of(xr), "namespace": namespace}
    return {"metadata": {"uid": uid_of(xr), "labels": {COMPOSITE_LABEL: label}}} | as_machinery(fields, legacy)


def _as_live(state: Observed, composition: Pipeline) -> Object:
    """Return the XR as the pipeline sees it."""
    xr = merged(state.xr, configuration(state.xr, composition, state.legacy))
    xr = merged(xr, {"metadata": {"resourceVersion": meta(xr, "resourceVersion") or "999"}})
    if references := _references(xr, state.composed.values()):
        xr = merged(xr, as_machinery({"resourceRefs": references}, state.legacy))
    responsive = condition("Responsive", "True", "WatchCircuitClosed")
    if generation := dig(xr, "metadata", "generation"):
        responsive["observedGeneration"] = generation
    return with_conditions(xr, responsive)


def _observe(observed: fnv1.Resource, resource: Object, world: World) -> None:
    conversions.fill(observed.resource, resource)
    if secret := connection_secret_ref(resource):
        with suppress(UnansweredError):  # A snapshot says which it could not read, and a new resource has none yet.
            observed.connection_details.update(read_secret(world, secret.namespace, secret.name) or {})


def _identity(xr: Object) -> Object:
    metadata = non_empty({"name": meta(xr, "name"), "namespace": meta(xr, "namespace")})
    return {"apiVersion": xr["apiVersion"], "kind": xr["kind"], "metadata": metadata}


def _references(xr: Object, resources: Iterable[Object]) -> list[Object]:
    references = []
    for resource in resources:
        api_version, kind = type_of(resource)
        namespace = "" if meta(xr, "namespace") else meta(resource, "namespace")
        fields = {"apiVersion": api_version, "kind": kind, "name": meta(resource, "name"), "namespace": namespace}
        references.append(non_empty(fields))
    return sorted(references, key=lambda reference: "".join(reference.values()))


def _status(live: Object, answers: PipelineResult) -> Object:
    """Return the XR's new status: the desired one replaces the observed one, apart from the conditions."""
    desired = {"status": structs.to_dict(answers.desired.composite.resource).get("status")}
    return with_conditions(desired, *conditions_of(live), *custom_conditions(answers))


def custom_conditions(answers: PipelineResult) -> list[Object]:
    custom = [entry for entry in answers.conditions if entry.type not in SYSTEM_CONDITIONS]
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
