"""Evaluates expressions, and notes each line and each branch that it passes."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from function.common.errors import SourceLocation
from function.engine.causes import UNKNOWN, Decision
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import Node
from function.engine.worker.tracing import builtins, operators, values
from function.engine.worker.tracing.scopes import EvaluationScope
from function.engine.worker.tracing.values import APPENDED, NONE, UNDEFINED, Causes, List, Map, Value
from function.objects.fieldpath import FieldPath

MISTAKES = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)

_CONSTANTS = {"True": True, "False": False, "None": None, "Undefined": UNDEFINED}
_UNITS = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3} | {
    f"{letter}{suffix}": float(base**power)
    for power, letter in enumerate("KMGTP", 1)
    for suffix, base in (("", 1000), ("i", 1024))
}


class Expressions:
    def __init__(self, reverse: frozenset[Decision]) -> None:
        """The decisions in `reverse` go the other way, and such a loop runs once more."""
        self._reverse = reverse
        self.lines: Counter[SourceLocation] = Counter()
        self.branches: Counter[tuple[SourceLocation, int, bool]] = Counter()
        self.decisions: set[Decision] = set()
        self.misses: dict[FieldPath, SourceLocation] = {}
        """Where a key of the options that is not there was first looked up."""
        self.failed_at: SourceLocation | None = None
        self._evaluators: dict[str, Callable[[Node, EvaluationScope], Value]] = {
            "Identifier": self._identifier,
            "StringLit": lambda node, scope: Value(node["value"], NONE, line_of(node, scope)),
            "NameConstantLit": lambda node, scope: Value(_CONSTANTS[node["value"]], NONE, line_of(node, scope)),
            "NumberLit": lambda node, scope: Value(_number(node), NONE, line_of(node, scope)),
            "JoinedString": self._joined,
            "Paren": lambda node, scope: self.evaluate(node["expr"], scope),
            "Unary": lambda node, scope: operators.unary(node["op"], self.evaluate(node["operand"], scope)),
            "Binary": self._binary,
            "Compare": self._compare,
            "If": self._conditional,
            "Selector": self._selector,
            "Subscript": self._subscript,
            "Call": self._call,
            "List": self._list,
            "Config": self.config,
            "ListComp": self._list_comprehension,
            "DictComp": self._map_comprehension,
            "Quant": self._quantifier,
            "Lambda": self.function,
            "Schema": self.instance,
        }

    def lookup(self, name: str, scope: EvaluationScope, *, has_member: bool) -> Value:
        raise NotImplementedError

    def function(self, node: Node, scope: EvaluationScope) -> Value:
        raise NotImplementedError

    def instance(self, node: Node, scope: EvaluationScope) -> Value:
        raise NotImplementedError

    def evaluate(self, node: Node, scope: EvaluationScope) -> Value:
        try:
            return self._evaluators[node["type"]](node, scope)
        except MISTAKES:
            if self._reverse:
                return Value(UNKNOWN)
            self.failed_at = self.failed_at or line_of(node, scope)
            raise

    def visit(self, node: Node, scope: EvaluationScope) -> SourceLocation:
        self.lines[line := line_of(node, scope)] += 1
        return line

    def decide(self, condition: Node, scope: EvaluationScope) -> tuple[bool, Causes]:
        value = self.evaluate(condition, scope)
        decision = self._decision(condition, scope, values.truth(value), values.shape(value))
        outcome = bool(decision.outcome) != (decision in self._reverse)
        self.branches[decision.place, decision.offset, outcome] += 1
        self.decisions.add(decision)
        return outcome, frozenset({decision})

    def _decision(self, node: Node, scope: EvaluationScope, outcome: bool | None, causes: Causes) -> Decision:
        text = scope.module.source(node)
        return Decision(self.visit(node, scope), text, outcome, values.reads(causes), node["start"])

    # Names, operators and calls

    def _identifier(self, node: Node, scope: EvaluationScope) -> Value:
        first, *members = syntax.names(node)
        value = self.lookup(first, scope, has_member=bool(members))
        for name in members:
            value = self._member(value, name, node, scope)
        return value

    def _selector(self, node: Node, scope: EvaluationScope) -> Value:
        value, names = self.evaluate(node["value"], scope), syntax.names(node["attr"])
        if node["has_question"] and not values.truth(value):
            is_map = isinstance(value.data, Map)
            return Value(None, self._member(value, names[0], node, scope).causes if is_map else values.shape(value))
        for name in names:
            value = self._member(value, name, node, scope)
        return value

    def _member(self, value: Value, name: str, node: Node, scope: EvaluationScope) -> Value:
        if isinstance(value.data, Map):
            self._note_miss(value, name, node, scope)
            return values.member(value, name)
        if isinstance(value.data, str | List) and value.data != UNKNOWN:
            return Value(lambda args, keywords: builtins.call(f".{name}", [value, *args], keywords))
        found: Value = value.data.member(name)
        return found

    def _note_miss(self, value: Value, key: str, node: Node, scope: EvaluationScope) -> None:
        if isinstance(value.data, Map) and key not in value.data.entries:
            for source in value.data.sources:
                self.misses.setdefault((*source, key), line_of(node, scope))

    def _subscript(self, node: Node, scope: EvaluationScope) -> Value:
        value = self.evaluate(node["value"], scope)
        if node["has_question"] and not values.truth(value) and not (node["index"] and type(value.data) is Map):
            return Value(None, values.shape(value))
        if node["index"]:
            found = operators.subscript(value, index := self.evaluate(node["index"], scope))
            self._note_miss(value, index.data, node, scope)
            return Value(None, found.causes) if node["has_question"] and not values.truth(value) else found
        bounds = [self.evaluate(node[it], scope) if node[it] else Value(None) for it in ("lower", "upper", "step")]
        return operators.sliced(value, bounds)

    def _joined(self, node: Node, scope: EvaluationScope) -> Value:
        texts, parts = [], []
        for each in node["values"]:
            parts.append(part := self.evaluate(each["value"] if each["type"] == "FormattedValue" else each, scope))
            if encoding := (each.get("format_spec") or "").strip("# ").lower():
                part = builtins.call(f"{encoding}.encode", [part], {})
            texts.append(builtins.text_of(part))
        return Value("".join(texts), values.everything(parts))

    def _binary(self, node: Node, scope: EvaluationScope) -> Value:
        left, name = self.evaluate(node["left"], scope), node["op"]
        if name == "As":
            return left
        if name not in ("And", "Or"):
            return operators.binary(name, left, self.evaluate(node["right"], scope))
        if values.truth(left) == (name == "Or"):
            return left
        return self.evaluate(node["right"], scope).because(values.shape(left))

    def _compare(self, node: Node, scope: EvaluationScope) -> Value:
        left, result = self.evaluate(node["left"], scope), Value(True)
        for name, each in zip(node["ops"], node["comparators"], strict=True):
            if result.data:
                result = operators.compare(name, left, left := self.evaluate(each, scope)).because(result.causes)
        return result

    def _conditional(self, node: Node, scope: EvaluationScope) -> Value:
        outcome, causes = self.decide(node["cond"], scope)
        return self.evaluate(node["body" if outcome else "orelse"], scope).because(causes)

    def _call(self, node: Node, scope: EvaluationScope) -> Value:
        function = self.evaluate(node["func"], scope)
        result: Value = function.data(*self.arguments(node["args"], node["keywords"], scope))
        return result.because(function.causes)

    def arguments(
        self, args: list[Node], keywords: list[Node], scope: EvaluationScope
    ) -> tuple[list[Value], dict[str, Value]]:
        def given(node: Node) -> Value:
            value = self.evaluate(node, scope)
            return value if value.line or isinstance(value.data, Map | List) else value.at(line_of(node, scope))

        return list(map(given, args)), {syntax.names(each["arg"])[0]: given(each["value"]) for each in keywords}

    # Lists and maps

    def _list(self, node: Node, scope: EvaluationScope) -> Value:
        self._extend(made := List([]), node["elts"], scope, NONE)
        return Value(made, NONE, line_of(node, scope))

    def _extend(self, made: List, elements: list[Node], scope: EvaluationScope, causes: Causes) -> None:
        for each in elements:
            if each["type"] == "ListIfItem":
                outcome, decided = self.decide(each["if_cond"], scope)
                made.order |= decided
                self._extend(made, each["exprs"] if outcome else _else_elements(each), scope, causes | decided)
            elif each["type"] == "Starred":
                self.visit(each, scope)
                value = self.evaluate(each["value"], scope)
                made.order |= values.shape(value)
                pairs = operators.entries(value) if values.truth(value) else []
                made.items += (pair[not isinstance(value.data, Map)].because(causes) for pair in pairs)
            else:
                made.items.append(self._element(each, scope).because(causes))

    def _element(self, node: Node, scope: EvaluationScope) -> Value:
        line, value = self.visit(node, scope), self.evaluate(node, scope)
        return value if value.line and isinstance(value.data, Map) else value.at(line)

    def config(self, node: Node, scope: EvaluationScope, causes: Causes = NONE) -> Value:
        keys: dict[str, Value] = {}
        self._fill(made := Map(), node["items"], scope.inner(keys, "keys"), keys, causes)
        return Value(made, NONE, line_of(node, scope))

    def _fill(
        self, made: Map, entries: list[Node], scope: EvaluationScope, keys: dict[str, Value], causes: Causes
    ) -> None:
        for entry in entries:
            node, operator = entry["value"], entry["operation"]
            if node["type"] == "ConfigIfEntry":
                outcome, decided = self.decide(node["if_cond"], scope)
                otherwise = syntax.else_entries(node)
                taken, left = (node["items"], otherwise) if outcome else (otherwise, node["items"])
                for path in written_paths(left):
                    made.skip(path, decided)
                self._fill(made, taken, scope, keys, causes | decided)
                continue
            line = self.visit(entry["key"] or node, scope)
            if operator == "Union" and node["type"] == "Config":  # Its causes say nothing of the keys that it lacks.
                value = self.config(node, scope, causes).at(line)
            else:
                value = self.evaluate(node, scope).because(causes).at(line)
            if entry["key"]:
                key = self._put(made, entry["key"], value, operator, scope)
                keys[key] = made.entries[key]
            else:
                made.update(value)

    def _put(self, made: Map, key: Node, value: Value, operator: str, scope: EvaluationScope) -> str:
        is_indexed = key["type"] == "Subscript" and key["value"]["type"] == "Identifier" and _is_number(key["index"])
        label = key["value"] if is_indexed else key
        if label["type"] == "Identifier":
            first, *rest = syntax.names(label)
            outer: EvaluationScope | None = scope
            while (holder := outer and outer.holder(first)) and holder.kind == "keys":
                outer = holder.outer
            name = self.lookup(first, holder, has_member=False) if holder and holder.kind == "loop" else Value(first)
        else:
            name, rest = self.evaluate(label, scope), []
        if is_indexed:
            path = [*map(Value, rest), self.evaluate(key["index"], scope)]
            change = partial(values.combined, new=value, operator=operator)
            made.entries[name.data] = operators.assigned(made.entries[name.data], path, change)
            return str(name.data)
        for segment in reversed(rest):
            value, operator = Value(Map({segment: value}, {segment: operator}), NONE, value.line), "Union"
        _put_computed(made, name, value, operator)
        return str(name.data)

    # Loops

    def _iterations(
        self, clauses: list[Node], scope: EvaluationScope, made: List
    ) -> Iterator[tuple[EvaluationScope, Causes]]:
        """Yield the scope and the causes of each pass that the filters let through. `made.order` gets all causes."""
        if not clauses:
            yield scope, NONE
            return
        value = self.evaluate(clauses[0]["iter"], scope)
        for inner, causes, _ in self._passes(value, clauses[0]["iter"], clauses[0]["targets"], scope, made):
            for condition in clauses[0]["ifs"]:
                outcome, decided = self.decide(condition, inner)
                made.order |= decided
                causes |= decided
                if not outcome:
                    break
            else:
                yield from ((last, causes | more) for last, more in self._iterations(clauses[1:], inner, made))

    def _passes(
        self, value: Value, node: Node, targets: list[Node], scope: EvaluationScope, made: List
    ) -> Iterator[tuple[EvaluationScope, Causes, tuple[Value, Value]]]:
        shape = values.shape(value)
        loop = self._decision(node, scope, None, frozenset(each for each in shape if type(each) is not Decision))
        made.order |= shape | {loop}
        names = [syntax.names(each)[0] for each in targets]
        for pair in operators.entries(value) + [(Value(UNKNOWN), Value(UNKNOWN))] * (loop in self._reverse):
            bound = pair if len(names) > 1 else [pair[not isinstance(value.data, Map)]]
            yield scope.inner(dict(zip(names, bound, strict=True)), "loop"), frozenset({loop}), pair

    def _list_comprehension(self, node: Node, scope: EvaluationScope) -> Value:
        made = List([])
        for inner, causes in self._iterations(node["generators"], scope, made):
            made.items.append(self._element(node["elt"], inner).because(causes))
        return Value(made, NONE, line_of(node, scope))

    def _map_comprehension(self, node: Node, scope: EvaluationScope) -> Value:
        made, passes, entry = Map(), List([]), node["entry"]
        for inner, causes in self._iterations(node["generators"], scope, passes):
            value = self.evaluate(entry["value"], inner).because(causes).at(self.visit(entry["key"], inner))
            _put_computed(made, self.evaluate(entry["key"], inner), value, entry["operation"])
        made.unset += (((), passes.order),)
        return Value(made, NONE, line_of(node, scope))

    def _quantifier(self, node: Node, scope: EvaluationScope) -> Value:
        target, kind, made, kept = self.evaluate(node["target"], scope), node["op"], List([]), Map()
        for inner, _, (key, item) in self._passes(target, node["target"], node["variables"], scope, made):
            applies, causes = self.decide(node["if_cond"], inner) if node["if_cond"] else (True, NONE)
            if kind == "Map":
                made.items += [self._element(node["test"], inner).because(causes)] if applies else []
            elif kind == "Filter":
                passes, decided = self.decide(node["test"], inner) if applies else (True, NONE)
                causes |= decided
                if passes:
                    made.items.append(item.because(causes))
                    kept.entries[key.data] = made.items[-1]
            elif applies:
                test = self.evaluate(node["test"], inner)
                causes |= values.shape(test)
                if values.truth(test) == (kind == "Any"):
                    return Value(kind == "Any", made.order | causes)
            made.order |= causes
        if kind == "Filter" and isinstance(target.data, Map):
            return Value(Map(kept.entries, target.data.operators, (((), made.order),)))
        return Value(made) if kind in ("Map", "Filter") else Value(kind == "All", made.order)


def line_of(node: Node, scope: EvaluationScope) -> SourceLocation:
    return SourceLocation(scope.module.path, node["line"])


def written_paths(entries: list[Node]) -> Iterator[FieldPath]:
    """Yield the paths that the entries of a map may write. The empty one stands for any."""
    for entry in entries:
        key, node = entry["key"] or {"type": ""}, entry["value"]
        if node["type"] == "ConfigIfEntry":
            yield from written_paths(node["items"] + syntax.else_entries(node))
            continue
        is_named = key["type"] in ("Identifier", "StringLit")
        path = () if not is_named else tuple(syntax.names(key)) if "names" in key else (key["value"],)
        if entry["operation"] == "Union" and node["type"] == "Config" and (is_named or not entry["key"]):
            yield from (path + below for below in written_paths(node["items"]))
        else:
            yield (*path, APPENDED) if path and entry["operation"] == "Insert" else path


def _put_computed(made: Map, key: Value, value: Value, operator: str) -> None:
    causes = values.choosing(key.causes)
    made.put(key.data, value.because(causes), operator)
    made.unset += (((), causes),) if causes else ()


def _else_elements(node: Node) -> list[Node]:
    """Return what follows `else` in a list, or the `elif` that stands there."""
    other = node["orelse"]
    return [] if not other else other["elts"] if other["type"] == "List" else [other]


def _is_number(node: Node | None) -> bool:
    return bool(node and node.get("operand", node)["type"] == "NumberLit")


def _number(node: Node) -> Any:
    return node["value"]["value"] * _UNITS.get(node["binary_suffix"], 1)
