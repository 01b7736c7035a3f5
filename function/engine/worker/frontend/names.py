"""Resolves each name in a package by the language's lexical rules, which the engine does not always follow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, ParsedPackage, Token
from function.engine.worker.frontend.schemas import Schemas
from function.engine.worker.frontend.syntax import Node


@dataclass(eq=False)
class Body:
    """The code of one lambda, schema or rule."""

    node: Node
    module: Module
    name: str = ""
    """Set if it is defined at the top level, where only its name can reach it."""
    outer: "Body | None" = None

    def outermost(self) -> "Body":
        return self.outer.outermost() if self.outer else self


@dataclass(eq=False)
class Use:
    """One occurrence of a name."""

    names: list[Token]
    """The name, and the members that follow it."""
    module: Module
    line: int
    statement: Node
    """The statement at the top level, or in a schema's body, that holds it. For a condition, the `if`."""
    body: Body | None
    role: Literal["read", "call", "write", "mutate"] = "read"
    is_certain: bool = True
    """False if it may mean something else, or cannot be replaced by an expression."""
    shadows: frozenset[str] = frozenset()
    """The package's globals that a local variable hides at this place."""
    is_shorthand: bool = False

    @property
    def name(self) -> str:
        return syntax.name(self.names[0])

    def rename(self, name: str) -> None:
        self.module.rename(self.names[0], f"{self.names[0]} = {name}" if self.is_shorthand else name, self.line)


@dataclass(eq=False)
class Local:
    name: str
    kind: Literal["parameter", "variable", "loop", "key", "attribute"]
    body: Body | None
    uses: list[Use] = field(default_factory=list)
    may_be_unset: bool = False

    @property
    def can_rename(self) -> bool:
        is_in_schema = self.kind == "parameter" and self.body is not None and self.body.node["type"] != "Lambda"
        return self.kind not in ("key", "attribute") and not is_in_schema and all(use.is_certain for use in self.uses)


@dataclass
class _Scope:
    body: Body | None
    locals: dict[str, Local] = field(default_factory=dict)
    met: set[str] = field(default_factory=set)
    """The names that may have been assigned so far."""
    certain: set[str] = field(default_factory=set)
    """Those that are assigned on every path."""
    shadows: frozenset[str] = frozenset()


class Names:
    """What each name in one package refers to."""

    def __init__(self, package: ParsedPackage, schemas: Schemas) -> None:
        self.package = package
        self.variables = syntax.variables(module.tree for module in package.modules)
        self.globals: list[Use] = []
        """The uses of its variables, schemas and types, and of builtins."""
        self.imported: list[Use] = []
        """The uses of other packages' names."""
        self.locals: list[Local] = []
        self.bodies: list[Body] = []
        self._schemas, self._scopes = schemas, [_Scope(None)]
        self._visitors: dict[str, Callable[[Node], None]] = {
            "Identifier": self._read,
            "Lambda": self._lambda,
            "Config": self._config,
            "ListComp": self._comprehension,
            "DictComp": self._comprehension,
            "Quant": self._quantifier,
            "Call": self._call,
            "Schema": self._instance,
            "Selector": lambda node: self._visit(node["value"]),
            "Binary": self._binary,
        }
        for self._module, statement in package.statements():
            self._top_level(statement)

    # Statements

    def _top_level(self, node: Node) -> None:
        for self._statement in syntax.statements([node]):
            match self._statement:
                case {"type": "Schema" | "Rule"}:
                    self._schema(self._statement)
                case {"type": "Assign", "targets": [{"name": name, "paths": []}], "value": {"type": "Lambda"} as value}:
                    self._visit(self._statement["ty"])
                    self._lambda(value, syntax.name(name))
                case _:
                    self._operands(self._statement)

    def _operands(self, node: Node) -> None:
        """Visit all that a statement itself reads, apart from the variables that it assigns."""
        if node["type"] == "If":
            self._visit(node["cond"])
        elif node["type"] == "Unification":
            self._instance(node["value"])
        elif node["type"] != "Import":
            self._visit([child for name, child in node.items() if name not in ("target", "targets", "type_name")])
            self._visit([target["paths"] for target in syntax.targets(node)])

    def _schema(self, node: Node) -> None:
        self.bodies.append(body := Body(node, self._module, syntax.name(node["name"])))
        with self._scope(body) as scope:
            attributes = self._schemas.of(node).visible if node["type"] == "Schema" else set()
            for name in attributes | {each for each in [(node.get("index_signature") or {}).get("key_name")] if each}:
                scope.locals[name] = Local(name, "attribute", body)
            self.locals += scope.locals.values()
            scope.met, scope.certain = set(scope.locals), set(scope.locals)
            self._parameters(node)
            self._visit([child for name, child in node.items() if name not in ("args", "body")])
            for self._statement in syntax.statements(node.get("body", ())):
                self._operands(self._statement)

    def _lambda(self, node: Node, name: str = "") -> None:
        self.bodies.append(body := Body(node, self._module, name, self._scopes[-1].body))
        with self._scope(body) as scope:
            self._parameters(node)
            # A lambda inside this one can see a variable that is assigned after it.
            for each in syntax.statements(node["body"]):
                for target in syntax.targets(each):
                    if not target["paths"] and (variable := syntax.name(target["name"])) not in scope.locals:
                        self._declare(variable, "variable")
            self._visit(node["return_ty"])
            self._block(node["body"])

    def _parameters(self, node: Node) -> None:
        if given := node["args"]:
            self._visit([given["defaults"], given["ty_list"]])
            for each in given["args"]:
                self._bind(each["names"][0], each["line"], "parameter")

    def _block(self, statements: list[Node]) -> None:
        for node in statements:
            self._operands(node)
            if node["type"] == "If":
                self._branches(self._block, node["body"], node["orelse"])
            for target in syntax.targets(node):
                name, line = target["name"], target["line"]
                if target["paths"]:
                    self._resolve(self._use([name], line, "mutate"))
                    continue
                # One token then means both the variable that is read and the one that is assigned.
                outer = node["type"] != "Assign" and syntax.name(name) not in self._scopes[-1].certain
                if outer:
                    self._resolve(self._use([name], line, is_certain=False))
                self._bind(name, line, "variable", is_certain=not outer)

    def _branches(self, visit: Callable[[list[Node]], None], body: list[Node], orelse: list[Node]) -> None:
        scope = self._scopes[-1]
        before, scope.certain = scope.certain, set(scope.certain)
        visit(body)
        taken, scope.certain = scope.certain, before
        visit(orelse)
        scope.certain &= taken

    # Expressions

    def _visit(self, tree: Any) -> None:
        if isinstance(tree, list):
            for item in tree:
                self._visit(item)
        elif isinstance(tree, dict):
            if visitor := self._visitors.get(tree.get("type", "")):
                visitor(tree)
            elif "names" in tree:  # A type.
                self._read(tree, is_certain=False)
            else:
                self._visit([child for name, child in tree.items() if name != "arg"])

    def _read(self, node: Node, role: Literal["read", "call"] = "read", **facts: bool) -> None:
        if node["names"]:
            self._resolve(self._use(node["names"], node.get("line") or self._statement["line"], role, **facts))

    def _call(self, node: Node) -> None:
        if node["func"]["type"] == "Identifier":
            self._read(node["func"], "call")
        else:
            self._visit(node["func"])
        self._visit([node["args"], node["keywords"]])

    def _instance(self, node: Node) -> None:
        self._read(node["name"], "call")
        self._visit([node["args"], node["kwargs"], node["config"]])

    def _binary(self, node: Node) -> None:
        self._visit(node["left"])
        if node["op"] == "As" and "names" in node["right"]:
            self._read(node["right"], is_certain=False)
        else:
            self._visit(node["right"])

    def _config(self, node: Node) -> None:
        with self._scope(self._scopes[-1].body):
            self._entries(node["items"])

    def _entries(self, entries: list[Node]) -> None:
        for entry in entries:
            key, value = entry["key"], entry["value"]
            if value["type"] == "ConfigIfEntry":
                self._visit(value["if_cond"])
                self._branches(self._entries, value["items"], syntax.else_entries(value))
            elif key and value["type"] == "Identifier" and key["start"] == value["start"]:
                self._read(value, is_shorthand=True)
            else:
                self._visit(value)
            if key:
                self._key(key)

    def _key(self, key: Node) -> None:
        """Bind a key, which is a variable to the entries after it. One that names a loop variable also reads that."""
        label = key["value"] if key["type"] == "Subscript" else key
        if label["type"] == "Identifier":
            for token in label["names"]:
                if any(local.kind == "loop" for local in self._candidates(syntax.name(token))[0]):
                    self._resolve(self._use([token], key["line"], is_certain=False))
            self._bind(label["names"][0], key["line"], "key")
        elif key["type"] == "StringLit":
            (token := Token(key["value"])).is_quoted = True
            self._bind(token, key["line"], "key")
        else:
            self._visit(key)

    def _comprehension(self, node: Node) -> None:
        with self._scope(self._scopes[-1].body):
            for clause in node["generators"]:
                self._visit(clause["iter"])
                self._loop_variables(clause["targets"])
                self._visit(clause["ifs"])
            self._visit(node["elt"] if "elt" in node else [node["entry"]["key"], node["entry"]["value"]])

    def _quantifier(self, node: Node) -> None:
        self._visit(node["target"])
        with self._scope(self._scopes[-1].body):
            self._loop_variables(node["variables"])
            self._visit([node["test"], node["if_cond"]])

    def _loop_variables(self, targets: list[Node]) -> None:
        for each in targets:
            self._bind(each["names"][0], each["line"], "loop")

    # Scopes

    @contextmanager
    def _scope(self, body: Body | None) -> Iterator[_Scope]:
        self._scopes.append(scope := _Scope(body, shadows=self._scopes[-1].shadows))
        yield scope
        self._scopes.pop()

    def _use(self, names: list[Token], line: int, role: Any = "read", **facts: bool) -> Use:
        scope = self._scopes[-1]
        return Use(names, self._module, line, self._statement, scope.body, role, shadows=scope.shadows, **facts)

    def _declare(self, name: str, kind: Any) -> Local:
        scope = self._scopes[-1]
        self.locals.append(local := Local(name, kind, scope.body))
        scope.locals[name] = local
        return local

    def _bind(self, token: Token, line: int, kind: str, *, is_certain: bool = True) -> None:
        scope, name = self._scopes[-1], syntax.name(token)
        local = scope.locals.get(name) or self._declare(name, kind)
        local.uses.append(self._use([token], line, "write", is_certain=is_certain))
        scope.met.add(name)
        scope.certain.add(name)
        if name in self.variables:
            scope.shadows |= {name}

    def _candidates(self, name: str) -> tuple[list[Local], bool]:
        """Return the locals that the name may mean, innermost first, and whether one of them is certainly set."""
        found, here = [], self._scopes[-1].body
        for scope in reversed(self._scopes):
            if name in scope.met or (name in scope.locals and scope.body is not here):
                found.append(scope.locals[name])
                if name in scope.certain:
                    return found, True
        return found, False

    def _resolve(self, use: Use) -> None:
        found, is_set = self._candidates(use.name)
        if len(use.names) > 1 and self.package.imported(self._module, use.name):
            # Which of an import and a variable wins differs between engines.
            use.is_certain &= not found and use.name not in self.variables
            self.imported.append(use)
        # In a schema, an attribute wins over a key of its name. A rule's attributes are not known.
        elif found and found[0].kind == "key" and use.body and use.name in self._scopes[1].locals:
            found = [self._scopes[1].locals[use.name]] if use.body.node["type"] == "Schema" else found
        may_be_global = not is_set and (not found or use.name in self.variables)
        is_in_rule = bool(use.body and use.body.outermost().node["type"] == "Rule")
        use.is_certain &= len(found) + may_be_global == 1 and not is_in_rule
        for local in found:
            local.uses.append(use)
            local.may_be_unset |= not is_set
        if may_be_global:
            self.globals.append(use)
