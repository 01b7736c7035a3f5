"""Cuts a value down to the parts that something depends on."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from function.objects.fieldpath import FieldPath, value_at, with_value
from function.objects.values import Object
from function.schemas.structure import SchemaNode

T = TypeVar("T")


def fewest(parts: Iterable[T], shows: Callable[[list[T]], bool]) -> list[T]:
    """Return the parts that `shows` needs, in their order. There may be hundreds, so halves are dropped first."""
    kept = dict(enumerate(parts))
    groups = [range(len(kept))] if kept else []
    while groups:
        group = groups.pop()
        rest = {index: each for index, each in kept.items() if index not in group}
        if shows(list(rest.values())):
            kept = rest
        elif len(group) > 1:
            groups += [group[: len(group) // 2], group[len(group) // 2 :]]
    return list(kept.values())


def without_parts(
    xr: Object,
    node: SchemaNode | None,
    shows: Callable[[Object], bool],
    fixed: Collection[str] = (),
    path: FieldPath = ("spec",),
) -> Object:
    """Drop the entries and optional fields below a path that make no difference."""
    value: Any = value_at(xr, path)
    if isinstance(value, list):
        entries = fewest(value, lambda rest: shows(with_value(xr, path, rest)))
        xr = with_value(xr, path, entries)
        for index in range(len(entries)):
            xr = without_parts(xr, node and node.items, shows, (), (*path, index))
    elif isinstance(value, dict):
        needed = {*fixed, *(node.keywords.get("required", ()) if node else ())}

        def keeping(keys: list[str]) -> Any:
            wanted = needed.union(keys)
            return with_value(xr, path, {key: each for key, each in value.items() if key in wanted})

        xr = keeping(fewest((key for key in value if key not in needed), lambda keys: shows(keeping(keys))))
        for key in [key for key in value_at(xr, path) if key not in fixed]:
            xr = without_parts(xr, node and node.field(key), shows, (), (*path, key))
    return xr
