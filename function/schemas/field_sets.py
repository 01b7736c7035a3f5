"""Sets of field paths, in the form that `managedFields` stores them (FieldsV1).

A set is a tree. A step is `f:` and a field's name, `k:` and the keys of a list's item, or `v:` and a set's value. A
path is a member where its tree is empty, or has the step `.`. No function here changes its arguments.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

FieldSet = dict[str, "FieldSet"]

_SELF = "."
_AS_GO_WRITES = str.maketrans({char: f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"})
_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, ensure_ascii=False, default=str).encode


def item_step(how: str, identity: Any) -> str:
    """Return the step to a list's item: `how` is `k` for its keys, or `v` for its value."""
    return f"{how}:{_encode(identity).translate(_AS_GO_WRITES)}"


def parsed(fields: Any) -> FieldSet:
    """Return a set from a document, in which people may have written `f:size:` for `f:size: {}`."""
    if not isinstance(fields, dict):
        return {}
    tree = {str(step): parsed(below) if below else {} for step, below in fields.items()}
    return {} if len(tree) == 1 and _SELF in tree else tree


def is_member(tree: FieldSet | None) -> bool:
    return tree is not None and (not tree or _SELF in tree)


def as_member(tree: FieldSet | None) -> FieldSet:
    return {_SELF: {}} | tree if tree else {}


def children(tree: FieldSet) -> FieldSet:
    return {step: below for step, below in tree.items() if step != _SELF} if _SELF in tree else tree


def union(a: FieldSet, b: FieldSet) -> FieldSet:
    result = a | b
    for step in a.keys() & b.keys():
        below = union(children(a[step]), children(b[step]))
        result[step] = as_member(below) if is_member(a[step]) or is_member(b[step]) else below
    return result


def difference(a: FieldSet, b: FieldSet) -> FieldSet:
    result = dict(a)
    for step in a.keys() & b.keys():
        below = difference(children(a[step]), children(b[step]))
        if is_member(a[step]) and not is_member(b[step]):
            result[step] = as_member(below)
        elif below:
            result[step] = below
        else:
            del result[step]
    return result


def intersection(a: FieldSet, b: FieldSet) -> FieldSet:
    return difference(a, difference(a, b))


def members(tree: FieldSet, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yield each path, with the names of fields bare."""
    for step, below in children(tree).items():
        here = (*path, step.removeprefix("f:"))
        if is_member(below):
            yield here
        yield from members(below, here)


def extracted(value: Any, tree: Any) -> Any:
    """Cut a value down to the fields of a set."""
    if not isinstance(tree, dict) or not tree or not isinstance(value, dict | list):
        return value
    if isinstance(value, dict):
        return {name: extracted(part, tree[f"f:{name}"]) for name, part in value.items() if f"f:{name}" in tree}
    keys = list_keys(tree)
    steps = (item_step("k", _only(item, keys)) if keys else item_step("v", item) for item in value)
    return [extracted(item, tree[step]) for item, step in zip(value, steps, strict=True) if step in tree]


def list_keys(steps: Iterable[str]) -> list[str]:
    """Return the fields by which the steps to the items of a list tell them apart."""
    names: set[str] = set()
    for step in steps:
        if step.startswith("k:{"):
            try:
                names.update(json.loads(step[2:]))
            except ValueError:
                continue
    return sorted(names)


def _only(item: Any, keys: list[str]) -> Any:
    return {key: item[key] for key in keys if key in item} if isinstance(item, dict) else item
