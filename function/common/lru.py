"""The one kind of in-memory cache that the function has."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")

_OVERHEAD = 600  # Bytes for an entry's key and objects, so that tiny values are bounded too.


class Lru(Generic[V]):
    """Keeps the most recently used values, up to a number of bytes. Safe to use from many threads."""

    def __init__(self, most_bytes: int, most_entries: int | None = None) -> None:
        self.size = 0
        self._most_bytes = most_bytes
        self._most_entries = most_entries
        self._lock = threading.Lock()
        self._entries: OrderedDict[Hashable, tuple[V, int]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            if not (entry := self._entries.get(key)):
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: Hashable, value: V, size: int) -> None:
        size += _OVERHEAD
        with self._lock:
            self.size -= self._entries.pop(key, (None, 0))[1]
            if size <= self._most_bytes:
                self._entries[key] = value, size
                self.size += size
            while self.size > self._most_bytes or (self._most_entries is not None and len(self) > self._most_entries):
                self.size -= self._entries.popitem(last=False)[1][1]
