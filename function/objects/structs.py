"""Converts between protobuf's Struct and plain JSON values, and reads a part of one without converting it."""

from collections.abc import Mapping
from typing import Any

from google._upb._message import SetAllowOversizeProtos
from google.protobuf import struct_pb2

from function.common.errors import FunctionError
from function.objects.values import Object

# By default protobuf refuses a resource nested 34 deep, far less than Crossplane allows.
SetAllowOversizeProtos(True)

ANY_DEPTH = 400  # About as far as Python's own limit on recursion lets a conversion go.


def to_dict(struct: struct_pb2.Struct) -> Object:
    """Convert with keys sorted at every depth and whole numbers as ints, as Go's JSON gives them to programs."""
    fields = struct.fields
    return {key: to_python(fields[key]) for key in sorted(fields)}


def to_python(value: struct_pb2.Value) -> Any:
    kind = value.WhichOneof("kind")
    if kind == "string_value":
        return value.string_value
    if kind == "struct_value":
        return to_dict(value.struct_value)
    if kind == "list_value":
        return [to_python(item) for item in value.list_value.values]
    if kind == "number_value":
        number = value.number_value
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return value.bool_value if kind == "bool_value" else None


def fields_at(struct: struct_pb2.Struct, *path: str) -> Mapping[str, struct_pb2.Value]:
    """Return the map at the path, unconverted, or an empty one. Indexing a Struct would add the key to it."""
    fields = struct.fields
    for key in path:
        if key not in fields:
            return {}
        fields = fields[key].struct_value.fields
    return fields


def text_at(struct: struct_pb2.Struct, *path: str) -> str:
    """Return the string at the path, or an empty one."""
    text = ""
    for key in path:
        if key not in (fields := struct.fields):
            return ""
        value = fields[key]
        struct, text = value.struct_value, value.string_value
    return text


def fill(struct: struct_pb2.Struct, content: Object, max_depth: int = ANY_DEPTH) -> None:
    """Replace the struct's content. Unlike `Struct.update`, this minds the depth, and it is faster."""
    struct.Clear()
    try:
        _fill_map(struct, content, max_depth)
    except RecursionError:
        raise too_deep("the output", max_depth) from None


def _fill_map(struct: struct_pb2.Struct, content: Object, levels: int) -> None:
    if not levels:
        raise RecursionError
    struct.SetInParent()
    fields = struct.fields
    for key, each in content.items():
        if type(each) is str:
            fields[key].string_value = each
        else:
            _fill_value(fields[key], each, levels - 1)


def _fill_value(value: struct_pb2.Value, content: Any, levels: int) -> None:
    if isinstance(content, dict):
        _fill_map(value.struct_value, content, levels)
    elif isinstance(content, list):
        if not levels:
            raise RecursionError
        value.list_value.SetInParent()
        add = value.list_value.values.add
        for each in content:
            _fill_value(add(), each, levels - 1)
    elif isinstance(content, str):
        value.string_value = content
    elif isinstance(content, bool):
        value.bool_value = content
    elif content is None:
        value.null_value = struct_pb2.NULL_VALUE
    else:
        value.number_value = content


def check_depth(values: list[Any], limit: int, what: str, slack: int = 0) -> None:
    """Refuse values whose maps and lists nest more than `limit` deep, not counting `slack` levels of our own."""
    for _ in range(limit + slack):
        inner = (each.values() if type(each) is dict else each for each in values if type(each) in (dict, list))
        if not (values := [value for group in inner for value in group if type(value) in (dict, list)]):
            return
    raise too_deep(what, limit)


def too_deep(what: str, limit: int) -> FunctionError:
    return FunctionError(f"{what} is nested more than {limit} deep (--max-depth)", kind="limit")
