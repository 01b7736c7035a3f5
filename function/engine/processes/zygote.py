"""The process that every other process of one engine is forked from.

It is started afresh and not forked from the server, so it has no threads, no descriptors, no hidden variables and none
of the server's memory. If it dies, the next job starts another.
"""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

from function.call.options import CallOptions
from function.common.errors import FunctionError, TransientError
from function.common.log import logger
from function.engine import protocol_pb2 as protocol
from function.engine.processes import launches
from function.engine.processes.forks import Child, Forker, ForkerGoneError, receive
from function.engine.processes.limits import TICK, Limits
from function.settings.engine import EngineSettings

_EXIT_TIMEOUT = 5.0


class Zygote:
    def __init__(self, folder: Path | None, environment: Mapping[str, str], settings: EngineSettings) -> None:
        """`folder` holds the kcl-lib to load in place of the installed one."""
        self._folder = folder
        self._environment = environment
        self._settings = settings
        self._lock = threading.Lock()
        self._forker: Forker | None = None
        self._reaper: threading.Thread | None = None
        self._closed = False

    def start(self) -> Forker:
        with self._lock:
            if self._closed:
                raise TransientError("the function is shutting down")
            if not self._forker:
                self._forker = self._launch()
            return self._forker

    def run(self, job: bytes, limits: Limits) -> tuple[protocol.Reply, Child]:
        for _ in range(2):
            forker = self.start()
            try:
                return forker.run(job, limits)
            except ForkerGoneError:
                forker.close()
                with self._lock:
                    if self._forker is forker:
                        self._forker = None
        raise limits.death(None)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._forker:
                self._forker.close()
        if self._reaper:
            self._reaper.join(_EXIT_TIMEOUT)

    def _launch(self) -> Forker:
        process, ours = launches.take(self._folder, self._environment, forks=self._settings.forks)
        first_start = self._reaper is None
        self._reaper = threading.Thread(target=_reap, args=[process], name="engine-reaper", daemon=True)
        self._reaper.start()
        try:
            ready = self._await(ours)
        except BaseException:
            ours.close()
            process.kill()
            raise
        if ready.unconfined and first_start and not self._folder:
            logger().warning("programs are not fully confined", reason=ready.unconfined)
        return Forker(ours)

    def _await(self, channel: socket.socket) -> protocol.Ready:
        engine = f"the KCL engine in {self._folder}" if self._folder else "the KCL engine"
        channel.settimeout(TICK)
        try:
            # However short --timeout is, it is a limit on programs.
            ready = receive(Child(0, channel), Limits(EngineSettings(), CallOptions())).ready
        except (ConnectionError, TransientError):
            raise TransientError(f"{engine} did not start") from None
        if ready.error:
            raise FunctionError(f"{engine} cannot be loaded: {ready.error}")
        return ready


def _reap(process: subprocess.Popen[bytes]) -> None:
    """Wait for a zygote, and then for whatever it leaves. Orphans come to us if we are a container's first process."""
    process.wait()
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
        while True:
            os.waitpid(-process.pid, 0)
