"""Remembers conversions to and from protobuf, since a reconcile mostly repeats the last, and an XR its neighbour."""

import marshal
from functools import lru_cache

from google.protobuf.struct_pb2 import Struct

from function.objects import structs
from function.objects.values import Object

_MOST_REMEMBERED = 2048


def fill(struct: Struct, resource: Object) -> None:
    """Fill an empty struct. A write replaces a resource's metadata, and leaves most of what is in it."""
    has_metadata = type(resource.get("metadata")) is dict
    fields = (each for each in resource.items() if not (has_metadata and each[0] == "metadata"))
    try:
        # Encoded messages in a row are merged. Version 2 of marshal gives equal values equal bytes.
        struct.MergeFromString(b"".join([_encoded(marshal.dumps(each, 2)) for each in fields]))
    except ValueError:  # It holds a subclass, which marshal does not take.
        structs.fill(struct, resource)
        return
    struct.SetInParent()
    if has_metadata:
        fill(struct.fields["metadata"].struct_value, resource["metadata"])


def to_dict(struct: Struct) -> Object:
    return _parsed(struct.SerializeToString(deterministic=True))


def without_bookkeeping(struct: Struct) -> Object:
    """Convert a resource without its `managedFields` and `resourceVersion`, which say nothing of its state."""
    trimmed = Struct()
    trimmed.CopyFrom(struct)
    if "metadata" in trimmed.fields:
        metadata = trimmed.fields["metadata"].struct_value.fields
        for name in {"managedFields", "resourceVersion"}.intersection(metadata):
            del metadata[name]
    return to_dict(trimmed)


@lru_cache(_MOST_REMEMBERED)
def _encoded(field: bytes) -> bytes:
    structs.fill(holder := Struct(), dict([marshal.loads(field)]))
    return holder.SerializeToString()


@lru_cache(_MOST_REMEMBERED // 4)
def _parsed(data: bytes) -> Object:
    return structs.to_dict(Struct.FromString(data))
