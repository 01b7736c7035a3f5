"""One execution of a program: how it ran, and its output or its failure."""

from dataclasses import dataclass, field
from typing import Any, Literal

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
    task: Any = field(default=None, compare=False, repr=False)
    """The strategy's `Task`, with which a tool can have the run retraced."""
