"""What a server and all of its processes use."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from tests.server.running import Server


def _processes(server: Server | psutil.Process) -> list[psutil.Process]:
    return [top := psutil.Process(server.pid), *top.children(recursive=True)]


def cpu_seconds(server: Server | psutil.Process) -> float:
    """Those that have ended are included."""
    time.sleep(0.05)  # For the last child to be reaped.
    return sum(sum(process.cpu_times()[:4]) for process in _processes(server))


def memory(server: Server) -> float:
    """PSS, in MiB."""
    total = 0
    for process in _processes(server):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


@contextmanager
def watching(server: Server, every: float = 0.005) -> Iterator[list[float]]:
    """Give a list that fills with readings of `memory`."""
    sizes, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(every):
            sizes.append(memory(server))

    (thread := threading.Thread(target=watch)).start()
    try:
        yield sizes
    finally:
        done.set()
        thread.join()
        sizes.append(memory(server))
