"""A structural schema as a tree. Each node is read once, when a value first reaches it."""

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from function.common.errors import FunctionError
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, format_path
from function.objects.values import Object, dig, same

T = TypeVar("T")

TYPES = ("object", "array", "string", "integer", "number", "boolean")
RULES = "x-kubernetes-validations"
RESOURCE_FIELDS = ("apiVersion", "kind", "metadata")


def _is(*types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types


def _list_of(item: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(isinstance(entry, item) for entry in value)


_KEYWORDS: dict[str, Callable[[Any], bool]] = {
    "type": lambda value: all(name in TYPES for name in (value if isinstance(value, list) else [value or "object"])),
    **dict.fromkeys(("properties", "items", "not"), _is(dict)),
    "additionalProperties": _is(dict, bool),
    **dict.fromkeys(("pattern", "format", "x-kubernetes-list-type"), _is(str)),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), _is(int, float)),
    **{f"{end}{what}": _is(int, float) for end in ("min", "max") for what in ("Length", "Items", "Properties")},
    **dict.fromkeys(("required", "x-kubernetes-list-map-keys"), _list_of(str)),
    **dict.fromkeys(("allOf", "anyOf", "oneOf", RULES), _list_of(dict)),
    "enum": _is(list),
}
_NULL_ITEM: Object = {"required": "", "allOf": {}, "anyOf": {}, "oneOf": {}}  # As Go reads it.


def subschemas(schema: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the schemas of a value's fields, items and map entries, each with the keywords that lead to it."""
    if not isinstance(schema, dict):
        return
    if isinstance(properties := schema.get("properties"), dict):
        yield from ((("properties", key), child) for key, child in properties.items())
    if schema.get("items") is not None:
        yield ("items",), schema["items"]
    if isinstance(schema.get("additionalProperties"), dict):
        yield ("additionalProperties",), schema["additionalProperties"]


def _has_rules(schema: Any) -> bool:
    return bool(dig(schema, RULES)) or any(_has_rules(child) for _, child in subschemas(schema))


class SchemaNode:
    def __init__(self, schema: Any, place: str, at: FieldPath = (), *, is_resource: bool = False) -> None:
        """`place` is the schema's file and `at` the way to this node, for when the schema itself is wrong."""
        self.place, self.at = place, at
        if not isinstance(schema, dict | None):
            raise self.broken()
        self.keywords: Object = {key: value for key, value in (schema or {}).items() if value is not None}
        for key in self.keywords.keys() & _NULL_ITEM:
            if isinstance(items := self.keywords[key], list):
                self.keywords[key] = [_NULL_ITEM[key] if item is None else item for item in items]
        for key, value in self.keywords.items():
            if key in _KEYWORDS and not _KEYWORDS[key](value):
                raise self.broken(key)
        get = self.keywords.get
        named = ["integer", "string"] if get("x-kubernetes-int-or-string") else get("type") or []
        self.types: tuple[str, ...] = tuple(named) if isinstance(named, list) else (named,)
        self.nullable = bool(get("nullable"))
        self.default = get("default")
        self.properties: Object = get("properties", {})
        self.keeps_unknown = bool(get("x-kubernetes-preserve-unknown-fields"))
        self.is_resource = is_resource or bool(get("x-kubernetes-embedded-resource"))
        self.list_type: str = get("x-kubernetes-list-type", "atomic")
        self.list_keys: list[str] = get("x-kubernetes-list-map-keys", [])
        self._fields: dict[str, SchemaNode] = {}
        self._derived: dict[Callable[[SchemaNode], Any], Any] = {}

    def broken(self, *steps: str | int) -> FunctionError:
        where = format_path((*self.at, *steps)) or "its root"
        return FunctionError(f"{self.place}: openAPIV3Schema is not a valid schema at {where}")

    def below(self, schema: Any, *steps: str | int) -> "SchemaNode":
        return SchemaNode(schema, self.place, (*self.at, *steps))

    def field(self, key: str) -> "SchemaNode | None":
        """Return the schema of a map's entry, named or not."""
        if key in self._fields:
            return self._fields[key]
        if key not in self.properties:
            return self.others
        return self._fields.setdefault(key, self.below(self.properties[key], "properties", key))

    def once(self, derive: Callable[["SchemaNode"], T]) -> T:
        """Return what a function makes of this node, which is called only the first time."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]  # type: ignore[no-any-return]

    @cached_property
    def others(self) -> "SchemaNode | None":
        schema = self.keywords.get("additionalProperties")
        return self.below(schema, "additionalProperties") if isinstance(schema, dict) else None

    @cached_property
    def items(self) -> "SchemaNode | None":
        return self.below(self.keywords["items"], "items") if "items" in self.keywords else None

    @cached_property
    def defaults(self) -> Object:
        schemas = self.properties.items()
        return {key: own["default"] for key, own in schemas if isinstance(own, dict) and own.get("default") is not None}

    @cached_property
    def has_rules(self) -> bool:
        """Whether there is a CEL rule here or below."""
        return _has_rules(self.keywords)

    def keys_of(self, item: Any) -> Any:
        """Return what tells an item of this list from the others."""
        if self.list_type == "map":
            return {key: item[key] for key in self.list_keys if key in item} if isinstance(item, dict) else {}
        return item

    def identity(self, item: Any) -> str:
        return json.dumps(self.keys_of(item), sort_keys=True)

    def children(self, value: Any, old: Any = ABSENT) -> Iterator[tuple[str | int, "SchemaNode", Any, Any]]:
        """Yield the step to each entry that has a schema, the schema, the entry, and what it was before or ABSENT.

        Only the items of a list with keys have a past.
        """
        if isinstance(value, dict):
            past = old if isinstance(old, dict) else {}
            for key, entry in value.items():
                if child := self.field(key):
                    yield key, child, entry, past.get(key, ABSENT)
        elif isinstance(value, list) and (child := self.items):
            is_keyed = self.list_type == "map" and isinstance(old, list)
            past = {self.identity(item): item for item in reversed(old)} if is_keyed else {}
            for index, item in enumerate(value):
                yield index, child, item, past.get(self.identity(item), ABSENT) if past else ABSENT

    def walk(self, value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, "SchemaNode", Any]]:
        """Yield a value, and each map and list inside it that has a schema, with its path and that schema."""
        yield path, self, value
        for step, child, entry, _ in self.children(value):
            if isinstance(entry, dict | list):
                yield from child.walk(entry, (*path, step))

    def is_unchanged(self, value: Any, old: Any) -> bool:
        """Whether an update leaves a value as it is, so it may stay invalid. A field with no schema is a change."""
        if isinstance(value, dict) or (isinstance(value, list) and self.list_type == "map"):
            if type(old) is not type(value) or len(old) != len(value):
                return False
            pairs = self.children(value, old)
            return sum(child.is_unchanged(entry, past) for _, child, entry, past in pairs) == len(value)
        return same(value, old)
