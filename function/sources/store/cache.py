"""The cache folder, which several processes may share. docs/reference/formats.md gives its layout.

A tree appears and disappears by one rename, so it is never half there. Whoever uses it holds a shared lock on its
`entry.json`, and eviction takes only trees that it can lock alone. A file can be moved away between being opened and
being locked, so a lock counts only if the file is then still at its path.
"""

import fcntl
import hashlib
import json
import os
import secrets
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary, finalize

from function.common.changes import Stamp, stamp
from function.common.errors import FunctionError
from function.net.transfer import Outage

FORMAT = "v1"
BLOCK = 4096  # The least that a file or a folder takes on disk.
_ENTRY = "entry.json"
_ABANDONED_AFTER = 3600.0


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Lease:
    """Keeps a tree from being evicted for as long as this object lives."""

    def __init__(self, key: str, descriptor: int, folder: Path) -> None:
        self.key = key
        self.folder = folder
        self.stamp = stamp(folder)
        # Not `__del__`: while that runs, another thread can still take this lease from the cache's weak references.
        finalize(self, _release, descriptor)


def _release(descriptor: int) -> None:
    with suppress(OSError):
        os.utime(descriptor)  # When it was last used.
    os.close(descriptor)


class PackageCache:
    def __init__(self, folder: Path | None, limit: int) -> None:
        self._is_default = folder is None
        try:
            self.folder = (_default_folder() if folder is None else folder.resolve()) / FORMAT
            self._trees, self._refs, self._tmp = (self.folder / name for name in ("trees", "refs", "tmp"))
            self._prepare()
        except OSError as error:
            raise FunctionError(
                f"cannot create the package cache {folder or 'anywhere'}: {error.strerror}; "
                "set --cache-dir to a writable folder"
            ) from None
        self.size = 0
        self.evictions = 0
        self._limit = limit
        self._room = 0
        """How much more may be added before the folder is measured again."""
        self._leases: WeakValueDictionary[str, Lease] = WeakValueDictionary()
        self._verified: dict[str, tuple[Path, Stamp]] = {}
        self._sweeping = threading.Lock()

    def has(self, key: str) -> bool:
        return (self._trees / key).exists()

    def open(self, key: str) -> Lease | None:
        """Return None if the tree is missing or damaged."""
        lease = self._leases.get(key)
        if lease and stamp(lease.folder) == lease.stamp:
            return lease
        try:
            lease = self._lease(key)
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            self._verified.pop(key, None)
            return None
        except OSError as error:
            raise Outage(f"cannot read the package cache: {error.strerror}") from None
        self._leases[key] = lease
        return lease

    def ensure(self, key: str, fill: Callable[[Path], object], check: Callable[[], None] = lambda: None) -> Lease:
        """Return a tree, made by `fill` if need be. `check` raises to stop waiting for whoever else is making it."""
        if lease := self.open(key):
            return lease
        with self.scratch() as scratch, self._only_maker(key, check):
            return self.open(key) or self._make(key, fill, scratch / "entry")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        try:
            self._prepare()
            with tempfile.TemporaryDirectory(dir=self._tmp, ignore_cleanup_errors=True) as folder:
                yield Path(folder)
        except OSError as error:
            raise Outage(f"cannot write to the package cache: {error.strerror}") from None

    def read_ref(self, name: str) -> tuple[str, str, float] | None:
        """Return the tree and the revision that a reference last led to, and when."""
        file = self._refs / f"{name}.json"
        try:
            record = json.loads(file.read_bytes())
            return str(record["tree"]), str(record["revision"]), file.stat().st_mtime
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def write_ref(self, name: str, tree: str, revision: str) -> None:
        with self.scratch() as scratch:
            (scratch / "ref").write_text(json.dumps({"tree": tree, "revision": revision}))
            (scratch / "ref").replace(self._refs / f"{name}.json")

    def delete_ref(self, name: str) -> None:
        with suppress(OSError):
            (self._refs / f"{name}.json").unlink()

    def _prepare(self) -> None:
        """Make the folders. This comes before every write, since they may have been deleted."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._is_default and not _is_private(self.folder.parent):
            raise PermissionError(0, "other users can write to it")
        for folder in (self.folder, self._trees, self._refs, self._tmp):
            folder.mkdir(mode=0o700, exist_ok=True)

    def _lease(self, key: str) -> Lease:
        if self._is_default and not _is_private(self.folder.parent):
            raise ValueError("another user has made the folder anew")
        descriptor = os.open(self._trees / key / _ENTRY, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            if not _is_at(descriptor, self._trees / key / _ENTRY):
                raise FileNotFoundError
            folder, seen = self._verified.get(key, (self.folder, None))
            if seen is None or stamp(folder) != seen:
                entry = json.loads(os.read(descriptor, BLOCK))
                folder = self._trees / key / entry["folder"]
                if _measure(folder)["listing"] != entry["listing"]:
                    raise ValueError("files are missing or have changed")
        except BaseException:
            os.close(descriptor)
            raise
        lease = Lease(key, descriptor, folder)
        self._verified[key] = folder, lease.stamp
        return lease

    @contextmanager
    def _only_maker(self, key: str, check: Callable[[], None]) -> Iterator[None]:
        """Hold the right to make a tree. Otherwise one maker could take another's for damaged, and discard it."""
        path = self._tmp / f"{key}.lock"
        while True:
            with path.open("w") as file:
                if _try_lock(file.fileno(), path):
                    try:
                        yield
                    finally:
                        path.unlink(missing_ok=True)
                    return
            check()
            time.sleep(0.01)

    def _make(self, key: str, fill: Callable[[Path], object], staged: Path) -> Lease:
        # A tree that is made again gets a new path: a running engine's permissions are tied to the old folder.
        name = secrets.token_hex(4)
        (staged / name).mkdir(parents=True)
        fill(staged / name)
        entry = {"folder": name, **_measure(staged / name)}
        (staged / _ENTRY).write_text(json.dumps(entry))
        with (staged / _ENTRY).open() as held:
            fcntl.flock(held, fcntl.LOCK_SH)
            if self.has(key) and not self.open(key):
                self._discard(key)
            with suppress(OSError):  # Another process was first.
                staged.rename(self._trees / key)
            lease = self.open(key)
        if lease is None:
            raise Outage("the package cache was changed while a package was being added")
        self._make_room(entry["size"])
        return lease

    def _discard(self, key: str) -> None:
        self._verified.pop(key, None)
        with self.scratch() as scratch, suppress(FileNotFoundError), (self._trees / key / _ENTRY).open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_SH)  # An eviction that is under way would take the next tree at this path.
            (self._trees / key).rename(scratch / key)

    def _make_room(self, added: int) -> None:
        with self._sweeping:
            self.size += added
            self._room -= added
            if self._room < 0:
                self._sweep()
                # Other processes add trees too, so look again well before this one alone fills the rest.
                self._room = min(self._limit - self.size, self._limit // 16)

    def _sweep(self) -> None:
        trees = sorted(_last_use_and_size(tree) for tree in self._trees.iterdir())
        self.size = sum(size for _, size, _ in trees)
        # Going lower than the limit spares a sweep for each of the next few trees.
        target = self._limit if self.size <= self._limit else self._limit * 15 // 16
        for _, size, key in trees:
            if self.size > target and self._evict(key):
                self.size -= size
                self.evictions += 1
        for file in self._refs.iterdir():
            if (ref := self.read_ref(file.stem)) and not self.has(ref[0]):
                self.delete_ref(file.stem)
        for leftover in self._tmp.iterdir():
            with suppress(OSError):
                if time.time() - leftover.stat().st_mtime > _ABANDONED_AFTER:
                    shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()

    def _evict(self, key: str) -> bool:
        # The files are deleted when the scratch folder goes, after the lock that readers wait for is released.
        entry = self._trees / key / _ENTRY
        with self.scratch() as scratch, suppress(OSError), entry.open("a") as file:
            if _try_lock(file.fileno(), entry):
                (self._trees / key).rename(scratch / key)
                self._verified.pop(key, None)
                return True
        return False


def _default_folder() -> Path:
    """Return the first of these that can be made private. A pod may have no home, or a read-only root."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises.
    shared = [os.environ.get("TMPDIR") or "/tmp", "/dev/shm"]
    for folder in (Path(home, "function-kcl"), *(Path(parent, f"function-kcl-{os.getuid()}") for parent in shared)):
        with suppress(OSError):
            if folder.is_absolute() and folder.parent.parent.is_dir():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if _is_private(folder) and os.access(folder, os.W_OK):
                    return folder.resolve()
    return Path(tempfile.mkdtemp(prefix="function-kcl-")).resolve()


def _is_private(folder: Path) -> bool:
    status = folder.lstat()
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o022


def _try_lock(descriptor: int, path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return _is_at(descriptor, path)


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


def _measure(folder: Path) -> dict[str, Any]:
    """Return a tree's size on disk, and a digest of its files' names and sizes that shows if a cleaner has been by."""
    files, size, waiting = [], 3 * BLOCK, [""]
    while waiting:
        above = waiting.pop()
        with os.scandir(folder / above) as children:
            for child in children:
                if child.is_dir(follow_symlinks=False):
                    waiting.append(f"{above}{child.name}/")
                    size += BLOCK
                else:
                    files.append((above + child.name, child.stat(follow_symlinks=False).st_size))
    return {"size": size + sum(on_disk(length) for _, length in files), "listing": digest_of(*sorted(files))}


def on_disk(length: int) -> int:
    return max(BLOCK, -(-length // BLOCK) * BLOCK)


def _last_use_and_size(tree: Path) -> tuple[float, int, str]:
    try:
        return (tree / _ENTRY).stat().st_mtime, int(json.loads((tree / _ENTRY).read_bytes())["size"]), tree.name
    except (OSError, ValueError, LookupError, TypeError):
        return 0.0, BLOCK, tree.name
