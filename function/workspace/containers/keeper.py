"""Ties containers to the life of one command, whose forked workers share them.

Each container has a keeper: a shell in a session of its own, which starts it, waits for a pipe that only the command
holds open, and then stops it. So it is stopped however the command ends, also by SIGKILL.
"""

import atexit
import fcntl
import json
import os
import selectors
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from function.common.errors import FunctionError
from function.workspace.containers.client import last_lines

_STOP_TIME = 30.0
_STARTED = "the container has started"


class _Command:
    """What the processes of one command share. It exists before the first of them forks."""

    def __init__(self) -> None:
        self.pid = os.getpid()
        self.notes = tempfile.TemporaryFile("w+")  # noqa: SIM115 - it lasts as long as the process.
        self.has_ended, self.running = os.pipe()
        self.all_stopped, self.keeping = os.pipe()
        self.keepers: list[subprocess.Popen[str]] = []
        atexit.register(self.end)

    def end(self) -> None:
        if os.getpid() == self.pid:
            os.close(self.running)
            os.close(self.keeping)
            # After Ctrl-C the keepers go on by themselves.
            with suppress(KeyboardInterrupt), selectors.DefaultSelector() as selector:
                selector.register(self.all_stopped, selectors.EVENT_READ)
                selector.select(_STOP_TIME)


_command: _Command | None = None
_lock = threading.Lock()


def _shared() -> _Command:
    global _command
    _command = _command or _Command()
    return _command


def _forked() -> None:
    """Close a worker's copy of the pipe, so that one that outlives its command does not keep the containers."""
    if _command and _command.running >= 0:
        os.close(_command.running)
        _command.running = -1


os.register_at_fork(before=_shared, after_in_child=_forked)


@contextmanager
def notes() -> Iterator[dict[str, Any]]:
    """Yield what this command has noted of its containers, to one thread of one process at a time."""
    with _lock:
        file = _shared().notes
        fcntl.lockf(file, fcntl.LOCK_EX)
        try:
            known = json.loads(os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0) or "{}")
            yield known
            file.truncate(os.pwrite(file.fileno(), json.dumps(known).encode(), 0))
        finally:
            fcntl.lockf(file, fcntl.LOCK_UN)


def keep(start: Sequence[str], stop: Sequence[Sequence[str]]) -> None:
    """Run `start` now, and each of `stop` when the command ends."""
    script = [
        "trap : HUP INT PIPE TERM",
        f"{shlex.join(start)} </dev/null 2>&1 && echo {_STARTED}",
        "exec >/dev/null",
        "read -r _",
        *(f"{shlex.join(each)} 2>&1" for each in stop),
        "exit",  # Or the shell would become the last program, and let go of its stderr before that has ended.
    ]
    command = _shared()
    keeper = subprocess.Popen(
        ["/bin/sh", "-c", "\n".join(script)],
        stdin=command.has_ended,
        stdout=subprocess.PIPE,
        stderr=command.keeping,
        errors="replace",
        start_new_session=True,
    )
    command.keepers.append(keeper)
    assert keeper.stdout
    with keeper.stdout:
        said = keeper.stdout.read()
    if _STARTED not in said:
        raise FunctionError(f"the container did not start: {last_lines(said, 1)}")
