"""Differences between JSON values, by field path."""

from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import zip_longest
from typing import Any, NamedTuple

from function.objects.fieldpath import FieldPath
from function.objects.values import same


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT


class FieldChange(NamedTuple):
    path: FieldPath
    old: Any
    """ABSENT where the field was added."""
    new: Any
    """ABSENT where the field was removed."""


def diff(old: Any, new: Any, *, partial: bool = False) -> list[FieldChange]:
    """Compare maps by key and lists by position.

    With `partial`, `old` is a pattern: `new` may have more keys in any map, and null also matches an absent field.
    """
    return list(_changes((), old, new, partial))


def diff_by_key(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, list[FieldChange]]:
    """Return the changes of each resource that has some. One that came or went has one, at the empty path."""
    changes = {key: diff(old.get(key, ABSENT), new.get(key, ABSENT)) for key in {**old, **new}}
    return {key: found for key, found in changes.items() if found}


def _changes(path: FieldPath, old: Any, new: Any, partial: bool) -> Iterator[FieldChange]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old if partial else sorted(old | new):
            before, after = old.get(key, ABSENT), new.get(key, ABSENT)
            is_same_text = type(before) is type(after) is str and before == after  # Most are, which spares a call.
            if not is_same_text and not (partial and before is None and after is ABSENT):
                yield from _changes((*path, key), before, after, partial)
    elif isinstance(old, list) and isinstance(new, list):
        for index, (before, after) in enumerate(zip_longest(old, new, fillvalue=ABSENT)):
            yield from _changes((*path, index), before, after, partial)
    elif not same(old, new):
        yield FieldChange(path, old, new)
