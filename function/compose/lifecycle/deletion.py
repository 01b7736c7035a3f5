"""Crossplane deletes what is observed and not desired. These bring that about, forbid it, or put it off."""

from copy import deepcopy

from function.call import annotations
from function.call.annotations import RETAINED
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.compose.state import State
from function.objects.kubernetes import content
from function.objects.values import Object, dig

_IDENTITY = ("name", "namespace")


def remove_earlier(state: State) -> set[str]:
    """Follow the instruction `Remove`, and return the keys that it took out."""
    known = [*state.desired, *state.held] if state.instructions.removals else []
    removed = set()
    for pattern in state.instructions.removals:
        if not (keys := annotations.matching(pattern, known)) and not annotations.is_glob(pattern):
            state.instructions.warn(f"Remove: {annotations.unknown_key(pattern, known)}")
        removed.update(keys)
    for key in removed:
        del state.desired[key]
    state.held -= removed
    return removed


def check_protected(state: State, patterns: list[str]) -> None:
    fates = {key: "deleted, being observed but no longer desired" for key in state.observed if key not in state.desired}
    fates |= {key: f"replaced ({annotations.REPLACE_ON})" for key in state.replacing if key in state.observed}
    fates = {key: fate for key, fate in fates.items() if key not in state.leaving}  # Its external resource stays.
    doomed = {key for pattern in patterns for key in annotations.matching(pattern, fates)}
    # Moving a resource does not take it out of a pattern that still names its old key.
    moved = {state.live_key(key): key for key in fates if state.live_key(key) != key}
    doomed |= {moved[live] for pattern in patterns for live in annotations.matching(pattern, moved)}
    if doomed and not state.calls.wait():
        faults = (
            f"{listed(quoted(key) for key in sorted(doomed) if fates[key] == fate)} would be {fate}"
            for fate in sorted({fates[key] for key in doomed})
        )
        message = f"spec.protect: {'; '.join(faults)}; if that is intended, change spec.protect"
        raise FunctionError(message, kind="protected")


def retain(state: State, key: str, observed: Object, why: str) -> None:
    """Desire a resource as it is, so that it is not deleted yet."""
    state.desired[key], state.ready[key] = applied(observed), True
    annotations.put(state.desired[key], RETAINED, why)
    state.retained.add(key)


def applied(observed: Object) -> Object:
    """Return what Crossplane last applied. Less would remove fields, and more would take them from their owners."""
    from function.schemas import managed_fields  # Most calls load nothing of the API server's model.

    resource = managed_fields.applied_by(observed, managed_fields.COMPOSED) or observed
    resource = content(resource if isinstance(resource.get("metadata"), dict) else resource | {"metadata": {}})
    metadata = {name: value for name in ("labels", "annotations") if (value := dig(resource, "metadata", name))}
    metadata |= {name: value for name in _IDENTITY if (value := dig(observed, "metadata", name))}
    kind = {name: observed[name] for name in ("apiVersion", "kind") if name in observed}
    return deepcopy(resource | kind | {"metadata": metadata})
