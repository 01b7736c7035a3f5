"""A module's syntax tree in which each node knows its parent, since a guard depends on how a value is used."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, ParsedPackage

GUARD = "_function_kcl_guard"


@dataclass(eq=False)
class PlacedNode:
    kind: str
    start: int
    end: int
    line: int
    parent: "PlacedNode | None"
    role: str
    """The parent's field that holds it."""
    fields: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.fields.get(name)

    @property
    def names(self) -> list[str]:
        """The parts of an identifier, such as `file.read`."""
        return syntax.names(self.fields) if self.kind == "Identifier" else []

    @property
    def literal(self) -> str | None:
        return str(self["value"]) if self.kind == "StringLit" else None

    @property
    def call(self) -> "PlacedNode | None":
        """The call of which this is the function."""
        return self.parent if self.role == "func" else None

    def arguments(self, keyword: str) -> list["PlacedNode"]:
        """Return what a call passes for its first parameter, by position or by that keyword."""
        named = (each for each in self["keywords"] if syntax.names(each["arg"])[0] == keyword)
        return [*self["args"][:1], *(each["value"] for each in named if each["value"])]


class Wrap(NamedTuple):
    node: PlacedNode
    before: str
    after: str = ")"


@dataclass(eq=False)
class GuardedFile:
    package: ParsedPackage
    module: Module

    @cached_property
    def nodes(self) -> list[PlacedNode]:
        """Raises kcl.ParseError."""
        found: list[PlacedNode] = []
        _place(self.module.tree["body"], None, "body", found)
        return found

    def references(self) -> Iterator[PlacedNode]:
        """Yield each identifier whose value is read. One that declares a name is no expression, and has no kind."""
        for node in self.nodes:
            if node.kind == "Identifier" and (entry := node.parent):
                is_label = node.role == "key" and not (entry.parent and entry.parent.kind == "DictComp")
                if not is_label:
                    yield node

    def source(self, node: PlacedNode) -> str:
        return self.module.text[node.start : node.end]


def _place(raw: Any, parent: PlacedNode | None, role: str, found: list[PlacedNode]) -> Any:
    if isinstance(raw, list):
        return [_place(each, parent, role, found) for each in raw]
    if not isinstance(raw, dict):
        return raw
    line = raw.get("line", parent.line if parent else 1)
    node = PlacedNode(raw.get("type", ""), raw.get("start", 0), raw.get("end", 0), line, parent, role)
    node.fields = {name: _place(value, node, name, found) for name, value in raw.items()}
    found.append(node)
    return node


def is_guard_call(node: PlacedNode | None) -> bool:
    return bool(node and node.kind == "Call" and node["func"].names[:1] == [GUARD])
