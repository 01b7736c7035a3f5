"""Conversion between protobuf's Struct and plain JSON values."""

from typing import Any

from google.protobuf import struct_pb2

Object = dict[str, Any]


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


def fill(struct: struct_pb2.Struct, content: Object) -> None:
    """Replace the struct's content."""
    struct.Clear()
    struct.SetInParent()
    struct.update(content)
