"""Keeps a value until one of the files that it was made from changes."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from cachetools import LRUCache

from function.call.options import CallOptions
from function.call.program import Program
from function.common.changes import STEP_NS, Stamps
from function.engine.processes.scheduler import holding

_MOST_KEPT = 1024


class _Answer(Protocol):
    def holds(self) -> bool: ...


A = TypeVar("A", bound=_Answer)


@dataclass
class _Entry(Generic[A]):
    answer: A | None = None
    put_off: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class FileCache(Generic[A]):
    def __init__(self, on_outdated: Callable[[A], None] = lambda _: None) -> None:
        self._on_outdated = on_outdated
        self._lock = threading.Lock()
        self._entries = LRUCache[Hashable, _Entry[A]](_MOST_KEPT)

    def get(self, key: Hashable, make: Callable[[], A], options: CallOptions) -> A | None:
        """Return the answer for the files as they are now, or None while they keep changing."""
        entry = self._entry(key)
        if (answer := entry.answer) and answer.holds():
            return answer
        with holding(entry.lock, options):
            if entry.answer and not entry.answer.holds():
                self._on_outdated(entry.answer)
                entry.answer = None
            entry.answer = entry.answer or _settled(make)
            entry.put_off = False
            return entry.answer

    def known(self, key: Hashable) -> A | None:
        answer = self._entry(key).answer
        return answer if answer and answer.holds() else None

    def put_off(self, key: Hashable) -> bool:
        """Return True for the first caller since the last answer was made."""
        entry = self._entry(key)
        with self._lock:
            is_first, entry.put_off = not entry.put_off, True
        return is_first and not entry.lock.locked()

    def _entry(self, key: Hashable) -> _Entry[A]:
        with self._lock:
            if entry := self._entries.get(key):
                return entry
            oldest = self._entries.popitem()[1] if len(self._entries) == _MOST_KEPT else None
            entry = self._entries[key] = _Entry()
        if oldest and oldest.answer:
            self._on_outdated(oldest.answer)
        return entry


def _settled(make: Callable[[], A]) -> A | None:
    for attempt in range(2):
        time.sleep(attempt * STEP_NS / 1e9)
        if (answer := make()).holds():
            return answer
    return None


def stamps(paths: Iterable[str], program: Program, started: int) -> Stamps:
    """Only an engine process can say which files count, so they are looked at after it has read them."""
    fixed = tuple(f"{folder}/" for folder in program.fixed)
    return Stamps((path for path in paths if not f"{path}/".startswith(fixed)), started)
