"""A tree of the paths into the options that a program can read."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

ANY = "\0"  # In a path: any key or index.
ENTRY = "\0entry"  # In a path: any index, and no key.

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class Reads:
    """What is read of one value, beyond its type, its emptiness and a scalar's value, which always are."""

    whole: bool = False
    keys: Mapping[str, "Reads"] = field(default_factory=dict)
    """What is read under each named key, `rest` included."""
    rest: "Reads | None" = None
    """What is read under every other key, or in every entry of a list."""

    def under(self, key: str) -> "Reads | None":
        return self if self.whole else self.keys.get(key, self.rest)


EVERYTHING = Reads(whole=True)


def from_paths(paths: Collection[tuple[KeyPath, bool]]) -> Reads:
    """Join paths, each with whether everything below it is read, into a tree."""
    if ((), True) in paths:
        return EVERYTHING
    below: defaultdict[str, set[tuple[KeyPath, bool]]] = defaultdict(set)
    for path, whole in paths:
        if path:
            below[path[0]].add((path[1:], whole))
    anywhere = below.pop(ANY, set())
    return Reads(
        keys={key: from_paths(below[key] | anywhere) for key in sorted(below)},
        rest=from_paths(anywhere) if anywhere else None,
    )
