"""Runs a bounded number of jobs at once, and shares the workers fairly among programs."""

import contextlib
import threading
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from function.call.options import CallOptions
from function.engine.processes.limits import check_caller, patience

SLOW = 0.25  # Seconds after which a job no longer keeps other programs waiting. Ordinary ones take milliseconds.


@dataclass(eq=False)
class _Turn:
    program: Hashable
    granted: threading.Event | None = None
    """Only a turn that has to wait has one."""
    started: float = 0.0


class Workers:
    """Gives jobs their turns. Programs go in rotation, however many calls each has waiting.

    A job cannot be paused, and nothing tells beforehand that it will be slow. So once it has proved slow, a program
    with nothing running may start beside it, up to twice the number of workers.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._lock = threading.Lock()
        self._running: set[_Turn] = set()
        self._waiting: OrderedDict[Hashable, deque[_Turn]] = OrderedDict()
        self._queued = 0

    @contextlib.contextmanager
    def turn(self, program: Hashable, options: CallOptions) -> Iterator[None]:
        turn = _Turn(program)
        try:
            with self._lock:
                if self._waiting or len(self._running) >= self.count:
                    turn.granted = threading.Event()
                    self._waiting.setdefault(program, deque()).append(turn)
                    self._queued += 1
                    self._grant()
                else:
                    self._start(turn)
            while turn.granted and not turn.granted.wait(patience(options, self._queued)):
                check_caller(options, "it waited for a worker")
                with self._lock:
                    self._grant()
            check_caller(options, "it waited for a worker")
            yield
        finally:
            with self._lock:
                if turn in self._running:
                    self._running.remove(turn)
                elif turn.granted:
                    self._leave_queue(turn)
                self._grant()

    def load(self) -> tuple[int, int]:
        """Return how many jobs run and how many wait."""
        with self._lock:
            return len(self._running), self._queued

    def _grant(self) -> None:
        while self._waiting and len(self._running) < 2 * self.count:
            now = time.monotonic()
            if sum(now - turn.started < SLOW for turn in self._running) >= self.count:
                return
            held = Counter(turn.program for turn in self._running)
            idle = (program for program in self._waiting if not held[program])
            program = next(idle, None) or min(self._waiting, key=held.__getitem__)
            if held[program] and len(self._running) >= self.count:
                return
            turn = self._waiting[program][0]
            self._waiting.move_to_end(program)
            self._leave_queue(turn)
            self._start(turn)

    def _start(self, turn: _Turn) -> None:
        self._running.add(turn)
        turn.started = time.monotonic()
        if turn.granted:
            turn.granted.set()

    def _leave_queue(self, turn: _Turn) -> None:
        self._waiting[turn.program].remove(turn)
        self._queued -= 1
        if not self._waiting[turn.program]:
            del self._waiting[turn.program]


@contextlib.contextmanager
def holding(lock: threading.Lock, options: CallOptions) -> Iterator[None]:
    """Wait for another call that is compiling the same program, for as long as our own caller waits."""
    while not lock.acquire(timeout=patience(options, threading.active_count())):
        check_caller(options, "the program was being compiled")
    try:
        yield
    finally:
        lock.release()
