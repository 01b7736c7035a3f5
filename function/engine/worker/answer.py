"""Receives a job in an engine process, and sends back its result. A channel is the descriptor of a socket."""

import contextlib
import os
from collections.abc import Iterator
from typing import NoReturn

from function.engine import protocol_pb2 as protocol
from function.engine import wire


def accept(channel: int) -> protocol.Job:
    job = protocol.Job.FromString(receive(channel))
    send(channel, protocol.Reply(started=os.getpid()))
    return job


def receive(channel: int) -> bytes:
    """Block until a whole message is there."""
    (length,) = wire.LENGTH.unpack(wire.read(channel, wire.LENGTH.size))
    return wire.read(channel, length)


def send(channel: int, message: protocol.Reply) -> None:
    write(channel, wire.frame(message.SerializeToString()))


def write(channel: int, data: bytes) -> None:
    while data:
        data = data[os.write(channel, data) :]


def within_limit(outcome: protocol.Result, build: protocol.Build) -> protocol.Reply:
    if (size := len(outcome.output)) > build.max_output_size:
        outcome.output, outcome.oversize = b"", size
    return protocol.Reply(result=outcome)


def reply(channel: int, message: protocol.Reply) -> NoReturn:
    send(channel, message)
    os._exit(0)  # Tidying up would only copy the pages that this process shares with its parent.


@contextlib.contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        exit_for(error)


def exit_for(error: BaseException) -> NoReturn:
    """End the process with a status that tells the function what went wrong."""
    if isinstance(error, ConnectionError):  # The function no longer wants this process.
        os._exit(0)
    # The second is how kcl-lib fails when Python cannot allocate its result.
    if isinstance(error, MemoryError) or "Python API call failed" in str(error):
        os.abort()  # As the engine does when it runs out.
    os._exit(1)
