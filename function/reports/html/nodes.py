"""What the page shows, as plain values that hold no secret and can leave a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from function.objects.fieldpath import FieldPath

STATES = {
    "delete": "delete",
    "deleting": "to be deleted",
    "replace": "replace",
    "refused": "refused",
    "fail": "failing",
    "unknown": "unknown",
    "unready": "not ready",
    "waiting": "held back",
    "move": "move",
    "adopt": "adopt",
    "update": "update",
    "create": "create",
    "applied": "applied",
    "ready": "ready",
    "same": "",
}
"""The words for each state, in the order in which the page shows them."""
RANKS = {state: rank for rank, state in enumerate(STATES)}


class Row(NamedTuple):
    """A line of YAML or of a diff. A text of several lines is one row."""

    path: FieldPath
    lead: str
    """The indentation and the key."""
    text: str = ""
    sign: str = ""
    """`-` or `+`, or `~` if each line of the text has its own."""
    why: Any = None
    """The field's writes, as data."""


@dataclass(frozen=True)
class Node:
    """An XR or a composed resource."""

    key: str
    """Empty for an outermost XR."""
    kind: str
    name: str
    state: str
    detail: str = ""
    """A word after the state, such as the fate of what is deleted."""
    notes: Sequence[str] = ()
    why: Any = None
    """The `line`, `conditions` and `inputs` behind the state, as data."""
    rows: Sequence[Row] = ()
    depends_on: Sequence[str] = ()
    reads: Sequence[str] = ()
    """The siblings whose observed fields go into it."""
    is_cause: bool = False
    """Whether it is the root cause of the outermost XR's wait."""
    children: "Sequence[Node]" = ()

    @property
    def rank(self) -> int:
        """That of the gravest state in it."""
        return min([RANKS[self.state], *(each.rank for each in self.children)])


class NodeGroup(NamedTuple):
    """XRs that fare alike, of which the page draws one at a time."""

    title: str
    members: Sequence[Node]


class Picture(NamedTuple):
    command: str
    summary: str
    groups: Sequence[NodeGroup]
    warnings: Sequence[str] = ()
