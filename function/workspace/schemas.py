"""Reads CRDs, XRDs and OpenAPI documents from files and folders.

A provider has a thousand CRDs, which take a minute to parse, and a Composition uses a few. So a CRD in the usual layout
is only searched for its group and kind here, and is parsed when that kind is asked for.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.objects.kubernetes import GroupKind, opened
from function.schemas.catalogue import Catalogue, Placed

_SUFFIXES = (".yaml", ".yml", ".json")
_DOCUMENT_START = re.compile(r"\n---(?=\s)")
_CRD = re.compile(r"\nkind: CustomResourceDefinition\r?\n")
_GROUP = re.compile(r"\n  group: ([a-z0-9.-]+)\r?\n")
_KIND = re.compile(r"\n  names:\r?\n(?:    .*\n)*?    kind: (\w+)\r?\n")


def read_schemas(paths: Iterable[Path], catalogue: Catalogue | None = None) -> Catalogue:
    """Add what files, and folders at any depth, define. Other objects are passed over, but each path must give one."""
    catalogue = catalogue or Catalogue()
    for path in paths:
        if not sum(add_text(catalogue, yamlio.read_text(file), str(file)) for file in _files(path)):
            raise FunctionError(f"{path}: found no CRD, XRD or OpenAPI document")
    return catalogue


def add_text(catalogue: Catalogue, text: str, name: str) -> int:
    """Add what a YAML or JSON stream defines, such as a package's. Return the number of definitions."""
    count = 0
    for start, part in _parts(text):
        parse = partial(_parsed, text, start, len(part), name)
        if group_kind := _crd_kind(part):
            catalogue.add_unparsed(group_kind, parse)
            count += 1
        else:
            count += sum(catalogue.add(place, document) for place, document in parse())
    return count


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.suffix in _SUFFIXES and file.is_file())
    return sorted(file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts))


def _parts(text: str) -> Iterator[tuple[int, str]]:
    starts = [0, *(match.start() for match in _DOCUMENT_START.finditer(text))]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        yield start, text[start:end]


def _crd_kind(part: str) -> GroupKind | None:
    if _CRD.search(part) and (group := _GROUP.search(part)) and (kind := _KIND.search(part)):
        return group[1], kind[1]
    return None


def _parsed(text: str, start: int, length: int, name: str) -> list[Placed]:
    padded = "\n" * text.count("\n", 0, start) + text[start : start + length]  # So that errors name the file's line.
    values = (value for document in yamlio.parse(padded, name) for _, value in opened(document.value))
    return [(name, value) for value in values if isinstance(value, dict)]
