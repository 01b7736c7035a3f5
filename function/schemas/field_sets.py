"""Sets of field paths, in the form that `managedFields` stores them (FieldsV1).

A set is a tree. A step is `f:` and a field's name, `k:` and the keys of a list's item, or `v:` and a set's value. A
path is a member where its tree is empty, or has the step `.`. No function here changes its arguments.
"""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

FieldSet = dict[str, "FieldSet"]

_SELF = "."
_AS_GO_WRITES = str.maketrans({char: f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"})
_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, ensure_ascii=False, default=str).encode


def item_step(how: str, identity: Any) -> str:
    """Return the step to a list's item: `how` is `k` for its keys, or `v` for its value."""
    identity = {key: _whole(part) for key, part in identity.items()} if type(identity) is dict else _whole(identity)
    return f"{how}:{_encode(identity).translate(_AS_GO_WRITES)}"


def parsed(fields: Any) -> FieldSet:
    """Return a set from a document, in which people may have written `f:size:` for `f:size: {}`."""
    if not isinstance(fields, dict):
        return {}
    tree = {_respelt(str(step)): parsed(below) if below else {} for step, below in fields.items()}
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
        if a[step] == b[step]:
            del result[step]
            continue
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
    own = {_respelt(step): below for step, below in tree.items()}
    key_lists = {tuple(_identity(step)) for step in own if step.startswith("k:{")}
    kept = []
    for item in value:
        steps = [item_step("k", _only(item, keys)) for keys in key_lists] or [item_step("v", item)]
        kept += [extracted(item, own[step]) for step in steps if step in own][:1]
    return kept


def list_keys(steps: Iterable[str]) -> list[str]:
    """Return the fields by which the steps to the items of a list tell them apart."""
    return sorted({name for step in steps if step.startswith("k:{") for name in _identity(step)})


def _identity(step: str) -> Any:
    try:
        return json.loads(step[2:])
    except ValueError:
        return {}


@lru_cache(4096)
def _respelt(step: str) -> str:
    """JSON has several ways to write the same keys."""
    return item_step(step[0], _identity(step)) if step[:2] in ("k:", "v:") else step


def _whole(value: Any) -> Any:
    """Protobuf has only floats, and Go writes 80.0 as 80."""
    return int(value) if type(value) is float and value.is_integer() else value


def _only(item: Any, keys: Iterable[str]) -> Any:
    return {key: item[key] for key in keys if key in item} if isinstance(item, dict) else item
