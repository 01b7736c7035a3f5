"""The trace against the real KCL: it must arrive at the same answer, and its claims must survive experiments."""

import random
from pathlib import Path

import pytest
import yaml

from function.engine import tracing
from function.engine.causes import Read
from tests.engine.calls import function, giving, run
from tests.engine.corrections.programs import generate
from tests.explanation.experiments import Experiments
from tests.explanation.long_run import contrived, generated

_CORRECTED = yaml.safe_load((Path(__file__).parents[1] / "engine/corrections/cases.yaml").read_text())
_XR = {"name": "a", "on": False, "tags": {"k": "v"}, "list": [{"id": 1}, {"id": 2}]}
_SPEC = '_s = option("params").oxr.spec\n'


@pytest.fixture(scope="module")
def runner():
    with function() as it:
        yield it


def traced(runner, source, xr=_XR, **spec):
    return run(runner, source, xr, spec=spec).outcome.execution


@pytest.mark.parametrize("seed", range(4))
def test_the_claims_about_a_generated_program_hold(runner, seed, tmp_path):
    counts, wrong = generated(runner, seed, tmp_path, inputs=12, lines=3)
    assert (wrong, counts["traced"]) == ([], 1)
    assert counts["fields that had to stay"] > 20
    assert counts["fields that had to change"] > 0


@pytest.mark.parametrize("seed", [2, 3, 15, 18])
def test_the_claims_about_a_contrived_program_hold(runner, seed, tmp_path):
    counts, wrong = contrived(runner, seed, tmp_path, inputs=8, lines=1)
    assert (wrong, counts["traced"], counts["lines edited"]) == ([], 1, 1)


@pytest.mark.parametrize("entry", ["deep.k = 1", "deep.er.k = 1", "deep: {k = 1}"])
@pytest.mark.parametrize("use", ["len(_m)", "'deep' in _m", "','.join([k for k in _m])"])
def test_a_key_that_a_nested_entry_adds_rests_on_its_condition(runner, entry, use):
    source = giving(use, f"{_SPEC}_m = {{\n    a = 1\n    if not _s.on: {entry}\n}}")
    experiments = Experiments(traced(runner, source), random.Random(0))
    experiments.change_inputs(40)
    assert experiments.counts["inputs changed"] > 0
    assert experiments.wrong == []


def test_the_experiments_catch_false_claims(runner, tmp_path):
    experiments = Experiments(traced(runner, giving("_s.name", _SPEC + "_other = 1")), random.Random(0))
    for name, (value, origin) in experiments.fields.items():
        experiments.fields[name] = value, tracing.Origin(origin.place._replace(line=2), frozenset())
    experiments.change_inputs(20)
    experiments.edit_lines(1, tmp_path)
    assert any("made 'a' 'ax'" in each for each in experiments.wrong)
    assert any("editing prog.k:2 does not change it" in each for each in experiments.wrong)


@pytest.mark.parametrize("placement", ["top", "package", "schema"])
def test_variables_that_are_built_step_by_step_are_followed(runner, placement):
    programs = [generate(seed, placement) for seed in range(6)]
    executions = [traced(runner, it.files.pop("main.k"), it.flags, files=it.files) for it in programs]
    assert all(tracing.origins(each) for each in executions if each.output)
    assert any(each.output for each in executions)


@pytest.mark.parametrize(
    ("expression", "before", "inputs"),
    [
        ("_s.name", "", ["name"]),
        ('"${_s.name}-${_s.tags: #json}"', "", ["name", "tags", "tags.k"]),
        ('_s.missing or "default"', "", ["missing"]),
        ("_s?.missing?.deeper", "", ["missing"]),
        ('regex.replace(_s.name, "a", "b")', "import regex", ["name"]),
        ("yaml.decode(yaml.encode(_s.list[0])).id", "import yaml", ["list", "list.0", "list.0.id"]),
        ("sum([each.id for each in _s.list])", "", ["list", "list.0.id", "list.1.id"]),
        ("_f(b=_s.name)", "_f = lambda a = _s.on, b = 1 { b }", ["name"]),
        ("(S {a = _s.name} | {c = 1}).b", 'schema S:\n    a: str\n    b: str = a + "!"\n    c?: int', ["name"]),
        ("_t.a", "schema S:\n    a: str = _s.name\ntype T = S | str\n_t: T = {}", ["name"]),
        ("S {}.b", "schema S:\n    mixin [BMixin]\n    a = _s.on\n    b?: bool\nmixin BMixin:\n    b = a", ["on"]),
        ("_early", "_x = 1\n_early = _x\n_x = _s.name", ["name"]),
        ("_x", "_x = _s.missing\nif not _x:\n    _x = _s.name", ["name"]),
        ("({k = 'mine'} | {k = v for k, v in _s.tags}).k", "", ["tags", "tags.k"]),
    ],
)
def test_a_value_names_the_inputs_that_it_came_from(runner, expression, before, inputs):
    origin = tracing.origins(traced(runner, giving(expression, f"{before}\n{_SPEC}"))).at((0, "items", 0), ("value",))
    reads = {".".join(map(str, each.path[3:])) for each in origin.causes if isinstance(each, Read)}
    assert sorted(reads) == inputs


@pytest.mark.parametrize(
    "source",
    [
        '{apiVersion = "x/v1", kind = "K", metadata.name = "out"}',
        '[{apiVersion = "x/v1", kind = "K", metadata.name = n} for n in ["a", "b"]]',
        'import manifests\nmanifests.yaml_stream([{apiVersion = "x/v1", kind = "K", metadata.name = "out"}])',
        'apiVersion = "x/v1"\nkind = "K"\nmetadata = {name = "out"}',
        giving("crypto.uuid()", "import crypto"),
        giving('{"_kept" = 1, gone = Undefined, none = None, size = 1Ki}'),
    ],
)
def test_each_form_of_output_is_followed(runner, source):
    assert tracing.origins(traced(runner, source))


def test_the_programs_that_need_corrections_are_followed(runner):
    cases = [each for each in _CORRECTED if "value" in each and "engines" not in each]
    executions = [traced(runner, giving("v", each["source"]), files=each.get("files", {})) for each in cases]
    untold = [case["name"] for case, each in zip(cases, executions, strict=True) if not tracing.origins(each)]
    assert untold == ["a lambda inside a closure captures when it is made"]  # The trace looks names up lexically.


def test_a_run_that_goes_otherwise_than_the_trace_is_not_explained():
    source = giving("_l", "_f = lambda { 2 }\n_l = [1]\nif False:\n    _l += [0]\n_l += [_f()]")
    with function(like="0.12.2") as faulty:
        answer = run(faulty, source)
        assert answer.value != [1, 2]
        assert tracing.origins(answer.outcome.execution) is None
        assert tracing.coverage(answer.outcome.execution, reads=False) is None


def test_an_edited_program_is_retraced_afresh(runner, tmp_path):
    for line in (2, 4):
        (tmp_path / "main.k").write_text("\n" * (line - 2) + giving(str(line)))
        assert tracing.origins(traced(runner, tmp_path)).at((0, "items", 0), ("value",)).place.line == line
