"""What an edit does to one XR: the difference between two futures that start from the same observed state."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from function.common.wording import quoted
from function.compose.lifecycle.deletion import applied
from function.objects.diff import ABSENT, Change, diff
from function.objects.kubernetes import Ref, annotations, conditions_of, meta
from function.objects.redaction import masked
from function.objects.values import Object, dig, text_at

Action = Literal["delete", "replace", "fail", "unknown", "update", "create"]
"""In the order of the report. `unknown` is an XR whose future the snapshot cannot tell."""
Fate = Literal["destroyed", "orphaned", ""]

XR = ""  # In place of a resource's key.
_EXTERNAL_NAME = "crossplane.io/external-name"
_ALIKE = 0.75  # The share of its fields that a creation must have in common with a deletion to be taken for a move.


class Effect(NamedTuple):
    action: Action
    key: str
    kind: str
    name: str = ""
    changes: Sequence[Change] = ()
    fate: Fate = ""
    """What becomes of the thing behind a resource that is deleted or replaced."""
    notes: Sequence[str] = ()
    refused: bool = False
    """Whether the API server would refuse the change."""


@dataclass
class Future:
    """What an XR comes to under one Composition, if no provider does anything meanwhile."""

    resources: Mapping[str, Object] = field(default_factory=dict)
    xr: Object = field(default_factory=dict)
    """Its status and connection details."""
    deleted: set[str] = field(default_factory=set)
    """The keys that are deleted on the way, or are only kept until others have gone. One may come back."""
    successors: dict[str, str] = field(default_factory=dict)
    """For a key that is replaced on purpose, the key of its replacement."""
    held_back: set[str] = field(default_factory=set)
    failure: str = ""
    """Why a round failed. All else is as the rounds before it left it."""
    doubt: str = ""
    """Why this is not all of the answer."""


def effects(observed: Mapping[str, Object], old: Future, new: Future) -> list[Effect]:
    successors = set(new.successors.values()) - observed.keys()
    keys = sorted({*observed, *new.resources} - successors)
    found = [effect for key in keys if (effect := _effect(key, observed.get(key), old, new))]
    found += (
        Effect("create", key, "", notes=["once what it depends on is ready"])
        for key in sorted(new.held_back - old.held_back - {*observed, *old.resources, *new.resources})
    )
    if changes := diff(old.xr, new.xr) if old.xr and new.xr else ():
        found.append(Effect("update", XR, "", changes=changes))
    return list(_with_moves(found, old, new))


def removal(key: str, live: Object, *notes: str) -> Effect:
    return Effect("delete", key, live["kind"], meta(live, "name"), fate=_fate(live), notes=notes)


def xr_view(xr: Object, connection_details: Mapping[str, bytes]) -> Object:
    """Conditions are compared by type. Crossplane's own follow from the resources, which are shown already."""
    status = {name: value for name, value in (xr.get("status") or {}).items() if name != "conditions"}
    conditions = {
        str(each.get("type")): {name: each.get(name) for name in ("status", "reason")}
        for each in conditions_of(xr)
        if each.get("type") not in ("Ready", "Synced", "Responsive")
    }
    details = masked({"kind": "Secret", "data": dict(connection_details)})["data"]
    return {"status": status | {"conditions": conditions}, "connectionDetails": details}


def _effect(key: str, live: Object | None, old: Future, new: Future) -> Effect | None:
    before, after = old.resources.get(key), new.resources.get(new.successors.get(key, key))
    if live and key in new.deleted:
        if key in old.deleted:
            return None
        if not after:
            return removal(key, live)
        return removal(key, live)._replace(action="replace", changes=differences(before, after, live))
    if not after:
        return None
    name = meta(after, "name")
    if not live and not before:
        return Effect("create", key, after["kind"], name)
    if not (changes := differences(before, after, live)):
        return None
    if live and Ref.of(live).group_kind != Ref.of(after).group_kind:
        note = f"the {live['kind']} stays, unmanaged, until the XR is deleted"
        return Effect("replace", key, after["kind"], name, changes, "orphaned", [note])
    external = annotations(after).get(_EXTERNAL_NAME)
    if live and external and external != annotations(live).get(_EXTERNAL_NAME, external):
        note = "its external name changes, so the provider turns to another external resource"
        return Effect("replace", key, after["kind"], name, changes, "orphaned", [note])
    return Effect("update", key, after["kind"], name, changes)


def differences(before: Object | None, after: Object, live: Object | None) -> list[Change]:
    if before == after:
        return []
    if before:
        return diff(masked(_applied(before)), masked(_applied(after)))
    # With no old answer, only the fields that the new one sets can be told from what others wrote.
    against = diff(masked(_applied(after)), masked(live or {}), partial=True)
    changes = [Change(path, current, wanted) for path, wanted, current in against]
    if live and dig(live, "metadata", "managedFields"):
        last = diff(masked(applied(live)), masked(after))
        changes += [each for each in last if each.new is ABSENT and not any(isinstance(at, int) for at in each.path)]
    return changes


def _applied(resource: Object) -> Object:
    return {name: value for name, value in resource.items() if name != "status"}


def _fate(live: Object) -> Fate:
    """By crossplane-runtime's rule, in which a listed Delete beats the deletion policy."""
    policies = dig(live, "spec", "managementPolicies")
    policies = policies if isinstance(policies, list) else ["*"]
    by_default = "*" in policies and text_at(live, "spec", "deletionPolicy") != "Orphan"
    return "destroyed" if by_default or "Delete" in policies else "orphaned"


def _with_moves(found: list[Effect], old: Future, new: Future) -> Iterator[Effect]:
    created = {each.key: new.resources[each.key] for each in found if each.action == "create" and each.kind}
    for effect in found:
        if effect.action == "delete" and (gone := old.resources.get(effect.key)) and created:
            score, key = max((_likeness(gone, resource), key) for key, resource in created.items())
            if score >= _ALIKE:
                del created[key]
                advice = f"to keep it, give that item the annotation krm.kcl.dev/moved-from: {quoted(effect.key)}"
                effect = effect._replace(notes=[f"it looks like the new {quoted(key)}; {advice}"])
        yield effect


def _likeness(gone: Object, created: Object) -> float:
    if Ref.of(gone) == Ref.of(created):
        return 2
    if Ref.of(gone).group_kind != Ref.of(created).group_kind:
        return 0
    a, b = (set(_leaves({k: v for k, v in each.items() if k != "metadata"})) for each in (gone, created))
    a, b = ({leaf for leaf in each if leaf[0] not in ("apiVersion", "kind")} for each in (a, b))
    return len(a & b) / max(len(a), len(b)) if a or b else 1


def _leaves(value: object, path: tuple[object, ...] = ()) -> Iterator[tuple[object, ...]]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*path, step))
    elif value is not ABSENT:
        yield (*path, value)
