"""Where a name gets its value: local variables, and the lazily assigned ones of a package or a schema's instance."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, ParsedPackage
from function.engine.worker.frontend.syntax import Node
from function.engine.worker.tracing.values import UNDEFINED, Value


class EvaluationScope(NamedTuple):
    package: ParsedPackage
    module: Module
    variables: "dict[str, Value] | LazyVariables"
    outer: "EvaluationScope | None" = None
    kind: str = ""
    """`loop`, `keys` (those of a map that is being built) or `schema`, where that matters."""

    def inner(self, variables: "dict[str, Value] | LazyVariables", kind: str = "") -> "EvaluationScope":
        return EvaluationScope(self.package, self.module, variables, self, kind)

    def holder(self, name: str) -> "EvaluationScope | None":
        scope: EvaluationScope | None = self
        while scope and name not in scope.variables:
            scope = scope.outer
        if scope and scope.kind == "keys" and scope.outer:  # In a schema, an attribute wins over a key of its name.
            outer = scope.outer.holder(name)
            return outer if outer and outer.kind == "schema" else scope
        return scope


@dataclass(eq=False)
class TracedStatement:
    """A simple statement, or the condition of an `if`."""

    package: ParsedPackage
    module: Module
    node: Node
    number: int
    guards: tuple[tuple["TracedStatement", bool], ...]
    """The conditions that it stands under, outermost first, each with the outcome that leads to it."""


@dataclass
class Suite:
    """The statements of a package, a lambda, or all the bodies of a schema."""

    statements: list[TracedStatement] = field(default_factory=list)
    writes: defaultdict[str, list[TracedStatement]] = field(default_factory=lambda: defaultdict(list))

    def add(
        self, package: ParsedPackage, module: Module, body: Iterable[Node], *guards: tuple[TracedStatement, bool]
    ) -> None:
        for node in body:
            self.statements.append(statement := TracedStatement(package, module, node, len(self.statements), guards))
            for name in syntax.defined(node):
                self.writes[name].append(statement)
            if node["type"] == "If":
                self.add(package, module, node["body"], *guards, (statement, True))
                self.add(package, module, node["orelse"], *guards, (statement, False))


class _TooEarlyError(Exception):
    """A statement needs what an earlier one, which is waiting for it, has yet to give."""


class LazyVariables:
    """Variables that read as their final values. A statement that such a value depends on reads the value so far."""

    def __init__(
        self,
        suite: Suite,
        perform: Callable[[TracedStatement, "LazyVariables"], Value | None],
        configure: Callable[[str, Value], Value] = lambda _, value: value,
        replaced: Container[str] = (),
    ) -> None:
        """A schema's configuration goes over what its statements give, which for the `replaced` names do not run."""
        self.suite, self._perform, self._configure, self._replaced = suite, perform, configure, replaced
        self.values: dict[str, Value] = {}
        self._final: dict[str, Value] = {}
        self._results: dict[TracedStatement, Value | None] = {}
        self._running: list[TracedStatement] = []

    def __contains__(self, name: str) -> bool:
        return name in self.suite.writes

    def get(self, name: str) -> Value:
        if name not in self._final:
            is_final = name in self._replaced or self._assign(name)
            value = self._configure(name, self.values.get(name) or Value(UNDEFINED))
            if not is_final:
                return value
            self._final[name] = value
        return self._final[name]

    def _assign(self, name: str) -> bool:
        for statement in self.suite.writes[name]:
            try:
                self.run(statement)
            except _TooEarlyError:
                if not self._running or statement.number < self._running[-1].number:
                    raise
                return False
        return True

    def run(self, statement: TracedStatement) -> Value | None:
        if statement not in self._results:
            if statement in self._running:
                raise _TooEarlyError
            self._running.append(statement)
            try:
                self._results[statement] = self._perform(statement, self)
            finally:
                self._running.pop()
        return self._results[statement]
