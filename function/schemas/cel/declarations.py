"""The types and sizes that Kubernetes declares to CEL for a schema, when it compiles a CRD's rules."""

from typing import Any

from function.objects.values import Object, dig
from function.schemas.cel.values import spellings

LARGEST_REQUEST = 3 * 2**20
_STRING = {"type": "string"}
_METADATA = {"type": "object", "properties": {"name": _STRING, "generateName": _STRING}}
_FORMATS = {"byte": "bytes", "duration": "duration", "date": "timestamp", "date-time": "timestamp"}
_SCALARS = {"string": "string", "integer": "int", "number": "double", "boolean": "bool"}
_SHORTEST = {"bool": 4, "int": 1, "double": 1, "dyn": 1, "duration": 3, "timestamp": 12}


def type_name(schema: Any) -> str:
    """Return CEL's name for a schema's type, or nothing if rules cannot see such a value."""
    if dig(schema, "x-kubernetes-int-or-string"):
        return "dyn"
    named = dig(schema, "type")
    if named == "array" or (named == "object" and isinstance(schema.get("additionalProperties"), dict)):
        return ("list" if named == "array" else "map") if type_name(element(schema)) else ""
    if named == "string" and schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    return "object" if named == "object" else _SCALARS.get(named, "")


def element(schema: Any) -> Any:
    return dig(schema, "items" if dig(schema, "type") == "array" else "additionalProperties")


def fields(schema: Object) -> Object:
    """Return the schemas of an object's fields by the names that rules use."""
    properties = schema.get("properties") or {}
    if schema.get("x-kubernetes-embedded-resource"):
        metadata = properties.get("metadata")
        is_complete = {"name", "generateName"} <= set(dig(metadata, "properties") or ())
        properties = properties | {"apiVersion": _STRING, "kind": _STRING}
        properties["metadata"] = metadata if is_complete else _METADATA
    return {name: child for key, child in properties.items() if type_name(child) for name in spellings(key)}


def shortest(schema: Any) -> int:
    """Return the fewest bytes that a value takes in JSON."""
    if (name := type_name(schema)) != "object":
        return 21 if dig(schema, "format") == "date-time" else _SHORTEST.get(name, 2)
    properties = schema.get("properties") or {}
    needed = {key: properties.get(key) for key in schema.get("required") or ()}
    return 2 + sum(
        len(key) + 4 + shortest(child)
        for key, child in needed.items()
        if type_name(child) and dig(child, "default") is None
    )


def largest(schema: Any) -> int:
    """Return the most items or bytes of a value. With no limit of its own, that is what a request can hold."""
    room = LARGEST_REQUEST - 2
    match type_name(schema):
        case "list":
            limit = _limit(schema, "maxItems", room // (shortest(element(schema)) + 1))
        case "map":
            limit = _limit(schema, "maxProperties", room // (shortest(element(schema)) + 6))
        case "string" if schema.get("maxLength") is None and schema.get("enum"):
            limit = max(len(str(option)) for option in schema["enum"])
        case "string" | "dyn":
            limit = room if schema.get("maxLength") is None else 4 * schema["maxLength"]
        case "bytes":
            limit = _limit(schema, "maxLength", room)
        case _:
            limit = 0
    return max(limit, 0)


def _limit(schema: Object, keyword: str, otherwise: int) -> int:
    return otherwise if schema.get(keyword) is None else int(schema[keyword])
