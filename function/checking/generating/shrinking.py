"""Cuts an XR's spec down to the parts that something depends on."""

from collections.abc import Callable, Collection
from typing import Any

from function.objects.fieldpath import FieldPath, value_at, with_value
from function.objects.values import Object
from function.schemas.structure import SchemaNode


def without_parts(
    xr: Object,
    node: SchemaNode | None,
    shows: Callable[[Object], bool],
    fixed: Collection[str] = (),
    path: FieldPath = ("spec",),
) -> Object:
    """Drop the entries and optional fields that make no difference. There may be hundreds, so try halves first."""
    value: Any = value_at(xr, path)
    if not node or not isinstance(value, dict | list):
        return xr
    kept = dict(enumerate(value)) if isinstance(value, list) else value
    groups = [[step for step in kept if step not in fixed and step not in node.keywords.get("required", ())]]
    while groups:
        group = groups.pop()
        rest = {step: each for step, each in kept.items() if step not in group}
        if group and shows(smaller := with_value(xr, path, list(rest.values()) if isinstance(value, list) else rest)):
            xr, kept = smaller, rest
        elif len(group) > 1:
            groups += [group[: len(group) // 2], group[len(group) // 2 :]]
    for index, key in enumerate(kept):
        if isinstance(key, int):
            xr = without_parts(xr, node.items, shows, (), (*path, index))
        elif key not in fixed:
            xr = without_parts(xr, node.field(key), shows, (), (*path, key))
    return xr
