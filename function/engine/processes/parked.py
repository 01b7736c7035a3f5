"""The compiled programs that are kept, the most recently used first, within a memory budget."""

import itertools
import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

from cachetools import LRUCache

from function.engine.processes.forks import Forker

# A parked program's waiting child, its page tables, and the pages that the two come to copy.
_OVERHEAD = 3 * 2**20
_MOST_PROGRAMS = 256  # Each takes two of the process's descriptors, of which there may be only 1,024.
_MOST_TURNED_AWAY = 1024

Key = tuple[object, Hashable]  # An analysis's token, and the options that were fixed when the program was parked.


@dataclass(eq=False)
class Parked:
    forker: Forker
    size: int
    users: int = 1
    evicted: bool = False
    last_call: int = 0


def size_of(pid: int) -> int:
    import psutil  # Slow to load, and a single render parks nothing.

    try:
        return int(psutil.Process(pid).memory_full_info().uss) + _OVERHEAD
    except psutil.Error:
        return _OVERHEAD


class ParkedPrograms:
    """Lends parked programs to calls. One that is evicted while calls run in it is closed when the last ends."""

    def __init__(self, budget: int, most: int = _MOST_PROGRAMS) -> None:
        self.budget = budget
        self._most = most
        self._clock = itertools.count(1)
        self._turned_away = LRUCache[Key, int](_MOST_TURNED_AWAY)
        self.size = 0
        self.evictions = 0
        self._lock = threading.Lock()
        self._programs: OrderedDict[Key, Parked] = OrderedDict()

    def __len__(self) -> int:
        return len(self._programs)

    def __contains__(self, key: Key) -> bool:
        return key in self._programs

    def acquire(self, key: Key) -> Parked | None:
        with self._lock:
            if parked := self._programs.get(key):
                self._programs.move_to_end(key)
                parked.users += 1
                parked.last_call = next(self._clock)
            return parked

    def admits(self, key: Key) -> bool:
        """Once full, admit only a program that has been called twice since the oldest one here was.

        Otherwise programs that are called in turn would each evict the next, and none would ever be found parked.
        """
        with self._lock:
            count = len(self)
            if not count or (count < self._most and self.size + self.size / count <= self.budget):
                return True
            before, self._turned_away[key] = self._turned_away.get(key, 0), next(self._clock)
            return before > next(iter(self._programs.values())).last_call

    def add(self, key: Key, parked: Parked) -> Parked:
        """Keep a program, which the caller has acquired by making it."""
        with self._lock:
            while self._programs and (self.size + parked.size > self.budget or len(self) >= self._most):
                self._evict(next(iter(self._programs)))
                self.evictions += 1
            self._programs[key], parked.last_call = parked, next(self._clock)
            self.size += parked.size
        return parked

    def release(self, parked: Parked) -> None:
        with self._lock:
            parked.users -= 1
            _close_if_done(parked)

    def discard(self, parked: Parked) -> None:
        with self._lock:
            for key in [key for key, each in self._programs.items() if each is parked]:
                self._evict(key)

    def discard_analysis(self, token: object) -> None:
        with self._lock:
            for key in [key for key in self._programs if key[0] is token]:
                self._evict(key)

    def close(self) -> None:
        with self._lock:
            for key in list(self._programs):
                self._evict(key)

    def _evict(self, key: Key) -> None:
        parked = self._programs.pop(key)
        self.size -= parked.size
        parked.evicted = True
        _close_if_done(parked)


def _close_if_done(parked: Parked) -> None:
    if parked.evicted and not parked.users:
        parked.forker.close()
