"""`--like`: where function-kcl composes differently, and a resource's key or content depends on it."""

import re
from collections.abc import Iterator
from typing import Any

from function.call.annotations import READY
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.objects.values import Object, dig
from function.settings.releases import Release

# What crossplane-runtime's fieldpath.Parse accepts, which is more than users may write here.
_PATH = re.compile(r"(?!\.)(?:[^.\[\]]|\.(?=[^.\[])|\[[^\[\]]+\])*+")
_SEGMENT = re.compile(r"\[([^\]]+)\]|([^.\[]+)")
_MOST_ENTRIES = 1024

NO_XR: Object = {"apiVersion": "", "kind": ""}
"""The desired XR of a request that observes none."""


def readable(resource: Object, like: Release) -> Object | None:
    """Return the annotations as Go reads them: null is "", and one number or boolean hides them all."""
    found = dig(resource, "metadata", "annotations")
    text = str if like.before("0.11.5") else str | None
    if not isinstance(found, dict) or not all(isinstance(value, text) for value in found.values()):
        return None
    return {name: value or "" for name, value in found.items()}


def take(resource: Object, name: str, like: Release) -> Object:
    """Remove `KEY` or `READY` if it can be read, and return it. An empty map stays."""
    if (found := readable(resource, like)) is None or (name == READY and name not in found):
        return {}
    resource["metadata"]["annotations"] = found
    return {name: found.pop(name)} if name in found else {}


def leaves(patch: Object, who: str) -> Iterator[Object]:
    """Yield one patch for each leaf, at the path that its keys give when they are joined and parsed again."""
    for joined, leaf in _joined(patch, ""):
        path = joined.removeprefix(".")
        if not path or not _PATH.fullmatch(path):
            raise FunctionError(f"{who}: function-kcl cannot set {quoted(path)}, which is not a field path (--like)")
        for bracketed, field in reversed(_SEGMENT.findall(path)):
            if not re.fullmatch("[0-9]{1,10}", bracketed) or int(bracketed) >= 2**32:
                leaf = {bracketed or field: leaf}
            elif int(bracketed) <= _MOST_ENTRIES:
                leaf = [*[...] * int(bracketed), leaf]
            else:
                raise FunctionError(f"{who}: function-kcl cannot set {quoted(path)}: the index is too large (--like)")
        if not isinstance(leaf, dict):
            raise FunctionError(f"{who}: function-kcl cannot set {quoted(path)}: it starts with an index (--like)")
        yield leaf


def _joined(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        whole = path.endswith((".metadata.annotations", ".metadata.labels"))
        for key, part in value.items():
            yield from _joined(part, f"{path}[{key}]" if whole else f"{path}.{key}")
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from _joined(part, f"{path}[{index}]")
    else:
        yield path, value
