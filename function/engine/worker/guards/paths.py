"""Says which paths Landlock would let a program read, for a system that has none."""

import contextlib
import fnmatch
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from function.engine import protocol_pb2 as protocol
from function.engine.worker import sandbox

_WILDCARDS = frozenset("*?[")


class Grants:
    def __init__(self, access: protocol.Access) -> None:
        self._grants = dict(sandbox.grants(access))

    def may_read(self, path: str) -> bool:
        real = _resolved(path)
        return real is not None and any(map(self._grants.get, (real, *real.parents)))

    def may_glob(self, pattern: str) -> bool:
        """Return whether every folder that `file.glob` would list for the pattern is open."""
        folders = ["/" if pattern.startswith("/") else "."]
        for part in filter(None, pattern.split("/")):
            if _WILDCARDS.isdisjoint(part):
                folders = [f"{folder.rstrip('/')}/{part}" for folder in folders]
                continue
            pending, seen, folders = list(filter(os.path.isdir, folders)), set(), []
            while pending:
                if (real := _resolved(folder := pending.pop())) in seen:
                    continue
                seen.add(real)
                if real not in self._grants and not self.may_read(folder):
                    return False
                if part == "**":
                    folders.append(folder)
                    pending += _matching_folders(folder, "*")
                else:
                    folders += _matching_folders(folder, part)
        return True


def closed_files(files: Iterable[str], access: protocol.Access) -> list[str]:
    """Return the files that a program loads but may not read, as through a link. Landlock would not have let it."""
    if sandbox.has_landlock():
        return []
    grants = Grants(access)
    return [file for file in files if not grants.may_read(file)]


def _matching_folders(folder: str, part: str) -> Iterator[str]:
    """Yield at least those that KCL's patterns match. With a dot in front they match `.` and `..` too."""
    with contextlib.suppress(OSError):
        for name in (*os.listdir(folder), *((".", "..") if part.startswith(".") else ())):  # noqa: PTH208
            path = f"{folder.rstrip('/')}/{name}"
            if ("[" in part or fnmatch.fnmatchcase(name, part)) and Path(path).is_dir():
                yield path


def _resolved(path: str) -> Path | None:
    """Return where the path leads, or None if that cannot be told, as when it grows too long on the way."""
    try:
        try:
            return Path(os.path.realpath(path, strict=True))
        except (FileNotFoundError, NotADirectoryError):
            return Path(os.path.realpath(path))  # The engine will say that nothing is there.
    except (OSError, ValueError):
        return None
