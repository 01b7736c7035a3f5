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


class _Perishable(Protocol):
    def holds(self) -> bool:
        """Return whether the files are still as they were."""


A = TypeVar("A", bound=_Perishable)


@dataclass
class _Slot(Generic[A]):
    answer: A | None = None
    put_off: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class FileCache(Generic[A]):
    def __init__(self, on_outdated: Callable[[A], None] = lambda _: None) -> None:
        self._on_outdated = on_outdated
        self._lock = threading.Lock()
        self._slots = LRUCache[Hashable, _Slot[A]](_MOST_KEPT)

    def get(self, key: Hashable, make: Callable[[], A], options: CallOptions) -> A | None:
        """Return the answer for the files as they are now, or None while they keep changing."""
        slot = self._slot(key)
        if (answer := slot.answer) and answer.holds():
            return answer
        with holding(slot.lock, options):
            if slot.answer and not slot.answer.holds():
                self._on_outdated(slot.answer)
                slot.answer = None
            slot.answer = slot.answer or _settled(make)
            slot.put_off = False
            return slot.answer

    def known(self, key: Hashable) -> A | None:
        answer = self._slot(key).answer
        return answer if answer and answer.holds() else None

    def put_off(self, key: Hashable) -> bool:
        """Return True for the first caller since the last answer was made."""
        slot = self._slot(key)
        with self._lock:
            is_first, slot.put_off = not slot.put_off, True
        return is_first and not slot.lock.locked()

    def _slot(self, key: Hashable) -> _Slot[A]:
        with self._lock:
            if slot := self._slots.get(key):
                return slot
            oldest = self._slots.popitem()[1] if len(self._slots) == _MOST_KEPT else None
            slot = self._slots[key] = _Slot()
        if oldest and oldest.answer:
            self._on_outdated(oldest.answer)
        return slot


def _settled(make: Callable[[], A]) -> A | None:
    for attempt in range(2):
        time.sleep(attempt * STEP_NS / 1e9)
        if (answer := make()).holds():
            return answer
    return None


def stamps(paths: Iterable[str], program: Program, started: int) -> Stamps:
    """Note the state of the files that a job has read. Only the job can say which count, so this comes after it."""
    fixed = tuple(f"{folder}/" for folder in program.fixed)
    return Stamps((path for path in paths if not f"{path}/".startswith(fixed)), started)
