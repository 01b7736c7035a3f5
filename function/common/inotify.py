"""Asks Linux, in one call, whether any of many files has been touched.

The kernel queues an event before the write that caused it returns, so there is no delay. The usual libraries watch
whole trees from a thread of their own, which loses that.
"""

import ctypes
import fcntl
import os
import sys
import termios
import threading
import weakref
from collections.abc import Sequence

_EVENTS = 0x2 | 0x4 | 0x8 | 0x400 | 0x800  # Written, attributes or links changed, closed after writing, deleted, moved.
# ext4, XFS, Btrfs, tmpfs and overlayfs. On a network or FUSE file system, a change from elsewhere gives no event.
_LOCAL_FILE_SYSTEMS = (0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x794C7630)

_instances = threading.Semaphore(8)  # A user has only 128, shared with every other container on the node.
_libc = ctypes.CDLL(None)


class Alarm:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        weakref.finalize(self, _release, descriptor).atexit = False

    def has_rung(self) -> bool:
        """Whether a file has been touched. Events are never read, so this stays true."""
        return any(fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4)))


def alarm(files: Sequence[bytes]) -> Alarm | None:
    """Return an alarm on the files' own inodes, or None if one cannot be relied on."""
    if sys.platform != "linux" or not all(map(_is_local, files)) or not _instances.acquire(blocking=False):
        return None
    if (descriptor := _libc.inotify_init1(os.O_CLOEXEC)) < 0:
        _instances.release()
        return None
    made = Alarm(descriptor)
    return made if all(_libc.inotify_add_watch(descriptor, file, _EVENTS) >= 0 for file in files) else None


def _is_local(file: bytes) -> bool:
    statfs = (ctypes.c_ulong * 32)()  # Larger than the struct, whose first field is the type.
    return bool(_libc.statfs(file, statfs) == 0 and statfs[0] in _LOCAL_FILE_SYSTEMS)


def _release(descriptor: int) -> None:
    os.close(descriptor)
    _instances.release()
