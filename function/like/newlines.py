"""The last newline of a block string, which function-kcl loses where it cuts YAML text.

It writes the items as one YAML stream, and splits that at "\\n---\\n". So an item that another follows loses its last
newline, and if the item ends in a block string, that newline was the string's. From 0.12.2 on, the output of an inline
program also arrives without its last newline.
"""

import re
from typing import Any

from function.objects.values import Object, dig

# With any of these, KCL writes the string in quotes, where a newline is safe.
_QUOTED_BY_KCL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufeff\ufffe\uffff]| [\n\u2028\u2029]")
_QUOTED_BY_GO = re.compile("[\U00010000-\U0010ffff]")


def ends_in_block(value: Any) -> bool:
    parent, key = _last([value], 0)
    return _is_block(parent[key])


def cut_end(documents: list[Any]) -> None:
    parent, key = _last([documents], 0)
    if _is_block(parent[key]):
        parent[key] = parent[key][:-1]


def mend_end(documents: list[Any]) -> None:
    """Put back the newline that KCL's JSON lacks and its YAML, which function-kcl reads, has."""
    parent, key = _last([documents], 0)
    parent[key] += "\n"


def cut_between(items: list[Object], documents: list[Any]) -> None:
    """Cut the newline of each item that another entry follows in `documents`, even an empty one."""
    entries = dig(documents[0], "items") if len(documents) == 1 else None
    all_followed = isinstance(entries, list) and entries and not entries[-1]
    for item in items if all_followed else items[:-1]:
        parent, key = _last_kept(item)
        if _is_block(parent[key]) and not _QUOTED_BY_GO.search(parent[key]):
            parent[key] = parent[key][:-1]


def _is_block(value: Any) -> bool:
    """Return whether KCL writes it as a block that ends in a newline."""
    return isinstance(value, str) and value.endswith("\n") and not _QUOTED_BY_KCL.search(value)


def _last_kept(item: Object) -> tuple[Any, Any]:
    """Return an item's last value, once empty annotations, and metadata that has no more, have been removed."""
    metadata = item.get("metadata") or {}
    if not isinstance(metadata, dict):
        return _last([item], 0)
    inner = [key for key in metadata if key != "annotations" or metadata[key]]
    outer = [key for key in item if key != "metadata" or inner] or ["metadata"]
    return _last(metadata, inner[-1]) if inner and outer[-1] == "metadata" else _last(item, outer[-1])


def _last(parent: Any, key: Any) -> tuple[Any, Any]:
    """Return the map or list, and the key in it, of what YAML writes last of `parent[key]`."""
    while isinstance(inner := parent[key], dict | list) and inner:
        parent, key = inner, next(reversed(inner)) if isinstance(inner, dict) else -1
    return parent, key
