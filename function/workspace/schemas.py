"""Reads CRDs, XRDs and OpenAPI documents from files and folders.

A provider has a thousand CRDs, which take seconds to parse, and a Composition uses a few. So a CRD in the usual layout
is only searched for its group and kind here, and is parsed when that kind is asked for.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.objects.kubernetes import GroupKind, opened
from function.schemas.catalogue import Catalogue, Placed
from function.workspace.documents import files_below

_SUFFIXES = (".yaml", ".yml", ".json")
_LARGEST_FILE = 256 * 2**20  # All the CRDs of a cluster with AWS's providers take 100 MiB.
_DOCUMENT_START = re.compile(r"\n---(?=\s)")
_ITEM_START = re.compile(r"\n- ")
_LIST_HEAD = re.compile(r"\s*(?:---\s+)?apiVersion: v1\r?\nitems:\r?(?=\n- )")
_LIST_TAIL = re.compile(r"\nkind: List\r?\nmetadata:[^\n]*(?:\n  .*)*\s*\Z")
_CRD = re.compile(r"\nkind: CustomResourceDefinition\r?\n")
_GROUP = re.compile(r"\n  group: ([a-z0-9.-]+)\r?\n")
_KIND = re.compile(r"\n  names:\r?\n(?:    .*\n)*?    kind: (\w+)\r?\n")


def read_schemas(paths: Iterable[Path], catalogue: Catalogue | None = None) -> Catalogue:
    """Add what files, and folders at any depth, define. Other objects are passed over, but each path must give one."""
    catalogue = catalogue or Catalogue()
    for path in paths:
        if not add_path(catalogue, path):
            raise FunctionError(f"{path}: found no CRD, XRD or OpenAPI document")
    return catalogue


def add_path(catalogue: Catalogue, path: Path) -> int:
    return sum(add_text(catalogue, yamlio.read_text(file, _LARGEST_FILE), str(file)) for file in files_in(path))


def add_text(catalogue: Catalogue, text: str, name: str) -> int:
    """Add what a YAML or JSON stream defines, such as a package's. Return the number of definitions."""
    count = 0
    for start, part in _parts(text):
        parse = partial(_parsed, text, start, part, name)
        if group_kind := _crd_kind(part):
            catalogue.add_unparsed(group_kind, parse)
            count += 1
        else:
            count += sum(catalogue.add(place, document) for place, document in parse())
    return count


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in files_below(path) if file.suffix in _SUFFIXES and file.is_file())


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """Yield each document with its offset. Of a List as kubectl prints it, each item counts as one."""
    for start, end in _spans(_DOCUMENT_START, text, 0, len(text)):
        if (head := _LIST_HEAD.match(text, start, end)) and (tail := _LIST_TAIL.search(text, start, end)):
            for first, last in _spans(_ITEM_START, text, head.end(), tail.start()):
                yield first, text[first:last].replace("\n- ", "\n  ", 1).replace("\n  ", "\n") + "\n"
        else:
            yield start, text[start:end]


def _spans(boundary: re.Pattern[str], text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return pairwise([start, *(match.start() for match in boundary.finditer(text, start + 1, end)), end])


def _crd_kind(part: str) -> GroupKind | None:
    if _CRD.search(part) and (group := _GROUP.search(part)) and (kind := _KIND.search(part)):
        return group[1], kind[1]
    return None


def _parsed(text: str, start: int, part: str, name: str) -> list[Placed]:
    padded = "\n" * text.count("\n", 0, start) + part  # So that errors name the file's line.
    values = (value for document in yamlio.parse(padded, name) for _, value in opened(document.value))
    return [(name, value) for value in values if isinstance(value, dict)]
