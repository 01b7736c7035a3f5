"""The writes with which Crossplane applies what a pipeline gave, and the diagnostics of each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from function.common.wording import listed, quoted
from function.crossplane.composed import with_composed_metadata
from function.crossplane.composite import SYSTEM_CONDITIONS, misplacement
from function.crossplane.errors import PipelineError
from function.crossplane.observing import CROSSPLANES_STATUS
from function.crossplane.rendered import Rendered, condition
from function.objects.kubernetes import Ref, conditions_of, meta, not_text, type_of, with_conditions
from function.objects.redaction import masked
from function.objects.values import Object, dig, merge_patch
from function.schemas import managed_fields
from function.schemas.violations import Unchecked, Verdict, Violation, required
from function.simulator import admission
from function.simulator.changes import Change, change
from function.simulator.diagnostics import Diagnostic, of_verdict, without_value
from function.simulator.store import ObjectStore
from function.simulator.trace import Reconcile

_UNSET = re.compile("None|Undefined")
_NEED_THE_WHOLE = ("required", "rule", "transition")


def apply_composed(
    objects: ObjectStore, done: Reconcile, xr: Object, key: str, resource: Object, manager: str
) -> Verdict:
    ref, platform = Ref.of(resource), objects.platform
    live, kind, xrd = objects.get(ref), platform.kind(*type_of(resource)), platform.xrd(xr)
    if kind.namespaced and not ref.namespace and xrd and xrd.scope != "Namespaced" and platform.validate:
        no_namespace = required(("metadata", "namespace"), "the XR has none to give")
        verdict = Verdict(resource, [no_namespace], [], is_malformed=True)
        if not platform.enforce:
            objects.apply(resource, manager)
    else:
        verdict = objects.apply(resource, manager)
    record(objects, done, key, live, verdict)
    return verdict


def apply_operation(objects: ObjectStore, done: Reconcile, key: str, resource: Object) -> None:
    """Apply an Operation's resource. It may be a few fields of an object that has the rest, and is not at hand."""
    live = objects.get(Ref.of(resource))
    verdict = objects.apply(resource, f"ops.crossplane.io/operation/{done.ref.name}")
    doubtful = [] if live else [found for found in verdict.violations if found.fault in _NEED_THE_WHOLE]
    notes = [Unchecked(found.path, found.rule, "it fails unless the object exists and meets it") for found in doubtful]
    certain = [found for found in verdict.violations if found not in doubtful]
    record(objects, done, key, live, verdict._replace(violations=certain, unchecked=[*verdict.unchecked, *notes]))


def record(objects: ObjectStore, done: Reconcile, key: str, live: Object | None, verdict: Verdict) -> None:
    assert done.rendered
    ref, platform = Ref.of(done.rendered.resources[key]), objects.platform
    is_refused = platform.refuses(verdict)
    done.diagnostics += of_verdict(verdict, ref, key)
    if not platform.kind(ref.api_version, ref.kind).is_known and not platform.not_served(*type_of(verdict.value)):
        message = f"there is no schema of {ref.api_version} {ref.kind}"
        done.diagnostics.append(Diagnostic("no-schema", "note", message, ref, key))
    found = change(key, live, verdict.value if is_refused else objects.get(ref))
    if is_refused and not found:  # What is refused may be a field that would not even be stored.
        found = Change("update", key, ref, live, verdict.value)
    if found:
        done.changes.append(replace(found, xr=done.ref, refused=is_refused))


def check_mappable(objects: ObjectStore, done: Reconcile, observed: Mapping[str, Object]) -> None:
    """Raise if a namespaced XR's new resource is not served. Crossplane looks up its scope before any write."""
    assert done.rendered
    if not (objects.platform.enforce and objects.platform.is_whole and done.ref.namespace):
        return
    for key, resource in done.rendered.asked.items():
        if (
            key not in observed
            and not meta(resource, "namespace")
            and (found := admission.unserved_type(objects.platform, resource))
        ):
            raise PipelineError(f"Crossplane cannot create {quoted(key)}: {found}", key=key)


def update_xr(objects: ObjectStore, ref: Ref, patch: Object, manager: str) -> None:
    """Make one of Crossplane's own writes. A live XR that breaks a newer rule passes only while nothing changes it."""
    before = objects.get(ref) or {}
    is_judged = objects.platform.enforce and objects.platform.is_whole and not admission.is_part_of(patch, before)
    if is_judged and (violations := admission.update(objects.platform, merge_patch(before, patch), before)):
        refusals = listed(map(without_value, violations), "; ")
        raise PipelineError(f"the API server refuses Crossplane's update of the XR: {refusals}")
    objects.patch(ref, patch, manager)


def apply_status(objects: ObjectStore, done: Reconcile, status: Object) -> bool:
    """Write the XR's status, and say whether the API server took it."""
    live = objects.get(done.ref) or {}
    status = status | {"conditions": _kept_times(live, conditions_of({"status": status}))}
    before = live.get("status") or {}
    if before and _composed_part(before) == _composed_part(status):
        objects.set_status(done.ref, before | status)
        return True
    verdict = admission.apply_xr_status(objects.platform, live, status, _composed_part(before))
    done.diagnostics += of_verdict(verdict._replace(undecided=()), done.ref, None)
    if objects.platform.refuses(verdict):
        return False
    objects.replace(done.ref, verdict.value)
    return True


def mark_failed(objects: ObjectStore, ref: Ref, message: str, *, is_fatal: bool) -> None:
    """Set Synced to False. After a fatal result, the conditions that functions had set become Unknown."""
    live = objects.get(ref) or {}
    custom = (
        each.get("type") for each in conditions_of(live) if is_fatal and each.get("type") not in SYSTEM_CONDITIONS
    )
    why = "A fatal error occurred before the status of this condition could be determined."
    marks = [condition(str(name), "Unknown", "FatalError", why) for name in custom]
    marks.append(condition("Synced", "False", "ReconcileError", message))
    objects.set_status(ref, with_conditions(live, *_kept_times(live, marks))["status"])


def crossplane_faults(rendered: Rendered) -> Iterator[Diagnostic]:
    """Yield what goes wrong in Crossplane itself, before the API server has a say."""

    def found(code: str, key: str, message: str) -> Diagnostic:
        return Diagnostic(code, "error", message, Ref.of(rendered.resources[key]), key)

    if "" in rendered.resources:
        advice = "give it the annotation krm.kcl.dev/composition-resource-name, or a metadata.name"
        yield found("no-key", "", f"it has no key, so Crossplane fails on it; {advice}")
    for key in rendered.misplaced:
        yield found("misplaced", key, misplacement(key, rendered.resources[key]))
    for (key, asked), part in product(rendered.asked.items(), ("labels", "annotations")):
        if names := not_text(asked, part):
            message = f"metadata.{part}: {listed(names)} must be a string, or Crossplane drops all of the {part}"
            path = ("metadata", part, names[0])
            yield replace(found("stripped", key, message), path=path, value=masked(dig(asked, *path)), fault="metadata")
    for key, old in rendered.abandoned.items():
        message = f"its kind changes, and Crossplane leaves the old {old['kind']} behind"
        yield replace(found("abandoned", key, message), severity="warning")


def duplicates(rendered: Rendered, observed: Mapping[str, Object]) -> Iterator[Diagnostic]:
    """Yield the keys that name the object of another key. The one that has it already comes first."""
    first: dict[Ref, str] = {}
    for key in sorted(rendered.resources, key=lambda key: key not in observed):
        if (other := first.setdefault(ref := Ref.of(rendered.resources[key]), key)) != key:
            message = f"{quoted(other)} is the {ref.kind} {ref.full_name} too, so the two overwrite each other"
            yield Diagnostic("duplicate", "error", message, ref, key)


def held_back(objects: ObjectStore, done: Reconcile, xr: Object) -> Iterator[Diagnostic]:
    """Yield what is wrong with the resources that wait, and that waiting will not mend."""
    assert done.rendered
    held = done.held
    for key in sorted(held.keys() - done.rendered.resources.keys()) if objects.platform.validate else ():
        try:
            resource = with_composed_metadata(key, held[key], None, xr, objects, [])
        except PipelineError:  # Its name may hold a value that is still to come.
            continue
        verdict = objects.judge_creation(resource, managed_fields.composed_manager(xr))
        lasting = Verdict(resource, list(filter(_is_lasting, verdict.violations)), [])
        yield from (replace(each, held=True) for each in of_verdict(lasting, Ref.of(resource), key))


def _is_lasting(found: Violation) -> bool:
    if found.fault in ("unknown", "not-served"):
        return True
    is_set = found.value not in (None, "", [], {}) and not _UNSET.search(str(found.value))
    return is_set and found.fault in ("type", "enum", "value", "format", "too-long")


def _composed_part(status: Object) -> Object:
    return {name: value for name, value in status.items() if name not in CROSSPLANES_STATUS}


def _kept_times(live: Object, conditions: list[Object]) -> list[Object]:
    """Return the conditions, with the live one in place of each that says the same, so that its time stays."""

    def said(entry: Object) -> tuple[str, ...]:
        return tuple(str(entry.get(name) or "") for name in ("type", "status", "reason", "message"))

    before = {said(each): each for each in conditions_of(live)}
    return [before.get(said(each), each) for each in conditions]
