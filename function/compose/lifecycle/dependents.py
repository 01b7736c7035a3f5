"""Refuses a replacement after which another resource would go on using the old one's id."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from function.call.annotations import REPLACE_ON
from function.common.wording import listed, quoted
from function.compose.lifecycle.immutable import recorded_in
from function.compose.state import State
from function.objects import references
from function.objects.fieldpath import EVERY, parse_paths
from function.objects.kubernetes import is_being_deleted, meta
from function.objects.references import Reference, References
from function.objects.values import Object, dig

# provider-kubernetes puts this, with an Object's uid, on what the Object lists in `spec.references`.
_REFERRED_BY = "kubernetes.crossplane.io/referred-by-object-"


class Replacement(NamedTuple):
    key: str
    old: Object
    new: Object
    stage: Literal["delete first", "create first", "taken over"]


def check_dependents(state: State, replacements: list[Replacement]) -> None:
    replacements = [each for each in replacements if not is_being_deleted(each.old)]
    if not replacements:
        return
    known, placed = References(state.observed), set(state.placed)
    keys = {meta(resource, "uid"): key for key, resource in state.observed.items()}
    for each in replacements:
        found = (_problem(state, each, reference, placed) for reference in known.to(each.old))
        problems = [*filter(None, found), *_blockers(each, keys)]
        if problems:
            state.refuse(each.key, REPLACE_ON, f"it cannot be replaced: {listed(problems, '; ')}")


def _problem(state: State, replacement: Replacement, reference: Reference, placed: set[str]) -> str | None:
    if reference.key == replacement.key or references.holds_for(reference, replacement.old, replacement.new):
        return None
    desired = state.replacements.get(reference.key) or state.desired.get(reference.key)
    if desired and references.is_set_by_program(reference, desired):
        return None
    # A later step may compose it, and then only what is live tells.
    dependent, old_name = desired or state.observed[reference.key], meta(replacement.old, "name")
    who = f"{quoted(reference.key)} resolved {reference} to it"
    by_name = not references.has_selector(reference, dependent)
    # Crossplane generates a name from the key, which changes only for a resource that is created first.
    is_renamed = replacement.stage != "delete first" or meta(replacement.new, "name") not in ("", old_name)
    is_replaced_too = by_name and is_renamed and _is_replaced_on(reference, dependent)
    if not is_replaced_too and not references.is_resolved_always(reference, dependent):
        field = reference.field if by_name else f"{reference.stem}Selector"
        when = "" if desired else ", and let that be applied before this change"
        return f"{who} and would keep the deleted one's id, so give its {field} policy.resolve: Always{when}"
    # Only now does the program see the new name in `ocds`.
    sees_new_name = replacement.stage == "taken over" and reference.key in placed
    if sees_new_name and by_name and old_name in references.names_in(reference, dependent):
        return f"{who} and still names {quoted(old_name)}, so take the name from ocds"
    return None


def _is_replaced_on(reference: Reference, dependent: Object) -> bool:
    """Whether the dependent's own `replace-on` covers the name in the reference."""
    for text in recorded_in(dependent):
        with suppress(ValueError):
            for path in parse_paths(text):
                if all(step in (EVERY, wanted) for step, wanted in zip(path, reference.path, strict=False)):
                    return True
    return False


def _blockers(replacement: Replacement, keys: dict[str, str]) -> Iterator[str]:
    """Name what keeps the old resource from being deleted, so that the new one never comes. `keys` are by uid."""
    finalizers = dig(replacement.old, "metadata", "finalizers") if replacement.stage == "delete first" else None
    for finalizer in map(str, finalizers or ()):
        if finalizer.startswith(_REFERRED_BY):
            key = keys.get(finalizer.removeprefix(_REFERRED_BY))
            who = quoted(key) if key else "another Object"
            yield f"{who} keeps it from being deleted, so first delete that or remove the finalizer {finalizer}"
