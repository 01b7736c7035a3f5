"""Spreads a tool's work over the machine's cores. Composing is Python, so threads would share one."""

import gc
import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from function.common.errors import FunctionError

In = TypeVar("In")
Out = TypeVar("Out")
_Prepare = Callable[[], AbstractContextManager[Callable[[In], Out]]]

_CHUNK = 16
_ALLOCATIONS = 50_000  # Between two runs of the garbage collector.


def spread(prepare: _Prepare[In, Out], items: Sequence[In], cores: int) -> Iterator[Out]:
    """Like `map`, with a function that each process prepares for itself. It forks, so start no thread before."""
    cores = min(cores, len(items) // (2 * _CHUNK)) if sys.platform == "linux" else 1
    if cores <= 1:
        with prepare() as work:
            yield from map(work, items)
        return
    # A pipe for each worker. Python's process pool shares one, and hangs if a worker dies while it writes there.
    fork, idle = multiprocessing.get_context("fork"), deque[Connection]()
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(cores))
        for _ in range(cores):
            ours, theirs = fork.Pipe()
            idle.append(ours)
            with theirs:
                (worker := fork.Process(target=_work, args=(prepare, items, theirs, idle))).start()
            stack.callback(worker.join)
            stack.callback(worker.kill)  # Its engine processes end with it.
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        for results in threads.map(partial(_ask, idle), range(0, len(items), _CHUNK)):
            yield from results


@contextmanager
def collecting_less_often() -> Iterator[None]:
    """Run the garbage collector less often, since simulations make many small objects and few cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _ask(idle: deque[Connection], start: int) -> list[Any]:
    """Have an idle worker do one chunk. There are as many threads as workers, so there is one."""
    worker = idle.pop()
    try:
        worker.send(start)
        results: list[Any] | Exception = worker.recv()
    except (EOFError, OSError):
        raise FunctionError("a worker process died; if memory ran out, give fewer --workers") from None
    finally:
        idle.append(worker)
    if isinstance(results, Exception):
        raise results
    return results


def _work(prepare: _Prepare[In, Out], items: Sequence[In], parent: Connection, inherited: deque[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for each in inherited:  # Or the parent's death would not close them.
        each.close()
    stack, work = ExitStack(), None
    with suppress(EOFError, OSError):
        while True:
            start = parent.recv()
            try:
                work = work or stack.enter_context(prepare())
                parent.send(list(map(work, items[start : start + _CHUNK])))
            except Exception as error:
                parent.send(error)
