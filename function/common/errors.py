"""The failures that users are told about. Any other exception is a bug of ours."""

import traceback
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal[
    "refusal", "crash", "compile", "limit", "outage", "protected", "unsettled", "invalid", "kind-change", "other"
]
"""What went wrong: the program's own `assert` with a message; any other error while it runs; its text; the time or
memory limit; a registry or server that may be back later; a deletion that `spec.protect` stopped; requirements that
keep changing; a resource that Crossplane would refuse or damage; a key that changes its kind; or anything else, such as
the input or the items."""


class SourceLocation(NamedTuple):
    file: str
    """As a message names it: from its package's folder."""
    line: int
    path: Path | None = None
    """The file on disk, unless it is text from the input."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class FunctionError(Exception):
    """A failure whose message names the cause and the place.

    The message ends up in an XR's status, so it is the same from call to call and holds no credential.
    """

    def __init__(self, *parts: str | SourceLocation, kind: Kind = "other", key: str = "") -> None:
        """The message is the parts in a row. A location stays a value, so a tool can point at the file."""
        super().__init__("".join(map(str, parts)))
        self.parts = parts
        self.kind = kind
        self.key = key
        """The key of the resource that the failure is about, if there is one."""

    @property
    def location(self) -> SourceLocation | None:
        """The first place that the message names."""
        return next((part for part in self.parts if isinstance(part, SourceLocation)), None)

    def reworded(self, *parts: str | SourceLocation) -> "FunctionError":
        """Return the same failure with another message."""
        same = TransientError if isinstance(self, TransientError) else FunctionError
        return same(*parts, kind=self.kind, key=self.key)


class TransientError(FunctionError):
    """A failure that may pass by itself (network, time limit, a dead worker), so Crossplane must not cache it."""


def stack_of(error: Exception) -> list[str]:
    """Return where a bug was raised, outermost first. Its text, or a frame's variables, could hold a credential."""
    return [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
