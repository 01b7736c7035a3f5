"""`keep`: leave a field to whoever else sets it, such as an autoscaler, by desiring its observed value."""

from collections import defaultdict, deque
from copy import deepcopy
from typing import Any

from function.call import annotations
from function.call.annotations import KEEP
from function.common.wording import type_name
from function.compose.state import State
from function.objects.fieldpath import EVERY, PathPattern, format_path, parse_paths, value_at
from function.objects.values import dig


def keep_observed(state: State) -> None:
    for key, values in state.annotations[KEEP].items():
        try:
            for path in (path for value in values for path in parse_paths(value)):
                _kept(state.desired.edit(key), state.observed.get(key), path, 0)
        except ValueError as error:
            raise annotations.resource_fault(key, KEEP, error) from None


def _kept(desired: Any, observed: Any, path: PathPattern, depth: int) -> Any:
    """Return what belongs at `path[:depth]`. None means that nothing was there and nothing is kept."""
    if depth == len(path):
        return desired if observed is None else deepcopy(observed)
    step = path[depth]
    shape = dict if isinstance(step, str) else list
    if not isinstance(desired, shape | None):
        place = format_path(path[:depth]) or "the resource"
        raise ValueError(f"{format_path(path)}: {place} is {type_name(desired)}, not {type_name(shape())}")
    if isinstance(step, str):
        value = _kept(dig(desired, step), dig(observed, step), path, depth + 1)
        if value is not None:
            desired = {} if desired is None else desired
            desired[step] = value
        return desired
    entries: Any = desired or []
    seen = observed if isinstance(observed, list) else []
    partners = _pair(entries, seen) if step is EVERY else {step: value_at(seen, (step,))}
    for index, partner in partners.items():
        if index < len(entries):
            entries[index] = _kept(entries[index], partner, path, depth + 1)
        elif index == len(entries) and depth + 1 == len(path) and partner is not None:
            entries.append(deepcopy(partner))  # Only a whole entry: a part of one would not be valid.
    return entries or desired


def _pair(desired: list[Any], observed: list[Any]) -> dict[int, Any]:
    """Give each desired entry its observed one, or None. No observed entry is used twice."""
    unused = dict(enumerate(observed))
    partners: dict[int, Any] = {}
    for field in ("name", "port"):
        candidates: defaultdict[Any, deque[int]] = defaultdict(deque)
        for index, entry in unused.items():
            if (identity := _identity(entry, field)) is not None:
                candidates[identity].append(index)
        for index, entry in enumerate(desired):
            if index not in partners and (found := candidates.get(_identity(entry, field))):
                partners[index] = unused.pop(found.popleft())
    for index, entry in enumerate(desired):
        # An entry whose name and port are both new is a new entry, whatever stood in its place.
        anonymous = _identity(entry, "name") is None and _identity(entry, "port") is None
        partners.setdefault(index, unused.get(index) if anonymous else None)
    return partners


def _identity(entry: Any, field: str) -> str | float | None:
    value = dig(entry, field)
    return value if isinstance(value, str | int | float) and value != "" else None
