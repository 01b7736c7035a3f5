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
        step = self
        while step.guard:
            yield (step := step.guard)


# A name stands for running the lambda, or filling in the schema, of that name.
_Vertex = Statement | str


class Order:
    def __init__(self, names: Names) -> None:
        self.steps: list[Statement] = []
        for module, statement in names.package.statements():
            if statement["type"] not in syntax.DECLARATIONS:
                self._add(module, statement, None, in_else=False)
        self.writes: defaultdict[str, list[Statement]] = defaultdict(list)
        for step in self.steps:
            for name in dict.fromkeys(syntax.assigned(step.node)):
                self.writes[name].append(step)
        self._deferred = self._assign_reads(names)
        self._before = self._predecessors()
        vertices: list[_Vertex] = [*self.steps, *self._deferred]
        edges = {each: self._needs(each) for each in vertices}
        self._component = graphs.components(edges)
        self.early_reads = list(self._early_reads())
        """The reads that get a variable's value so far, and not its final one."""
        self.scheduled = self._schedule(edges)

    def _add(self, module: Module, node: Node, guard: Statement | None, *, in_else: bool) -> None:
        self.steps.append(step := Statement(module, node, len(self.steps), guard, in_else))
        for branch in ("body", "orelse") if node["type"] == "If" else ():
            for each in node[branch]:
                self._add(module, each, step, in_else=branch == "orelse")

    def _assign_reads(self, names: Names) -> dict[str, list[Use]]:
        """Give each step its reads, and return those that wait until a lambda or a schema is used."""
        steps = {id(step.node): step for step in self.steps}
        deferred: defaultdict[str, list[Use]] = defaultdict(list)
        for use in names.globals:
            if use.body and (name := use.body.outermost().name):
                deferred[name].append(use)
            elif step := steps.get(id(use.statement)):
                step.reads.append(use)
            else:
                deferred[syntax.names(use.statement["type_name"])[0]].append(use)
        return dict(deferred)

    def _predecessors(self) -> defaultdict[Statement, list[Statement]]:
        """Return what must run first whatever is read: a guard, an earlier write, an earlier expression statement."""
        before: defaultdict[Statement, list[Statement]] = defaultdict(list)
        expressions = [step for step in self.steps if step.node["type"] == "Expr"]
        for chain in (*self.writes.values(), expressions):
            for earlier, later in zip(chain, chain[1:], strict=False):  # noqa: RUF007
                before[later].append(earlier)
        for step in self.steps:
            before[step] += [step.guard] if step.guard else []
            if any(use.names[-1] == "instances" for use in step.reads):  # It sees every instance that was made before.
                before[step] += [each for each in self.steps[: step.number] if _calls(each)]
        return before

    def _reads(self, vertex: _Vertex) -> list[Use]:
        if isinstance(vertex, str):
            return self._deferred[vertex]
        # The engine gives a statement the present value of the variable that it assigns.
        own = syntax.assigned(vertex.node)[-1:]
        return [use for use in vertex.reads if use.body or [use.name] != own]

    def _needs(self, vertex: _Vertex) -> list[_Vertex]:
        names = dict.fromkeys(use.name for use in self._reads(vertex))
        steps = [self.writes[name][-1] for name in names if name in self.writes]
        steps += self._before[vertex] if isinstance(vertex, Statement) else []
        return [*sorted(steps, key=lambda step: step.number), *(name for name in names if name in self._deferred)]

    def _early_reads(self) -> Iterator[Use]:
        rewritten = {self._component[steps[-1]] for steps in self.writes.values() if len(steps) > 1}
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
        for step in self.steps:
            previous[step] = [last[self._component[step]]] if self._component[step] in last else []
            last[self._component[step]] = step
        # Of a variable that is assigned inside a cycle, the last assignment before the cycle.
        settled: dict[_Vertex, list[_Vertex]] = defaultdict(list)
        for steps in self.writes.values():
            settled[steps[-1]] += [step for step in steps if self._component[step] != self._component[steps[-1]]][-1:]

        def needs(vertex: _Vertex) -> Iterator[_Vertex]:
            yield from previous.get(vertex, ())
            for each in edges[vertex]:
                if (component := self._component[each]) == self._component[vertex]:
                    yield from settled[each] if isinstance(each, Statement) else [each]
                else:  # Outside a cycle, a lambda that is part of it reads final values.
                    yield last.get(component, each) if isinstance(each, str) else each

        roots: list[_Vertex] = [*self.steps]
        return [each for each in graphs.postorder(roots, needs) if isinstance(each, Statement)]


def _calls(step: Statement) -> bool:
    return step.node["type"] != "If" and any(node.get("type") in ("Schema", "Call") for node in syntax.walk(step.node))
