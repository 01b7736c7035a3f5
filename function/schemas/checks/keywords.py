"""Checks a value by OpenAPI's keywords, as the API server reads them. In places that is not as JSON Schema does."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.objects.diff import ABSENT
from function.objects.values import same
from function.schemas.checks import patterns
from function.schemas.structure import Node
from function.schemas.violations import Steps, Violation

_Check = Callable[[Node, Any, Steps], Iterator[Violation]]

_INT64 = 2**63
_ROUNDING = 1e-9  # The relative error that the API server forgives in a whole number.
_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def violations(node: Node, value: Any, old: Any = ABSENT, path: Steps = ()) -> list[Violation]:
    found = [violation for check in node.once(_checks) for violation in check(node, value, path)]
    if isinstance(value, dict | list):
        for step, child, entry, past in node.children(value, old):
            found += violations(child, entry, past, (*path, step))
    return [] if found and old is not ABSENT and node.is_unchanged(value, old) else found


def duplicates(node: Node, value: Any, path: Steps = ()) -> Iterator[Violation]:
    """Yield the second of each set of items that a set, or a list with keys, cannot tell apart."""
    if isinstance(value, list) and node.list_type in ("set", "map"):
        seen: Counter[str] = Counter()
        rule = f"is a duplicate by {listed(node.list_keys)}" if node.list_type == "map" else "is a duplicate"
        for index, item in enumerate(value):
            if node.list_type == "map" and not isinstance(item, dict | None):
                break  # Its type is wrong, which has been said.
            seen[identity := node.identity(item)] += 1
            if seen[identity] == 2:
                yield Violation((*path, index), item, rule, "duplicate")
    for step, child, entry, _ in node.children(value):
        if isinstance(entry, dict | list):
            yield from duplicates(child, entry, (*path, step))


def _checks(node: Node) -> list[_Check]:
    by_keyword: dict[_Check, tuple[str, ...]] = {
        _type: ("type", "x-kubernetes-int-or-string"),
        _alternatives: ("allOf", "anyOf", "oneOf", "not"),
        _string: ("maxLength", "minLength", "pattern"),
        _number: ("minimum", "maximum", "multipleOf"),
        _size: ("minItems", "maxItems", "minProperties", "maxProperties"),
        _enum: ("enum",),
        _fields: ("required", "additionalProperties"),
    }
    return [check for check, keywords in by_keyword.items() if not node.keywords.keys().isdisjoint(keywords)]


def _type(node: Node, value: Any, path: Steps) -> Iterator[Violation]:
    name = _NAMES.get(type(value))
    if name == "integer" and not -_INT64 <= value < _INT64:
        name = "number"
    is_allowed = name in node.types or (name == "integer" and "number" in node.types)
    if node.types and not is_allowed and not (value is None and node.nullable):
        yield Violation(path, value, f"must be of type {' or '.join(node.types)}", "type")


def _string(node: Node, value: Any, path: Steps) -> Iterator[Violation]:
    if not isinstance(value, str):
        return
    get = node.keywords.get
    if len(value) > get("maxLength", math.inf):
        yield Violation(path, value, f"must have at most {get('maxLength')} characters", "too-long")
    elif len(value) < get("minLength", 0):
        yield Violation(path, value, f"must have at least {get('minLength')} characters", "value")
    elif pattern := get("pattern"):
        try:
            if not patterns.matches(pattern, value):
                yield Violation(path, value, f"must match '{pattern}'", "value")
        except ValueError as error:
            raise FunctionError(f"{node.place}: {error}") from None


def _number(node: Node, value: Any, path: Steps) -> Iterator[Violation]:
    if type(value) not in (int, float):
        return
    get = node.keywords.get
    for keyword, sign, words in (("Minimum", -1, ("at least", "more than")), ("Maximum", 1, ("at most", "less than"))):
        if (limit := get(keyword.lower())) is not None:
            is_exclusive = bool(get(f"exclusive{keyword}"))
            excess = sign * (value - _as_compared(limit, value))
            if excess > 0 or (is_exclusive and excess == 0):
                yield Violation(path, value, f"must be {words[is_exclusive]} {limit}", "value")
    if (factor := get("multipleOf")) is not None and not _is_multiple(value, _as_compared(factor, value)):
        yield Violation(path, value, f"must be a multiple of {factor}", "value")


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


def _size(node: Node, value: Any, path: Steps) -> Iterator[Violation]:
    if isinstance(value, dict | list):
        keyword, noun = ("Items", "items") if isinstance(value, list) else ("Properties", "fields")
        if len(value) < (least := node.keywords.get(f"min{keyword}", 0)):
            yield Violation(path, value, f"must have at least {least} {noun}", "value")
        if len(value) > (most := node.keywords.get(f"max{keyword}", math.inf)):
            yield Violation(path, value, f"must have at most {most} {noun}", "too-long")


def _enum(node: Node, value: Any, path: Steps) -> Iterator[Violation]:
    allowed = node.keywords["enum"]
    if allowed and (value is None or not any(same(value, option) for option in allowed)):
        yield Violation(path, value, f"must be one of {listed(map(quoted, allowed))}", "enum")


def _fields(node: Node, value: Any, path: Steps) -> Iterator[Violation]:
    if not isinstance(value, dict):
        return
    for key in node.keywords.get("required", ()):
        if key not in value:
            yield Violation((*path, key), ABSENT, "is a required property", "required")
    if node.keywords.get("additionalProperties") is False:
        for key in sorted(value.keys() - node.properties.keys()):
            yield Violation((*path, key), value[key], "is a forbidden property", "value")


def _branches(node: Node) -> dict[str, list[Node]]:
    found = {
        keyword: [node.below(schema, keyword, index) for index, schema in enumerate(node.keywords.get(keyword, ()))]
        for keyword in ("allOf", "anyOf", "oneOf")
    }
    return found | {"not": [node.below(node.keywords["not"], "not")] if "not" in node.keywords else []}


def _alternatives(node: Node, value: Any, path: Steps) -> Iterator[Violation]:
    if value is None:
        return
    for keyword, branches in node.once(_branches).items():
        results = [violations(branch, value, path=path) for branch in branches]
        passed = results.count([])
        if keyword == "allOf":
            yield from (violation for result in results for violation in result)
        elif keyword == "not" and passed:
            yield Violation(path, value, f"must not match {quoted(node.keywords['not'])}", "value")
        elif keyword == "oneOf" and passed > 1:
            yield Violation(path, value, f"must match only one of {quoted(node.keywords[keyword])} (oneOf)", "value")
        elif keyword != "not" and results and not passed:
            yield Violation(path, value, f"must match one of {quoted(node.keywords[keyword])} ({keyword})", "value")
            yield from min(results, key=len)
