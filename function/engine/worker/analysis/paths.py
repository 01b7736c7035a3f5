"""The sets of option paths that the data-flow analysis in `flow` builds up."""

from collections import defaultdict
from itertools import dropwhile
from typing import Any

from function.engine.options.reads import ANY, ENTRY, KeyPath

Paths = frozenset[KeyPath]
NOTHING: Paths = frozenset()

# Past these, paths are read whole. They end the growth from a statement such as `_x = _x.next`.
_LONGEST_PATH = 12
_MOST_PATHS = 200
_LIST_OF = "\0list"  # In front of a path: a list that the program made, whose entries may be that path.


class ReadPaths:
    def __init__(self) -> None:
        self.touched: set[KeyPath] = set()
        """Their type and emptiness are read, and a scalar's value."""
        self.copied: set[KeyPath] = set()
        """They are read whole, but only to be copied."""
        self.escaped: set[KeyPath] = set()
        """Anything may be done with them."""
        self.held: defaultdict[tuple[Any, ...], Paths] = defaultdict(frozenset)
        self.changed = False

    def escape(self, paths: Paths) -> None:
        self.escaped.update(map(_bare, paths))

    def copy(self, paths: Paths) -> Paths:
        self.copied.update(map(_bare, paths))
        return paths

    def hold(self, key: tuple[Any, ...], paths: Paths) -> None:
        if len(self.held[key] | paths) > _MOST_PATHS:
            self.escape(paths)
        elif not paths <= self.held[key]:
            self.held[key] |= paths
            self.changed = True

    def under(self, paths: Paths, key: str) -> Paths:
        made = _made(paths)
        longer = frozenset((*path, key) for path in self._short(paths - made))
        self.touched |= longer
        if key in (ANY, ENTRY):
            return longer | {path[1:] for path in made}
        self.escape(made)
        return longer

    def listed(self, paths: Paths) -> Paths:
        """Return what stands for a list of these."""
        return frozenset((_LIST_OF, *path) for path in self._short(paths))

    def joined(self, paths: Paths) -> Paths:
        """Return what stands for a list that these are joined into. Only of the program's own lists is that known."""
        self.escape(paths - _made(paths))
        return self.copy(_made(paths))

    def _short(self, paths: Paths) -> Paths:
        too_long = frozenset(path for path in paths if len(path) >= _LONGEST_PATH)
        self.escape(too_long)
        return paths - too_long


def _made(paths: Paths) -> Paths:
    return frozenset(path for path in paths if path[:1] == (_LIST_OF,))


def _bare(path: KeyPath) -> KeyPath:
    return tuple(dropwhile(_LIST_OF.__eq__, path))
