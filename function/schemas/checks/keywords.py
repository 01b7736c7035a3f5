"""Checks a value by OpenAPI's keywords, as the API server reads them. In places that is not as JSON Schema does."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from function.common.errors import FunctionError
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.values import same
from function.schemas.cel.jobs import RuleResult, Search
from function.schemas.checks import formats, patterns
from function.schemas.structure import SchemaNode
from function.schemas.violations import Unchecked, Violation, duplicate, forbidden, required, unsupported, wrong_type

_Check = Callable[[SchemaNode, Any, FieldPath], Iterator[Violation | Unchecked]]

_INT64 = 2**63
_SAFE_STEPS = 20_000_000
_ROUNDING = 1e-9  # The relative error that the API server forgives in a whole number.
_WANTED = {
    "anyOf": "must validate at least one schema (anyOf)",
    "oneOf": "must validate one and only one schema (oneOf)",
}
_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def violations(node: SchemaNode, value: Any, old: Any = ABSENT, path: FieldPath = ()) -> list[Violation | Unchecked]:
    if value is old and not node.keeps_unknown:
        return []
    found = [violation for check in node.once(_checks) for violation in check(node, value, path)]
    if isinstance(value, dict | list):
        for step, child, entry, past in node.children(value, old):
            found += violations(child, entry, past, (*path, step))
    return [] if found and old is not ABSENT and node.is_unchanged(value, old) else found


def duplicates(root: SchemaNode, obj: Any) -> Iterator[Violation]:
    """Yield the second of each set of items that a set, or a list with keys, cannot tell apart."""
    for path, node, value in root.walk(obj):
        if isinstance(value, list) and node.list_type in ("set", "map"):
            seen: Counter[str] = Counter()
            for index, item in enumerate(value):
                if node.list_type == "map" and not isinstance(item, dict | None):
                    break  # Its wrong type is a violation already.
                seen[identity := node.identity(item)] += 1
                if seen[identity] == 2:
                    yield duplicate((*path, index), node.keys_of(item))


def _checks(node: SchemaNode) -> list[_Check]:
    by_keyword: dict[_Check, tuple[str, ...]] = {
        _type: ("type", "x-kubernetes-int-or-string"),
        _alternatives: ("allOf", "anyOf", "oneOf", "not"),
        _string: ("maxLength", "minLength", "pattern"),
        _format: ("format", "x-decoded-as"),
        _name: ("x-name",),
        _number: ("minimum", "maximum", "multipleOf"),
        _size: ("minItems", "maxItems", "minProperties", "maxProperties"),
        _enum: ("enum",),
        _fields: ("required", "additionalProperties"),
        _reference: ("$ref",),
    }
    return [check for check, keywords in by_keyword.items() if not node.keywords.keys().isdisjoint(keywords)]


def _reference(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Unchecked]:
    yield Unchecked(path, "", f"{node.place} has a $ref there, which the API server allows in no CRD")


def _type(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation]:
    name = _NAMES.get(type(value))
    if name == "integer" and not -_INT64 <= value < _INT64:
        name = "number"
    is_allowed = name in node.types or (name == "integer" and "number" in node.types)
    if node.types and not is_allowed and not (value is None and node.nullable):
        yield wrong_type(path, value, node.types)


def _string(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation | Unchecked]:
    if not isinstance(value, str):
        return
    get = node.keywords.get
    if len(value) > get("maxLength", math.inf):
        yield Violation(path, value, f"Too long: may not be more than {get('maxLength')} bytes", "too-long")
    elif len(value) < get("minLength", 0):
        yield Violation(path, value, f"should be at least {get('minLength')} chars long")
    elif pattern := get("pattern"):
        try:
            result = _search(pattern, value)
        except ValueError as error:
            raise FunctionError(f"{node.place}: {error}") from None
        if result.kind != "value":
            yield Unchecked(path, pattern, f"the search was stopped: {result.value}")
        elif not result.value:
            yield Violation(path, value, f"should match '{pattern}'")


def _search(pattern: str, text: str) -> RuleResult:
    """Search, in a process that can be stopped if need be: RE2 may take a step for each instruction and character."""
    if patterns.compiled(pattern).programsize * len(text) < _SAFE_STEPS:
        return RuleResult("value", patterns.matches(pattern, text))
    from function.schemas.cel.evaluator import evaluate

    return evaluate([Search(pattern, text)])[0]


def _format(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation]:
    decoded = node.keywords.get("x-decoded-as")
    name = decoded or node.keywords["format"]
    if isinstance(value, str) and not formats.accepts(name, value, native=bool(decoded)):
        yield Violation(path, value, f"must be of type {name}", "type" if decoded else "format")
    elif decoded == "int32" and isinstance(value, int) and not -(2**31) <= value < 2**31:
        yield Violation(path, value, "must fit in 32 bits", "type")


def _name(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation]:
    """Run the check of a name. It is a function, which only our own schemas of the built-in kinds can hold."""
    check = node.keywords["x-name"]
    if isinstance(value, str) and value and callable(check) and (rule := check(value)):
        yield Violation(path, value, rule)


def _number(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation]:
    if type(value) not in (int, float):
        return
    get = node.keywords.get
    for keyword, sign, words in (("Minimum", -1, "greater than"), ("Maximum", 1, "less than")):
        if (limit := get(keyword.lower())) is not None:
            is_exclusive = bool(get(f"exclusive{keyword}"))
            excess = sign * (value - _as_compared(limit, value))
            if excess > 0 or (is_exclusive and excess == 0):
                relation = words if is_exclusive else f"{words} or equal to"
                yield Violation(path, value, f"should be {relation} {limit}")
    if (factor := get("multipleOf")) is not None and not _is_multiple(value, _as_compared(factor, value)):
        yield Violation(path, value, f"should be a multiple of {factor}")


def _as_compared(limit: float, value: float) -> float:
    """The API server cuts a limit's fraction off before it compares a whole number with it."""
    return int(limit) if isinstance(value, int) and math.isfinite(limit) else limit


def _is_multiple(value: float, factor: float) -> bool:
    if factor <= 0:
        return False
    if isinstance(value, int):
        return value % factor == 0
    times = value / factor
    return abs(times) < 2**53 and math.isclose(times, round(times), rel_tol=_ROUNDING)


def _size(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation]:
    if isinstance(value, dict | list):
        what = "items" if isinstance(value, list) else "properties"
        if len(value) < (least := node.keywords.get(f"min{what.title()}", 0)):
            yield Violation(path, value, f"should have at least {least} {what}")
        if len(value) > (most := node.keywords.get(f"max{what.title()}", math.inf)):
            yield Violation(path, value, f"Too many: {len(value)}: must have at most {most} {what}", "too-long")


def _enum(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation]:
    allowed = node.keywords["enum"]
    if allowed and (value is None or not any(same(value, option) for option in allowed)):
        yield unsupported(path, value, allowed)


def _fields(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation]:
    if not isinstance(value, dict):
        return
    for key in node.keywords.get("required", ()):
        if key not in value:
            yield required((*path, key))
    if node.keywords.get("additionalProperties") is False:
        for key in sorted(value.keys() - node.properties.keys()):
            yield forbidden((*path, key), "is a forbidden property")


def _branches(node: SchemaNode) -> dict[str, list[SchemaNode]]:
    found = {
        keyword: [node.below(schema, keyword, index) for index, schema in enumerate(node.keywords.get(keyword, ()))]
        for keyword in ("allOf", "anyOf", "oneOf")
    }
    return found | {"not": [node.below(node.keywords["not"], "not")] if "not" in node.keywords else []}


def _alternatives(node: SchemaNode, value: Any, path: FieldPath) -> Iterator[Violation | Unchecked]:
    if value is None:
        return
    for keyword, branches in node.once(_branches).items():
        results = [violations(branch, value, path=path) for branch in branches]
        passed = results.count([])
        if unknown := [found for result in results for found in result if isinstance(found, Unchecked)]:
            yield from unknown
        elif keyword == "allOf":
            yield from (violation for result in results for violation in result)
        elif keyword == "not" and passed:
            yield Violation(path, value, "must not validate the schema (not)")
        elif keyword == "oneOf" and passed > 1:
            yield Violation(path, value, f"{_WANTED[keyword]}. Found {passed} valid alternatives")
        elif keyword != "not" and results and not passed:
            yield Violation(path, value, f"{_WANTED[keyword]}. Found none valid")
            yield from min(results, key=len)
