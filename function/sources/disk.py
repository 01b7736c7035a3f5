"""Reads the files that an input names, refusing secret folders and noting each file so that an edit is seen.

A fetched package may reach only its own tree. A local path may reach anything but the secret folders and the cache,
which holds other callers' private packages. What was seen of local files is noted, so that a later call can tell with
a few `stat`s that nothing has changed.
"""

import fnmatch
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from function.common.changes import Stamps, stamp
from function.common.errors import FunctionError
from function.common.units import format_size

MANIFEST = "kcl.mod"
_LARGEST_FILE = 2**20
_LONGEST_PATH = 1024


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Start the message of any failure with what it is about."""
    try:
        yield
    except FunctionError as error:
        raise type(error)(f"{subject}: ", *error.parts, kind=error.kind) from None
    except OSError as error:
        raise FunctionError(f"{subject}: {error.strerror}") from None


def read_text(path: Path) -> str:
    """Read a small file, in whichever Unicode encoding it was saved."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise FunctionError("not a file")
    with path.open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise FunctionError(f"larger than {format_size(_LARGEST_FILE)}")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise FunctionError("not UTF-8 or UTF-16 text; save it as UTF-8") from None


@dataclass(frozen=True)
class RealPath:
    path: Path
    """Absolute, with no links in it, unless it is a file that Kubernetes has mounted."""
    tree: Path | None = None
    """The top of the fetched tree that holds it, which never changes. None for the machine's own files."""
    written: Path | None = field(default=None, compare=False)
    """How a local path was reached, with its links. kpm takes a `..` to lead up from there."""

    @classmethod
    def top(cls, tree: Path) -> "RealPath":
        return cls(tree, tree)

    @property
    def parent(self) -> "RealPath":
        """The folder above. The top of a tree is its own parent."""
        above = self.written.parent if self.written and self.written.name == self.path.name else None
        return self if self.path == self.tree else RealPath(self.path.parent, self.tree, above)


NOWHERE = RealPath(Path())
"""In place of a working directory that has been deleted or cannot be entered. Only absolute paths lead on from it."""


_last_path = lru_cache(1)(Path)


def working_directory() -> RealPath:
    try:
        path = _last_path(os.getcwd())  # noqa: PTH109 - every call asks, and making a Path is slow.
    except OSError:
        return NOWHERE
    return RealPath(path) if os.access(path, os.X_OK) else NOWHERE


@dataclass(frozen=True)
class Closed:
    """Where no local path may lead."""

    cache_dir: Path
    secrets: tuple[Path, ...] = ()
    allowed: tuple[Path, ...] = ()
    """As for a program, one of these opens a secret folder only if it is that folder or lies inside it."""

    def check(self, path: Path) -> None:
        real = _real(path)
        if real.is_relative_to(self.cache_dir):
            raise FunctionError("the path leads into the package cache")
        # Resolved each time, since Kubernetes updates a mounted Secret by switching a link.
        for secret in filter(real.is_relative_to, map(_real, self.secrets)):
            if not any(real.is_relative_to(each) and each.is_relative_to(secret) for each in map(_real, self.allowed)):
                raise FunctionError("the path leads into a secret folder; to open it, give that path to --allow-read")

    def check_repository(self, path: str) -> None:
        for suffix in ("", "/.git", ".git", ".git/.git"):  # git tries each.
            self.check(Path(path.rstrip("/") + suffix))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Disk:
    """One resolution's view of the disk."""

    def __init__(self, closed: Closed, on_path: Callable[[Path], None] = lambda _: None) -> None:
        self._closed = closed
        self._on_path = on_path
        self._stamps = Stamps()

    def unchanged(self) -> bool:
        return self._stamps.unchanged()

    def watch(self, path: Path) -> bool:
        """Note the state of a file, or of a folder's listing, and return whether it exists."""
        self._on_path(path)
        return self._stamps.add(str(path))

    def find(self, start: RealPath, name: str) -> RealPath | None:
        """Follow a path from a folder. None if nothing is there."""
        path = start.path / name
        if "\0" in name or len(name) > _LONGEST_PATH or not path.is_absolute():
            return None
        if start.tree is None:
            written = Path(os.path.normpath((start.written or start.path) / name))
            return (self._local(written, written) if ".." in name.split("/") else None) or self._local(path, written)
        real = _real(path)
        if Path(name).is_absolute() or not real.is_relative_to(start.tree):
            raise FunctionError("the path leaves the package's own tree")
        return RealPath(real, start.tree) if stamp(real) else None

    def _local(self, path: Path, written: Path) -> RealPath | None:
        if not self.watch(path):
            return None
        real, folder = _real(path), _real(path.parent)
        self._closed.check(real)
        # Each file of a mounted ConfigMap is a link into a hidden folder, which the next update deletes.
        is_mounted = real.parent.parent == folder and real.parent.name.startswith("..") and real.is_file()
        return RealPath(folder / path.name if is_mounted else real, None, written)

    def need(self, start: RealPath, name: str) -> RealPath:
        if found := self.find(start, name):
            return found
        if not (start.path / name).is_absolute():
            raise FunctionError("the path is relative, and the working directory is gone or cannot be entered")
        if self._is_dangling(link := start.path / name):
            raise FunctionError(
                f"it is a link to {link.readlink()}, which is missing; in a project, `function-kcl models` writes it"
            )
        raise FunctionError("no such file or folder")

    def _is_dangling(self, link: Path) -> bool:
        """Whether a path that leads nowhere is a link. One in a secret folder is not given away."""
        with suppress(FunctionError, OSError):
            self._closed.check(link.parent)
            return link.is_symlink()
        return False

    def names(self, folder: RealPath) -> list[str]:
        if folder.tree is None:
            self.watch(folder.path)
        return sorted(child.name for child in folder.path.iterdir()) if folder.path.is_dir() else []

    def match(self, start: RealPath, pattern: str) -> list[RealPath]:
        """Return what a path or a glob leads to. Each place is visited once, however links loop."""
        if found := self.find(start, pattern):
            return [found]
        places = [start] if len(pattern) <= _LONGEST_PATH else []
        for part in PurePosixPath(pattern).parts:
            places = self._below(places) if part == "**" else self._children(places, part)
        return places

    def _children(self, folders: list[RealPath], pattern: str) -> list[RealPath]:
        found = (
            self.find(folder, name)
            for folder in folders
            for name in (fnmatch.filter(self.names(folder), pattern) if set(pattern) & set("*?[") else [pattern])
        )
        return list(dict.fromkeys(filter(None, found)))

    def _below(self, folders: list[RealPath]) -> list[RealPath]:
        seen, level = set(), folders
        while level:
            seen.update(level)
            level = [place for place in self._children(level, "*") if place not in seen and place.path.is_dir()]
        return sorted(seen, key=lambda place: place.path)

    def root_of(self, place: RealPath) -> RealPath:
        """Return the nearest folder with a kcl.mod, else the place's own folder: where imports start."""
        own = folder = place if place.path.is_dir() else place.parent
        while not self.find(folder, MANIFEST):
            if folder.parent == folder:
                return own
            folder = folder.parent
        return folder
