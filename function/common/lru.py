"""The in-memory cache of values whose size is known."""

import threading
from collections.abc import Hashable
from operator import itemgetter
from typing import Generic, TypeVar

from cachetools import LRUCache

V = TypeVar("V")

_OVERHEAD = 600  # Bytes for an entry's key and objects, so that tiny values are bounded too.


class Lru(Generic[V]):
    """Keeps the most recently used values, up to a number of bytes. Safe to use from many threads."""

    def __init__(self, most_bytes: int, most_entries: int | None = None) -> None:
        self._most_entries = most_entries
        self._lock = threading.Lock()
        self._cache = LRUCache[Hashable, tuple[V, int]](most_bytes, itemgetter(1))

    def __len__(self) -> int:
        return len(self._cache)

    @property
    def size(self) -> int:
        return int(self._cache.currsize)

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            return self._cache.get(key, (None,))[0]

    def put(self, key: Hashable, value: V, size: int) -> None:
        with self._lock:
            self._cache.pop(key, None)
            if size + _OVERHEAD <= self._cache.maxsize:
                self._cache[key] = value, size + _OVERHEAD
            if self._most_entries is not None and len(self) > self._most_entries:
                self._cache.popitem()
