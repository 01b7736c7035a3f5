"""Defaults and pruning, which the API server applies to an object when it is written and when it is read.

Each function returns a copy, except of the parts that the value shares with `known`, which has been through both
already. Most values are strings, so those are passed over without a call.
"""

from typing import Any

from function.objects.fieldpath import FieldPath
from function.objects.values import Object
from function.schemas.object_meta import OBJECT_META
from function.schemas.structure import RESOURCE_FIELDS, SchemaNode
from function.schemas.violations import Violation, unknown_field

_INT64 = 2**63


def defaulted(node: SchemaNode | None, value: Any, known: Any = None) -> Any:
    """Fill in each default whose parent is there. A null that is not allowed counts as missing."""
    if value is known and value is not None:
        return value
    if node is None:
        return _copy(value)
    if value is None and not node.nullable:
        value = node.default
    if isinstance(value, dict):
        if node.defaults:
            value = value | {key: default for key, default in node.defaults.items() if key not in value}
        past = known if isinstance(known, dict) else {}
        as_is = "metadata" if node.is_resource else None  # It has no defaults, and its managedFields are large.
        return {
            key: each if type(each) is str or key == as_is else defaulted(node.field(key), each, past.get(key))
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [defaulted(node.items, item) for item in value]
    return _copy(value)


def pruned(node: SchemaNode, obj: Object, known: Object | None = None) -> tuple[Object, list[Violation]]:
    """Drop the fields that the schema lacks, each of which is a violation, and the nulls that it does not allow."""
    unknown: list[Violation] = []
    return _pruned(node, obj, known, (), unknown, False), unknown


def with_decoded_metadata(obj: Object, known: Object | None = None) -> Object:
    """Return the object with its metadata as validation sees it, which is without nulls."""
    if "metadata" not in obj:
        return obj
    return obj | {"metadata": _metadata(obj["metadata"], known and known.get("metadata"), (), [])}


def _pruned(
    node: SchemaNode | None, value: Any, known: Any, path: FieldPath, unknown: list[Violation], keep: bool
) -> Any:
    """`keep` is true in the items of a list that preserves unknown fields."""
    if value is known:
        return value
    keep = keep or (node is not None and node.keeps_unknown)
    if isinstance(value, list):
        items = node and node.items
        return [_pruned(items, item, None, (*path, index), unknown, keep) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return _copy(value)
    result = {}
    past = known if isinstance(known, dict) else {}
    for key, entry in value.items():
        child = node and node.field(key)
        if child and entry is None and not child.nullable and child.default is None:
            continue
        if node and node.is_resource and key == "metadata":
            result[key] = _metadata(entry, past.get(key), (*path, key), unknown)
        elif node and node.is_resource and key in RESOURCE_FIELDS:
            result |= {} if entry is None else {key: _copy(entry)}
        elif child or (node and "additionalProperties" in node.keywords):
            is_text = type(entry) is str
            result[key] = entry if is_text else _pruned(child, entry, past.get(key), (*path, key), unknown, False)
        elif keep:
            result[key] = _copy(entry, past.get(key))
        else:
            unknown.append(unknown_field((*path, key), entry, node.properties if node else {}))
    return result


def _metadata(value: Any, known: Any, path: FieldPath, unknown: list[Violation]) -> Any:
    """Return metadata as Go's type keeps it, which leaves out what is empty."""
    if not isinstance(value, dict) or value is known:
        return {} if value is None else value
    known = (known if isinstance(known, dict) else {}) | {"managedFields": value.get("managedFields")}
    decoded = defaulted(OBJECT_META, _pruned(OBJECT_META, value, known, path, unknown, False), known)
    return {key: entry for key, entry in decoded.items() if entry not in ("", [], {})}


def _copy(value: Any, known: Any = None) -> Any:
    """Go writes 1.0 as 1, so that is what the API server gets. Protobuf has only such numbers."""
    if value is known:
        return value
    if isinstance(value, dict):
        return {key: entry if type(entry) is str else _copy(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_copy(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < _INT64 else value
