"""Works out which paths into the options a program can read.

Each expression stands for the set of option paths that its value may *be*. Member access, indexing, loops, conditions,
variables and calls of named lambdas are followed. A path that reaches anything else, a kind of node that is unknown
here included, *escapes* and is read whole. The order of statements is ignored, and passes repeat until none adds.

KCL's scoping is not lexical. A name is looked up through the scopes of the callers too, and a closure's variable can
take the place of any other of its name: a global, `package.name`, even the lambda's own parameter. So a name stands for
every variable of that name in the program, unless the program has no closure and the name is bound right there.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Any, Literal

from function.engine.options.reads import ANY, ENTRY, KeyPath
from function.engine.worker.analysis import syntax
from function.engine.worker.analysis.bindings import Bindings
from function.engine.worker.analysis.syntax import MAIN, Node

Paths = frozenset[KeyPath]
_NOTHING: Paths = frozenset()

# Past these, paths are read whole. They end the growth from a statement such as `_x = _x.next`.
_LONGEST_PATH = 12
_MOST_PATHS = 200
_MOST_PASSES = 40

_CONDITIONS = ("cond", "if_cond", "ifs", "test")  # The fields of any node whose value is only tested for truth.
_SHALLOW_BUILTINS = ("bool", "isnullish", "len", "typeof")
_MEMBERSHIP = "\0in"  # A named key under a list has the list read whole, which `in` needs.
_ANYWHERE = "\0anywhere"  # In place of a package: every variable, parameter and loop variable of a name.
_LIST_OF = "\0list"  # In front of a path: a list that a comprehension made, whose entries may be that path.


@dataclass(frozen=True)
class _Scope:
    package: str
    place: Literal["top", "lambda", "schema"] = "top"
    binders: tuple[tuple[int, str], ...] = ()  # What the innermost lambda has bound here, by binding node.


def reads(
    packages: dict[str, list[Node]], bindings: Bindings, output: Iterable[str], elsewhere: Iterable[str]
) -> set[tuple[KeyPath, bool]]:
    """Return the paths, each with whether it is read whole.

    `output` names the variables that reach the output, and `elsewhere` the names used by packages that are left out.
    """
    flow = _Flow(bindings)
    for _ in range(_MOST_PASSES):
        flow.changed = False
        for package, modules in packages.items():
            for module in modules:
                flow.block(module["body"], _Scope(package))
        if not flow.changed:
            for name in output:
                flow.escape(flow.held[MAIN, name])
            for name in {*elsewhere, *bindings.in_schemas}:
                flow.escape(flow.held[_ANYWHERE, name])
                for function in bindings.lambdas_named(name):
                    flow.escape(flow.held[(id(function),)])
            return {(path, False) for path in flow.touched} | {(path, True) for path in flow.escaped}
    return {((), True)}


class _Flow:
    def __init__(self, bindings: Bindings) -> None:
        self.bindings = bindings
        self.touched: set[KeyPath] = set()
        self.escaped: set[KeyPath] = set()
        # By (package, variable), (binder, local), (_ANYWHERE, name) and (lambda,) for its result.
        self.held: defaultdict[tuple[Any, ...], Paths] = defaultdict(frozenset)
        self.changed = False
        self._followed: dict[str, Callable[[Node, _Scope], Paths]] = {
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
        }

    def escape(self, paths: Paths) -> None:
        self.escaped.update(tuple(dropwhile(_LIST_OF.__eq__, path)) for path in paths)

    def _hold(self, key: tuple[Any, ...], paths: Paths) -> None:
        if len(self.held[key] | paths) > _MOST_PATHS:
            self.escape(paths)
        elif not paths <= self.held[key]:
            self.held[key] |= paths
            self.changed = True

    def _bind(self, binder: Node, local: Node, paths: Paths) -> tuple[int, str]:
        name = syntax.names(local)[0]
        self._hold((id(binder), name), paths)
        self._hold((_ANYWHERE, name), paths)
        return id(binder), name

    def _variable(self, name: str, scope: _Scope) -> Paths:
        bound = [self.held[binder] for binder in scope.binders if binder[1] == name]
        if self.bindings.has_closures or not bound:
            return self.held[_ANYWHERE, name]
        return self.held[scope.package, name].union(*bound)  # A lazy assignment lands in the scope that asked for it.

    def _under(self, paths: Paths, key: str) -> Paths:
        made = frozenset(path for path in paths if path[:1] == (_LIST_OF,))
        longer = frozenset((*path, key) for path in self._short(paths - made))
        self.touched |= longer
        if key in (ANY, ENTRY):
            return longer | {path[1:] for path in made}
        self.escape(made)
        return longer

    def _short(self, paths: Paths) -> Paths:
        too_long = frozenset(path for path in paths if len(path) >= _LONGEST_PATH)
        self.escape(too_long)
        return paths - too_long

    def _members(self, paths: Paths, members: list[str]) -> Paths:
        for member in members:
            paths = _NOTHING.union(*(self._under(paths, key) for key in {member, syntax.name(member)}))
        return paths

    # Statements

    def block(self, body: list[Node], scope: _Scope) -> Paths:
        """Return what the last statement gives, which is a lambda's result."""
        result = _NOTHING
        for statement in body:
            result = self._statement(statement, scope)
        return result

    def _statement(self, node: Node, scope: _Scope) -> Paths:
        match node["type"]:
            case "If":
                self.value(node["cond"], scope)
                return self.block(node["body"], scope) | self.block(node["orelse"], scope)
            case "Expr" if scope.place == "lambda":
                return _NOTHING.union(*(self.value(each, scope) for each in node["exprs"]))
            case "Assign" if self.bindings.is_definition(node["value"]):
                self._lambda(node["value"], scope)
            case "Assign" if scope.place != "schema" and _is_plain_assignment(node):
                paths = self.value(node["value"], scope)
                for name in syntax.assigned(node):
                    self._hold((scope.package, name), paths)
                    self._hold((_ANYWHERE, name), paths)
                return paths
            case "Schema":
                self.block(node["body"], replace(scope, place="schema"))
                self.use({**node, "type": None, "body": None}, replace(scope, place="schema"))
            case _:
                for name in syntax.assigned(node):
                    self.escape(self._variable(name, scope))
                self.use({**node, "type": None}, scope)
        return _NOTHING

    # Expressions

    def use(self, tree: Any, scope: _Scope) -> None:
        """Let the value of every expression in the tree escape."""
        if isinstance(tree, list):
            for item in tree:
                self.use(item, scope)
        elif isinstance(tree, dict):
            self.escape(self.value(tree, scope))

    def value(self, node: Node, scope: _Scope) -> Paths:
        # A name has no type where only a name can stand, as in `base {…}`.
        kind = node.get("type") or ("Identifier" if "names" in node else "")
        if kind in self._followed:
            return self._followed[kind](node, scope)
        for field, child in node.items():
            if field in _CONDITIONS:
                self._test(child, scope)
            elif not syntax.is_label(node, field):
                self.use(child, scope)
        return _NOTHING

    def _test(self, tree: Node | list[Node] | None, scope: _Scope) -> None:
        for node in tree if isinstance(tree, list) else [tree] if tree else []:
            self.value(node, scope)

    def _identifier(self, node: Node, scope: _Scope) -> Paths:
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

    def _subscript(self, node: Node, scope: _Scope) -> Paths:
        paths = self.value(node["value"], scope)
        self.use([node["index"], node["lower"], node["upper"], node["step"]], scope)
        if node["index"] is None:
            self.escape(paths)
            return _NOTHING
        return self._under(paths, _key(node["index"]))

    def _choice(self, node: Node, scope: _Scope) -> Paths:
        self.value(node["cond"], scope)
        return self.value(node["body"], scope) | self.value(node["orelse"], scope)

    def _binary(self, node: Node, scope: _Scope) -> Paths:
        paths = self.value(node["left"], scope) | self.value(node["right"], scope)
        if node["op"] in ("And", "Or"):
            return paths
        self.escape(paths)
        return _NOTHING

    def _unary(self, node: Node, scope: _Scope) -> Paths:
        (self._test if node["op"] == "Not" else self.use)(node["operand"], scope)
        return _NOTHING

    def _compare(self, node: Node, scope: _Scope) -> Paths:
        operands = [node["left"], *node["comparators"]]
        match node["ops"]:
            case ["In" | "NotIn"]:
                self.use(node["left"], scope)
                container = self.value(operands[1], scope)
                self._under(container, _key(node["left"]))
                self._under(container, _MEMBERSHIP)
            case ["Eq" | "NotEq" | "Is" | "IsNot"] if any(map(_is_flat, operands)):
                self._test(operands, scope)
            case _:
                self.use(operands, scope)
        return _NOTHING

    def _call(self, node: Node, scope: _Scope) -> Paths:
        callee, arguments = node["func"], node["args"]
        keywords = {syntax.names(keyword["arg"])[0]: keyword["value"] for keyword in node["keywords"]}
        name = syntax.names(callee) if callee["type"] == "Identifier" else []
        if name == ["option"]:
            self.use([arguments, *keywords.values()], scope)
            key = arguments[0] if arguments and "key" not in keywords else None
            paths = self._under(frozenset({()}), _key(key) if key else ANY)
            if len(arguments) > 1 or "type" in keywords:
                self.escape(paths)
            return paths
        if len(name) == len(arguments) == 1 and name[0] in _SHALLOW_BUILTINS and self.bindings.is_builtin(name[0]):
            self.use([*keywords.values()], scope)
            paths = self.value(arguments[0], scope)
            self._under(paths if name == ["len"] else _NOTHING, ANY)
            return _NOTHING
        if name and self.bindings.is_only_lambdas(callee, scope.package):
            given: dict[int | str, Paths] = {index: self.value(each, scope) for index, each in enumerate(arguments)}
            given |= {key: self.value(each, scope) for key, each in keywords.items() if each}
            functions = self.bindings.lambdas(callee, scope.package)
            return _NOTHING.union(*(self._apply(function, given) for function in functions))
        self.use([callee, arguments, *keywords.values()], scope)
        return _NOTHING

    def _apply(self, function: Node, given: dict[int | str, Paths]) -> Paths:
        for index, (parameter, annotation, _) in enumerate(_parameters(function)):
            paths = given.get(index, _NOTHING) | given.get(syntax.names(parameter)[0], _NOTHING)
            self._bind(function, parameter, paths)
            if not _is_loose(annotation):
                self.escape(paths)
        return self.held[(id(function),)]

    def _lambda(self, node: Node, scope: _Scope) -> Paths:
        parameters = _parameters(node)
        # Defaults are evaluated at the call, where any scope may be in force.
        self.use([default for _, _, default in parameters], replace(scope, binders=()))
        binders = tuple(self._bind(node, parameter, _NOTHING) for parameter, _, _ in parameters)
        result = self.block(node["body"], _Scope(scope.package, "lambda", binders))
        self._hold((id(node),), result)
        if not _is_loose(node["return_ty"]):
            self.escape(result)
        return result

    def _anonymous_lambda(self, node: Node, scope: _Scope) -> Paths:
        self.escape(self._lambda(node, scope))
        return _NOTHING

    def _loop(self, binder: Node, variables: list[Node], over: Paths, scope: _Scope) -> _Scope:
        entries = self._under(over, ANY)
        # Of two variables the first is the key or index. A lone one is a map's key, or a list's entry.
        holds = [self._under(over, ENTRY)] if len(variables) == 1 else [_NOTHING, entries]
        binders = [self._bind(binder, each, paths) for each, paths in zip(variables, holds, strict=True)]
        return replace(scope, binders=(*scope.binders, *binders))

    def _comprehension(self, node: Node, scope: _Scope) -> Paths:
        clauses = node["generators"]
        for index, clause in enumerate(clauses):
            over = self.value(clause["iter"], _unsure(scope, clauses[index:] if index else []))
            scope = self._loop(clause, clause["targets"], over, scope)
            self._test(clause["ifs"], _unsure(scope, clauses[index + 1 :]))
        if node["type"] == "ListComp":
            return frozenset((_LIST_OF, *path) for path in self._short(self.value(node["elt"], scope)))
        self.use([node["entry"]["key"], node["entry"]["value"]], scope)
        return _NOTHING

    def _quantifier(self, node: Node, scope: _Scope) -> Paths:
        over = self.value(node["target"], scope)
        if node["op"] not in ("All", "Any", "Map"):
            self.escape(over)
        scope = self._loop(node, node["variables"], over, scope)
        self._test(node["if_cond"], scope)
        (self._test if node["op"] in ("All", "Any") else self.use)(node["test"], scope)
        return _NOTHING


def _unsure(scope: _Scope, clauses: list[Node]) -> _Scope:
    """The clauses of a comprehension share one scope: one sees the variables of the later ones, but not at first."""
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


def _parameters(function: Node) -> list[tuple[Node, Node | None, Node | None]]:
    given = function["args"]
    return list(zip(given["args"], given["ty_list"], given["defaults"], strict=True)) if given else []
