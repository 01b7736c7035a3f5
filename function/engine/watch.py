"""Notices edits to a local program."""

import os
from collections.abc import Iterable

# A file's times move in steps, so a second write within one step leaves them as they were.
STEP_NS = 20_000_000
_COARSE_STEP_NS = 2_000_000_000  # On file systems that keep whole seconds, or even ones.

_Stamp = tuple[int, int, int, int] | None


class Snapshot:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = [os.fsencode(path) for path in paths]
        self._stamps = list(map(_stamp, self._paths))

    def is_current(self) -> bool:
        return list(map(_stamp, self._paths)) == self._stamps

    def was_settled_at(self, time_ns: int) -> bool:
        """Return whether all was as it is now by then, and any later change is sure to show."""
        changes = (stamp[0] for stamp in self._stamps if stamp)
        return all(changed + (STEP_NS if changed % 10**9 else _COARSE_STEP_NS) < time_ns for changed in changes)


def _stamp(path: bytes) -> _Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116 - pathlib would triple the cost of every call's check.
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
