"""What cannot be evaluated is never a pass, and what runs too long is stopped."""

import os

import pytest

from function.schemas.catalogue import KindSchema
from function.schemas.cel import evaluator
from function.schemas.validation import admit

TEXT = {"type": "string"}


def judge(schema, value):
    kind = KindSchema("example.org/v1", "A", {"type": "object", "properties": {"f": schema}})
    verdict = admit(kind, {"metadata": {"name": "a"}, "f": value})
    return list(map(str, verdict.violations)), list(map(str, verdict.unchecked))


def ruled(schema, *rules):
    return schema | {"x-kubernetes-validations": [{"rule": rule} for rule in rules]}


UNCHECKED = {
    "an unknown function": ("self.unheardOf()", "undeclared reference to 'unheardOf'"),
    "one beside mixed numbers": ("1 < 1.5 && self.unheardOf()", "cannot be compiled here"),
    "bad syntax": ("self ==", "cannot be compiled here"),
    "no boolean": ("1", "its result is not a boolean"),
    "a long loop": ("lists.range(200).all(a, lists.range(200).all(b, true))", "10,000 iterations"),
}


@pytest.mark.parametrize(("rule", "reason"), UNCHECKED.values(), ids=UNCHECKED)
def test_a_rule_that_cannot_be_evaluated_is_unchecked(rule, reason):
    violations, (unchecked,) = judge(ruled(TEXT, rule), "a")
    assert not violations
    assert reason in unchecked


def test_a_slow_rule_is_stopped_and_the_next_object_is_checked():
    slow = "lists.range(9000).all(n, !self.matches('(a|b)*a(a|b){200}c'))"
    (violation,), (unchecked,) = judge(ruled(TEXT, slow, "true"), "abbaab" * 50_000)
    assert "was stopped: it ran for more than 2 s" in violation
    assert unchecked == 'f: the rule "true" was not checked: an earlier rule was stopped'
    assert judge(ruled(TEXT, "self == 'a'"), "b") == (["""f: Invalid value: "b": failed rule: self == 'a'"""], [])


def test_an_answer_is_remembered_and_a_failure_to_get_one_is_not(monkeypatch):
    schema = ruled(TEXT, "self == 'remembered'")
    assert judge(schema, "remembered") == ([], [])
    evaluator._evaluator(os.getpid()).close()
    with monkeypatch.context() as broken:
        broken.setattr(evaluator, "_START", "")
        assert judge(schema, "remembered") == ([], [])
        assert "the process that evaluates it failed" in judge(schema, "new")[1][0]
    assert judge(schema, "new") == (["""f: Invalid value: "new": failed rule: self == 'remembered'"""], [])


def test_a_slow_pattern_is_stopped():
    text = "".join(f"{n * n:b}" for n in range(40_000))
    violations, (unchecked,) = judge(TEXT | {"pattern": "1[01]{999}" * 20 + "x"}, text)
    assert not violations
    assert unchecked.endswith("was not checked: the search was stopped: it ran for more than 2 s")


def test_a_reference_is_unchecked():
    violations, (unchecked,) = judge({"$ref": "#/definitions/text"}, 1)
    assert not violations
    assert unchecked.endswith("has a $ref there, which the API server allows in no CRD")
