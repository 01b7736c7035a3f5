"""A schema as server-side apply reads it: which values merge, by what, and which are replaced whole.

That is looser than validation. Any value may be null, all numbers are alike, and an unknown field passes in an object
that declares none, and anywhere below one that preserves unknown fields.
"""

from collections.abc import Container
from functools import cached_property
from typing import Any

from function.objects.fieldpath import FieldPath
from function.objects.values import Object
from function.schemas import field_sets
from function.schemas.field_sets import FieldSet, as_member
from function.schemas.object_meta import OBJECT_META
from function.schemas.structure import RESOURCE_FIELDS, SchemaNode
from function.schemas.violations import Violation, duplicate, required, unknown_field, wrong_type

_SCALARS = (str, int, float, bool)
_PYTHON_TYPES = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
}
_STRING = SchemaNode({"type": "string"}, "TypeMeta")
_UNTYPED = SchemaNode({}, "")


class MergeType:
    """How a schema's values merge. `is_open` says that a schema above preserves unknown fields."""

    def __init__(self, node: SchemaNode, *, is_open: bool = False) -> None:
        self.node, self._is_open = node, is_open or node.keeps_unknown
        get = node.keywords.get
        self.accepted: tuple[type, ...] = tuple(each for name in node.types for each in _PYTHON_TYPES[name])
        if not self.accepted or get("x-kubernetes-int-or-string"):
            self.accepted = (*_SCALARS, dict, list)
        elif node.types == ("string",) and get("format", "byte") != "byte":
            self.accepted = _SCALARS
        self.merges_fields: bool = get("x-kubernetes-map-type") != "atomic"
        self.merges_items = node.list_type != "atomic"
        self.keys = node.list_keys if node.list_type == "map" else []
        self.declared: Container[str] = {*node.properties, *RESOURCE_FIELDS} if node.is_resource else node.properties
        self._fields: dict[str, MergeType | None] = {}

    def field(self, key: str) -> "MergeType | None":
        """Return None for a field that cannot be applied."""
        if key in self._fields:
            return self._fields[key]
        if key not in self.declared:
            return self._others
        if self.node.is_resource and key in RESOURCE_FIELDS:
            found = _METADATA if key == "metadata" else MergeType(_STRING)
        else:
            found = self._below(self.node.field(key))
        return self._fields.setdefault(key, found)

    @cached_property
    def items(self) -> "MergeType":
        return self._below(self.node.items)

    @cached_property
    def _others(self) -> "MergeType | None":
        if self.node.others:
            return self._below(self.node.others)
        is_free = self.node.keywords.get("additionalProperties", self._is_open or not self.declared)
        return ANY if is_free else None

    def _below(self, node: SchemaNode | None) -> "MergeType":
        return MergeType(node, is_open=self._is_open) if node else ANY

    def steps(self, items: list[Any]) -> list[str] | None:
        """Return the step to each item of a list, or None if the list is replaced whole."""
        steps = [self.step(item) for item in items] if self.merges_items else [""]
        return None if "" in steps else steps

    def step(self, item: Any) -> str:
        """Return nothing for an item that has no identity."""
        if not self.keys:
            return field_sets.item_step("v", item) if isinstance(item, _SCALARS) else ""
        keys = self.keys_of(item)
        return field_sets.item_step("k", keys) if keys else ""

    def keys_of(self, item: Any) -> Object:
        if not isinstance(item, dict):
            return {}
        defaults = self.items.node.defaults
        return {key: item.get(key, defaults.get(key)) for key in self.keys if key in item or key in defaults}


ANY = MergeType(_UNTYPED)
_METADATA = MergeType(OBJECT_META)


class _Everything:
    def __contains__(self, _: object) -> bool:
        return True


class InferredType(MergeType):
    """Stands in for a schema that is not at hand, by what the owners of an object's fields show of it.

    Every field counts as declared. A list merges if someone owns single items. A map is replaced whole if someone owns
    it, nobody owns a field of it, and yet fields are applied to it.
    """

    def __init__(self, owned: list[Any], applied: Any = None, *, is_resource: bool = False) -> None:
        """`owned` has the set of each manager that owns something here."""
        self.node, self.accepted, self.declared = _UNTYPED, ANY.accepted, _EVERYTHING
        self._owned = [tree for tree in owned if tree and isinstance(tree, dict)]
        self._applied = applied if isinstance(applied, dict) else {}
        self.merges_fields = is_resource or not owned or bool(self._owned) or not self._applied
        self._fields = {"metadata": _METADATA} if is_resource else {}
        steps = [step for tree in self._owned for step in tree if step[:2] in ("k:", "v:")]
        self.merges_items, self.keys = bool(steps), field_sets.list_keys(steps)

    def field(self, key: str) -> MergeType | None:
        if key not in self._fields:
            step, applied = f"f:{key}", self._applied.get(key)
            owned = [tree[step] for tree in self._owned if step in tree]
            if not any(owned) and not (owned and type(applied) is dict):
                return _UNOWNED
            self._fields[key] = InferredType(owned, applied)
        return self._fields[key]

    @cached_property
    def items(self) -> MergeType:
        return InferredType([below for tree in self._owned for below in tree.values()])


_EVERYTHING = _Everything()
_UNOWNED = InferredType([])


def fields_of(type_: MergeType, value: Any, faults: list[Violation], path: FieldPath = ()) -> FieldSet | None:
    """Return the fields that applying a value claims, and note in `faults` why it cannot be applied.

    None is no field at all, as for an empty list of items with keys.
    """
    if value is not None and type(value) not in type_.accepted:
        faults.append(wrong_type(path, value, type_.node.types))
    elif type(value) is dict:
        tree: FieldSet = {}
        for key, entry in value.items():
            if (child := type_.field(key)) is None:
                faults.append(unknown_field((*path, key), entry, type_.node.properties))
            elif type(entry) is str and str in child.accepted:
                tree[f"f:{key}"] = {}
            elif (below := fields_of(child, entry, faults, (*path, key))) is not None and key in type_.declared:
                tree[f"f:{key}"] = below
            elif key not in type_.declared or entry == {}:
                tree[f"f:{key}"] = as_member(below)
        return tree or (None if value else {}) if type_.merges_fields else {}
    elif type(value) is list:
        return _items_of(type_, value, faults, path)
    return {}


def _items_of(type_: MergeType, items: list[Any], faults: list[Violation], path: FieldPath) -> FieldSet | None:
    if not type_.merges_items:
        for index, item in enumerate(items) if type_.node.items else ():
            fields_of(type_.items, item, faults, (*path, index))
        return {}
    tree: FieldSet = {}
    for index, item in enumerate(items):
        below = fields_of(type_.items, item, faults, (*path, index))
        if (step := type_.step(item)) in tree:
            faults.append(duplicate((*path, index), type_.keys_of(item) or item))
        elif step:
            tree[step] = as_member(below)
        elif type_.keys and isinstance(item, dict):
            faults += (required((*path, index, key)) for key in type_.keys)
        else:
            faults.append(wrong_type((*path, index), item, _item_types(type_)))
    return tree or None


def _item_types(type_: MergeType) -> tuple[str, ...]:
    """A CRD may declare a set of objects or of lists, and yet none can be applied."""
    scalars = tuple(name for name in type_.items.node.types if name not in ("object", "array"))
    return ("object",) if type_.keys else scalars or ("string", "number", "boolean")
