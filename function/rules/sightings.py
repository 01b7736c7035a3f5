"""A rule that one round broke."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from function.common.errors import Place
from function.common.wording import listed, nearest, quoted

NAMES = ("crash", "deletion", "rename", "invalid", "unstable", "never-ready")
REFUSAL = "refusal"
"""Not a finding: the author's own `assert` turned the XR down."""


class Spot(NamedTuple):
    """One resource that is affected, or the pipeline as a whole."""

    cause: str
    """Equal for one fault in the program, whatever the XR."""
    message: str
    key: str = ""
    kind: str = ""
    field: str = ""


@dataclass(frozen=True)
class Sighting:
    name: str
    spots: Sequence[Spot]
    """All that go wrong together, since they most often have one cause."""
    place: Place | None = None
    excerpt: Sequence[str] = ()
    is_slow: bool = False
    """Whether the program ran until a limit stopped it."""

    @property
    def causes(self) -> set[tuple[str, str]]:
        return {(self.name, spot.cause) for spot in self.spots}


class Selection(NamedTuple):
    """`NAME[:RESOURCE]`, where the resource is a key, a glob of keys, or a kind."""

    name: str
    resource: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, resource = text.partition(":")
        if name not in (*NAMES, REFUSAL):
            raise ValueError(f"{quoted(name)} is none of {listed(NAMES)}; did you mean {nearest(name, NAMES)}?")
        return cls(name, resource)

    def covers(self, name: str, spot: Spot) -> bool:
        named = self.resource in ("", spot.key, spot.kind) or fnmatchcase(spot.key, self.resource)
        return name == self.name and named
