"""What a traced value can be due to: a `Read`, a `Decision`, or a line through which it passed.

worker/tracing finds these, and tracing.py hands them to the tools.
"""

from typing import Literal, NamedTuple

from function.common.errors import SourceLocation
from function.objects.fieldpath import FieldPath

UNKNOWN = "\0"  # In a run with a decision reversed, the value of what then fails.
VOLATILE = "volatile"  # Starts the path of what differs from run to run, such as the time.

Role = Literal["value", "choice", "shape"]
"""An input's value went into the result; or it only chose the result; or only its keys, or its length, did."""


class Read(NamedTuple):
    """A path into the options, from the option's name on."""

    path: FieldPath
    role: Role = "value"


class Decision(NamedTuple):
    """One evaluation of a condition, or of a loop, which has no outcome."""

    place: SourceLocation
    text: str
    outcome: bool | None
    reads: frozenset[Read]
    offset: int
    """In its file. It tells the decisions of one line apart."""
