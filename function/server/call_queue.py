"""The limit on calls under way, shared out so that one slow program cannot use it up."""

import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from function.common.errors import TransientError


class QueueFullError(TransientError):
    """A call that was turned away, because too many are under way."""


class CallQueue:
    """Gives a program a place only while it holds fewer than are free.

    One program can so fill half of the places, two a third each, and so on: some are always left for the others.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._held: Counter[Hashable] = Counter()
        self._lock = threading.Lock()
        self.taken = 0

    @contextmanager
    def place(self, program: Hashable) -> Iterator[None]:
        with self._lock:
            if self._held[program] >= self._places - self.taken:
                raise QueueFullError(
                    f"the function is busy: this program's share of the queue is full (--max-queue {self._places})"
                )
            self._held[program] += 1
            self.taken += 1
        try:
            yield
        finally:
            with self._lock:
                self.taken -= 1
                self._held[program] -= 1
                if not self._held[program]:
                    del self._held[program]
