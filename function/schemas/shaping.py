"""What the API server does to an object before it validates it. Each function returns a copy.

Most values are strings, so those are passed over without a call.
"""

from difflib import get_close_matches
from typing import Any

from function.objects.values import Object
from function.schemas.checks.metadata import OBJECT_META
from function.schemas.structure import RESOURCE_FIELDS, Node
from function.schemas.violations import Steps, Violation

_INT64 = 2**63
_LONGEST_KEY = 100  # To look for a likely spelling of.


def defaulted(node: Node | None, value: Any) -> Any:
    """Fill in each default whose parent is there. A null that is not allowed counts as missing."""
    if node is None:
        return _copy(value)
    if value is None and not node.nullable:
        value = node.default
    if isinstance(value, dict):
        if node.defaults:
            value = value | {key: default for key, default in node.defaults.items() if key not in value}
        return {key: each if type(each) is str else defaulted(node.field(key), each) for key, each in value.items()}
    if isinstance(value, list):
        return [defaulted(node.items, item) for item in value]
    return _copy(value)


def pruned(node: Node, obj: Object) -> tuple[Object, list[Violation]]:
    """Drop the fields that the schema lacks, each of which is a violation, and the nulls that it does not allow."""
    unknown: list[Violation] = []
    return _pruned(node, obj, (), unknown, False), unknown


def unknown_field(path: Steps, value: Any, known: Object) -> Violation:
    key = str(path[-1])
    by_lower_case = {name.lower(): name for name in known}
    if close := get_close_matches(key[:_LONGEST_KEY].lower(), by_lower_case, n=1, cutoff=0.7):
        hint = f"; did you mean {by_lower_case[close[0]]}?"
    else:  # Perhaps it is only one level too high.
        parents = [name for name, own in known.items() if key in _properties(own)]
        hint = f"; did you mean {parents[0]}.{key}?" if parents else ""
    return Violation(path, value, f"unknown field{hint}", "unknown")


def _properties(schema: Any) -> Object:
    found = schema.get("properties") if isinstance(schema, dict) else None
    return found if isinstance(found, dict) else {}


def _pruned(node: Node | None, value: Any, path: Steps, unknown: list[Violation], keep: bool) -> Any:
    """`keep` is true in the items of a list that preserves unknown fields."""
    keep = keep or (node is not None and node.keeps_unknown)
    if isinstance(value, list):
        items = node and node.items
        return [_pruned(items, item, (*path, index), unknown, keep) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return _copy(value)
    result = {}
    for key, entry in value.items():
        child = node and node.field(key)
        if child and entry is None and not child.nullable and child.default is None:
            continue
        if node and node.is_resource and key == "metadata":
            result[key] = _metadata(entry, (*path, key), unknown)
        elif node and node.is_resource and key in RESOURCE_FIELDS:
            result[key] = _copy(entry)
        elif child or (node and "additionalProperties" in node.keywords):
            result[key] = entry if type(entry) is str else _pruned(child, entry, (*path, key), unknown, False)
        elif keep:
            result[key] = _copy(entry)
        else:
            unknown.append(unknown_field((*path, key), entry, node.properties if node else {}))
    return result


def _metadata(value: Any, path: Steps, unknown: list[Violation]) -> Any:
    """It passes through Go's type, which leaves out what is empty."""
    known = defaulted(OBJECT_META, _pruned(OBJECT_META, {} if value is None else value, path, unknown, False))
    if not isinstance(known, dict):
        return known
    return {key: entry for key, entry in known.items() if entry not in ("", [], {})}


def _copy(value: Any) -> Any:
    """Go writes 1.0 as 1, so that is what the API server gets. Protobuf has only such numbers."""
    if isinstance(value, dict):
        return {key: entry if type(entry) is str else _copy(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_copy(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < _INT64 else value
