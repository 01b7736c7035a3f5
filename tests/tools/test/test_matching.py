import click
import pytest

from function.common.errors import FunctionError
from function.tools.test.matching import mismatch
from tests.files import existing, thing

SPEC = {"size": 1, "on": True, "none": None, "list": [{"a": 1, "b": 2}, {"a": 1}], "(odd)": "(text)"}
RENDERED = [existing("a", "a-1", fields={"spec": SPEC}), existing("b", "b-1", fields={"spec": {"size": 2}})]


def problems(expected, rendered=RENDERED):
    found = mismatch(expected, rendered)
    return click.unstyle("\n".join(found.lines())) if found else ""


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"size": 1.0, "none": None},
        {"list": [{"b": 2}, {}]},
        {"~.list": {"a": 1}},
        {"(length(list))": 2, "(missing == null)": True},
        {"(list[?b])": [{"a": 1}]},
        {"size": "(`1`)"},
        {"\\(odd)\\": "\\(text)\\"},
    ],
)
def test_matches(spec):
    assert problems(thing("a-1", fields={"spec": spec})) == ""


@pytest.mark.parametrize(
    ("spec", "path"),
    [
        ({"size": "1"}, "spec.size"),
        ({"on": 1}, "spec.on"),
        ({"missing": None}, "spec.missing"),
        ({"none": {}}, "spec.none"),
        ({"size": {"a": 1}}, "spec.size.a"),
        ({"list": [{"a": 1}]}, "spec.list"),
        ({"list": [{}, {"b": 2}]}, "spec.list[1].b"),
        ({"~.list": {"b": 2}}, "[1].b"),
        ({"(length(list))": 3}, "length(list)"),
    ],
)
def test_differs(spec, path):
    heading, place, *_ = problems(thing("a-1", fields={"spec": spec})).splitlines()
    assert heading == 'Thing "a" differs (- expected, + rendered):'
    assert path in place


def test_name_and_annotations_choose_the_resource_and_then_the_first_counts():
    second = {"spec": {"size": 2}}
    nameless = [existing("a", fields={"spec": SPEC}), existing("b", fields=second)]
    assert problems(thing("b-1", fields=second)) == problems(existing("b", fields=second), nameless) == ""
    assert problems(thing(fields=second), nameless).startswith('Thing "a" differs')


def test_no_name_means_only_a_resource_that_has_none():
    assert problems(existing("b")).endswith('metadata.name\n      + "b-1"')


def test_no_name_may_mean_any_name():
    assert not mismatch(existing("b", fields={"spec": {"size": 2}}), RENDERED, any_name=True)
    assert "was not rendered" in mismatch(existing("b", "b-2"), RENDERED, any_name=True).what


@pytest.mark.parametrize(("count", "heading"), [(1, ""), (2, 'Thing "a" differs')])
def test_an_expression_among_the_annotations_is_compared_and_chooses_nothing(count, heading):
    expected = thing() | {"metadata": {"name": "a-1", "annotations": {"(length(@))": count}}}
    assert problems(expected).partition(" (")[0] == heading


def test_a_resource_that_was_not_rendered():
    assert problems(thing(kind="Other")) == "Other (example.org/v1) was not rendered\n  rendered: example.org/v1 Thing"
    assert problems(existing("c")).endswith('rendered of that kind: Thing "a", Thing "b"')
    for misnamed in (existing("b", "b-2"), thing("b-2")):
        assert problems(misnamed).endswith('metadata.name\n      - "b-2"\n      + "b-1"')


@pytest.mark.parametrize("key", ["(cel;object.size)", "($name)", "(parse_json(size))"])
def test_what_cannot_be_evaluated_does_not_pass(key):
    with pytest.raises(FunctionError, match="cannot evaluate"):
        problems(thing("a-1", fields={"spec": {key: None}}))
