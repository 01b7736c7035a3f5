"""Every fast way gives what the plain run gives: the whole response, with its error lines, and what was printed."""

import os
import random
from pathlib import Path

import pytest

from function.common import yamlio
from function.tools.test.suite import run_tests
from tests import cases
from tests.engine import generate
from tests.engine.calls import send
from tests.programs import ROOT
from tests.server.running import request

_PROGRAMS = yamlio.read(Path(__file__).with_name("programs.yaml"))[0].value
_OUT = '_out = lambda value: any -> any { {apiVersion = "x/v1", kind = "K", metadata.name = "out", value = value} }\n'
_XRS = [
    {
        "on": True,
        "name": "one",
        "type": "t",
        "$type": "$",
        "maps": {"a": {"a": {"b": 1}}, "b": {}},
        "list": [{"a": 1}, 2],
    },
    {"on": False, "name": "two", "maps": {"z": {"y": None}}, "list": [2, {"a": 2}]},
    {"maps": {}, "list": []},
    {"name": "only"},
]
_SEEDS = range(*map(int, os.environ.get("DIFFERENTIAL_SEEDS", "0,60").split(",")))


def same_both_ways(fast, plain, req):
    """Return the first fast answer. The second may reuse its output, and the third the whole response."""
    reference = send(plain, req)
    answers = [send(fast, req) for _ in range(3)]
    for answer in answers:
        assert (answer.response, answer.printed) == (reference.response, reference.printed), (answer.way, answer.why)
    assert "internal error" not in str(reference.response.results)
    return answers[0]


@pytest.mark.parametrize("name", _PROGRAMS)
def test_awkward_program(fast, plain, engine, name):
    spec = _PROGRAMS[name] | {"engine": engine}
    way, source = spec.pop("way", "parked"), ("" if spec.pop("alone", False) else _OUT) + spec.pop("source")
    answers = [same_both_ways(fast, plain, request(source, xr, spec=spec)) for xr in _XRS]
    later_engines_differ = engine != "0.12.3" and ("on this engine" in answers[0].why or "stream" in name)
    assert way in ("any", answers[0].way) or later_engines_differ, answers[0].why


@pytest.mark.parametrize("case", cases.load(), ids=lambda case: case.name)
def test_fixture(fast, plain, case):
    same_both_ways(fast, plain, case.request)


def test_every_example(fast, plain):
    class Both:
        settings = fast.settings

        def run(self, req, _call):
            return same_both_ways(fast, plain, req).response

    verdicts = list(run_tests([ROOT / "example"], Both(), match="", update=False))
    assert {verdict.state for verdict in verdicts} == {"passed"}


@pytest.mark.parametrize("seed", _SEEDS)
def test_generated_program(fast, plain, engine, seed):
    rng = random.Random(seed)
    spec = generate.spec(rng) | {"engine": engine}
    for _ in range(5):
        same_both_ways(fast, plain, request("", spec=spec, **generate.state(rng)))


def test_generated_programs_mostly_run_parked(fast):
    """Or the test above would compare the plain run with itself, or only error messages."""
    rngs = map(random.Random, range(40))
    answers = [send(fast, request("", spec=generate.spec(rng), **generate.state(rng))) for rng in rngs]
    assert sum(answer.way != "plain" for answer in answers) >= 30
    assert sum("out" in answer.response.desired.resources for answer in answers) >= 16
