"""An object's values as CEL rules see them: typed by their schema, and with the names of fields escaped."""

import base64
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from function.objects.values import Object
from function.schemas.checks import parsing
from function.schemas.structure import SchemaNode

_RESERVED = (
    "true false null in as break const continue else for function if import let loop package namespace return "
    "var void while"
)
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}


def timestamp(time: datetime) -> Timestamp:
    message = Timestamp()
    message.FromDatetime(time if time.tzinfo else time.replace(tzinfo=UTC))
    return message


def duration(nanoseconds: int) -> Duration:
    message = Duration()
    message.FromNanoseconds(nanoseconds)
    return message


_FORMATS: dict[str, Callable[[str], Any]] = {
    "byte": lambda text: bytearray(base64.urlsafe_b64decode(text)),
    "date": lambda text: timestamp(parsing.date(text)),
    "date-time": lambda text: timestamp(datetime.fromisoformat(text)),
    "duration": lambda text: duration(parsing.duration(text)),
}


def converted(node: SchemaNode | None, value: Any, like: Any = None) -> Any:
    """Return a value as a rule sees it. Raise ValueError for what the library cannot hold.

    In Kubernetes the order of a set, or of a list with keys, does not count when it is compared with its old self. So
    such a list takes the order of its counterpart in `like`, if they have the same items.
    """
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("a string holds a NUL character")
        convert = _FORMATS.get(node.keywords.get("format", "")) if node and node.types == ("string",) else None
        return convert(value) if convert else value
    if isinstance(value, dict):
        return _converted_map(node, value, like if isinstance(like, dict) else {})
    if isinstance(value, list):
        like = like if isinstance(like, list) and len(like) == len(value) else [None] * len(value)
        if node and node.list_type != "atomic" and any(like):
            by_identity = {node.identity(item): item for item in value}
            if len(by_identity) == len(value) and by_identity.keys() == set(map(node.identity, like)):
                value = [by_identity[node.identity(item)] for item in like]
        return [converted(node and node.items, item, other) for item, other in zip(value, like, strict=True)]
    if type(value) is int and ((node and node.types == ("number",)) or not -(2**63) <= value < 2**63):
        return float(value)
    return value


def is_unreadable(node: SchemaNode, *values: Any) -> bool:
    """Whether any value is a time with a small t or z, which has the format, and yet CEL cannot read it."""
    is_time = node.keywords.get("format") == "date-time"
    return is_time and any(isinstance(value, str) and value != value.upper() for value in values)


def _converted_map(node: SchemaNode | None, value: Object, like: Object) -> Object:
    result: Object = {}
    for key, entry in value.items():
        # An embedded resource keeps all of its metadata, which counts when two are compared.
        if node and node.is_resource and key == "metadata" and isinstance(entry, dict):
            names = entry if node.at else ("name", "generateName")
            result[key] = {name: converted(None, entry[name]) for name in names if name in entry}
        elif not node or key not in node.properties:
            result[key] = converted(node and node.others, entry, like.get(key))
        elif entry is None:  # To `has`, a null field is not there. It counts only when two objects are compared.
            result[f"{key} is null"] = True
        else:
            result |= dict.fromkeys(spellings(key), converted(node.field(key), entry, like.get(key)))
    return result


@lru_cache(maxsize=4096)
def spellings(key: str) -> tuple[str, ...]:
    if key in _RESERVED.split():
        return f"__{key}__", key
    return (re.sub("__|[-./]", lambda match: _ESCAPES[match[0]], key),)
