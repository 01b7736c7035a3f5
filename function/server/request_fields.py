"""Reads a string from a request that has not been checked yet, without changing the request."""

from google.protobuf.struct_pb2 import Struct


def text_at(struct: Struct, *path: str) -> str:
    """Return the string at the path, or an empty one. Indexing a Struct would add the key to the request."""
    text = ""
    for key in path:
        if key not in (fields := struct.fields):
            return ""
        value = fields[key]
        struct, text = value.struct_value, value.string_value
    return text
