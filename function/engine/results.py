"""The results of pure programs, by the program and what it read."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

from function.engine.settings import EngineSettings

_OVERHEAD = 600  # Bytes for an entry's key and objects, so that tiny results are bounded too.


class Success(NamedTuple):
    output: bytes
    printed: str
    assigns_items: bool


class ResultCache:
    def __init__(self, settings: EngineSettings) -> None:
        self.size = 0
        self._settings = settings
        self._lock = threading.Lock()
        self._entries: OrderedDict[Hashable, tuple[Success, float]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> Success | None:
        with self._lock:
            if key not in self._entries:
                return None
            result, stored = self._entries[key]
            if 0 < self._settings.cache_ttl <= time.monotonic() - stored:
                self._remove(key)
                return None
            self._entries.move_to_end(key)
            return result

    def put(self, key: Hashable, result: Success) -> None:
        most_bytes, most_entries = self._settings.cache_bytes, self._settings.cache_entries
        with self._lock:
            if key in self._entries or _size(result) > most_bytes:
                return
            self._entries[key] = result, time.monotonic()
            self.size += _size(result)
            while self.size > most_bytes or (most_entries is not None and len(self) > most_entries):
                self._remove(next(iter(self._entries)))

    def _remove(self, key: Hashable) -> None:
        self.size -= _size(self._entries.pop(key)[0])


def _size(result: Success) -> int:
    return len(result.output) + result.printed.__sizeof__() + _OVERHEAD
