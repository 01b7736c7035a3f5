"""Kubernetes objects from files and folders, each with its place for messages."""

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from function.common import yamlio
from function.common.errors import FunctionError, SourceLocation
from function.objects.fieldpath import FieldPath, format_path
from function.objects.header import check_object
from function.objects.kubernetes import Ref, opened
from function.objects.values import Object


class Inline(NamedTuple):
    """An object that has no file of its own."""

    place: str
    value: Object

    def __str__(self) -> str:
        return self.place


Origin = Path | Inline


class Position(NamedTuple):
    """Where an object stands in a file, so that a failure can show its line."""

    path: Path
    text: str
    document: int
    inside: FieldPath
    """The way to it, if the document is a List."""


class Found(NamedTuple):
    """An object, and where it was read. All who read the same file share it, so it is never changed."""

    place: str
    value: Object
    position: Position | None = None

    @property
    def ref(self) -> Ref:
        return Ref.of(self.value)

    @property
    def file(self) -> str:
        """Its file, or for an object that has none, its place."""
        return str(self.position.path) if self.position else self.place

    @property
    def location(self) -> SourceLocation | None:
        at = self.position
        return at and SourceLocation(self.file, yamlio.locate(at.text, at.document, at.inside)[0], at.path)


def read_objects(origin: Origin) -> list[Found]:
    """Return the objects of a file, or of a folder's own YAML files."""
    if isinstance(origin, Inline):
        return [_found(origin.place, inside, value, None) for inside, value in opened(origin.value)]
    files = [origin]
    if origin.is_dir():
        files = sorted(file for pattern in ("*.yaml", "*.yml") for file in origin.glob(pattern))
        if not files:
            raise FunctionError(f"{origin}: the folder has no .yaml or .yml file")
    return [found for file in files for found in parse_objects(yamlio.read_text(file), str(file))]


def values_in(origins: Iterable[Origin]) -> Iterator[Object]:
    return (found.value for origin in origins for found in read_objects(origin))


@functools.lru_cache(maxsize=64)  # The tests of a suite name the same few files.
def parse_objects(text: str, name: str) -> tuple[Found, ...]:
    return tuple(
        _found(f"{name}: line {document.line}", inside, value, Position(Path(name), text, document.number, inside))
        for document in yamlio.parse(text, name)
        for inside, value in opened(document.value)
    )


def read_one(origin: Origin) -> Object:
    found = read_objects(origin)
    if len(found) != 1:
        raise FunctionError(f"{origin}: expected one resource, found {len(found)}")
    return found[0].value


def files_below(top: Path) -> Iterator[Path]:
    """Yield a folder's files at any depth, but for what is hidden. No link to a folder is followed."""
    for folder, folders, files in os.walk(top):
        folders[:] = visible(folders)
        yield from (Path(folder, name) for name in visible(files))


def visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def _found(place: str, inside: FieldPath, value: object, position: Position | None) -> Found:
    place = f"{place}: {format_path(inside)}" if inside else place
    return Found(place, check_object(value, place), position)
