"""Work that helps only later calls, done one piece at a time and only while no call needs a worker."""

import threading
from collections import deque
from collections.abc import Callable

from function.common.errors import stack_of
from function.common.log import logger
from function.engine.processes.scheduler import Workers

_MOST_WAITING = 32  # Each holds a request. What is dropped is done by the next call that needs it.
_PAUSE = 0.05  # Seconds for the call that brought the work to send its answer.


class IdleWork:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._waiting: deque[Callable[[], None]] = deque(maxlen=_MOST_WAITING)
        self._added, self._closed = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if not self._thread:
            self._thread = threading.Thread(target=self._work, name="engine-idle", daemon=True)
            self._thread.start()

    def add(self, work: Callable[[], None]) -> None:
        if self._thread:
            self._waiting.append(work)
            self._added.set()

    def is_open(self) -> bool:
        return not self._closed.is_set()

    def close(self) -> None:
        self._closed.set()
        self._added.set()

    def _work(self) -> None:
        while self._added.wait() and self.is_open():
            self._added.clear()
            while self._waiting and not self._closed.wait(_PAUSE):
                try:
                    if not any(self._workers.load()):
                        self._waiting.popleft()()
                except Exception as error:
                    logger().error("internal error", error=type(error).__name__, stack=stack_of(error))
