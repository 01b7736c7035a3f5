"""Remembers conversions to and from protobuf, since one reconcile of an XR mostly repeats the last.

They rest on objects never being changed in place.
"""

from functools import lru_cache
from typing import Any

from google.protobuf.struct_pb2 import Struct, Value

from function.objects import structs
from function.objects.values import Object

_MOST_REMEMBERED = 2048

_values: dict[int, tuple[Any, Value]] = {}  # Each entry keeps its value alive, so that no other gets its id.


def fill(struct: Struct, resource: Object) -> None:
    """Fill an empty struct. A write replaces a resource's metadata, and leaves most of what is in it."""
    struct.SetInParent()
    for name, part in resource.items():
        if name == "metadata" and type(part) is dict:
            fill(struct.fields[name].struct_value, part)
        elif type(part) is str:
            struct.fields[name].string_value = part
        else:
            struct.fields[name].CopyFrom(_value(part))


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


def _value(part: Any) -> Value:
    if not (known := _values.get(id(part))):
        if len(_values) >= _MOST_REMEMBERED:
            _values.clear()
        structs.fill(holder := Struct(), {"": part})
        known = _values[id(part)] = part, holder.fields[""]
    return known[1]


@lru_cache(_MOST_REMEMBERED // 4)
def _parsed(data: bytes) -> Object:
    return structs.to_dict(Struct.FromString(data))
