"""Finds the top-level statements that KCL's lazy evaluation may run out of order.

A variable that is read before its last assignment has run is worked out there and then, by running that statement
inside the reader's scopes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import Node


class Laziness:
    """Which variables of one package may be set out of order. Another package's are never read lazily."""

    def __init__(self, modules: list[Node]) -> None:
        self._body = syntax.top_level(modules)
        self._setters: defaultdict[str, list[Node]] = defaultdict(list)
        for statement in self._body:
            for name in _declared(statement):
                self._setters[name].append(statement)
        self.unsettled = self._unsettled() if syntax.variables(modules) else set()
        """The variables that a statement may set when it is run away from its place."""

    def unsettled_in_schemas(self) -> set[str]:
        """Return those of them that may be set while a schema is being filled in."""
        schemas = [statement for statement in self._body if statement["type"] in ("Schema", "Rule")]
        read = self.unsettled and self.unsettled & self._reach(schemas, set())
        return {each for name in read for setter in self._setters[name] for each in _declared(setter)}

    def _unsettled(self) -> set[str]:
        times = Counter(name for statement in syntax.statements(self._body) for name in syntax.assigned(statement))
        found = {name for name, count in times.items() if count > 1}
        reached: set[str] = set()
        for statement in self._body:
            if statement["type"] in syntax.DECLARATIONS:
                continue
            if statement["type"] != "Assign" or statement["value"]["type"] != "Lambda":
                self._reach([statement], reached)
            names = _declared(statement)
            if statement["type"] == "If" or not (found.isdisjoint(names) and reached.isdisjoint(names)):
                found.update(names)
        return found

    def _reach(self, statements: Iterable[Node], reached: set[str]) -> set[str]:
        """Add the names that running the statements may read."""
        pending = list(statements)
        while pending:
            for name in {reference[0] for reference in syntax.references([pending.pop()])} - reached:
                reached.add(name)
                pending += self._setters.get(name, ())
        return reached


def _declared(statement: Node) -> list[str]:
    match statement:
        case {"type": "Schema" | "Rule", "name": name} | {"type": "TypeAlias", "type_name": {"names": [name]}}:
            return [syntax.name(name)]
    return [name for each in syntax.statements([statement]) for name in syntax.assigned(each)]
