"""The few values that are tried for one field of an XR: its bounds, its choices, and what the program looks for."""

import math
import re
import string
from collections.abc import Iterable, Sequence
from typing import Any

from function.environment import sample_values
from function.schemas.checks import keywords
from function.schemas.structure import RULES, SchemaNode
from function.schemas.violations import Violation
from function.workspace.program_text import ProgramText, strings_in

_LONGEST_NAME = 253
_LONGEST_TEXT = 1_000_000
_LARGEST = 100_000  # A higher maximum stands for "no limit".
_FEW = 16  # A range with no more values than this is tried whole.
_VARIANTS = re.compile(r"\||\[[A-Z]{2,}\]|\([^\[(][^()]*\)\?")  # In a pattern: `(Gi|Ti)`, `[MGT]i` or `(-rc)?`.
_MOST_VARIANTS = 6
_SHAPES = ("name", "version", "storage", "cidr", "region", "host", "url", "timeout", "count", "account", "arn", "cron")


def choices(node: SchemaNode, name: str, seen: Sequence[Any], source: ProgramText, rules: str) -> list[Any]:
    """Return values that the field's own keywords accept, the plainest first. `rules` is the CEL around it."""
    get = node.keywords.get
    own = [value for value in (node.default, get("example"), *seen) if value is not None]
    if enum := get("enum"):
        return _weighted(_distinct(value for value in (*own, *enum) if value in enum and value is not None), source)
    if "boolean" in node.types:
        return _distinct([*own, False, True])
    compared = source.compared_with(name)
    if "string" not in node.types and node.types:
        # A field may reach a comparison under another name, such as a lambda's parameter.
        is_safe = get("maximum", math.inf) <= _LARGEST or "range(" not in source.code
        limits = [*(compared or (source.thresholds if is_safe else ())), *map(int, re.findall(r"\b\d{1,6}\b", rules))]
        return _accepted(node, [*own, *_numbers(node, name, limits)])
    found = _accepted(node, [*own, *_strings(node, name, own, compared, rules)])
    if "integer" in node.types:
        found += _accepted(node, sample_values.numbers(name)[:2])
    if len(found) < 2 and get("pattern"):
        usual = [each for shape in _SHAPES for each in sample_values.strings(shape)]
        found += _accepted(node, [*usual, "a", "b", "c"])[:3]
    if found and _VARIANTS.search(own_pattern := get("pattern", "")):
        forms = {re.sub(r"\d+", "0", str(each)): each for each in (*_matching(own_pattern)[::-1], *found[::-1])}
        found += _accepted(node, (each for each in reversed(forms.values()) if each not in found))[:_MOST_VARIANTS]
    patterns = [get("pattern")] if len(found) < 2 else []
    for pattern in filter(None, [*patterns, *re.findall(r"""matches\(r?['"](.+?)['"]\)""", rules)]):
        found += _accepted(node, _matching(pattern.replace("\\\\", "\\")))[:3]
    return _distinct(found)


def spare(node: SchemaNode, value: Any, number: int) -> Any:
    """Return another value like this one, for a list that is longer than its entries have choices."""
    if isinstance(value, str):
        counted = re.sub(r"(?<=^10\.)\d+|\d+(?=[^\d/]*$)", lambda old: str(int(old[0]) + number), value, count=1)
        lettered = re.sub(r"[a-z]+", lambda word: word[0] + _letters(number), value, count=1)
        zone = re.sub(r"(?<=\d)[a-z]$", _letters(number), value)
        others: list[Any] = [each for each in (zone, counted, lettered) if each != value]
    else:
        others = [] if isinstance(value, bool) else [value + number]
    return next(iter(_accepted(node, others)), value)


def _letters(number: int) -> str:
    return (_letters(number // 26) if number >= 26 else "") + string.ascii_lowercase[number % 26]


def _weighted(values: list[Any], source: ProgramText) -> list[Any]:
    """Repeat the few values of a long enum that the program names, or does not, so that they come more often."""
    named = [each for each in values if re.search(rf"(?<![\w-]){re.escape(str(each))}(?![\w-])", source.code)]
    few = min(named, [each for each in values if each not in named], key=len)
    return values + few * (len(values) // (2 * len(few)) - 1 if few else 0)


def _strings(node: SchemaNode, name: str, own: list[Any], compared: list[str | int], rules: str) -> list[str]:
    get = node.keywords.get
    shown = [
        each for each in (*own, *sample_values.quoted_in(str(get("description", "")))) if isinstance(each, str) and each
    ]
    guessed = sample_values.strings(name, get("format", ""))
    # What the author shows says more than the field's name does.
    found = shown + [each for each in guessed if not shown or _shape(each) in map(_shape, shown)]
    found += [re.sub(r"[1-8](?=\D*$)", lambda digit: str(int(digit[0]) + 1), each) for each in shown[:1]]
    found += [each for each in compared if isinstance(each, str) and each]
    found += [""] if get("minLength") == 0 else []
    for literal in strings_in(rules):
        if re.fullmatch(r"[\w./:@-]+", literal):
            found += (
                [literal + found[0]] if "startsWith" in rules else [found[0] + literal] if "endsWith" in rules else []
            )
            found += [literal] if literal[0].isalnum() and literal[-1].isalnum() else []
    pattern = get("pattern", "")
    if _shape(found[0]) == "a":  # The author has said that these may be in it.
        found += [text for sign, text in (("A-Z", "Alpha"), ("_", "alpha_one")) if sign in pattern]
    for length in (get("minLength", 0), get("maxLength", 0) if get("maxLength", 0) <= _LONGEST_NAME else 0):
        if len(found[0]) < length <= _LONGEST_TEXT and _shape(found[0]) == "a":
            found.append((found[0] * (int(length) // len(found[0]) + 1))[: int(length) - 1] + "z")
    return found + [
        each[: int(get("maxLength", 0))] for each in sample_values.PLAIN if 0 < get("maxLength", 0) < len(each)
    ]


def _shape(text: str) -> str:
    return "a" if re.fullmatch("[a-z]{2}[a-z-]*", text) else re.sub(r"\d+", "0", re.sub("[a-z]{2,}", "a", text))


def _numbers(node: SchemaNode, name: str, compared: Iterable[str | int]) -> list[float]:
    get, step = node.keywords.get, node.keywords.get("multipleOf") or 1
    found: list[float] = [*sample_values.numbers(name)]
    for bound, sign in ((get("minimum"), 1), (get("maximum"), -1)):
        if bound is not None and (abs(bound) <= _LARGEST or sign == 1):
            inside = math.ceil(bound * sign / step) * sign * step
            found += [inside, inside + sign * step]
    least, most = get("minimum"), get("maximum")
    if least is not None and most is not None and most <= _LARGEST:
        steps = range(math.ceil(least / step), math.floor(most / step) + 1)
        found += [each * step for each in (steps if len(steps) <= _FEW else steps[:: len(steps) // 3])]
    found += [
        each + offset
        for each in compared
        if isinstance(each, int)
        for offset in (0, 1, -1)
        if each + offset >= min(0, each)
    ]
    found += [] if "integer" in node.types else [0.5, 1.5]
    return [int(each) if each == int(each) else each for each in found]


def _matching(pattern: str) -> list[str]:
    from function.checking.generating.patterns import matching  # Hypothesis is slow to load, and few XRDs need it.

    return matching(pattern)


def _accepted(node: SchemaNode, values: Iterable[Any]) -> list[Any]:
    def accepts(value: Any) -> bool:
        return not any(isinstance(found, Violation) for found in keywords.violations(node, value))

    return list(filter(accepts, _distinct(values)))


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def rules_of(node: SchemaNode, name: str = "") -> str:
    """Return the node's CEL rules, or those that name one of its fields."""
    rules = (str(each.get("rule", "")) for each in node.keywords.get(RULES, ()))
    return "\n".join(rule for rule in rules if not name or re.search(rf"\.{re.escape(name)}\b", rule))
