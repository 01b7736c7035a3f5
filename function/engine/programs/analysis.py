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

SMALL = 1500  # Bytes. Up to about this size, compiling a program again takes less time than forking it does.


@dataclass(eq=False)
class Analysis:
    """Stands for one program with one content: parked programs and cached results are filed under it."""

    outline: protocol.Outline
    reads: reads.Reads
    files: Stamps
    unparkable: str
    is_small: bool
    """Whether one process answers call after call of it. Only a pure program may be run so."""
    token: object = field(default_factory=object)
    """Its identity, for keys that should not keep all of it in memory."""
    parking: threading.Lock = field(default_factory=threading.Lock)

    def holds(self) -> bool:
        return self.files.unchanged()


def analyse(program: Program, job: Callable[[], protocol.Reply]) -> Analysis:
    started, outline = time.time_ns(), job().outline
    paths = {(tuple(read.keys), read.whole) for read in outline.reads}
    files, is_small = stamps(outline.watch, program, started), outline.size <= SMALL and not outline.impurity
    return Analysis(outline, reads.from_paths(paths), files, outline.unparkable, is_small)
