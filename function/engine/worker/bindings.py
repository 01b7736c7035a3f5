"""What the names in a program can stand for, as far as `flow` needs it to follow a call."""

from collections import defaultdict

from function.engine.worker import syntax
from function.engine.worker.syntax import Node

_Name = tuple[str, str]  # A package, and a name in it.


class Bindings:
    def __init__(self, packages: dict[str, list[Node]]) -> None:
        self._imports = {package: syntax.imports(modules) for package, modules in packages.items()}
        self._lambdas: defaultdict[_Name, list[Node]] = defaultdict(list)
        self._others: set[_Name] = set()
        self._definitions: set[int] = set()
        for package, modules in packages.items():
            self._collect(package, modules)

    def is_definition(self, node: Node) -> bool:
        """Return whether this is a lambda that can be reached only by the name that it is assigned to."""
        return id(node) in self._definitions

    def binds(self, name: str, package: str) -> bool:
        return (package, name) in self._others or (package, name) in self._lambdas

    def imported(self, name: str, package: str) -> set[str]:
        return self._imports[package].get(name, set())

    def lambdas(self, identifier: Node, package: str) -> list[tuple[str, Node]]:
        """Return the definitions that the identifier may refer to, each with its package."""
        return [(name[0], each) for name in self._meanings(identifier, package) for each in self._lambdas.get(name, ())]

    def is_only_lambdas(self, identifier: Node, package: str) -> bool:
        first, *rest = syntax.names(identifier)
        if rest and (len(rest) > 1 or self.binds(first, package)):
            return False
        meanings = self._meanings(identifier, package)
        return bool(meanings) and all(name in self._lambdas and name not in self._others for name in meanings)

    def _meanings(self, identifier: Node, package: str) -> list[_Name]:
        first, *rest = syntax.names(identifier)
        return [(other, rest[0]) for other in self.imported(first, package)] if rest else [(package, first)]

    def _collect(self, package: str, modules: list[Node]) -> None:
        nodes = list(syntax.walk(modules))
        # Not in a schema, where it is an attribute, and not last in a lambda, where it is the result.
        bodies = [module["body"] for module in modules]
        bodies += [node["body"][:-1] for node in nodes if node.get("type") == "Lambda"]
        for statement in (statement for body in bodies for statement in body):
            if (name := _defined_lambda(statement)) and name not in _BUILTINS:
                self._lambdas[package, name].append(statement["value"])
                self._definitions.add(id(statement["value"]))
        for node in nodes:
            if not (node.get("type") == "Assign" and self.is_definition(node["value"])):
                self._others.update((package, name) for name in _bound(node))


# Until the program's own lambda of such a name is assigned, a call may still reach the builtin.
_BUILTINS = frozenset(
    """abs all_true any_true bin bool dict float hex int isnullish isunique len list max min multiplyof oct option ord
    pow print range reduce round sorted str sum typeof zip""".split()  # noqa: SIM905
)


def _defined_lambda(statement: Node) -> str | None:
    match statement:
        case {"type": "Assign", "targets": [{"name": name, "paths": []}], "value": {"type": "Lambda"}, "ty": None}:
            return syntax.name(name)
    return None


def _bound(node: Node) -> list[str]:
    match node:
        case {"type": "Assign" | "AugAssign" | "Unification"}:
            return syntax.assigned(node)
        case {"type": "SchemaAttr" | "Schema" | "Rule", "name": str(name)}:
            return [syntax.name(name)]
        case {"iter": _, "targets": bound} | {"type": "Quant", "variables": bound} | {"defaults": _, "args": bound}:
            return [syntax.names(each)[0] for each in bound]
    return []
