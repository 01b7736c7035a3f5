"""Lets long work in our own process be ended, since nothing can kill a thread. Its loops call `checkpoint`."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_EVERY = 0.05  # Seconds. Ordinary work is done before the first check.


@dataclass
class _Watch:
    check: Callable[[], None]
    due: float


_NOBODY = _Watch(lambda: None, math.inf)
_watch = ContextVar("watch", default=_NOBODY)


@contextmanager
def watched(check: Callable[[], None]) -> Iterator[None]:
    """Have this thread's checkpoints call `check` now and then. It raises to end the work."""
    token = _watch.set(_Watch(check, time.monotonic() + _EVERY))
    try:
        yield
    finally:
        _watch.reset(token)


def checkpoint() -> None:
    if (now := time.monotonic()) >= (watch := _watch.get()).due:
        watch.check()
        watch.due = now + _EVERY
