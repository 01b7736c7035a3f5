"""Keys that start with `_`. Those that are data arrive, and private ones do not. function-kcl loses both."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from function.call import annotations
from function.call.annotations import KEEP_KEYS
from function.common.wording import listed
from function.engine.protocol_pb2 import PrivateKeys
from function.like.quirks import Quirks
from function.objects.fieldpath import format_path, maps
from function.objects.kubernetes import annotation
from function.objects.values import Object, dig

# Maps whose keys are the user's own, even if the program also uses one as a variable.
_DATA = {"data", "stringData", "binaryData", "labels", "annotations", "matchLabels", "tags", "env"}


class Hidden(NamedTuple):
    key: str
    value: Any
    is_data: bool


Taken = dict[int, list[Hidden]]
"""By the id of the map that held them."""


def take(documents: list[Any], private: Sequence[PrivateKeys] | None) -> Taken:
    """Take out the keys that start with `_`, at every depth, as KCL's own output does, and return them."""
    taken: Taken = {}
    for path, holder in list(maps(documents)) if private is not None else ():
        if keys := [key for key in holder if key.startswith("_")]:
            kinds = [not any(_is_private(key, holder, path, each) for each in private or ()) for key in keys]
            taken[id(holder)] = [Hidden(key, holder.pop(key), kind) for key, kind in zip(keys, kinds, strict=True)]
    return taken


def _is_private(key: str, holder: Object, path: tuple[Any, ...], private: PrivateKeys) -> bool:
    """Whether the key is private to a schema. A map counts as made from one if it has that schema's attributes."""
    if key not in private.names:
        return False
    if private.may_be_data:
        return not _DATA.intersection(path[-1:])
    if private.required or not private.public:
        return all(name in holder for name in private.required)
    return any(name in holder for name in private.public) or all(name in private.names for name in holder)


def put_back(item: Object, taken: Taken, quirks: Quirks) -> list[str]:
    """Restore the keys that the item asks to keep, and all that are data. Warn of the data that is lost."""
    if not taken and dig(item, "metadata", "annotations", KEEP_KEYS) is None:
        return []
    who = annotations.describe(item, annotation(item, annotations.KEY))
    asked = annotations.take(item, [KEEP_KEYS]).get(KEEP_KEYS, "")
    patterns = annotations.split_keys([annotations.text(who, KEEP_KEYS, asked)])
    lost = []
    for path, holder in maps(item):
        for key, value, is_data in taken.get(id(holder), ()):
            if (is_data and not quirks.drops_underscore_keys) or any(fnmatchcase(key, pattern) for pattern in patterns):
                holder[key] = value
            elif is_data:
                lost.append(format_path((*path, key)))
    advice = f"as function-kcl leaves out keys that start with _; to keep them, list them in the annotation {KEEP_KEYS}"
    return [f"{who} loses {listed(lost)}, {advice}"] if lost else []
