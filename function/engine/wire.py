"""What both ends of an engine socket share: framing, and the commands that a forker takes."""

import os
import struct

GENERATED = "_fkpy"  # Starts each name that a rewrite adds to a program.

LENGTH = struct.Struct("!I")

COMMAND = struct.Struct("!cQ")  # The verb, and a number that the function chose for the child.
FORK = b"f"  # Comes with the descriptor of the child's socket.
STOP = b"s"  # Kills the child if it lives, and is answered with STATUS.
STATUS = struct.Struct("!i")  # The exit code, or the negated signal.

LENGTH_DELIMITED = 2  # Protobuf's type for bytes and messages.


def frame(body: bytes) -> bytes:
    return LENGTH.pack(len(body)) + body


def unframe(received: bytearray) -> bytes | None:
    """Take the first message out, if all of it is there."""
    if len(received) < LENGTH.size or len(received) < (end := LENGTH.size + LENGTH.unpack_from(received)[0]):
        return None
    body = bytes(received[LENGTH.size : end])
    del received[:end]
    return body


def read(descriptor: int, size: int) -> bytes:
    """Block until so many bytes are there."""
    parts = []
    while size:
        if not (part := os.read(descriptor, size)):
            raise ConnectionResetError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def encode_field(number: int, content: bytes) -> bytes:
    """Return one field of a protobuf message. Messages that are joined read as one."""
    return _varint(number << 3 | LENGTH_DELIMITED) + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
