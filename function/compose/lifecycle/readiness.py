"""Desired readiness. The annotation `ready` decides first, then `ready-when`, then `autoReady`."""

from typing import Any

from function.call import annotations
from function.call.annotations import READY, READY_WHEN
from function.common.wording import quoted
from function.compose.lifecycle.health import is_healthy
from function.compose.state import State
from function.objects.expressions import predicate
from function.objects.values import Object, dig

_READINESS = {"True": True, "False": False, "Unspecified": None}


def take_from_earlier(state: State) -> None:
    """Read `ready` on the resources of earlier steps too. Where an item says otherwise, the item wins."""
    for key in state.earlier_with(READY):
        if READY in (dig(state.desired[key], "metadata", "annotations") or {}):
            value = annotations.take(state.desired.edit(key), [READY])[READY]
            state.annotations[READY].setdefault(key, [value])


def mark_xr(state: State, taken: Object) -> None:
    if READY in taken:
        state.xr_ready = _parse("the XR", taken[READY])


def mark_resources(state: State) -> None:
    stated = {key: _parse(annotations.subject(key), values[-1]) for key, values in state.annotations[READY].items()}
    state.ready.update(stated)
    for key, expressions in state.annotations[READY_WHEN].items():
        try:
            holds = predicate(expressions[-1])
            if stated.get(key) is None:
                state.ready[key] = key in state.observed and holds(state.observed[key])
        except ValueError as error:
            raise annotations.fault(annotations.subject(key), READY_WHEN, error) from None


def mark_healthy(state: State) -> None:
    """An unhealthy resource stays unspecified, as with function-auto-ready, so a later step can still judge it."""
    for key in state.desired:
        if state.ready.get(key) is None and is_ready(state, key):
            state.ready[key] = True


def is_ready(state: State, key: str) -> bool:
    desired = state.ready.get(key)
    return (key in state.observed and is_healthy(state.observed[key])) if desired is None else desired


def _parse(who: str, value: Any) -> bool | None:
    if isinstance(value, bool):
        return value
    if not isinstance(value, str) or value not in _READINESS:
        raise annotations.fault(who, READY, f"must be True, False or Unspecified, not {quoted(value)}")
    return _READINESS[value]
