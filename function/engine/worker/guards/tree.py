"""A module's syntax tree with each node's place and parent, and edits that put text round a node."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from function.engine.worker import kcl
from function.engine.worker.analysis import syntax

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
        return [syntax.name(part["text"]) for part in self["names"] or ()] if self.kind == "Identifier" else []

    @property
    def literal(self) -> str | None:
        return str(self["value"]) if self.kind == "StringLit" else None

    @property
    def call(self) -> "PlacedNode | None":
        """The call of which this is the function."""
        return self.parent if self.role == "func" else None

    def arguments(self, keyword: str) -> list["PlacedNode"]:
        """Return what a call passes for its first parameter, by position or by that keyword."""
        named = (each for each in self["keywords"] if syntax.name(each["arg"]["names"][0]["text"]) == keyword)
        return [*self["args"][:1], *(each["value"] for each in named if each["value"])]


class Wrap(NamedTuple):
    node: PlacedNode
    before: str
    after: str = ")"


class GuardedFile:
    def __init__(self, package: int, path: str, text: str) -> None:
        self.package, self.path, self.text = package, path, text
        self.nodes: list[PlacedNode] = []
        self._lines = [0, *itertools.accumulate(len(line) + 1 for line in text.split("\n"))]
        try:
            self._build(kcl.parse_text(path, text, lambda node: node)["body"], None, "body")
            self.parses = True
        except kcl.ParseError:
            self.parses = False

    def references(self) -> Iterator[PlacedNode]:
        """Yield each identifier whose value is read. One that declares a name is no expression, and has no kind."""
        for node in self.nodes:
            if node.kind == "Identifier" and (entry := node.parent):
                is_label = node.role == "key" and not (entry.parent and entry.parent.kind == "DictComp")
                if not is_label:
                    yield node

    def source(self, node: PlacedNode) -> str:
        return self.text[node.start : node.end]

    def wrapped(self, wraps: Iterable[Wrap]) -> str:
        """Return the text with the wraps in it. Every line keeps its number."""
        ordered = sorted(wraps, key=lambda wrap: (wrap.node.start, -wrap.node.end))
        inserts = [(wrap.node.end, 0, -at, wrap.after) for at, wrap in enumerate(ordered)]
        inserts += [(wrap.node.start, 1, at, wrap.before) for at, wrap in enumerate(ordered)]
        parts: list[str] = []
        done = 0
        for offset, *_, text in sorted(inserts):
            parts += self.text[done:offset], str(text)
            done = offset
        return "".join([*parts, self.text[done:]])

    def _build(self, raw: Any, parent: PlacedNode | None, role: str) -> Any:
        if isinstance(raw, list):
            return [self._build(each, parent, role) for each in raw]
        if not isinstance(raw, dict):
            return raw
        if "end_column" in raw:
            inner = raw["node"] if isinstance(raw["node"], dict) else {"text": raw["node"]}
            start, end = self._offset(raw["line"], raw["column"]), self._offset(raw["end_line"], raw["end_column"])
            node = PlacedNode(inner.get("type", ""), start, end, raw["line"], parent, role)
        else:
            inner, node = raw, PlacedNode(raw.get("type", ""), 0, 0, parent.line if parent else 1, parent, role)
        node.fields = {name: self._build(value, node, name) for name, value in inner.items()}
        self.nodes.append(node)
        return node

    def _offset(self, line: int, column: int) -> int:
        return self._lines[min(line, len(self._lines)) - 1] + column


def is_guard_call(node: PlacedNode | None) -> bool:
    return bool(node and node.kind == "Call" and node["func"].names[:1] == [GUARD])
