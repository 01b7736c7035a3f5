"""Receives a job in an engine process, and sends back its result."""

import contextlib
import json
import os
import socket
from collections.abc import Iterator
from typing import NoReturn

from function.engine import protocol_pb2 as protocol
from function.engine import wire


def rehearse() -> None:
    """Go through the motions of a call while there is none, so that the pages that they touch are mapped by then."""
    here, there = socket.socketpair()
    with here, there:
        wire.send(here, protocol.Reply(result=protocol.Result(output=json.loads(b'["[]"]')[0].encode())))
        protocol.Reply.FromString(wire.receive(there))


def accept(channel: socket.socket) -> protocol.Job:
    job = protocol.Job.FromString(wire.receive(channel))
    wire.send(channel, protocol.Reply(started=os.getpid()))
    return job


def result(channel: socket.socket, outcome: protocol.Result, build: protocol.Build) -> NoReturn:
    if (size := len(outcome.output)) > build.max_output_size:
        outcome.output, outcome.oversize = b"", size
    reply(channel, protocol.Reply(result=outcome))


def reply(channel: socket.socket, message: protocol.Reply) -> NoReturn:
    wire.send(channel, message)
    os._exit(0)  # Tidying up would only copy the pages that this process shares with its parent.


@contextlib.contextmanager
def exit_on_error() -> Iterator[None]:
    """End the process on any error, with a status that tells the function which."""
    try:
        yield
    except ConnectionError:  # The function no longer wants this process.
        os._exit(0)
    except BaseException as error:
        # The second is how kcl-lib fails when Python cannot allocate its result.
        if isinstance(error, MemoryError) or "Python API call failed" in str(error):
            os.abort()  # As the engine does when it runs out.
        os._exit(1)
