"""Small operations on JSON values."""

from typing import Any

Object = dict[str, Any]


def dig(value: Any, *keys: str) -> Any:
    """Return the value under nested maps, or None if the way there is missing or is not made of maps."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text_at(value: Any, *keys: str) -> str:
    for key in keys:  # Not through `dig`, which spares a call in the commonest operation of all.
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def same(a: Any, b: Any) -> bool:
    """Compare scalars as JSON does: 1 is 1.0, and true is not 1."""
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def non_empty(fields: Object) -> Object:
    """Leave out the fields whose value is empty, as Go's `omitempty` does."""
    return {name: value for name, value in fields.items() if value}


def without(fields: Object, *names: str) -> Object:
    return {name: value for name, value in fields.items() if name not in names}


def merged(earlier: Any, later: Any) -> Any:
    """Merge maps deeply. Anything else, null included, replaces what was there."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: merged(earlier.get(key), value) for key, value in later.items()}
    return later


def merge_patch(value: Any, patch: Any) -> Any:
    """Apply a JSON merge patch: maps merge, null removes, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    base = value if isinstance(value, dict) else {}
    changed = {key: merge_patch(base.get(key), item) for key, item in patch.items() if item is not None}
    return {key: item for key, item in base.items() if key not in patch} | changed


def difference(old: Object, new: Object) -> Object:
    """Return the JSON merge patch from one to the other."""
    patch: Object = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if key not in old or old[key] != value:
            patch[key] = (
                difference(old[key], value) if isinstance(dig(old, key), dict) and isinstance(value, dict) else value
            )
    return dict(sorted(patch.items()))
