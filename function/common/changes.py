"""Notices changes to local files and folders, with a `stat` of each."""

import os
import time
from collections.abc import Iterable

from function.common import inotify

# A file's times move in steps, so a second write within one step leaves them as they were.
STEP_NS = 20_000_000
_COARSE_STEP_NS = 2_000_000_000  # On file systems that keep whole seconds, or even ones.
# A `stat` of each of the `k8s` package's 622 files takes 1.8 ms, more than a cached call, and asking an alarm 2 µs.
_MANY_FILES = 32

Stamp = tuple[int, int, int, int] | None


def stamp(path: str | os.PathLike[str]) -> Stamp:
    """Return what changes with a file's content, or a folder's list of names. None if nothing is there."""
    try:
        status = os.stat(path)  # noqa: PTH116 - pathlib would triple the cost of every call's check.
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


class Stamps:
    """The paths that an answer rests on, which was worked out from them no earlier than `since_ns` (default: now)."""

    def __init__(self, paths: Iterable[str] = (), since_ns: int | None = None) -> None:
        self._since = since_ns or time.time_ns()
        self.settled = True
        """False if a path changed so lately that the answer, or a later look, may have missed a change."""
        self._stamps: dict[str, Stamp] = {}
        self._unguarded: set[str] = set()
        paths = list(paths)
        files = [path for path in paths if os.path.isfile(path) and not os.path.islink(path)]  # noqa: PTH113, PTH114
        self._alarm = inotify.alarm(list(map(os.fsencode, files))) if len(files) >= _MANY_FILES else None
        for path in paths:
            self.add(path)
        self._unguarded.difference_update(files)  # A file that is added, replaced or removed shows in its folder.

    def add(self, path: str) -> bool:
        """Note the path as it is now, and return whether anything is there."""
        self._unguarded.add(path)
        if seen := self._stamps.setdefault(path, stamp(path)):
            step = STEP_NS if seen[0] % 10**9 else _COARSE_STEP_NS
            self.settled &= not self._since - step <= seen[0] <= time.time_ns() + step
        return seen is not None

    def unchanged(self) -> bool:
        paths = self._unguarded if self._alarm and not self._alarm.has_rung() else self._stamps
        return self.settled and all(stamp(path) == self._stamps[path] for path in paths)
