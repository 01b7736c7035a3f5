"""Keeps the outputs of pure programs, by the program and the values that it read."""

import threading
import time
from collections.abc import Hashable
from contextlib import suppress

from cachetools import LRUCache

from function.engine.output import Output
from function.settings.engine import EngineSettings

_OVERHEAD = 600  # Bytes for an entry's key and objects, so that tiny values are bounded too.


class ResultCache:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._known = LRUCache[Hashable, Output](
            settings.cache_bytes, lambda out: len(out.text) + len(out.printed) + _OVERHEAD
        )

    def get(self, key: Hashable) -> Output | None:
        with self._lock:
            output = self._known.get(key)
        return None if output and 0 < self._settings.cache_ttl <= time.monotonic() - output.made else output

    def put(self, key: Hashable, output: Output) -> None:
        with self._lock, suppress(ValueError):  # It is larger than the cache.
            self._known[key] = output
            if self._settings.cache_entries is not None and len(self._known) > self._settings.cache_entries:
                self._known.popitem()

    def stats(self) -> dict[str, float]:
        return {"result_cache_entries": len(self._known), "result_cache_bytes": self._known.currsize}
