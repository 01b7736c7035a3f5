"""Forks a child for each job, and knows how each one ended.

The function holds no process ids to signal: it names a child by a number of its own, and a forker kills only children
that it has not yet reaped. When the function goes, however abruptly, the socket closes and takes every child along.
"""

import contextlib
import os
import select
import signal
import socket
import sys
from typing import NoReturn

from function.engine import wire
from function.engine.worker import system

_REMEMBERED_DEATHS = 1024
_ONE_DESCRIPTOR = socket.CMSG_LEN(4)


class _Children:
    def __init__(self) -> None:
        self.living: dict[int, int] = {}  # Process id to number.
        self._deaths: dict[int, int] = {}  # Number to status.

    def reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                self._note(*ended)
        except ChildProcessError:
            pass

    def stop(self, number: int) -> int:
        for pid in [pid for pid, its_number in self.living.items() if its_number == number]:
            os.kill(pid, signal.SIGKILL)
            self._note(*os.waitpid(pid, 0))
        return self._deaths.pop(number, 0)

    def end_all(self) -> NoReturn:
        for pid in self.living:
            os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        os._exit(0)

    def _note(self, pid: int, status: int) -> None:
        number = self.living.pop(pid, None)  # An orphan that we adopted has none.
        if status and number is not None:
            self._deaths[number] = os.waitstatus_to_exitcode(status)
            if len(self._deaths) > _REMEMBERED_DEATHS:
                del self._deaths[next(iter(self._deaths))]


def serve(channel: int) -> int:
    """Obey commands until the socket closes, and then exit. Returns only in a child, with that child's channel."""
    control, children = socket.socket(fileno=channel), _Children()
    alarm, bell = os.pipe()
    os.set_blocking(bell, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(bell, warn_on_full_buffer=False)
    poll = select.poll()
    poll.register(channel, select.POLLIN)
    poll.register(alarm, select.POLLIN)
    try:
        while True:
            for descriptor, _ in poll.poll():
                if descriptor == alarm:
                    os.read(alarm, 256)
                    children.reap()
                elif (own := _obey(control, children)) is not None:
                    signal.set_wakeup_fd(-1)
                    os.close(alarm)
                    os.close(bell)
                    os.close(control.detach())
                    return own
    except ConnectionError:
        children.end_all()


def _obey(control: socket.socket, children: _Children) -> int | None:
    command, passed, _, _ = control.recvmsg(wire.COMMAND.size, _ONE_DESCRIPTOR)
    verb, number = wire.COMMAND.unpack(command + wire.read(control.fileno(), wire.COMMAND.size - len(command)))
    if verb == wire.STOP:
        control.sendall(wire.STATUS.pack(children.stop(number)))
    for _, _, data in passed:
        descriptor = int.from_bytes(data, sys.byteorder)
        if not (pid := system.fork()):
            return descriptor
        if pid > 0:  # Otherwise we are out of processes or memory, and the closed socket tells the function.
            children.living[pid] = number
        os.close(descriptor)
    return None
