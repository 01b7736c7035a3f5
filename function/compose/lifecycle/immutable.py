"""Whether a field that `replace-on` lists has changed, by checksums that are kept on the resource."""

import json
from contextlib import suppress
from copy import deepcopy
from typing import Any

from function.call import annotations
from function.call.annotations import REPLACE_CHECKSUMS, REPLACE_ON
from function.compose.lifecycle.restart import checksum
from function.compose.state import State
from function.objects.fieldpath import PathPattern, format_path, parse_paths, value_at
from function.objects.kubernetes import Ref, annotation
from function.objects.values import Object, same

_UNKNOWN = (None, "")  # Most often what a program gives for a value that another resource has not reported yet.


def listed_paths(state: State, key: str) -> list[PathPattern]:
    try:
        return [path for value in state.annotations[REPLACE_ON][key] for path in parse_paths(value)]
    except ValueError as error:
        raise annotations.resource_fault(key, REPLACE_ON, error) from None


def changed_paths(state: State, key: str, old: Object) -> list[str]:
    """Return the listed paths that changed: from what was last applied, if known, since servers rewrite values."""
    changed, recorded = [], recorded_in(old)
    for path in listed_paths(state, key):
        name, now, was = format_path(path), value_at(state.desired[key], path), value_at(old, path)
        if now in _UNKNOWN or recorded.get(name) == _short(now):
            continue
        if path == ("apiVersion",):  # Another version of a kind is the same object.
            differs = Ref.of(state.desired[key]).group != Ref.of(old).group
        elif recorded.get(name):
            differs = checksum(now) != checksum(was)
        else:  # A field that is missing from the object may be one that the server never gives back.
            differs = (was is not None or name in recorded) and not is_part(now, was)
        if differs:
            changed.append(name)
    return changed


def record(state: State, key: str) -> None:
    desired, recorded = state.desired[key], recorded_in(state.observed.get(key))
    values = {format_path(path): deepcopy(value_at(desired, path)) for path in listed_paths(state, key)}
    sums = {name: recorded.get(name, "") if value in _UNKNOWN else _short(value) for name, value in values.items()}
    annotations.put(desired, REPLACE_CHECKSUMS, json.dumps(sums, sort_keys=True))


def recorded_in(resource: Object | None) -> Object:
    with suppress(ValueError):
        if isinstance(sums := json.loads(annotation(resource, REPLACE_CHECKSUMS)), dict):
            return sums
    return {}


def _short(value: Any) -> str:
    return checksum(value)[:16]


def is_part(part: Any, whole: Any) -> bool:
    """Whether the whole is the part as a server stores it: defaulted, without what is empty, and 1024Mi as 1Gi."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(is_part(value, whole.get(name)) for name, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(is_part, part, whole))
    return part is None or same(part, whole) or (whole is None and not part) or _same_quantity(part, whole)


def _same_quantity(given: Any, stored: Any) -> bool:
    from function.schemas.checks.parsing import quantity  # The validator is loaded only when used.

    is_version = all(isinstance(each, str) and each[-1:].isdigit() for each in (given, stored))  # 5.7 is not 5.70.
    with suppress(ValueError):
        return isinstance(stored, str) and not is_version and quantity(str(given))[0] == quantity(stored)[0]
    return False
