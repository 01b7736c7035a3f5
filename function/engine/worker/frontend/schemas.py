"""The schemas of a program, each with its parents and mixins."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, ParsedPackage
from function.engine.worker.frontend.syntax import Node


@dataclass(eq=False)
class Schema:
    package: ParsedPackage
    module: Module
    node: Node
    bodies: list["Schema"] = field(default_factory=list)
    """The schemas whose bodies fill in an instance, in the order that they run: parents, itself, mixins."""
    hosts: list["Schema"] = field(default_factory=list)
    """The schemas that run this one's body: itself, its children, and those that mix it in."""
    _has_added_checks = False

    @cached_property
    def attributes(self) -> set[str]:
        """Those that its own body sets."""
        return {name for statement in syntax.statements(self.node["body"]) for name in syntax.defined(statement)}

    @cached_property
    def visible(self) -> set[str]:
        """The attributes that its body may meet, in any of its hosts."""
        return {name for host in self.hosts for body in host.bodies for name in body.attributes}

    def declarations(self) -> list[Node]:
        """Return the last declaration of each attribute of an instance."""
        found = (each for body in self.bodies for each in body.node["body"] if each["type"] == "SchemaAttr")
        return list({syntax.name(each["name"]): each for each in found}.values())

    def append(self, statement: str, origin: tuple[Module, int] | None = None) -> None:
        """Add a statement to the end of its body."""
        end, indentation = self._end_of_body()
        self.module.insert(end, f"\n{indentation}{statement}", self.node["line"], origin)

    def append_check(self, check: str, origin: tuple[Module, int]) -> None:
        """Add a check, which runs after the mixins. No statement can be added after this."""
        if checks := self.node["checks"]:
            end, opening = self._line_end(checks[-1]["end"]), self.module.indentation(checks[0]["start"])
        else:
            end, indentation = self._end_of_body()
            opening = f"{indentation}check:\n" * (not self._has_added_checks) + f"{indentation} "
        self._has_added_checks = True
        self.module.insert(end, f"\n{opening}{check}", self.node["line"], origin)

    def _end_of_body(self) -> tuple[int, str]:
        """Return where its last line ends, and its indentation."""
        text, body, mixins = self.module.text, self.node["body"], self.node["mixins"]
        if not body:
            start = text.rindex("mixin", 0, mixins[0]["start"])
            return self._line_end(text.index("]", mixins[-1]["end"]) + 1), self.module.indentation(start)
        *_, last = syntax.statements(body)
        end = (last["value"] or last["ty"])["end"] if last["type"] == "SchemaAttr" else last["end"]
        return self._line_end(end), self.module.indentation(body[0]["start"])

    def _line_end(self, end: int) -> int:
        text = self.module.text
        while text[end - 1].isspace():  # A node's end may lie past the newline that follows it.
            end -= 1
        return newline if (newline := text.find("\n", end)) >= 0 else len(text)


class Schemas:
    """Those of the packages that are parsed, and whichever others they name."""

    def __init__(self, packages: list[ParsedPackage]) -> None:
        self._made: dict[int, Schema] = {}
        self._declared: dict[Module, dict[str, Node]] = {}
        self.own = [
            self._schema(package, module, statement)
            for package in packages
            for module, statement in package.statements()
            if statement["type"] == "Schema"
        ]

    def of(self, node: Node) -> Schema:
        return self._made[id(node)]

    def named(self, package: ParsedPackage, module: Module, names: Sequence[str]) -> Schema | None:
        """Return the schema that `Name` or `alias.Name` means in the module."""
        *alias, name = map(syntax.name, names)
        if not isinstance(home := package.imported(module, alias[0]) if alias else package, ParsedPackage):
            return None
        header = re.compile(rf"^(?:schema|mixin|protocol) +\$?{re.escape(name)}\b", re.MULTILINE)
        for each in home.modules:
            if (each in self._declared or header.search(each.text)) and name in self._declarations(each):
                return self._schema(home, each, self._declared[each][name])
        return None

    def _declarations(self, module: Module) -> dict[str, Node]:
        if module not in self._declared:
            found = (each for each in module.tree["body"] if each["type"] == "Schema")
            self._declared[module] = {syntax.name(each["name"]): each for each in found}
        return self._declared[module]

    def _schema(self, package: ParsedPackage, module: Module, node: Node) -> Schema:
        if id(node) not in self._made:
            schema = self._made[id(node)] = Schema(package, module, node)
            parent, mixins = filter(None, [node["parent_name"]]), node["mixins"]
            schema.bodies = [*self._bodies(schema, parent), schema, *self._bodies(schema, mixins)]
            for body in schema.bodies:
                body.hosts.append(schema)
        return self._made[id(node)]

    def _bodies(self, child: Schema, identifiers: Iterable[Node]) -> list[Schema]:
        found = (self.named(child.package, child.module, each["names"]) for each in identifiers)
        return [body for schema in found if schema for body in schema.bodies]
