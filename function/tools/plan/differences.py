"""How an XR's resources differ between two traces that start from the same objects."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice

from function.common.wording import quoted
from function.compose.aliases import program_key
from function.crossplane.pipelines import machinery
from function.objects import diff
from function.objects.fieldpath import FieldPath, leaves
from function.objects.kubernetes import GroupKind, Ref, condition_of, is_being_deleted, type_of
from function.objects.redaction import masked, scrubbed
from function.objects.values import Object, merge_patch, merged
from function.schemas.structure import RESOURCE_FIELDS
from function.schemas.violations import Violation
from function.simulator.changes import Action, Change, change, deletion
from function.simulator.diagnostics import Diagnostic
from function.tools.plan.sides import refusal
from function.tools.plan.xr_traces import XrTrace

_Content = set[tuple[FieldPath, object]]

ALIKE = 0.75  # The share of its fields that a creation must have in common with a deletion to be taken for a move.
MOST_COMPARED = 50  # Creations that one deletion is compared with.
_CHOSEN = ("compositionRef", "compositionRevisionRef", "compositionRevisionSelector", "writeConnectionSecretToRef")


def differences(live: Mapping[str, Object], old: XrTrace, new: XrTrace) -> list[Change]:
    staying = {key: each for key, each in new.composed.items() if key not in live or Ref.of(each) not in new.gone}
    by_program_key = {program_key(key, each): key for key, each in staying.items() if key not in live}
    found: list[Change] = []
    successors, accounted_for = set(), {*new.gone, *new.blocked, *map(Ref.of, new.composed.values())}
    for key, resource in sorted(live.items()):
        if Ref.of(resource) in new.gone and Ref.of(resource) not in old.gone:
            successor = by_program_key.get(program_key(key, resource), key)
            found.append(_loss(key, resource, successor, old, new))
            successors |= {successor} - new.refused.keys()
        elif (blocked := new.blocked.get(Ref.of(resource))) and blocked.resource not in old.blocked:
            found.append(replace(deletion(key, resource), notes=[blocked.message], refused=True))
        elif key in old.composed and Ref.of(resource) not in accounted_for and new.xr:
            found.append(replace(deletion(key, resource), fate="orphaned", notes=["the XR no longer refers to it"]))
    for key in sorted({*staying, *filter(None, new.refused)} - successors):
        if each := _difference(key, live.get(key), old, new):
            found.append(each)
    found += _held_back(live, old, new)
    return sorted(_with_moves(found, old, new), key=lambda each: each.key or "")


def xr_difference(old: XrTrace, new: XrTrace, *, with_readiness: bool) -> Change | None:
    """Return the change of the XR's status and connection details."""
    is_refused = None in new.refused and (None not in old.refused or _notes(old, None) != _notes(new, None))
    if not is_refused and (not old.answered.rendered or not new.answered.rendered or new.last.failure):
        return None
    before, after = (merged(each.xr_view(), _readiness(each) if with_readiness else {}) for each in (old, new))
    fields = diff.diff(masked(before), masked(after)) if before != after else []
    if not fields and not is_refused:
        return None
    notes = _notes(new, None) if is_refused else ()
    return Change("update", None, new.ref, notes=notes, refused=is_refused, known_fields=fields)


def _readiness(trace: XrTrace) -> Object:
    return {"status": {"conditions": {"Ready": {"status": condition_of(trace.xr, "Ready").get("status")}}}}


def _loss(key: str, live: Object, successor: str, old: XrTrace, new: XrTrace) -> Change:
    lost, after = new.gone[Ref.of(live)], new.composed.get(successor)
    is_only_kept = (
        after and Ref.of(after) == Ref.of(live) and after["metadata"].get("uid") == live["metadata"].get("uid")
    )
    if not after or is_only_kept:
        notes = lost.notes if new.xr and not is_being_deleted(new.xr) else ["it goes with its XR, which is deleted"]
        return replace(lost, action="delete", key=key, old=live, new=None, notes=notes)
    # A new object lacks what a provider has filled in, so the two answers say more than the two objects.
    before, after = old.applied.get(key, live), new.applied.get(successor, after)
    return replace(lost, action="replace", key=key, old=before, new=after)


def _difference(key: str, live: Object | None, old: XrTrace, new: XrTrace) -> Change | None:
    refused, is_same_answer = new.refused.get(key), old.applied.get(key) == new.applied.get(key)
    is_same_answer &= bool(old.answered.failure) == bool(new.answered.failure)  # Then one of them was not applied.
    if refused and refused.action == "delete":
        return None if key in old.refused and old.refused[key].action == "delete" else refused
    if is_same_answer and _notes(old, key) == _notes(new, key) and key in old.applied:
        return None
    if not refused and key not in new.applied and live:  # The pipeline fails, or could not be run.
        return None
    ends = old.composed.get(key, live), refused.new if refused else new.composed[key]
    before, after = (each and _without_choices(each, key, old, new) for each in ends)
    found = change(key, before, after)
    if refused:
        action: Action = "update" if before else "create"
        return Change(action, key, refused.ref, before, after, notes=_notes(new, key), refused=True)
    taken = None if before else new.first_changes.get(key)
    if found and taken and taken.old and Ref.of(taken.old) == found.ref and not is_being_deleted(taken.old):
        note = f"the {found.ref.kind} exists already, and the XR takes it over"
        return replace(taken, new=after, notes=[note, *taken.notes])
    return found


def _without_choices(resource: Object, key: str, *traces: XrTrace) -> Object:
    """Take out what Crossplane writes into a nested XR, which is no change that its parent makes."""
    if machinery(resource, "resourceRefs") is None and machinery(resource, "compositionRef") is None:
        return resource
    applied = [each.applied.get(key) for each in traces]
    chosen = dict.fromkeys(
        ["resourceRefs", *(name for name in _CHOSEN if not any(machinery(a, name) for a in applied))]
    )
    is_modern = "crossplane" in resource["spec"]
    stripped: Object = merge_patch(resource, {"spec": {"crossplane": chosen} if is_modern else chosen})
    return stripped


def _notes(trace: XrTrace, key: str | None, *, held: bool = False) -> list[str]:
    if key not in trace.refused and not held:
        return []
    found = (each for each in trace.diagnostics("refused") if each.key == key and each.held == held)
    return [scrubbed(_refusal(each), trace.xr, trace.applied.get(key or "")) for each in found]


def _refusal(found: Diagnostic) -> str:
    return refusal(Violation(found.path, found.value, found.rule, found.fault))  # type: ignore[arg-type]


def _held_back(live: Mapping[str, Object], old: XrTrace, new: XrTrace) -> Iterator[Change]:
    held = new.answered.held
    for key in sorted(new.held_back - {*live, *new.applied}):
        refusals = _notes(new, key, held=True)
        is_refused = bool(refusals) and refusals != _notes(old, key, held=True)
        if is_refused or key not in {*old.held_back, *old.applied}:
            notes = ["once what it depends on is ready", *refusals]
            yield Change("create", key, Ref.to(*type_of(held.get(key))), notes=notes, refused=is_refused)


def _with_moves(found: list[Change], old: XrTrace, new: XrTrace) -> Iterator[Change]:
    created: defaultdict[GroupKind, dict[Ref, str]] = defaultdict(dict)
    for each in found:
        if each.action == "create" and each.key in new.applied:
            created[each.ref.group_kind][each.ref] = each.key
    contents = cache(lambda key: _content(new.applied[key]))
    for each in found:
        gone, candidates = old.applied.get(each.key or ""), created[each.ref.group_kind]
        twin = _twin(gone, candidates, contents) if each.action == "delete" and not each.refused and gone else None
        if twin:
            advice = f"to keep it, give that item the annotation krm.kcl.dev/moved-from: {quoted(each.key)}"
            yield replace(each, notes=[*each.notes, f"it looks like the new {quoted(candidates.pop(twin))}; {advice}"])
        else:
            yield each


def _twin(gone: Object, candidates: Mapping[Ref, str], contents: Callable[[str], _Content]) -> Ref | None:
    if Ref.of(gone) in candidates:
        return Ref.of(gone)
    own = _content(gone)
    scores = {ref: likeness(own, contents(key)) for ref, key in islice(candidates.items(), MOST_COMPARED)}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= ALIKE else None


def likeness(one: _Content, other: _Content) -> float:
    return len(one & other) / max(len(one), len(other)) if one or other else 1


def _content(resource: Object) -> _Content:
    return set(leaves({name: each for name, each in resource.items() if name not in (*RESOURCE_FIELDS, "status")}))
