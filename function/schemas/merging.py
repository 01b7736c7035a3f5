"""The steps of server-side apply on values: merge what is applied, remove what is released, and find what changed.

Whatever a step leaves alone stays the same Python object, so that the next step can pass over it.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any

from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.values import Object
from function.schemas.field_sets import FieldSet, as_member, children, difference, intersection, is_member, union
from function.schemas.merge_types import ANY, MergeType, fields_of


def identical(a: Any, b: Any) -> bool:
    """Compare as JSON does, at any depth: 1 is 1.0, and true is not 1."""
    return a is b or (a == b and _same_booleans(a, b))


def _same_booleans(a: Any, b: Any) -> bool:
    if type(a) is dict:
        return all(type(each) is str or each is b[key] or _same_booleans(each, b[key]) for key, each in a.items())
    if type(a) is list:
        return all(map(_same_booleans, a, b))
    return (type(a) is bool) == (type(b) is bool)


def merged(type_: MergeType, live: Any, applied: Any) -> Any:
    """Merge an applied value into a live one. A null replaces a value, but not a map or a list that merges."""
    if type(live) is dict and live and type_.merges_fields:
        if applied is None:
            return live
        if type(applied) is dict:
            changes = {}
            for key, entry in applied.items():
                old = live.get(key, ABSENT)
                if type(entry) is not str or entry != old:
                    new = entry if old is ABSENT else merged(type_.field(key) or ANY, old, entry)
                    if new is not old:
                        changes[key] = new
            return live | changes if changes else live
    elif type(live) is list and live and type_.merges_items:
        if applied is None:
            return live
        if type(applied) is list and (items := _merged_items(type_, live, applied)) is not None:
            return live if len(items) == len(live) and all(a is b for a, b in zip(items, live, strict=True)) else items
    return live if identical(live, applied) else applied


def _merged_items(type_: MergeType, live: list[Any], applied: list[Any]) -> list[Any] | None:
    """The applied items come in their own order, and the others keep their places among those that were there."""
    live_steps, applied_steps = type_.steps(live), type_.steps(applied)
    if live_steps is None or applied_steps is None or len(set(applied_steps)) < len(applied):
        return None
    old = _by_step(live_steps, live)
    waiting, wanted = deque(zip(applied_steps, applied, strict=True)), set(applied_steps)
    shared = deque(step for step in applied_steps if step in old)
    result = []

    def take() -> str:
        step, item = waiting.popleft()
        result.append(merged(type_.items, old[step][0], item) if len(old.get(step, ())) == 1 else item)
        return step

    for step, item in zip(live_steps, live, strict=True):
        if step not in wanted:
            result.append(item)
        elif shared and step == shared[0]:
            shared.popleft()
            while take() != step:
                pass
    while waiting:
        take()
    return result


def _by_step(steps: list[str], items: list[Any]) -> dict[str, list[Any]]:
    """Group a list's items. A stored one can hold duplicates, which an update or an older schema let in."""
    found: dict[str, list[Any]] = {}
    for step, item in zip(steps, items, strict=True):
        found.setdefault(step, []).append(item)
    return found


def released(type_: MergeType, obj: Object, last: FieldSet, owned: FieldSet) -> tuple[Object, list[FieldPath]]:
    """Remove what a manager applied last time, unless it is still `owned` by anyone.

    A map or a list that loses all of its entries, and stays, becomes null. The paths of those are returned too.
    """

    def present(value: Any) -> FieldSet:
        return with_declared(type_, fields_of(type_, value, []) or {})

    last, everything = with_declared(type_, last), present(obj)
    kept = union(present(_without(type_, obj, last, (), [])), with_declared(type_, owned))
    gone = difference(everything, present(_without(type_, obj, difference(everything, kept), (), [])))
    emptied: list[FieldPath] = []
    return _without(type_, obj, intersection(gone, last), (), emptied), emptied


def with_declared(type_: MergeType, tree: FieldSet) -> FieldSet:
    """Add to a set the declared fields above its members, since whoever owns a part counts as their owner."""
    result = dict(tree)
    for step, below in tree.items():
        if below and step.startswith("f:"):
            below = with_declared(type_.field(step[2:]) or ANY, below)
            result[step] = as_member(below) if step[2:] in type_.declared else below
        elif below:
            result[step] = with_declared(type_.items, below)
    return result


def _without(type_: MergeType, value: Any, tree: FieldSet | None, path: FieldPath, emptied: list[FieldPath]) -> Any:
    if not tree or not value:
        return value
    rest: Any
    if type(value) is dict and type_.merges_fields:
        rest = {
            key: _without(type_.field(key) or ANY, entry, below, (*path, key), emptied) if below else entry
            for key, entry in value.items()
            if not is_member(below := tree.get(f"f:{key}"))
        }
    elif type(value) is list and (steps := type_.steps(value)):
        kept = [
            (item, tree.get(step)) for step, item in zip(steps, value, strict=True) if not is_member(tree.get(step))
        ]
        rest = [_without(type_.items, item, below, (*path, at), emptied) for at, (item, below) in enumerate(kept)]
    else:
        return value
    if not rest:
        emptied.append(path)
    return rest or None


def compared(type_: MergeType, old: Any, new: Any) -> tuple[FieldSet | None, FieldSet | None]:
    """Return the fields that were added or changed, and those that were removed. Either value may be ABSENT."""
    changed: FieldSet = {}
    removed: FieldSet = {}
    for step, child, before, after in _pairs(type_, old, new):
        if before is not after:
            for tree, below in zip((changed, removed), compared(child, before, after), strict=True):
                if below is not None:
                    tree[step] = below
    if old is ABSENT:
        return as_member(changed), None
    if new is ABSENT:
        return None, as_member(removed)
    is_leaf = not any(
        _has_entries(type_, one) and (other is None or type(other) is type(one))
        for one, other in ((old, new), (new, old))
    )
    return as_member(changed) if is_leaf and not identical(old, new) else changed or None, removed or None


def _has_entries(type_: MergeType, value: Any) -> bool:
    return bool(value) and (type_.merges_fields if type(value) is dict else type(value) is list and type_.merges_items)


def _pairs(type_: MergeType, old: Any, new: Any) -> Iterator[tuple[str, MergeType, Any, Any]]:
    if type_.merges_fields and dict in (type(old), type(new)):
        before, after = (each if type(each) is dict else {} for each in (old, new))
        for key in before | after:
            yield f"f:{key}", type_.field(key) or ANY, before.get(key, ABSENT), after.get(key, ABSENT)
    if type_.merges_items and list in (type(old), type(new)):
        lists = (each if type(each) is list else [] for each in (old, new))
        was, now = ({type_.step(item): item for item in items} for items in lists)
        for step in filter(None, was | now):
            yield step, type_.items, was.get(step, ABSENT), now.get(step, ABSENT)


def fitted(type_: MergeType, tree: FieldSet) -> FieldSet:
    """Fit a set to today's schema: where a value is now replaced whole, whoever owned a part owns all of it."""
    result = dict(tree)
    for step, below in tree.items():
        if parts := children(below):
            child = (type_.field(step[2:]) or ANY) if step.startswith("f:") else type_.items
            merges = child.merges_fields if next(iter(parts)).startswith("f:") else child.merges_items
            result[step] = fitted(child, below) if merges else {}
    return result
