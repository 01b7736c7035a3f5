"""Retraces a program once for all the XRs that have the same control flow in it.

A trace says which inputs chose that flow. Where those are the same, and the other inputs and the output differ only in
the values of scalars, each field comes from the same line.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from function.engine import tracing
from function.engine.causes import Read
from function.engine.execution import Execution
from function.engine.options.reads import ANY, KeyPath, from_paths
from function.engine.tracing import Origins
from function.explanation.steps import found_at

_MOST_FLOWS = 8  # Of one program and one outline of its output. Each is tried in turn.
_MOST_REMEMBERED = 256


class _Flow:
    """The traces that went by the same inputs, by what those held."""

    def __init__(self, reads: Collection[Read]) -> None:
        self._reads, self._wanted = list(reads), from_paths(set(map(_wanted, reads)))
        self.traces = LRUCache[str, Origins](_MOST_REMEMBERED // _MOST_FLOWS)

    def inputs(self, execution: Execution) -> str:
        options = dict(execution.task.source(self._wanted))
        return repr([_as_read(found_at(options, each.path), each.role) for each in self._reads])


@dataclass
class Retracer:
    _flows: LRUCache[Hashable, dict[frozenset[Read], _Flow]] = field(default_factory=lambda: LRUCache(_MOST_REMEMBERED))

    def origins(self, execution: Execution) -> Origins | None:
        if not execution.output or not execution.task:
            return None
        outline = repr(_outline(execution.output.documents()))
        flows = self._flows.setdefault((execution.program, execution.engine, outline), {})
        for flow in flows.values():
            if known := flow.traces.get(flow.inputs(execution)):
                return known
        found = tracing.origins(execution)
        if found and (reads := found.reads()) is not None and (reads in flows or len(flows) < _MOST_FLOWS):
            flow = flows.setdefault(reads, _Flow(reads))
            flow.traces[flow.inputs(execution)] = found
        return found


def _wanted(read: Read) -> tuple[KeyPath, bool]:
    """Return the path to convert, and whether all below it is needed. A list is converted whole."""
    keys = next((read.path[:index] for index, step in enumerate(read.path) if isinstance(step, int)), read.path)
    path = tuple(map(str, keys))
    return ((*path, ANY), False) if read.role == "shape" and keys == read.path else (path, True)


def _as_read(value: Any, role: str) -> Any:
    if role == "shape" and isinstance(value, dict | list):
        return list(value) if isinstance(value, dict) else len(value)
    return _outline(value) if role == "value" else value


def _outline(value: Any) -> Any:
    """Return the keys, the lengths and the types."""
    if type(value) is dict:
        return {key: _outline(each) for key, each in value.items()}
    return list(map(_outline, value)) if type(value) is list else type(value).__name__
