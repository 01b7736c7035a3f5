"""What the names in a program can stand for, as far as `flow` needs it to follow a call.

A name can be shadowed from afar: by a caller's local, by an attribute of the calling schema or of its parent in another
package, or by an earlier key of a config. So a call is followed only if nothing in the whole program but plain lambda
definitions has its name.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from function.engine.worker.analysis.laziness import Laziness
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import Node

_Name = tuple[str, str]  # A package, and a name in it.


class Bindings:
    def __init__(self, packages: dict[str, list[Node]]) -> None:
        self._imports = {package: syntax.imports(modules) for package, modules in packages.items()}
        self._lambdas: defaultdict[_Name, list[Node]] = defaultdict(list)
        self._others: set[str] = set()
        for package, modules in packages.items():
            self._others |= bound_names(modules)
            for name, function in _definitions(modules):
                self._lambdas[package, name].append(function)
        self._defined = {id(function) for functions in self._lambdas.values() for function in functions}
        laziness = {package: Laziness(modules) for package, modules in packages.items()}
        self.has_closures = any(_has_closure(packages[package], each.unsettled) for package, each in laziness.items())
        """Whether a lambda may be made where there are local variables, all of which it then keeps."""
        self.in_schemas = {name for each in laziness.values() for name in each.unsettled_in_schemas()}
        """The variables that KCL 0.13 may store in a schema's attribute of the same name."""

    def is_definition(self, node: Node) -> bool:
        """Return whether this is a lambda that can be reached only by the name that it is assigned to."""
        return id(node) in self._defined

    def is_builtin(self, name: str) -> bool:
        return name in syntax.BUILTINS and name not in self._others

    def is_stream(self, parts: list[str], package: str) -> bool:
        is_module = self.imported(parts[0], package) == {"manifests"} and self._others.isdisjoint(parts)
        return is_module and parts[1:] == ["yaml_stream"] and not self.lambdas_named(parts[0])

    def imported(self, name: str, package: str) -> set[str]:
        return self._imports[package].get(name, set())

    def lambdas(self, identifier: Node, package: str) -> list[Node]:
        """Return the definitions that the identifier may refer to. A caller in any package may have one of its name."""
        return [each for _, name in self._meanings(identifier, package) for each in self.lambdas_named(name)]

    def lambdas_named(self, name: str) -> list[Node]:
        return [each for package in self._imports for each in self._lambdas.get((package, name), ())]

    def is_only_lambdas(self, identifier: Node, package: str) -> bool:
        parts, meanings = syntax.names(identifier), self._meanings(identifier, package)
        if len(parts) > 2 or not self._others.isdisjoint(parts):
            return False
        return bool(meanings) and all(name in self._lambdas for name in meanings)

    def _meanings(self, identifier: Node, package: str) -> list[_Name]:
        first, *rest = syntax.names(identifier)
        return [(other, rest[0]) for other in self.imported(first, package)] if rest else [(package, first)]


def bound_names(modules: list[Node]) -> set[str]:
    """Return every name that the code gives a value, apart from plain lambda definitions."""
    defined = {id(function) for _, function in _definitions(modules)}
    nodes = (node for node in syntax.walk(modules) if node.get("type") != "Assign" or id(node["value"]) not in defined)
    return {name for node in nodes for name in bound(node)}


def _has_closure(modules: list[Node], unsettled: set[str]) -> bool:
    assignments = (statement for statement in syntax.top_level(modules) if statement["type"] == "Assign")
    in_place = {id(each["value"]) for each in assignments if unsettled.isdisjoint(syntax.assigned(each))}
    return any(node.get("type") == "Lambda" and id(node) not in in_place for node in syntax.walk(modules))


def _definitions(modules: list[Node]) -> Iterator[tuple[str, Node]]:
    # Not in a schema, where it is an attribute, and not last in a lambda, where it is the result.
    bodies = [node["body"][:-1] for node in syntax.walk(modules) if node.get("type") == "Lambda"]
    for statement in chain(syntax.top_level(modules), *bodies):
        match statement:
            case {"type": "Assign", "targets": [{"name": name, "paths": []}], "value": {"type": "Lambda"}, "ty": None}:
                # Until the program's own lambda of a builtin's name is assigned, a call may still reach the builtin.
                if syntax.name(name) not in syntax.BUILTINS:
                    yield syntax.name(name), statement["value"]


def bound(node: Node) -> list[str]:
    match node:
        case {"type": "Assign" | "AugAssign" | "Unification"}:
            return syntax.assigned(node)
        case {"type": "SchemaAttr" | "Schema" | "Rule", "name": str(name)} | {"key_name": str(name)}:
            return [syntax.name(name)]
        case {"iter": _, "targets": names} | {"type": "Quant", "variables": names} | {"defaults": _, "args": names}:
            return [syntax.names(each)[0] for each in names]
        case {"operation": _, "key": {"type": "Identifier"} as key}:
            return syntax.names(key)
        case {"operation": _, "key": {"type": "StringLit", "value": str(name)}}:
            return [name]
    return []
