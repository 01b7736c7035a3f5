"""Every shortcut gives what the plain run gives: the whole response, with its error lines, and what was printed."""

from collections import Counter
from pathlib import Path

import pytest

from function.common import yamlio
from function.tools.test.suite import run_tests
from tests import cases
from tests.engine.generated import cases as generated
from tests.engine.generated.cases import same_both_ways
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


@pytest.mark.parametrize("name", _PROGRAMS)
def test_awkward_program(fast, plain, engine, name, size):
    spec = _PROGRAMS[name] | {"engine": engine}
    way, source = spec.pop("way", "parked"), ("" if spec.pop("alone", False) else _OUT) + spec.pop("source")
    answers = [same_both_ways(fast, plain, request(source, xr, spec=spec)) for xr in _XRS]
    later_engines_differ = engine != "0.12.3" and ("on this engine" in answers[0].reason or "stream" in name)
    taken = answers[0].mode.replace("cached", "parked")  # Another program here may have run as this one.
    is_run_whole = size == "small" and taken == "parked"  # With no early exit, no output is too awkward.
    assert way in ("any", taken) or later_engines_differ or is_run_whole, answers[0].reason


@pytest.mark.parametrize("case", cases.load(), ids=lambda case: case.name)
def test_fixture(fast, plain, case):
    same_both_ways(fast, plain, case.request)


def test_every_example(fast, plain):
    class Both:
        def __getattr__(self, name):
            return getattr(fast, name)

        def run(self, req, options):
            same_both_ways(fast, plain, req, like=options.like, supplied=options.supplied)
            return fast.run(req, options)

    verdicts = list(run_tests([ROOT / "example"], Both(), match="", update=False))
    assert {verdict.state for verdict in verdicts} - {"skipped"} == {"passed"}


@pytest.mark.parametrize("family", generated.FAMILIES)
def test_generated_programs(fast, plain, engine, family, tmp_path):
    seeds = range(12) if engine == "0.12.3" else range(12, 20)
    counts = sum(
        (generated.run(fast, plain, family, seed, engine, tmp_path / str(seed), 5) for seed in seeds), Counter()
    )
    # Or this would compare the plain run with itself, or only error messages.
    assert counts["parked"] + counts["cached"] > counts["cases"] * 0.6
    assert counts["rendered"] > counts["cases"] * 0.2
