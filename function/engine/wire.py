"""What both ends of an engine socket share: framing, and the commands that a forker takes."""

import socket
import struct

from google.protobuf.message import Message

GENERATED = "_fkpy"  # Starts each name that a rewrite adds to a program.

_LENGTH = struct.Struct("!I")

COMMAND = struct.Struct("!cQ")  # The verb, and a number that the function chose for the child.
FORK = b"f"  # Comes with the descriptor of the child's socket.
STOP = b"s"  # Kills the child if it lives, and is answered with STATUS.
STATUS = struct.Struct("!i")  # The exit code, or the negated signal.


def frame(message: Message) -> bytes:
    body = message.SerializeToString()
    return _LENGTH.pack(len(body)) + body


def unframe(received: bytearray) -> bytes | None:
    """Take the first message out, if all of it is there."""
    if len(received) < _LENGTH.size or len(received) < (end := _LENGTH.size + _LENGTH.unpack_from(received)[0]):
        return None
    body = bytes(received[_LENGTH.size : end])
    del received[:end]
    return body


def send(channel: socket.socket, message: Message) -> None:
    channel.sendall(frame(message))


def receive(channel: socket.socket) -> bytes:
    """Block until a whole message is there."""
    (length,) = _LENGTH.unpack(receive_exactly(channel, _LENGTH.size))
    return receive_exactly(channel, length)


def receive_exactly(channel: socket.socket, size: int) -> bytes:
    parts = []
    while size:
        if not (part := channel.recv(size)):
            raise ConnectionResetError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)
