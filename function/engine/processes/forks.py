"""The function's side of a forker (worker/forker.py) and of its children."""

import contextlib
import itertools
import socket
import struct
import threading
from dataclasses import dataclass

from function.engine import protocol_pb2 as protocol
from function.engine import wire
from function.engine.processes.limits import Limits, patience

_CONTROL_TIMEOUT = 5.0  # A forker answers at once. One that does not is given up for dead.
_CHUNK = 2**16


class ForkerGoneError(Exception):
    """No process took the job, so it can go to another forker."""


@dataclass
class Child:
    number: int
    channel: socket.socket
    pid: int | None = None


class Forker:
    def __init__(self, control: socket.socket, *, forks_ahead: bool = True) -> None:
        control.settimeout(_CONTROL_TIMEOUT)
        self._control, self._forks_ahead = control, forks_ahead
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._spare: Child | None = None

    def run(self, job: bytes, limits: Limits) -> tuple[protocol.Reply, Child]:
        """Have a child do the job. The caller releases the child, or keeps it if it has parked."""
        for _ in range(2):  # The spare may have been killed while it waited.
            child = self._take()
            try:
                send(child, job, limits)
                if self._forks_ahead:
                    self._fork_ahead()
                return receive(child, limits), child
            except ConnectionError:
                status = self._stop(child)
                if child.pid:
                    raise limits.death(status) from None
            except BaseException:
                self._stop(child)
                raise
        raise ForkerGoneError

    def release(self, child: Child, *, waits: bool) -> None:
        """Keep a child that waits for another job, unless one is kept already. A closed socket ends any other."""
        with self._lock:
            if waits and not self._spare and self._control.fileno() >= 0:
                self._spare = child
            else:
                child.channel.close()

    def close(self) -> None:
        """End the forker and every child of it."""
        with self._lock:
            self._control.close()
            if self._spare:
                self._spare.channel.close()
                self._spare = None

    def _take(self) -> Child:
        with self._lock:
            spare, self._spare = self._spare, None
            child = spare or self._fork()
        child.pid = None  # Until it has taken this job.
        return child

    def _fork_ahead(self) -> None:
        with self._lock, contextlib.suppress(ForkerGoneError):
            self._spare = self._spare or self._fork()

    def _fork(self) -> Child:
        ours, theirs = socket.socketpair()
        child = Child(next(self._numbers), ours)
        with theirs:
            try:
                socket.send_fds(self._control, [wire.COMMAND.pack(wire.FORK, child.number)], [theirs.fileno()])
            except OSError:
                ours.close()
                raise ForkerGoneError from None
        return child

    def _stop(self, child: Child) -> int | None:
        """Make sure that the child has ended, and return its status if the forker is there to tell."""
        with self._lock, child.channel:
            try:
                self._control.sendall(wire.COMMAND.pack(wire.STOP, child.number))
                return int(wire.STATUS.unpack(self._control.recv(wire.STATUS.size))[0])
            except (OSError, struct.error):
                self._control.close()  # A late answer must not be taken for the next one.
                return None


def send(child: Child, job: bytes, limits: Limits) -> None:
    child.channel.settimeout(patience(limits.options))
    unsent = memoryview(wire.frame(job))
    while unsent:
        try:
            unsent = unsent[child.channel.send(unsent) :]
        except TimeoutError:
            limits.check(child.pid)


def receive(child: Child, limits: Limits) -> protocol.Reply:
    """Wait for the child's answer. Before that it says that it has started, which gives it its `pid`."""
    received = bytearray()
    while (reply := _next_reply(child, received, limits)).started:
        child.pid = reply.started
    return reply


def _next_reply(child: Child, received: bytearray, limits: Limits) -> protocol.Reply:
    """`received` holds what has been read and not yet used."""
    while (body := wire.unframe(received)) is None:
        try:
            if not (part := child.channel.recv(_CHUNK)):
                raise ConnectionResetError
            received += part
        except TimeoutError:
            limits.check(child.pid)
    return protocol.Reply.FromString(body)
