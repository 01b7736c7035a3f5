"""Differences between JSON values, by field path, for `test`, `--compare-engine` and `cluster diff`."""

import difflib
import json
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple

import click

from function.common.wording import printable
from function.objects import fieldpath
from function.objects.fieldpath import FieldPath
from function.objects.values import same


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT
_COLOURS = {"-": "red", "+": "green"}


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


def format_changes(changes: Iterable[FieldChange], indent: str = "  ") -> list[str]:
    """Return each path, with the old value after `-` and the new after `+`.

    The lines are coloured: `click.echo` drops the colours where there is no terminal, and `click.unstyle` anywhere.
    """
    lines = []
    for change in changes:
        lines.append(indent + printable(fieldpath.format_path(change.path) or "(the whole value)"))
        lines += [
            f"{indent}  {click.style(printable(line), fg=_COLOURS.get(line[0]))}" for line in changed_lines(change)
        ]
    return lines


def _changes(path: FieldPath, old: Any, new: Any, partial: bool) -> Iterator[FieldChange]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old if partial else sorted(old | new):
            before, after = old.get(key, ABSENT), new.get(key, ABSENT)
            is_same_text = type(before) is type(after) is str and before == after  # Most are, which spares a call.
            if not is_same_text and not (partial and before is None and after is ABSENT):
                yield from _changes((*path, key), before, after, partial)
    elif isinstance(old, list) and isinstance(new, list):
        for index in range(max(len(old), len(new))):
            yield from _changes((*path, index), _at(old, index), _at(new, index), partial)
    elif not same(old, new):
        yield FieldChange(path, old, new)


def _at(items: list[Any], index: int) -> Any:
    return items[index] if index < len(items) else ABSENT


def changed_lines(change: FieldChange) -> Iterator[str]:
    """Yield the old value and the new, each after its sign. Of two long texts, only the lines that differ."""
    _, old, new = change
    if isinstance(old, str) and isinstance(new, str) and "\n" in old and "\n" in new:
        hunks = list(difflib.unified_diff(_lines(old), _lines(new), n=1, lineterm=""))[2:]
        yield from (line if line[0] == "@" else f"{line[0]} {line[1:]}" for line in hunks)
        if not hunks:
            yield "~ only a masked secret in this text changes"
        return
    for sign, value in (("-", old), ("+", new)):
        if value is not ABSENT:
            yield f"{sign} {json.dumps(value, ensure_ascii=False, sort_keys=True)}"


def _lines(text: str) -> list[str]:
    """Return each line quoted, because the usual difference between two texts is white space."""
    return [json.dumps(line, ensure_ascii=False) for line in text.splitlines(keepends=True)]
