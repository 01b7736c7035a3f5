"""Field paths as Crossplane writes them: `spec.ports[0].name`, `metadata.annotations[a.b/c]`, `spec.ports[*]`.

A key that would be misread is quoted: `data["a[0]"]`.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from types import EllipsisType
from typing import Any

from function.common.wording import quoted
from function.objects.values import dig

EVERY = ...
"""The step `[*]`."""

Step = str | int | EllipsisType
FieldPath = tuple[str | int, ...]
"""The keys and indexes that lead to one value."""
PathPattern = tuple[Step, ...]
"""A field path as people write it, which may go through every item of a list."""

_FIELD = r"[^.,\[\]*\s]+"
_BARE = r"""[^\[\]"']+"""
_STEP = re.compile(
    rf"""\.(?P<field>{_FIELD})
    | \[(?: (?P<every>\*) | (?P<index>-?[0-9]+) | (?P<json>"(?:[^"\\]|\\.)*") | '(?P<single>[^']*)' | (?P<bare>{_BARE})
    )\]""",
    re.VERBOSE,
)
_FIRST_FIELD = re.compile(f"(?P<field>{_FIELD})")
_SEPARATOR = re.compile(r"\s*(?:,[\s,]*|\Z)")
_MOST_STEPS = 100


def parse_paths(text: str) -> list[PathPattern]:
    """Parse a comma-separated list, or raise ValueError. A comma inside brackets belongs to the key."""
    paths = []
    text = re.sub(r"^[\s,]+", "", text)
    at = 0
    while at < len(text):
        steps: list[Step] = []
        match = _STEP.match(text, at) if text[at] == "[" else _FIRST_FIELD.match(text, at)
        while match:
            steps.append(_step(match))
            at = match.end()
            match = _STEP.match(text, at)
        if not (separator := _SEPARATOR.match(text, at)):
            raise ValueError(
                f"{quoted(text)} cannot be read from {quoted(text[at:])} on; "
                "write field paths like spec.replicas, metadata.labels[a.b/c], spec.ports[*].nodePort"
            )
        if len(steps) > _MOST_STEPS:
            raise ValueError(f"a field path has more than {_MOST_STEPS} steps")
        paths.append(tuple(steps))
        at = separator.end()
    return paths


def format_path(path: PathPattern) -> str:
    return "".join(map(_format_step, path)).removeprefix(".")


def value_at(value: Any, path: PathPattern) -> Any:
    """Return None if nothing is there. `[*]` gives a list with an entry for each of the value's."""
    for depth, step in enumerate(path):
        if isinstance(step, str):
            value = dig(value, step)
        elif not isinstance(value, list):
            return None
        elif step is EVERY:
            found = [value_at(entry, path[depth + 1 :]) for entry in value]
            return found if any(each is not None for each in found) else None
        else:
            value = value[step] if step < len(value) else None
    return value


def with_value(whole: Any, path: PathPattern, value: Any) -> Any:
    """Return a copy with the value at a path, or for None without it. All that is off the path is shared.

    Maps on the way are made. An index that a list lacks changes nothing, and `[*]` gives an empty list one entry.
    """
    if not path:
        return value
    step, rest = path[0], path[1:]
    if not isinstance(step, str):
        entries = (whole if isinstance(whole, list) else []) or [None] * (step is EVERY)
        return [with_value(each, rest, value) if step in (EVERY, index) else each for index, each in enumerate(entries)]
    changed = (whole if isinstance(whole, dict) else {}) | {step: with_value(dig(whole, step), rest, value)}
    return {key: each for key, each in changed.items() if key != step or each is not None}


def with_leaves(value: Any, change: Callable[[Any], Any], skip: Collection[str] = ()) -> Any:
    """Return a copy with each scalar changed, but for what is under the keys to skip."""
    if isinstance(value, dict):
        return {key: entry if key in skip else with_leaves(entry, change, skip) for key, entry in value.items()}
    return [with_leaves(entry, change, skip) for entry in value] if isinstance(value, list) else change(value)


def walk(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yield a value and all that it holds. A map comes before its entries are read, so the caller may add to it."""
    yield path, value
    if isinstance(value, dict | list):
        for step, entry in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(entry, (*path, step))


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yield each scalar with its path."""
    return (found for found in walk(value, path) if not isinstance(found[1], dict | list))


def maps(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yield each map with its path."""
    if isinstance(value, dict):
        yield path, value
    if isinstance(value, dict | list):
        for step, entry in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(entry, dict | list):  # This is on a request's path, and most values are scalars.
                yield from maps(entry, (*path, step))


def _step(match: re.Match[str]) -> Step:
    kind = str(match.lastgroup)
    text = match[kind]
    if kind == "every":
        return EVERY
    if kind == "index":
        if text.startswith("-") or len(text) > 9:
            raise ValueError(f"{quoted(text)} is not a list index")
        return int(text)
    try:
        return str(json.loads(text)) if kind == "json" else text
    except ValueError:
        raise ValueError(f"the key {quoted(text)} is not a valid JSON string") from None


def _format_step(step: Step) -> str:
    if not isinstance(step, str):
        return "[*]" if step is EVERY else f"[{step}]"
    if step.isprintable():
        if re.fullmatch(_FIELD, step):
            return f".{step}"
        if step != "*" and re.fullmatch(_BARE, step):
            return f"[{step}]"
    return f"[{json.dumps(step, ensure_ascii=False)}]"
