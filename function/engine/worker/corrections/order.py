"""Orders a package's statements so that a variable has its final value before anything reads it.

A statement that the final value itself depends on cannot wait for it. It reads the value so far: that before the first
assignment which depends on it. So `if not _zones: _zones = ["a"]` tests the value before the `if`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from function.engine.worker.corrections import graphs
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, RefusedError
from function.engine.worker.frontend.names import Names, Use
from function.engine.worker.frontend.syntax import Node


@dataclass(eq=False)
class Statement:
    """A simple top-level statement, also one under an `if`, or the condition of an `if`."""

    module: Module
    node: Node
    number: int
    guard: "Statement | None" = None
    """The condition of the innermost `if` that it stands under."""
    in_else: bool = False
    reads: list[Use] = field(default_factory=list)

    def guards(self) -> Iterator["Statement"]:
        statement = self
        while statement.guard:
            yield (statement := statement.guard)


# A name stands for running the lambda, or filling in the schema, of that name.
_Vertex = Statement | str


class Order:
    def __init__(self, names: Names) -> None:
        self.statements: list[Statement] = []
        for module, node in names.package.statements():
            if node["type"] not in syntax.DECLARATIONS:
                self._add(module, node, None, in_else=False)
        self.writes: defaultdict[str, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            for name in dict.fromkeys(syntax.assigned(statement.node)):
                self.writes[name].append(statement)
        self._deferred = self._assign_reads(names)
        self._before = self._predecessors()
        vertices: list[_Vertex] = [*self.statements, *self._deferred]
        edges = {each: self._needs(each) for each in vertices}
        self._component = graphs.components(edges)
        self.early_reads = list(self._early_reads())
        """The reads that get a variable's value so far, and not its final one."""
        self.scheduled = self._schedule(edges)

    def _add(self, module: Module, node: Node, guard: Statement | None, *, in_else: bool) -> None:
        self.statements.append(statement := Statement(module, node, len(self.statements), guard, in_else))
        for branch in ("body", "orelse") if node["type"] == "If" else ():
            for each in node[branch]:
                self._add(module, each, statement, in_else=branch == "orelse")

    def _assign_reads(self, names: Names) -> dict[str, list[Use]]:
        """Give each statement its reads, and return those that wait until a lambda or a schema is used."""
        by_node = {id(statement.node): statement for statement in self.statements}
        deferred: defaultdict[str, list[Use]] = defaultdict(list)
        for use in names.globals:
            if use.body and (name := use.body.outermost().name):
                deferred[name].append(use)
            elif statement := by_node.get(id(use.statement)):
                statement.reads.append(use)
            else:
                deferred[syntax.names(use.statement["type_name"])[0]].append(use)
        return dict(deferred)

    def _predecessors(self) -> defaultdict[Statement, list[Statement]]:
        """Return what must run first whatever is read: a guard, an earlier write, an earlier expression statement."""
        before: defaultdict[Statement, list[Statement]] = defaultdict(list)
        expressions = [statement for statement in self.statements if statement.node["type"] == "Expr"]
        for chain in (*self.writes.values(), expressions):
            for earlier, later in zip(chain, chain[1:], strict=False):  # noqa: RUF007
                before[later].append(earlier)
        for statement in self.statements:
            before[statement] += [statement.guard] if statement.guard else []
            if any(use.names[-1] == "instances" for use in statement.reads):  # It sees every instance made before.
                before[statement] += [each for each in self.statements[: statement.number] if _calls(each.node)]
        return before

    def _reads(self, vertex: _Vertex) -> list[Use]:
        if isinstance(vertex, str):
            return self._deferred[vertex]
        # The engine gives a statement the present value of the variable that it assigns.
        own = syntax.assigned(vertex.node)[-1:]
        return [use for use in vertex.reads if use.body or [use.name] != own]

    def _needs(self, vertex: _Vertex) -> list[_Vertex]:
        names = dict.fromkeys(use.name for use in self._reads(vertex))
        needed = [self.writes[name][-1] for name in names if name in self.writes]
        needed += self._before[vertex] if isinstance(vertex, Statement) else []
        return [*sorted(needed, key=lambda each: each.number), *(name for name in names if name in self._deferred)]

    def _early_reads(self) -> Iterator[Use]:
        rewritten = {self._component[writes[-1]] for writes in self.writes.values() if len(writes) > 1}
        for vertex, component in self._component.items():
            for use in self._reads(vertex):
                writes = self.writes.get(use.name)
                if not writes or self._component[writes[-1]] != component or use.role == "mutate":
                    continue
                is_guard = any(vertex is guard for guard in writes[0].guards())
                if use.name.startswith("_") and (len(writes) > 1 or is_guard):
                    yield use
                is_too_early = isinstance(vertex, Statement) and vertex.number < writes[0].number and not is_guard
                if is_too_early and not use.body and component in rewritten:
                    raise RefusedError(
                        use.module,
                        use.line,
                        f"`{use.name}` is read here, but its first assignment, on line {writes[0].node['line']}, "
                        "depends on this line. Assign it before this line",
                    )

    def _schedule(self, edges: dict[_Vertex, list[_Vertex]]) -> list[Statement]:
        """Move a statement up to just before the first one that needs it. Those of one cycle keep their order."""
        previous: dict[_Vertex, list[_Vertex]] = {}
        last: dict[int, Statement] = {}
        for statement in self.statements:
            previous[statement] = [last[self._component[statement]]] if self._component[statement] in last else []
            last[self._component[statement]] = statement
        # Of a variable that is assigned inside a cycle, the last assignment before the cycle.
        settled: dict[_Vertex, list[_Vertex]] = defaultdict(list)
        for *earlier, final in self.writes.values():
            settled[final] += [each for each in earlier if self._component[each] != self._component[final]][-1:]

        def needs(vertex: _Vertex) -> Iterator[_Vertex]:
            yield from previous.get(vertex, ())
            for each in edges[vertex]:
                if (component := self._component[each]) == self._component[vertex]:
                    yield from settled[each] if isinstance(each, Statement) else [each]
                else:  # Outside a cycle, a lambda that is part of it reads final values.
                    yield last.get(component, each) if isinstance(each, str) else each

        roots: list[_Vertex] = [*self.statements]
        return [each for each in graphs.postorder(roots, needs) if isinstance(each, Statement)]


def _calls(node: Node) -> bool:
    return node["type"] != "If" and any(each.get("type") in ("Schema", "Call") for each in syntax.walk(node))
