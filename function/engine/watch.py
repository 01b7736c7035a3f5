"""Notices edits to a local program."""

import os
from collections.abc import Iterable

from function.engine import inotify

# A file's times move in steps, so a second write within one step leaves them as they were.
STEP_NS = 20_000_000
_COARSE_STEP_NS = 2_000_000_000  # On file systems that keep whole seconds, or even ones.
_MANY_FILES = 32  # Looking at each file of the `k8s` package is a sixth of a call. Fewer are not worth an alarm.

_Stamp = tuple[int, int, int, int] | None


class Snapshot:
    def __init__(self, paths: Iterable[str]) -> None:
        encoded = [os.fsencode(path) for path in paths]
        files = [path for path in encoded if os.path.isfile(path) and not os.path.islink(path)]  # noqa: PTH113, PTH114
        self._alarm = inotify.alarm(files) if len(files) >= _MANY_FILES else None
        self._stamps = {path: _stamp(path) for path in encoded}
        # A file that is added, replaced or removed shows in its folder.
        self._unguarded = self._stamps.keys() - files

    def is_current(self) -> bool:
        paths = self._unguarded if self._alarm and not self._alarm.has_rung() else self._stamps
        return all(_stamp(path) == self._stamps[path] for path in paths)

    def was_settled_at(self, time_ns: int) -> bool:
        """Return whether all was as it is now by then, and any later change is sure to show."""
        changes = (stamp[0] for stamp in self._stamps.values() if stamp)
        return all(changed + (STEP_NS if changed % 10**9 else _COARSE_STEP_NS) < time_ns for changed in changes)


def _stamp(path: bytes) -> _Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116 - pathlib would triple the cost of every call's check.
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
