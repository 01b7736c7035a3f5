"""A program's static analysis: whether it is pure, what it reads, and how it can be parked."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from function.call.program import Program
from function.common.changes import Stamps
from function.engine import protocol_pb2 as protocol
from function.engine.options import reads
from function.engine.programs.file_cache import stamps


@dataclass(eq=False)
class Analysis:
    """Stands for one program with one content: parked programs and cached results are filed under it."""

    outline: protocol.Outline
    reads: reads.Reads
    files: Stamps
    unparkable: str
    token: object = field(default_factory=object)
    """Its identity, for keys that should not keep all of it in memory."""
    parking: threading.Lock = field(default_factory=threading.Lock)

    def holds(self) -> bool:
        return self.files.unchanged()


def analyse(program: Program, inspect: Callable[[], protocol.Outline]) -> Analysis:
    started, outline = time.time_ns(), inspect()
    paths = {(tuple(read.keys), read.whole) for read in outline.reads}
    return Analysis(outline, reads.from_paths(paths), stamps(outline.watch, program, started), outline.unparkable)
