"""Finds the rules that apply to an object, and turns their results into violations."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from function.common.wording import quoted
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.values import Object, dig, text_at
from function.schemas.cel.evaluator import evaluate
from function.schemas.cel.jobs import NOT_CODE, Expression, RuleResult, with_optional_old_self
from function.schemas.cel.values import converted, is_unreadable, spellings
from function.schemas.structure import RULES, SchemaNode, subschemas
from function.schemas.violations import Unchecked, Violation

_EITHER_SELF = r"(?:self|oldSelf(?:\.value\(\))?)"
_WITH_OLD_SELF = re.compile(rf"\b{_EITHER_SELF}((?:\.\w+)*)\s*[!=]=\s*{_EITHER_SELF}\1(?![\w.\[])")
_ORDERED = re.compile(r"(\w+)\s*(?:[!=]=|\+)(?!\s*\[\s*\])")
_FIELD_STEP = re.compile(r"\.([^.\[\]]+)|\['((?:[^'\\]|\\.)*)'\]")


class _Rule(NamedTuple):
    text: str
    message: str
    message_expression: str
    field: FieldPath
    reads_old: bool
    old_is_optional: bool
    obstacle: str
    """Why it cannot be evaluated faithfully, if so."""


class _Evaluation(NamedTuple):
    """A rule at one place in an object."""

    rule: _Rule
    path: FieldPath
    value: Any
    variables: Object
    is_ratcheted: bool

    def job(self, text: str) -> Expression:
        return Expression(with_optional_old_self(text) if self.rule.old_is_optional else text, self.variables)


def findings(root: SchemaNode, obj: Object, old: Any) -> Iterator[Violation | Unchecked]:
    evaluations = []
    for found in _evaluations(root, obj, old, (), None):
        if isinstance(found, _Evaluation):
            evaluations.append(found)
        else:
            yield found
    results = evaluate([each.job(each.rule.text) for each in evaluations])
    failed = []
    for each, result in zip(evaluations, results, strict=True):
        if result.kind != "value":
            yield _failure(each, result)
        elif result.value is not True and (each.rule.reads_old or not each.is_ratcheted):
            failed.append(each)
    messages = iter(evaluate([each.job(text) for each in failed if (text := each.rule.message_expression)]))
    for each in failed:
        yield _violation(each, next(messages).message if each.rule.message_expression else "")


def _failure(evaluation: _Evaluation, result: RuleResult) -> Violation | Unchecked:
    rule, path = evaluation.rule, evaluation.path
    if result.kind == "unchecked":
        return Unchecked(path, rule.text, result.value)
    what = "was stopped" if result.kind == "stopped" else "could not be evaluated"
    return Violation(path, _shown(evaluation.value), f"the rule {quoted(rule.text)} {what}: {result.value}", "rule")


def _violation(evaluation: _Evaluation, computed_message: str) -> Violation:
    rule, path, value = evaluation.rule, evaluation.path, evaluation.value
    message = computed_message or rule.message or f"failed rule: {' '.join(rule.text.split())}"
    for key in rule.field:
        value = value.get(key, ABSENT) if isinstance(value, dict) else ABSENT
    return Violation((*path, *rule.field), _shown(value), message, "transition" if rule.reads_old else "rule")


def _shown(value: Any) -> Any:
    return ABSENT if isinstance(value, dict) else value  # A whole spec would bury the message.


def _evaluations(
    node: SchemaNode, value: Any, old: Any, path: FieldPath, parent: tuple[SchemaNode, Any, Any] | None
) -> Iterator[_Evaluation | Violation | Unchecked]:
    """`parent` is the nearest value that has an old one. While that is unchanged, ratcheting lets a fault stay."""
    if value is None:
        return
    nearest = (node, value, old) if old is not ABSENT else parent
    has_past = old is not ABSENT and old is not None
    if rules := [rule for rule in node.once(_rules) if has_past or rule.old_is_optional or not rule.reads_old]:
        is_ratcheted = nearest is not None and nearest[0].is_unchanged(*nearest[1:])
        unreadable = [rule for rule in rules if is_unreadable(node, value, old if rule.reads_old else None)]
        for rule in unreadable:
            yield Violation(path, value, f"the rule {quoted(rule.text)} needs a time with a capital T and Z", "rule")
        rules = [rule for rule in rules if rule not in unreadable]
        try:
            new = {"self": converted(node, value)}
            past = [converted(node, old, value)] if has_past and any(rule.reads_old for rule in rules) else []
        except (ValueError, OverflowError):
            yield from (Unchecked(path, rule.text, "it reads a value that cannot be converted") for rule in rules)
            rules = []
        for rule in rules:
            if rule.obstacle:
                yield Unchecked(path, rule.text, rule.obstacle)
            elif not path and "metadata" in rule.text and not dig(value, "metadata", "name"):
                yield Unchecked(path, rule.text, "the resource has no name yet")
            else:
                variables = {"oldSelf": past} if rule.old_is_optional else {"oldSelf": past[0]} if past else {}
                yield _Evaluation(rule, path, value, new | variables, is_ratcheted)
    for step, child, entry, before in node.children(value, old):
        if child.has_rules:
            yield from _evaluations(child, entry, before, (*path, step), nearest)


def _rules(node: SchemaNode) -> list[_Rule]:
    return [_rule(node, entry) for entry in node.keywords.get(RULES, ()) if text_at(entry, "rule").strip()]


def _rule(node: SchemaNode, entry: Object) -> _Rule:
    code = re.sub(NOT_CODE, "''", entry["rule"])
    operands = set(_ORDERED.findall(_WITH_OLD_SELF.sub("", code)))
    is_order_blind = bool(operands) and not operands.isdisjoint(_unordered_lists(node.keywords, ("self", "oldSelf")))
    reads_old = reads_old_self(entry["rule"])
    return _Rule(
        text=entry["rule"],
        message=text_at(entry, "message").strip(),
        message_expression=text_at(entry, "messageExpression"),
        field=field_steps(text_at(entry, "fieldPath")),
        reads_old=reads_old,
        old_is_optional=reads_old and bool(entry.get("optionalOldSelf")),
        obstacle="it compares or joins a set or a list with keys, where order does not count" if is_order_blind else "",
    )


def reads_old_self(rule: str) -> bool:
    return bool(re.search(r"(?<![.\w])oldSelf\b", re.sub(NOT_CODE, "''", rule)))


def field_steps(field_path: str) -> tuple[str, ...]:
    return tuple(name or re.sub(r"\\(.)", r"\1", key) for name, key in _FIELD_STEP.findall(field_path))


def _unordered_lists(schema: Any, names: tuple[str, ...]) -> Iterator[str]:
    """Yield the names by which a rule can reach a set, or a list with keys."""
    if dig(schema, "x-kubernetes-list-type") in ("set", "map"):
        yield from names
    for steps, child in subschemas(schema):
        yield from _unordered_lists(child, spellings(steps[1]) if steps[0] == "properties" else ())
