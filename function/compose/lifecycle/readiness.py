"""Desired readiness. The annotation `ready` decides first, then `ready-when`, then `autoReady`."""

from typing import Any

from function.call import annotations
from function.call.annotations import READY, READY_WHEN
from function.common.wording import quoted
from function.compose.lifecycle.health import is_healthy
from function.compose.state import State
from function.like import annotations as like_annotations
from function.objects.expressions import predicate
from function.objects.kubernetes import is_being_deleted
from function.objects.values import Object

_READINESS = {"True": True, "False": False, "Unspecified": None}


def take_from_earlier(state: State) -> None:
    """Read `ready` on the resources of earlier steps too. Where an item says otherwise, the item wins."""
    for key in () if state.quirks.reads_ready_last else state.earlier_with(READY):
        if key in state.desired and (taken := annotations.take(state.desired.edit(key), [READY])):
            state.annotations[READY].setdefault(key, [taken[READY]])


def take_last(state: State, target: str) -> None:
    """Read `ready` as function-kcl does: on the resources, once the items have been placed and the patches set."""
    if target == "Default":
        keys = list(state.desired.written)
    elif target == "XR" or state.quirks.reads_ready_only_under_default:
        return
    else:
        keys = sorted({*state.earlier_with(READY), *state.desired.written})
    for key in keys:
        if key in state.desired and (taken := like_annotations.take(state.desired.edit(key), READY, state.quirks)):
            state.annotations[READY][key] = [taken[READY]]


def mark_xr(state: State, taken: Object) -> None:
    if READY in taken:
        state.xr_ready = _parse("the XR", taken[READY])


def mark_resources(state: State) -> None:
    stated = {key: _parse(annotations.subject(key), values[-1]) for key, values in state.annotations[READY].items()}
    state.ready.update(stated)
    for key in state.annotations[READY_WHEN]:
        holds = _holds(state, key, state.observed.get(key) if stated.get(key) is None else None)
        if stated.get(key) is None:
            state.ready[key] = holds


def judge(state: State, key: str, observed: Object) -> bool:
    """Judge a resource that the program does not see, so that its `ready` says nothing of it."""
    if key in state.annotations[READY_WHEN]:
        return not is_being_deleted(observed) and _holds(state, key, observed)
    return is_healthy(observed)


def mark_healthy(state: State) -> None:
    """Mark healthy resources ready. Others stay unspecified, as with function-auto-ready, for a later step to judge."""
    for key in state.desired:
        if state.ready.get(key) is None and is_ready(state, key):
            state.ready[key] = True


def is_ready(state: State, key: str) -> bool:
    desired = state.ready.get(key)
    return (key in state.observed and is_healthy(state.observed[key])) if desired is None else desired


def _holds(state: State, key: str, observed: Object | None) -> bool:
    try:
        holds = predicate(state.annotations[READY_WHEN][key][-1])
        return observed is not None and holds(observed)
    except ValueError as error:
        raise annotations.resource_fault(key, READY_WHEN, error) from None


def _parse(who: str, value: Any) -> bool | None:
    if isinstance(value, bool):
        return value
    if not isinstance(value, str) or value not in _READINESS:
        raise annotations.fault(who, READY, f"must be True, False or Unspecified, not {quoted(value)}")
    return _READINESS[value]
