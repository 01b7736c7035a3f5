"""Works out which paths into the options a program can read.

Each expression stands for the set of option paths that its value may *be*. Member access, indexing, loops, conditions,
variables and calls of named lambdas are followed. A path that reaches anything else, a kind of node that is unknown
here included, *escapes* and is read whole. One that is spread, merged or put in a list is read whole too, but is still
followed, to tell whether it is more than *copied*. KCL merges in place, into maps that have other names too, so what is
merged into something escapes. The order of statements is ignored; passes repeat until none adds.

KCL's scoping is not lexical. A name is looked up through the scopes of the callers too, and a closure's variable can
take the place of any other of its name: a global, `package.name`, even the lambda's own parameter. So a name stands for
every variable of that name in the program, unless the program has no closure and the name is bound right there.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from function.engine.options.reads import ANY, ENTRY
from function.engine.worker.analysis.bindings import Bindings
from function.engine.worker.analysis.paths import NOTHING, Paths, ReadPaths
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import MAIN, Node

_MOST_PASSES = 40
_CONDITIONS = ("cond", "if_cond", "ifs", "test")  # The fields of any node whose value is only tested for truth.
_SHALLOW_BUILTINS = ("bool", "isnullish", "len", "typeof")
_MEMBERSHIP = "\0in"  # A named key under a list has the list read whole, which `in` needs.
_ANYWHERE = "\0anywhere"  # In place of a package: every variable, parameter and loop variable of a name.


@dataclass(frozen=True)
class _FlowScope:
    package: str
    place: Literal["top", "lambda", "schema"] = "top"
    binders: tuple[tuple[int, str], ...] = ()  # What the innermost lambda has bound here, by binding node.


def reads(
    packages: dict[str, list[Node]], bindings: Bindings, output: Iterable[str], elsewhere: Iterable[str]
) -> ReadPaths:
    """`output` names the variables that reach the output, and `elsewhere` the names used by packages left out."""
    flow = _DataFlow(bindings)
    for _ in range(_MOST_PASSES):
        flow.changed = False
        for package, modules in packages.items():
            flow.block(syntax.top_level(modules), _FlowScope(package))
        if not flow.changed:
            break
    else:
        flow.escape(frozenset({()}))
    for name in output:
        flow.copy(flow.held[MAIN, name])
    for name in {*elsewhere, *bindings.in_schemas}:
        flow.escape(flow.held[_ANYWHERE, name])
        for function in bindings.lambdas_named(name):
            flow.escape(flow.held[(id(function),)])
    return flow


class _DataFlow(ReadPaths):
    """Holds paths by (package, variable), (binder, local), (_ANYWHERE, name), and (lambda,) for its result."""

    def __init__(self, bindings: Bindings) -> None:
        super().__init__()
        self.bindings = bindings
        self._followed: dict[str, Callable[[Node, _FlowScope], Paths]] = {
            "Identifier": self._identifier,
            "Selector": lambda node, scope: self._members(self.value(node["value"], scope), node["attr"]["names"]),
            "Subscript": self._subscript,
            "Paren": lambda node, scope: self.value(node["expr"], scope),
            "If": self._choice,
            "Binary": self._binary,
            "Unary": self._unary,
            "Compare": self._compare,
            "Call": self._call,
            "Lambda": self._anonymous_lambda,
            "ListComp": self._comprehension,
            "DictComp": self._comprehension,
            "Quant": self._quantifier,
            "List": lambda node, scope: self._entries(node["elts"], scope),
            "Config": self._config,
            "Schema": self._instance,
        }

    def _bind(self, binder: Node, local: Node, paths: Paths) -> tuple[int, str]:
        name = syntax.names(local)[0]
        self.hold((id(binder), name), paths)
        self.hold((_ANYWHERE, name), paths)
        return id(binder), name

    def _variable(self, name: str, scope: _FlowScope) -> Paths:
        bound = [self.held[binder] for binder in scope.binders if binder[1] == name]
        if self.bindings.has_closures or not bound:
            return self.held[_ANYWHERE, name]
        return self.held[scope.package, name].union(*bound)  # A lazy assignment lands in the scope that asked for it.

    def _members(self, paths: Paths, members: list[str]) -> Paths:
        for member in members:
            paths = NOTHING.union(*(self.under(paths, key) for key in {member, syntax.name(member)}))
        return paths

    # Statements

    def block(self, body: list[Node], scope: _FlowScope) -> Paths:
        """Return what the last statement gives, which is a lambda's result."""
        result = NOTHING
        for statement in body:
            result = self._statement(statement, scope)
        return result

    def _statement(self, node: Node, scope: _FlowScope) -> Paths:
        match node["type"]:
            case "If":
                self.value(node["cond"], scope)
                return self.block(node["body"], scope) | self.block(node["orelse"], scope)
            case "Expr" if scope.place == "lambda":
                return NOTHING.union(*(self.value(each, scope) for each in node["exprs"]))
            case "Expr" if scope.place == "top":
                self.copy(NOTHING.union(*(self.value(each, scope) for each in node["exprs"])))
            case "Assign" if self.bindings.is_definition(node["value"]):
                self._lambda(node["value"], scope)
            case "Assign" if scope.place != "schema" and _is_plain_assignment(node):
                return self._assign(node, self.value(node["value"], scope), scope)
            case "AugAssign" if scope.place != "schema" and node["op"] == "Add" and not node["target"]["paths"]:
                paths = self._variable(syntax.assigned(node)[0], scope) | self.value(node["value"], scope)
                return self._assign(node, self.joined(paths), scope)
            case "Schema":
                self.block(node["body"], replace(scope, place="schema"))
                self.use({**node, "type": None, "body": None}, replace(scope, place="schema"))
            case _:
                for name in syntax.assigned(node):
                    self.escape(self._variable(name, scope))
                self.use({**node, "type": None}, scope)
        return NOTHING

    def _assign(self, node: Node, paths: Paths, scope: _FlowScope) -> Paths:
        for name in syntax.assigned(node):
            self.hold((scope.package, name), paths)
            self.hold((_ANYWHERE, name), paths)
        return paths

    # Expressions

    def use(self, tree: Any, scope: _FlowScope) -> None:
        """Let the value of every expression in the tree escape."""
        if isinstance(tree, list):
            for item in tree:
                self.use(item, scope)
        elif isinstance(tree, dict):
            self.escape(self.value(tree, scope))

    def value(self, node: Node, scope: _FlowScope) -> Paths:
        # A name has no type where only a name can stand, as in `base {…}`.
        kind = node.get("type") or ("Identifier" if "names" in node else "")
        if kind in self._followed and (kind != "List" or "elts" in node):  # The type `[str]` is a "List" too.
            return self._followed[kind](node, scope)
        for field, child in node.items():
            if field in _CONDITIONS:
                self._test(child, scope)
            elif not syntax.is_label(node, field):
                self.use(child, scope)
        return NOTHING

    def _test(self, tree: Node | list[Node] | None, scope: _FlowScope) -> None:
        for node in tree if isinstance(tree, list) else [tree] if tree else []:
            self.value(node, scope)

    def _identifier(self, node: Node, scope: _FlowScope) -> Paths:
        first, *rest = node["names"]
        first = syntax.name(first)
        if first == "option":  # Passed round as a value, it may be asked for anything.
            self.escape(frozenset({()}))
        for function in self.bindings.lambdas(node, scope.package):
            self.escape(self.held[(id(function),)])
        paths = self._members(self._variable(first, scope), rest)
        if rest and self.bindings.imported(first, scope.package):
            paths |= self._members(self.held[_ANYWHERE, syntax.name(rest[0])], rest[1:])
        return paths

    def _subscript(self, node: Node, scope: _FlowScope) -> Paths:
        paths = self.value(node["value"], scope)
        self.use([node["index"], node["lower"], node["upper"], node["step"]], scope)
        if node["index"] is None:
            self.escape(paths)
            return NOTHING
        return self.under(paths, _key(node["index"]))

    def _choice(self, node: Node, scope: _FlowScope) -> Paths:
        self.value(node["cond"], scope)
        return self.value(node["body"], scope) | self.value(node["orelse"], scope)

    def _binary(self, node: Node, scope: _FlowScope) -> Paths:
        paths = self.value(node["left"], scope) | (right := self.value(node["right"], scope))
        if node["op"] in ("And", "Or"):
            return paths
        if node["op"] == "Add":
            return self.joined(paths)
        if node["op"] == "BitOr":
            self.escape(right)
            return self.copy(paths)
        self.escape(paths)
        return NOTHING

    def _entries(self, entries: list[Node], scope: _FlowScope) -> Paths:
        paths = NOTHING
        for entry in entries:
            if entry["type"] == "Starred":
                paths |= self.joined(self.value(entry["value"], scope))
            elif entry["type"] == "ListIfItem":
                self._test(entry["if_cond"], scope)
                rest = [{"type": "Starred", "value": entry["orelse"]}] if entry["orelse"] else []
                paths |= self._entries(entry["exprs"] + rest, scope)
            else:
                paths |= self.listed(self.copy(self.value(entry, scope)))
        return paths

    def _config(self, node: Node, scope: _FlowScope) -> Paths:
        """Return what a map stands for: the maps that are spread into it."""
        spread = NOTHING
        for index, item in enumerate(node["items"]):
            if item["key"] is None:
                spread |= (paths := self.copy(self.value(item["value"], scope)))
                self.escape(paths if index else NOTHING)
                continue
            self.use(item, scope)
            # A key becomes a variable, which holds what was merged there.
            key = item["key"]
            name = syntax.names(key)[0] if key["type"] == "Identifier" else _key(key)
            self.escape(self.under(spread, name))
        return spread

    def _instance(self, node: Node, scope: _FlowScope) -> Paths:
        self.use([node["name"], node["args"], node["kwargs"]], scope)
        return self.value(node["config"], scope)

    def _unary(self, node: Node, scope: _FlowScope) -> Paths:
        (self._test if node["op"] == "Not" else self.use)(node["operand"], scope)
        return NOTHING

    def _compare(self, node: Node, scope: _FlowScope) -> Paths:
        operands = [node["left"], *node["comparators"]]
        match node["ops"]:
            case ["In" | "NotIn"]:
                self.use(node["left"], scope)
                container = self.value(operands[1], scope)
                self.under(container, _key(node["left"]))
                self.under(container, _MEMBERSHIP)
            case ["Eq" | "NotEq" | "Is" | "IsNot"] if any(map(_is_flat, operands)):
                self._test(operands, scope)
            case _:
                self.use(operands, scope)
        return NOTHING

    def _call(self, node: Node, scope: _FlowScope) -> Paths:
        callee, arguments = node["func"], node["args"]
        keywords = {syntax.names(keyword["arg"])[0]: keyword["value"] for keyword in node["keywords"]}
        name = syntax.names(callee) if callee["type"] == "Identifier" else []
        if name == ["option"]:
            self.use([arguments, *keywords.values()], scope)
            key = arguments[0] if arguments and "key" not in keywords else None
            paths = self.under(frozenset({()}), _key(key) if key else ANY)
            if len(arguments) > 1 or "type" in keywords:
                self.escape(paths)
            return paths
        if len(name) == len(arguments) == 1 and name[0] in _SHALLOW_BUILTINS and self.bindings.is_builtin(name[0]):
            self.use([*keywords.values()], scope)
            paths = self.value(arguments[0], scope)
            self.under(paths if name == ["len"] else NOTHING, ANY)
            return NOTHING
        if name and self.bindings.is_stream(name, scope.package) and len(arguments) == 1 and not keywords:
            self.copy(self.value(arguments[0], scope))
            return NOTHING
        if name and self.bindings.is_only_lambdas(callee, scope.package):
            given: dict[int | str, Paths] = {index: self.value(each, scope) for index, each in enumerate(arguments)}
            given |= {key: self.value(each, scope) for key, each in keywords.items() if each}
            functions = self.bindings.lambdas(callee, scope.package)
            return NOTHING.union(*(self._apply(function, given) for function in functions))
        self.use([callee, arguments, *keywords.values()], scope)
        return NOTHING

    def _apply(self, function: Node, given: dict[int | str, Paths]) -> Paths:
        for index, (parameter, annotation, _) in enumerate(syntax.parameters(function)):
            paths = given.get(index, NOTHING) | given.get(syntax.names(parameter)[0], NOTHING)
            self._bind(function, parameter, paths)
            if not _is_loose(annotation):
                self.escape(paths)
        return self.held[(id(function),)]

    def _lambda(self, node: Node, scope: _FlowScope) -> Paths:
        parameters = syntax.parameters(node)
        # Defaults are evaluated at the call, where any scope may be in force.
        self.use([default for _, _, default in parameters], replace(scope, binders=()))
        binders = tuple(self._bind(node, parameter, NOTHING) for parameter, _, _ in parameters)
        result = self.block(node["body"], _FlowScope(scope.package, "lambda", binders))
        self.hold((id(node),), result)
        if not _is_loose(node["return_ty"]):
            self.escape(result)
        return result

    def _anonymous_lambda(self, node: Node, scope: _FlowScope) -> Paths:
        self.escape(self._lambda(node, scope))
        return NOTHING

    def _loop(self, binder: Node, variables: list[Node], over: Paths, scope: _FlowScope) -> _FlowScope:
        entries = self.under(over, ANY)
        # Of two variables the first is the key or index. A lone one is a map's key, or a list's entry.
        holds = [self.under(over, ENTRY)] if len(variables) == 1 else [NOTHING, entries]
        binders = [self._bind(binder, each, paths) for each, paths in zip(variables, holds, strict=True)]
        return replace(scope, binders=(*scope.binders, *binders))

    def _comprehension(self, node: Node, scope: _FlowScope) -> Paths:
        clauses = node["generators"]
        for index, clause in enumerate(clauses):
            over = self.value(clause["iter"], _unsure(scope, clauses[index:] if index else []))
            scope = self._loop(clause, clause["targets"], over, scope)
            self._test(clause["ifs"], _unsure(scope, clauses[index + 1 :]))
        if node["type"] == "ListComp":
            return self.listed(self.value(node["elt"], scope))
        self.use([node["entry"]["key"], node["entry"]["value"]], scope)
        return NOTHING

    def _quantifier(self, node: Node, scope: _FlowScope) -> Paths:
        over = self.value(node["target"], scope)
        if node["op"] not in ("All", "Any", "Map"):
            self.escape(over)
        scope = self._loop(node, node["variables"], over, scope)
        self._test(node["if_cond"], scope)
        (self._test if node["op"] in ("All", "Any") else self.use)(node["test"], scope)
        return NOTHING


def _unsure(scope: _FlowScope, clauses: list[Node]) -> _FlowScope:
    """Return the scope without the variables of later clauses, which a clause sees on every pass but its first."""
    names = {syntax.names(target)[0] for clause in clauses for target in clause["targets"]}
    return replace(scope, binders=tuple(binder for binder in scope.binders if binder[1] not in names))


def _key(node: Node) -> str:
    is_literal = node["type"] == "StringLit" and not node["is_long_string"] and not node["value"].startswith("\0")
    return node["value"] if is_literal else ANY


def _is_flat(node: Node) -> bool:
    """Return whether this is a literal that a map or list can equal only by being empty."""
    return node["type"] in ("NameConstantLit", "NumberLit", "StringLit") or [] in (node.get("items"), node.get("elts"))


def _is_loose(annotation: Node | None) -> bool:
    """Return whether the type is checked without a look inside the value, as `any`, `{str:}` and `[]` are."""
    match annotation:
        case {"type": "List", "value": {"inner_type": inner}} | {
            "type": "Dict",
            "value": {"key_type": None | {"value": "Str"}, "value_type": inner},
        }:
            annotation = inner
    return annotation is None or annotation["type"] == "Any"


def _is_plain_assignment(node: Node) -> bool:
    return _is_loose(node["ty"]) and not any(target["paths"] for target in node["targets"])
