"""What is known of each program, worked out once and kept until its files change."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path

from function.call.caller import Call
from function.call.program import Program
from function.engine import protocol_pb2 as protocol
from function.engine import reads, watch
from function.engine.turns import holding

_MOST_PLANS = 1024


@dataclass(eq=False)
class Plan:
    """Stands for one program with one content: parked programs and cached results are filed under it."""

    outline: protocol.Outline
    reads: reads.Reads
    snapshot: watch.Snapshot
    unparkable: str
    token: object = field(default_factory=object)
    """Its identity, for keys that should not keep all of it in memory."""
    parking: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class _Entry:
    plan: Plan | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Plans:
    def __init__(self, on_outdated: Callable[[Plan], None]) -> None:
        self._on_outdated = on_outdated
        self._lock = threading.Lock()
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()

    def get(self, version: str, program: Program, inspect: Callable[[], protocol.Outline], call: Call) -> Plan | None:
        """Return the plan for the program as it is now, or None while its files keep changing."""
        entry = self._entry((version, program))
        if (plan := entry.plan) and plan.snapshot.is_current():
            return plan
        with holding(entry.lock, call):
            if entry.plan and not entry.plan.snapshot.is_current():
                self._on_outdated(entry.plan)
                entry.plan = None
            entry.plan = entry.plan or _make(program, inspect)
            return entry.plan

    def _entry(self, key: Hashable) -> _Entry:
        with self._lock:
            if not (entry := self._entries.get(key)):
                entry = self._entries[key] = _Entry()
            self._entries.move_to_end(key)
            oldest = self._entries.popitem(last=False)[1] if len(self._entries) > _MOST_PLANS else None
        if oldest and oldest.plan:
            self._on_outdated(oldest.plan)
        return entry


def _make(program: Program, inspect: Callable[[], protocol.Outline]) -> Plan | None:
    for attempt in range(2):
        time.sleep(attempt * watch.STEP_NS / 1e9)
        started = time.time_ns()
        outline = inspect()
        # Only the parser can say which files count, so they are looked at after it has read them.
        snapshot = watch.Snapshot(path for path in outline.watch if not _is_fixed(Path(path), program))
        if snapshot.was_settled_at(started):
            paths = {(tuple(read.keys), read.whole) for read in outline.reads}
            return Plan(outline, reads.from_paths(paths), snapshot, outline.unparkable)
    return None


def _is_fixed(path: Path, program: Program) -> bool:
    return any(path.is_relative_to(folder) for folder in program.fixed)
