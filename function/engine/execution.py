"""One execution of a program: how it ran, and its output or its failure."""

from dataclasses import dataclass
from typing import Literal

from function.call.program import Program
from function.common.errors import FunctionError
from function.engine.output import Output

Mode = Literal["cached", "parked", "plain", "none"]


@dataclass(frozen=True)
class Execution:
    output: Output | None = None
    """None if it failed, or if the input has no program."""
    failure: FunctionError | None = None
    printed: str = ""
    mode: Mode = "none"
    reason: str = ""
    """Why it ran in that mode, and in no faster one."""
    program: Program | None = None
    engine: str = ""
    """The version of KCL."""
