"""Spreads a tool's work over the machine's cores. Composing is Python, so threads would share one."""

import gc
import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

_CHUNK = 16
_ALLOCATIONS = 50_000  # Between two runs of the garbage collector.
_worker: dict[str, Any] = {}


def spread(
    prepare: Callable[[], AbstractContextManager[Callable[[In], Out]]], items: Sequence[In], cores: int
) -> Iterator[Out]:
    """Like `map`, with a function that each process prepares for itself. It forks, so start no thread before."""
    cores = min(cores, len(items) // (2 * _CHUNK)) if sys.platform == "linux" else 1
    if cores <= 1:
        with prepare() as work:
            yield from map(work, items)
        return
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _start, (prepare,))
    try:
        # `pool.map` cancels what waits, and Python 3.11 then prints a traceback when the workers are killed.
        chunks = deque(pool.submit(_work, items[start : start + _CHUNK]) for start in range(0, len(items), _CHUNK))
        while chunks:
            yield from chunks.popleft().result()
    except BaseException:
        for worker in multiprocessing.active_children():  # Its engine processes end with it.
            worker.kill()
        raise
    finally:
        pool.shutdown()


@contextmanager
def collecting_less_often() -> Iterator[None]:
    """Run the garbage collector less often, since simulations make many small objects and few cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _start(prepare: Callable[[], AbstractContextManager[Any]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _worker.update(prepare=prepare, stack=ExitStack())


def _work(chunk: Sequence[Any]) -> list[Any]:
    if "work" not in _worker:  # Not in `_start`, whose errors would be lost.
        _worker["work"] = _worker["stack"].enter_context(_worker["prepare"]())
    return list(map(_worker["work"], chunk))
