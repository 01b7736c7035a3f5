"""Keys that start with `_`. KCL leaves them out of its output as private names, also where they are data."""

from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Any

from function.call import annotations
from function.common.wording import listed
from function.compose.items import Item
from function.engine.output import KEEP_KEYS
from function.objects.fieldpath import format_path
from function.objects.values import Object, dig, text_at

# Maps whose keys are always the user's own.
_DATA = {"data", "stringData", "binaryData", "labels", "annotations", "matchLabels", "tags"}


def settle(items: list[Object], whole: list[Object] | None, spelled: Collection[str]) -> list[str]:
    """Put back the keys that an item asks to keep, and return a warning for each item that loses data.

    `whole` is the same items with those keys, if it is known. `spelled` holds such names that the program or the
    request has as text, which a private name is not.
    """
    warnings = []
    twins = whole if whole and len(whole) == len(items) else [None] * len(items)
    for item, twin in zip(items, twins, strict=True):
        if twin is None and dig(item, "metadata", "annotations", KEEP_KEYS) is None:
            continue
        who = str(Item(item, {}, text_at(item, "metadata", "annotations", annotations.KEY)))
        asked = annotations.take(item, [KEEP_KEYS]).get(KEEP_KEYS, "")
        patterns = annotations.split_keys([annotations.text(who, KEEP_KEYS, asked)])
        if twin is None and whole is not None:
            raise annotations.fault(who, KEEP_KEYS, "the program gives other items with config.showHidden")
        lost = []
        for path, parent, key, value in list(_missing(item, twin, ())):
            if any(fnmatchcase(key, pattern) for pattern in patterns):
                parent[key] = value
            elif key in spelled or not key.isidentifier() or _DATA.intersection(path[-1:]):
                lost.append(format_path((*path, key)))
        if lost:
            warnings.append(
                f"{who} loses {listed(lost)}, because KCL leaves out keys that start with _; "
                f"to keep them, list them in the annotation {KEEP_KEYS}"
            )
    return warnings


def _missing(shown: Any, whole: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Object, str, Any]]:
    if isinstance(shown, dict) and isinstance(whole, dict):
        for key, value in whole.items():
            if key in shown:
                yield from _missing(shown[key], value, (*path, key))
            elif key.startswith("_"):
                yield path, shown, key, value
    elif isinstance(shown, list) and isinstance(whole, list):
        for index, pair in enumerate(zip(shown, whole, strict=False)):
            yield from _missing(*pair, (*path, index))
