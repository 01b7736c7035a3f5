"""Runs a program's statements: those of its packages, its lambdas and its schemas."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from function.engine.causes import Decision
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, ParsedPackage
from function.engine.worker.frontend.schemas import Schema, Schemas
from function.engine.worker.frontend.syntax import Node
from function.engine.worker.tracing import builtins, operators, values
from function.engine.worker.tracing.expressions import Expressions, line_of, written_paths
from function.engine.worker.tracing.scopes import EvaluationScope, LazyVariables, Suite, TracedStatement
from function.engine.worker.tracing.values import APPENDED, NONE, UNDEFINED, Causes, List, Map, Value
from function.objects.fieldpath import FieldPath

_READING = ("read", "exists", "glob", "size", "abs")

_Arguments = tuple[list[Value], dict[str, Value]]


@dataclass
class ParsedProgram:
    """A program's syntax, which all of its runs share. A package that only declares schemas is parsed file by file."""

    packages: list[ParsedPackage]
    folders: dict[str, str]
    """What `file.modpath` and `file.workdir` give."""
    schemas: Schemas = field(default_factory=lambda: Schemas([]))
    _suites: dict[Any, Suite] = field(default_factory=dict)
    _named: dict[tuple[Module, tuple[str, ...]], Schema | None] = field(default_factory=dict)

    def suite(self, key: Any, bodies: Callable[[], list[tuple[ParsedPackage, Module, list[Node]]]]) -> Suite:
        if key not in self._suites:
            self._suites[key] = Suite()
            for each in bodies():
                self._suites[key].add(*each)
        return self._suites[key]

    def schema(self, place: EvaluationScope | TracedStatement, names: list[str]) -> Schema | None:
        if (key := (place.module, tuple(names))) not in self._named:
            self._named[key] = self.schemas.named(place.package, place.module, names)
        return self._named[key]


class _Imported(NamedTuple):
    member: Callable[[str], Value]


class _Constructor(NamedTuple):
    """Makes an instance again, with a map merged into its configuration."""

    run: "Retracing"
    schema: Schema
    arguments: _Arguments
    config: Value

    @property
    def name(self) -> str:
        return str(self.schema.node["name"])

    def __call__(self, more: Value) -> Value:
        return self.run.make(self.schema, self.arguments, values.union(self.config, more))


class Retracing(Expressions):
    def __init__(
        self, source: ParsedProgram, options: Mapping[str, Value], reverse: frozenset[Decision] = NONE
    ) -> None:
        super().__init__(reverse)
        self._source, self._options = source, options
        self._globals: dict[ParsedPackage, LazyVariables] = {}
        self.may_read_files = not reverse
        self.stream: Value | None = None
        """What `manifests.yaml_stream` was given."""

    def variables(self, package: ParsedPackage) -> LazyVariables:
        if package not in self._globals:
            modules = [] if package.is_passive else package.modules
            suite = self._source.suite(package, lambda: [(package, each, each.tree["body"]) for each in modules])
            self._globals[package] = LazyVariables(suite, lambda each, own: self._perform(each, own, self._top(each)))
        return self._globals[package]

    def _top(self, place: TracedStatement | Schema) -> EvaluationScope:
        return EvaluationScope(place.package, place.module, self.variables(place.package))

    def lookup(self, name: str, scope: EvaluationScope, *, has_member: bool) -> Value:
        holder = scope.holder(name)
        if has_member and not (holder and holder.outer) and (imported := scope.package.imported(scope.module, name)):
            return Value(_Imported(partial(self._exported, imported, scope)))
        if holder:
            return holder.variables.get(name) or Value(UNDEFINED)
        if schema := self._source.schema(scope, [name]):
            return Value(lambda *arguments: self.make(schema, arguments, Value(Map())))
        if name not in syntax.BUILTINS:
            return Value(UNDEFINED)
        return Value(self._option if name == "option" else partial(builtins.call, name))

    def _exported(self, package: ParsedPackage | str, scope: EvaluationScope, name: str) -> Value:
        if isinstance(package, ParsedPackage):
            return self.lookup(
                name, EvaluationScope(package, package.modules[0], self.variables(package)), has_member=False
            )
        if package == "file":
            return Value(partial(self._file, name, scope))
        if (package, name) == ("manifests", "yaml_stream"):
            return Value(self._yaml_stream)
        return Value(partial(builtins.call, f"{package}.{name}"))

    def _file(self, name: str, scope: EvaluationScope, args: list[Value], keywords: dict[str, Value]) -> Value:
        """Call a function of `file`. The guards are in the program that KCL ran, so only its reads are done again."""
        if path := (self._source.folders | {"current": scope.module.path}).get(name):
            return Value(path)
        if name == "read_env":
            return values.member(self._options["env"], args[0].data)
        if name not in _READING or not self.may_read_files:
            raise ValueError(f"file.{name} is not retraced")
        return builtins.call(f"file.{name}", args, keywords)

    def _yaml_stream(self, args: list[Value], keywords: dict[str, Value]) -> Value:
        self.stream = args[0] if args else keywords["values"]
        return Value(None)

    def _option(self, args: list[Value], keywords: dict[str, Value]) -> Value:
        given = dict(zip(("key", "type", "required", "default"), args, strict=False)) | keywords
        if (found := self._options.get(given["key"].data)) is None:
            return given.get("default", Value(None))
        kind = given.get("type", Value("")).data
        return builtins.call(kind, [found], {}) if kind in ("str", "int", "float") else found

    # Statements

    def _perform(self, statement: TracedStatement, own: LazyVariables, scope: EvaluationScope) -> Value | None:
        """Do a statement, and return its value. That of an `if` is the outcome of its condition."""
        node, causes = statement.node, NONE
        for guard, wanted in statement.guards:
            outcome = own.run(guard) or Value(None)
            causes |= outcome.causes
            if outcome.data is not wanted:
                _skip(node, own.values, causes, partial(self._outer, scope))
                return None
        match node["type"]:
            case "If":
                return Value(*self.decide(node["cond"], scope))
            case "Expr":
                line = self.visit(node, scope)
                value = self.evaluate(node["exprs"][-1], scope).because(causes)
                return value if value.line else value.at(line)
            case "Assert":
                line = self.visit(node, scope)
                applies = not node["if_cond"] or self.decide(node["if_cond"], scope)[0]
                if applies and not values.truth(self.evaluate(node["test"], scope)) and not self._reverse:
                    self.failed_at = self.failed_at or line
                    raise AssertionError
            case "Schema":
                schema = self._source.schema(statement, [node["name"]])
                own.values[node["name"]] = Value(lambda *given: self.make(schema, given, Value(Map())))  # type: ignore[arg-type]
            case "Assign" | "AugAssign" | "Unification" | "SchemaAttr" if node["value"]:
                return self._assign(node, own.values, scope, causes)
        return None

    def _assign(self, node: Node, variables: dict[str, Value], scope: EvaluationScope, causes: Causes) -> Value:
        line, (operator, operand) = self.visit(node, scope), _operation(node)
        if operator == "BitOr" and operand.get("type") == "Config":
            new = self.config(operand, scope, causes)
        else:
            new = (self.evaluate if "type" in operand else self.instance)(operand, scope).because(causes)

        def change(old: Value) -> Value:
            value = operators.binary(operator, old, new) if operator else new
            value = self._convert(value, node.get("ty"), scope)
            return value if value.line and isinstance(value.data, Map) else value.at(line)

        for target in _targets(node):
            name = syntax.name(target["name"])
            path = [
                Value(syntax.name(each["value"])) if each["type"] == "Member" else self.evaluate(each["value"], scope)
                for each in target["paths"]
            ]
            old = variables.get(name) or (self._outer(scope, name) if path or operator else Value(UNDEFINED))
            variables[name] = operators.assigned(old, path, (lambda old: change(old).at(line)) if path else change)
        return variables[name]

    def _outer(self, scope: EvaluationScope, name: str) -> Value:
        """Return what a name means before a lambda has assigned it."""
        is_local = scope.outer and scope.kind != "schema" and scope.outer.holder(name)
        return self.lookup(name, scope.outer, has_member=False) if scope.outer and is_local else Value(UNDEFINED)

    # Lambdas and schemas

    def function(self, node: Node, scope: EvaluationScope) -> Value:
        suite = self._source.suite(id(node), lambda: [(scope.package, scope.module, node["body"])])

        def call(args: list[Value], keywords: dict[str, Value]) -> Value:
            own = LazyVariables(suite, lambda statement, _: self._perform(statement, own, inner))
            own.values = self._parameters(node, (args, keywords), scope)
            inner, result = scope.inner(own.values), Value(None)
            for statement in suite.statements:
                if (value := own.run(statement)) is not None and statement.node["type"] != "If":
                    result = value
            return self._convert(result, node["return_ty"], scope)

        return Value(call)

    def _parameters(self, node: Node, arguments: _Arguments, scope: EvaluationScope) -> dict[str, Value]:
        declared = syntax.parameters(node)
        names = [syntax.names(parameter)[0] for parameter, _, _ in declared]
        given = dict(zip(names, arguments[0], strict=False)) | arguments[1]
        for name, (_, kind, default) in zip(names, declared, strict=True):
            value = given.get(name) or (self.evaluate(default, scope) if default else Value(None))
            given[name] = self._convert(value, kind, scope)
        return given

    def instance(self, node: Node, scope: EvaluationScope) -> Value:
        config, names = self.evaluate(node["config"], scope), syntax.names(node["name"])
        if schema := self._source.schema(scope, names):
            made = self.make(schema, self.arguments(node["args"], node["kwargs"], scope), config)
            return made._replace(line=line_of(node, scope))
        if alias := self._alias(names, scope):
            return self._convert(config, *alias)
        return values.union(self.evaluate({**node["name"], "type": "Identifier"}, scope), config)

    def make(self, schema: Schema, arguments: _Arguments, config: Value) -> Value:
        suite = self._source.suite(schema, lambda: [(it.package, it.module, it.node["body"]) for it in schema.bodies])
        given, parameters = config.data, self._parameters(schema.node, arguments, self._top(schema))

        def perform(statement: TracedStatement, own: LazyVariables) -> Value | None:
            return self._perform(statement, own, self._top(statement).inner(parameters).inner(own, "schema"))

        def configured(name: str, default: Value) -> Value:
            value = given.entries.get(name)
            operator = given.operators.get(name, "Union")
            value = values.combined(default, value, operator) if value else default.because(given.lacks(name))
            typed = next((each for each in reversed(suite.writes[name]) if each.node.get("ty")), None)
            return self._convert(value, typed.node["ty"], self._top(typed)) if typed else value

        replaced = {name for name, operator in given.operators.items() if operator == "Override"}
        attributes = LazyVariables(suite, perform, configured, replaced)
        entries = {name: attributes.get(name) for name in suite.writes}
        made = Map(entries, given.operators, given.unset, given.sources, _Constructor(self, schema, arguments, config))
        for statement in suite.statements:
            if statement.node["type"] in ("If", "Assert"):
                attributes.run(statement)
        for key in [key for key in given.entries if key not in made.entries]:
            made.entries[key] = given.entries[key]
            for body in [each for each in schema.bodies if each.node["index_signature"]][-1:]:
                kind = body.node["index_signature"]["value_ty"]
                made.entries[key] = self._convert(given.entries[key], kind, self._top(body))
        return Value(made, config.causes, config.line)

    def _convert(self, value: Value, kind: Node | None, scope: EvaluationScope) -> Value:
        """Return the value with each map made an instance, where its declared type is a schema."""
        data = value.data
        if not kind or not isinstance(data, Map | List) or (isinstance(data, Map) and data.remake):
            return value
        match kind["type"], data:
            case "List", List():
                inner = [self._convert(each, kind["value"]["inner_type"], scope) for each in data.items]
                return value._replace(data=List(inner, data.order))
            case "Dict", Map():
                inside = {k: self._convert(v, kind["value"]["value_type"], scope) for k, v in data.entries.items()}
                return value._replace(data=Map(inside, data.operators, data.unset, data.sources))
            case "Union", _:
                fitting = (each for each in kind["value"]["type_elements"] if self._fits(data, each, scope))
                return self._convert(value, next(fitting, None), scope)
            case "Named", _ if alias := self._alias(syntax.names(kind["value"]), scope):
                return self._convert(value, *alias)
            case "Named", Map() if it := self._source.schema(scope, syntax.names(kind["value"])):
                return self.make(it, ([], {}), value)
        return value

    def _fits(self, data: Map | List, kind: Node, scope: EvaluationScope) -> bool:
        if kind["type"] != "Named":
            return kind["type"] in ("Any", "List" if isinstance(data, List) else "Dict")
        if not (schema := self._source.schema(scope, syntax.names(kind["value"]))):
            return True
        required = {it["name"] for it in schema.declarations() if not it["is_optional"] and not it["value"]}
        is_open = any(body.node["index_signature"] for body in schema.bodies)
        return (
            isinstance(data, Map) and required <= set(data.entries) and (is_open or set(data.entries) <= schema.visible)
        )

    def _alias(self, names: list[str], scope: EvaluationScope) -> tuple[Node, EvaluationScope] | None:
        """Return the type that a name stands for, and where that is written."""
        home = scope.package.imported(scope.module, names[0]) if names[1:] else scope.package
        if not isinstance(home, ParsedPackage) or self._source.schema(scope, names):
            return None
        for module, node in home.statements():
            if node["type"] == "TypeAlias" and node["type_name"]["names"] == names[-1:]:
                return node["ty"], EvaluationScope(home, module, self.variables(home))
        return None


def _targets(node: Node) -> list[Node]:
    return [{"name": node["name"], "paths": []}] if node["type"] == "SchemaAttr" else syntax.targets(node)


def _operation(node: Node) -> tuple[str, Node]:
    """Return the operator with which `x += y` or `x = x + y` builds on the old value, if any, and the operand."""
    value = node["value"]
    if node["type"] == "Assign" and value["type"] == "Binary" and value["op"] in ("Add", "BitOr"):
        (target, *others), left = node["targets"], value["left"]
        if not others and not target["paths"] and left.get("names") == [target["name"]]:
            return value["op"], value["right"]
    operator = "BitOr" if node["type"] == "Unification" else node.get("op")
    return operator if operator and operator != "Assign" else "", value


def _skip(node: Node, variables: dict[str, Value], causes: Causes, outer: Callable[[str], Value]) -> None:
    """Note on each variable that a statement would have changed why it did not."""
    for target in _targets(node) if node.get("value") else ():
        name, (operator, operand) = syntax.name(target["name"]), _operation(node)
        members = [each["value"] for each in target["paths"]]
        path = tuple(map(syntax.name, members)) if all(isinstance(each, str) for each in members) else None
        below: list[FieldPath] = [(APPENDED,)] if operator == "Add" else [()]
        if operator == "BitOr" and operand.get("type") == "Config":
            below = list(written_paths(operand["items"]))
        for each in below:
            old = variables.get(name) or outer(name)
            variables[name] = values.skipped(old, () if path is None else path + each, causes)
