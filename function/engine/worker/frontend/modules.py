"""A KCL file with its syntax tree and the edits to make in it, and a package of such files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from function.engine.wire import GENERATED
from function.engine.worker import kcl
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import Node


class Token(str):
    """A name in the syntax tree that knows its offset in the file."""

    start: int
    is_quoted = False

    @property
    def end(self) -> int:
        return self.start + len(self)


class Text(NamedTuple):
    """A piece of a rewritten file, with the line of the user's that it stands for."""

    text: str
    module: "Module"
    line: int
    is_generated: bool = True
    """Every line of generated text stands for that one line."""


class TextEdit(NamedTuple):
    start: int
    end: int
    replacement: Text


class RefusedError(Exception):
    """The program must not run: no rewrite is known to make it safe. Without a module, no one line is to blame."""

    def __init__(self, module: "Module | None", line: int, message: str) -> None:
        super().__init__(message)
        self.file, self.line = module.path if module else "", line


@dataclass(eq=False)
class Module:
    path: str
    copy: str
    """Where a copy belongs: the name of its dependency, and then its path in there."""
    text: str
    imports: dict[str, "ParsedPackage | str"] = field(default_factory=dict)
    """By alias: a package, or the name of a built-in one."""
    edits: list[TextEdit] = field(default_factory=list)
    rewritten: list[Text] | None = None
    """Its new content, if its statements have been rearranged."""

    @cached_property
    def tree(self) -> Node:
        """Its nodes have `start` and `end` offsets. Raises kcl.ParseError."""
        return kcl.parse_text(self.path, self.text, self._unwrap)

    @cached_property
    def nodes(self) -> list[Node]:
        """All of them, in no particular order. Walking the tree for each correction would slow a first call."""
        return list(syntax.walk(self.tree))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def _unwrap(self, wrapper: Node) -> Any:
        if "node" not in wrapper or "end_column" not in wrapper:
            return wrapper
        node, start = wrapper["node"], self._offset(wrapper["line"], wrapper["column"])
        if isinstance(node, str):
            node = Token(node)
            node.start, node.is_quoted = start, self.text.startswith(("'", '"'), start)
        elif isinstance(node, dict):
            node.update(line=wrapper["line"], start=start, end=self._offset(wrapper["end_line"], wrapper["end_column"]))
        return node

    def _offset(self, line: int, column: int) -> int:
        return min(self._line_starts[min(line, len(self._line_starts)) - 1] + column, len(self.text))

    def source(self, node: Node) -> str:
        return self.text[node["start"] : node["end"]]

    def renamed(self, token: Token) -> str:
        """Return the name as the edits so far leave it."""
        return next((edit.replacement.text for edit in self.edits if edit.start == token.start < edit.end), token)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def indentation(self, offset: int) -> str:
        before = self.text[self.line_start(offset) : offset]
        return before[: len(before) - len(before.lstrip())]

    def starts_line(self, node: Node) -> bool:
        return not self.text[self.line_start(node["start"]) : node["start"]].strip()

    def insert(self, offset: int, text: str, line: int, origin: "tuple[Module, int] | None" = None) -> None:
        self.edits.append(TextEdit(offset, offset, Text(text, *(origin or (self, line)))))

    def replace(self, start: int, end: int, text: str, line: int) -> None:
        self.edits.append(TextEdit(start, end, Text(text, self, line)))

    def rename(self, token: Token, name: str, line: int) -> None:
        if not self.text.startswith(token, token.start):
            raise RefusedError(self, line, f"KCL may take another variable for `{token}` here; give it another name")
        self.replace(token.start, token.end, name, line)


@dataclass(eq=False)
class ParsedPackage:
    modules: list[Module]
    is_main: bool = False
    is_passive: bool = False
    """It only declares schemas with constant defaults, as generated models do, so it need not be parsed."""

    def statements(self) -> Iterator[tuple[Module, Node]]:
        return ((module, statement) for module in self.modules for statement in module.tree["body"])

    def imported(self, module: Module, alias: str) -> "ParsedPackage | str | None":
        """Return what the alias means in the module. The files of the main package share their imports."""
        sharing = self.modules if self.is_main else ()
        return next((each.imports[alias] for each in (module, *sharing) if alias in each.imports), None)


def generated(name: str, number: int | str = "") -> str:
    """Return a private name that no program uses. Messages show it without the prefix."""
    return f"{GENERATED}{number}__{syntax.name(name)}"
