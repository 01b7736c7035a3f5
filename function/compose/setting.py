"""Setting: writing each leaf of a patch at the same field path of a resource."""

from dataclasses import dataclass
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import quoted, type_name
from function.objects.fieldpath import Path, format_path
from function.objects.values import Object, same


@dataclass
class _ClashError(Exception):
    path: Path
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
        if resource.get("kind") == "Secret" or _holds_secret(resource):
            change = "would change (the values of a Secret are not shown)"
        else:
            change = f"is {quoted(clash.old)} and would become {quoted(clash.new)}"
        raise FunctionError(f"{place} {change}, which is a conflict because spec.overwrite is false") from None


def _set(old: Any, new: Any, path: Path, overwrite: bool) -> Any:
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


def _holds_secret(value: Any) -> bool:
    """Find a Secret inside another resource, such as provider-kubernetes' Object."""
    if isinstance(value, dict):
        is_secret = value.get("kind") == "Secret" and ("data" in value or "stringData" in value)
        return is_secret or any(map(_holds_secret, value.values()))
    return isinstance(value, list) and any(map(_holds_secret, value))
