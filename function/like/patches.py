"""How function-kcl sets a patch: leaf by leaf, at paths that it joins and parses again."""

import re
from collections.abc import Iterator
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.objects.values import Object

# What crossplane-runtime's fieldpath.Parse accepts, which is more than users may write here.
_PATH = re.compile(r"(?!\.)(?>(?:[^.\[\]]|\.(?=[^.\[])|\[[^\[\]]+\])*)")
_SEGMENT = re.compile(r"\[([^\]]+)\]|([^.\[]+)")
_MOST_ENTRIES = 1024


def leaf_by_leaf(patch: Object, who: str) -> Iterator[Object]:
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
