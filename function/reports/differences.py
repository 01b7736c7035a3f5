"""Changed fields as lines of text, as every tool shows them."""

import difflib
import json
from collections.abc import Iterable, Iterator

import click

from function.common.wording import printable
from function.objects.diff import ABSENT, FieldChange
from function.objects.fieldpath import format_path

_COLOURS = {"-": "red", "+": "green"}


def format_changes(changes: Iterable[FieldChange], indent: str = "  ") -> list[str]:
    """Return each path, with the old value after `-` and the new after `+`.

    The lines are coloured: `click.echo` drops the colours where there is no terminal, and `click.unstyle` anywhere.
    """
    lines = []
    for change in changes:
        lines.append(indent + printable(format_path(change.path) or "(the whole value)"))
        lines += [
            f"{indent}  {click.style(printable(line), fg=_COLOURS.get(line[0]))}" for line in changed_lines(change)
        ]
    return lines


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
