"""A look into a request, for what the server needs to know before the function has checked it."""

from google.protobuf.struct_pb2 import Struct


def text_at(struct: Struct, *path: str) -> str:
    """Return the string at the path, or an empty one. Indexing a Struct would add the key to the request."""
    text = ""
    for key in path:
        if (value := struct.fields.get(key)) is None:
            return ""
        struct, text = value.struct_value, value.string_value
    return text
