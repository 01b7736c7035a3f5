"""What is known of each program, worked out once and kept until its files change."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from function.call.caller import Call
from function.call.program import Program
from function.common.changes import STEP_NS, Stamps
from function.engine import protocol_pb2 as protocol
from function.engine import reads
from function.engine.processes.turns import holding

_MOST_KEPT = 1024


@dataclass(eq=False)
class Analysis:
    """Stands for one program with one content: parked programs and cached results are filed under it."""

    outline: protocol.Outline
    reads: reads.Reads
    files: Stamps
    unparkable: str
    token: object = field(default_factory=object)
    """Its identity, for keys that should not keep all of it in memory."""
    parking: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class _Entry:
    analysis: Analysis | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Analyses:
    def __init__(self, on_outdated: Callable[[Analysis], None]) -> None:
        self._on_outdated = on_outdated
        self._lock = threading.Lock()
        self._entries = LRUCache[Hashable, _Entry](_MOST_KEPT)

    def get(
        self, version: str, program: Program, inspect: Callable[[], protocol.Outline], call: Call
    ) -> Analysis | None:
        """Return the analysis for the program as it is now, or None while its files keep changing."""
        entry = self._entry((version, program))
        if (analysis := entry.analysis) and analysis.files.unchanged():
            return analysis
        with holding(entry.lock, call):
            if entry.analysis and not entry.analysis.files.unchanged():
                self._on_outdated(entry.analysis)
                entry.analysis = None
            entry.analysis = entry.analysis or _make(program, inspect)
            return entry.analysis

    def _entry(self, key: Hashable) -> _Entry:
        with self._lock:
            if entry := self._entries.get(key):
                return entry
            oldest = self._entries.popitem()[1] if len(self._entries) == _MOST_KEPT else None
            entry = self._entries[key] = _Entry()
        if oldest and oldest.analysis:
            self._on_outdated(oldest.analysis)
        return entry


def _make(program: Program, inspect: Callable[[], protocol.Outline]) -> Analysis | None:
    for attempt in range(2):
        time.sleep(attempt * STEP_NS / 1e9)
        started = time.time_ns()
        outline = inspect()
        # Only the parser can say which files count, so they are looked at after it has read them.
        files = Stamps((path for path in outline.watch if not _is_fixed(Path(path), program)), started)
        if files.settled:
            paths = {(tuple(read.keys), read.whole) for read in outline.reads}
            return Analysis(outline, reads.from_paths(paths), files, outline.unparkable)
    return None


def _is_fixed(path: Path, program: Program) -> bool:
    return any(path.is_relative_to(folder) for folder in program.fixed)
