"""Whether the API server would take a schema in a CRD: it must be structural, and its defaults must be valid."""

from collections.abc import Iterator
from typing import Any

from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.values import Object, dig
from function.schemas.checks import keywords, patterns
from function.schemas.defaulting import pruned
from function.schemas.structure import RULES, TYPES, SchemaNode, subschemas
from function.schemas.violations import Violation, forbidden, required, unsupported, wrong_type

_PRESERVE, _EMBEDDED = "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"
_EITHER, _MAP_TYPE = "x-kubernetes-int-or-string", "x-kubernetes-map-type"
_LIST_TYPE, _LIST_KEYS = "x-kubernetes-list-type", "x-kubernetes-list-map-keys"
_JUNCTORS = ("allOf", "anyOf", "oneOf")
_INT_OR_STRING = [{"type": "integer"}, {"type": "string"}]
_NOT_SUPPORTED = ("id", "$schema", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies")
_ONLY_OUTSIDE_JUNCTORS = (
    *("type", "additionalProperties", "default", "title", "description", "nullable"),
    *(_PRESERVE, _EMBEDDED, _EITHER, _LIST_KEYS, _LIST_TYPE, _MAP_TYPE, RULES),
)
_TYPE_OF = {
    **dict.fromkeys(("type", "format", "pattern", "title", "description", _LIST_TYPE, _MAP_TYPE), "string"),
    **dict.fromkeys(("nullable", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum"), "boolean"),
    **dict.fromkeys((_PRESERVE, _EMBEDDED, _EITHER), "boolean"),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), "number"),
    **{f"{end}{what}": "integer" for end in ("min", "max") for what in ("Length", "Items", "Properties")},
    **dict.fromkeys(("enum", *_JUNCTORS), "array"),
    "properties": "object",
}
_KNOWN = {*_TYPE_OF, *_NOT_SUPPORTED, *_ONLY_OUTSIDE_JUNCTORS, "required", "items", "not", "example", "externalDocs"}
_TEXTS = {"type": "array", "items": {"type": "string"}}
_RULE = {key: {"type": "string"} for key in ("rule", "message", "messageExpression", "reason", "fieldPath")}
_RULE["optionalOldSelf"] = {"type": "boolean"}
_SCHEMA_OF: Object = {key: {"type": name} for key, name in _TYPE_OF.items()} | {
    "required": _TEXTS,
    _LIST_KEYS: _TEXTS,
    "additionalProperties": {"type": ["object", "boolean"]},
    RULES: {"type": "array", "items": {"type": "object", "properties": _RULE}},
}
_KEYWORDS = SchemaNode({"type": "object", "properties": _SCHEMA_OF}, "JSONSchemaProps")


def malformed(schema: Any, path: FieldPath) -> Iterator[Violation]:
    """Yield the keywords whose values have the wrong type. The other checks count on there being none."""
    if not isinstance(schema, dict | None):
        yield wrong_type(path, schema, ["object"])
    elif schema:
        found = [each for each in keywords.violations(_KEYWORDS, schema, path=path) if isinstance(each, Violation)]
        found = [each for each in found if each.value is not None or each.path[-2:-1] in ((RULES,), (_LIST_KEYS,))]
        yield from found
        for steps, child in () if found else (*subschemas(schema), *_branches(schema)):
            yield from malformed(child, (*path, *steps))


def violations(schema: Object, path: FieldPath) -> list[Violation]:
    """Check a schema's structure, defaults and rules. As in the API server, a stage that finds a fault is the last."""
    if found := list(_structure(schema, path)) or list(_defaults(SchemaNode(schema, "", is_resource=True), path)):
        return found
    if not SchemaNode(schema, "").has_rules:
        return []
    from function.schemas.checks import crd_rules

    return list(crd_rules.violations(schema, path))


def _branches(schema: Object) -> Iterator[tuple[FieldPath, Any]]:
    for junctor in _JUNCTORS:
        yield from (((junctor, index), branch) for index, branch in enumerate(schema.get(junctor) or ()))
    if schema.get("not") is not None:
        yield ("not",), schema["not"]


def _structure(schema: Object, path: FieldPath) -> Iterator[Violation]:
    yield from _keyword_faults(schema, path)
    yield from _type_faults(schema, path)
    yield from _embedding_faults(schema, path)
    yield from _list_faults(schema, path)
    for steps, branch in _branches(schema):
        if not (steps[0] == "anyOf" and _is_int_or_string(schema)):
            is_exempt = steps == ("allOf", 0) and _is_int_or_string(branch or {})
            yield from _nested((branch | {"anyOf": None} if is_exempt else branch) or {}, (*path, *steps))
    for steps, child in subschemas(schema):
        yield from _structure(child or {}, (*path, *steps))


def _is_int_or_string(schema: Object) -> bool:
    """The API server has dropped nulls and unknown keywords by the time that it compares."""
    branches = [
        {key: value for key, value in (branch or {}).items() if key in _KNOWN and value is not None}
        for branch in schema.get("anyOf") or ()
    ]
    return branches == _INT_OR_STRING


def _keyword_faults(schema: Object, path: FieldPath) -> Iterator[Violation]:
    for keyword in _NOT_SUPPORTED:
        if schema.get(keyword):
            yield forbidden((*path, keyword), f"{keyword} is not supported")
    if schema.get("uniqueItems"):
        why = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic"
        yield forbidden((*path, "uniqueItems"), f"{why}; use {_LIST_TYPE}: set")
    if schema.get("properties") and schema.get("additionalProperties") not in (None, True):
        yield forbidden((*path, "additionalProperties"), "additionalProperties and properties are mutual exclusive")
    if schema.get(_PRESERVE) is False:
        yield Violation((*path, _PRESERVE), False, "must be true or undefined")
    try:
        _ = schema.get("pattern") and patterns.compiled(schema["pattern"])
    except ValueError as error:
        yield Violation((*path, "pattern"), ABSENT, str(error))


def _type_faults(schema: Object, path: FieldPath) -> Iterator[Violation]:
    named, at = schema.get("type"), (*path, "type")
    if named and named not in TYPES:
        yield unsupported(at, named, sorted(TYPES))
    elif not (named or schema.get(_EITHER) or schema.get(_PRESERVE)):
        what = "array items" if path[-1] == "items" and path[-2] != "properties" else "object fields"
        yield required(at, f"must not be empty for specified {what}")
    elif named == "array" and schema.get("items") is None:
        yield required((*path, "items"), "must be specified")
    for keyword, wanted in ((_MAP_TYPE, "object"), (_LIST_TYPE, "array"), (_EMBEDDED, "object")):
        if schema.get(keyword) not in (None, False) and named != wanted:
            yield Violation(at, named or ABSENT, f"must be {wanted} if {keyword} is specified")
    for keyword in (_PRESERVE, _EMBEDDED):
        if schema.get(_EITHER) and schema.get(keyword):
            yield Violation((*path, keyword), True, f"must be false if {_EITHER} is true")
    if schema.get(_MAP_TYPE) not in (None, "atomic", "granular"):
        yield unsupported((*path, _MAP_TYPE), schema[_MAP_TYPE], ("atomic", "granular"))


def _embedding_faults(schema: Object, path: FieldPath) -> Iterator[Violation]:
    if schema.get(_EMBEDDED):
        properties = schema.get("properties") or {}
        if schema.get("additionalProperties") is not None:
            yield forbidden((*path, "additionalProperties"), f"must not be used if {_EMBEDDED} is set")
        if not properties and not schema.get(_PRESERVE):
            yield required((*path, "properties"), f"must not be empty if {_EMBEDDED} is true without {_PRESERVE}")
        for key, wanted in (("apiVersion", "string"), ("kind", "string"), ("metadata", "object")):
            if key in properties and (found := dig(properties[key], "type")) != wanted:
                yield Violation((*path, "properties", key, "type"), found, f"must be {wanted}")


def _list_faults(schema: Object, path: FieldPath) -> Iterator[Violation]:
    list_type, keys, items = schema.get(_LIST_TYPE), schema.get(_LIST_KEYS) or [], schema.get("items") or {}
    if list_type not in (None, "atomic", "set", "map"):
        yield unsupported((*path, _LIST_TYPE), list_type, ("atomic", "set", "map"))
    elif keys and list_type != "map":
        yield required((*path, _LIST_TYPE), f"must be map if {_LIST_KEYS} is non-empty")
    if list_type in ("set", "map") and items.get("nullable"):
        yield forbidden((*path, "items", "nullable"), f"cannot be nullable when {_LIST_TYPE} is {list_type}")
    is_granular = items.get("type") == "object" and items.get(_MAP_TYPE) != "atomic"
    if list_type == "set" and (is_granular or items.get(_LIST_TYPE) in ("set", "map")):
        yield forbidden((*path, "items"), f"must be atomic as item of a list with {_LIST_TYPE}=set")
    if list_type != "map":
        return
    properties = items.get("properties") or {}
    if not keys:
        yield required((*path, _LIST_KEYS), f"must not be empty if {_LIST_TYPE} is map")
    elif items.get("type") != "object":
        yield required((*path, "items", "type"), f"must be object if parent array's {_LIST_TYPE} is map")
    elif len(set(keys)) < len(keys) or not set(keys) <= properties.keys():
        yield Violation((*path, _LIST_KEYS), keys, "entries must all be names of item properties, each once")
    for key in (key for key in keys if key in properties):
        own, at = properties[key] or {}, (*path, "items", "properties", key)
        if own.get("type") in ("array", "object") or own.get("nullable"):
            yield forbidden(at, f"this property is in {_LIST_KEYS}, so it must be a scalar and cannot be nullable")
        elif own.get("default") is None and key not in (items.get("required") or ()):
            yield required(at, f"this property is in {_LIST_KEYS}, so it must have a default or be a required property")


def _nested(branch: Object, path: FieldPath) -> Iterator[Violation]:
    """Inside allOf and its kin, a schema may only restrict values."""
    yield from _keyword_faults(branch, path)
    for keyword in _ONLY_OUTSIDE_JUNCTORS:
        value = branch.get(keyword)
        if value or (value is not None and keyword in ("default", "additionalProperties")):
            yield forbidden((*path, keyword), "must be undefined to be structural")
    if "metadata" in (branch.get("properties") or ()):
        yield forbidden((*path, "properties", "metadata"), "must not be specified in a nested context")
    for steps, child in (*subschemas(branch), *_branches(branch)):
        yield from _nested(child or {}, (*path, *steps))


def _defaults(node: SchemaNode, path: FieldPath) -> Iterator[Violation]:
    if node.default is not None:
        at = (*path, "default")
        findings = [*pruned(node, node.default)[1], *keywords.violations(node, node.default)]
        if not findings and node.has_rules:
            from function.schemas.cel import rules

            findings = [each for old in (node.default, ABSENT) for each in rules.findings(node, node.default, old)]
        yield from dict.fromkeys(
            Violation((*at, *each.path), ABSENT, str(each._replace(path=())), each.fault)
            for each in findings
            if isinstance(each, Violation)
        )
    for key in node.properties:
        if child := node.field(key):
            yield from _defaults(child, (*path, "properties", key))
    if node.items:
        yield from _defaults(node.items, (*path, "items"))
