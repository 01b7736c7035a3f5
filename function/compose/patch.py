"""Patches a resource, by writing each leaf of the patch at the same field path."""

from dataclasses import dataclass
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import quoted, type_name
from function.objects.fieldpath import PathPattern, format_path, maps
from function.objects.kubernetes import is_secret
from function.objects.values import Object, same


@dataclass
class _ClashError(Exception):
    path: PathPattern
    old: Any
    new: Any


def set_leaves(resource: Object, patch: Object, who: str, *, overwrite: bool = True) -> None:
    """Change the resource in place. It shares no map or list with the patch afterwards."""
    try:
        _set(resource, patch, (), overwrite)
    except _ClashError as clash:
        place = f"{who}: {format_path(clash.path)}"
        if isinstance(clash.new, dict | list):
            raise FunctionError(f"{place}: cannot set {type_name(clash.new)} over {type_name(clash.old)}") from None
        # A Secret may be inside another resource, such as provider-kubernetes' Object.
        inside = (each for _, each in maps(resource) if "data" in each or "stringData" in each)
        if any(map(is_secret, (resource, *inside))):
            change = "would change (the values of a Secret are not shown)"
        else:
            change = f"is {quoted(clash.old)} and would become {quoted(clash.new)}"
        raise FunctionError(f"{place} {change}, which is a conflict because spec.overwrite is false") from None


def _set(old: Any, new: Any, path: PathPattern, overwrite: bool) -> Any:
    """Return what belongs at the path. `...` in a list leaves that entry as it is."""
    if new is ...:
        return old
    if not isinstance(new, dict | list):
        if not overwrite and old is not None and not same(old, new):
            raise _ClashError(path, old, new)
        return new
    if old is None:
        old = type(new)()
    if new and type(old) is not type(new):
        raise _ClashError(path, old, new)
    if isinstance(new, dict):
        for key, value in new.items():
            old[key] = _set(old.get(key), value, (*path, key), overwrite)
    else:
        for index, value in enumerate(new):
            if index == len(old):
                old.append(None)
            old[index] = _set(old[index], value, (*path, index), overwrite)
    return old
