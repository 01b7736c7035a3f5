"""The keys of a test file that say what runs its steps."""

from pathlib import Path

import click
import pytest

from function.fn import Function
from function.reports import tests as report
from function.reports.junit import write_junit
from function.settings import Settings
from function.settings.engine import EngineSettings
from function.testing import check
from function.tools.test.suite import run_tests
from tests.files import composition, kcl, reports, write
from tests.programs import second_engine

OTHER = {"step": "other", "functionRef": {"name": "function-go-templating"}}
UNREACHABLE = "oci://127.0.0.1:1/lib"


@pytest.fixture
def verdict(suite, function):
    def run(steps, body, function=function, **options):
        write("suite/c.yaml", composition(*steps))
        (only,) = run_tests([suite(f"{{name: t, {body}}}")], function, match="", update=False, **options)
        return only

    return run


def test_a_stand_in_adds_what_its_function_would(verdict):
    added = "{resources: {a: {apiVersion: x/v1, kind: A}}, context: {k: 1}, xr: {status: {s: 2}}}"
    expect = "{resources: {a: {kind: A}}, xr: {status: {s: 2, seen: [A, 1, 2]}}}"
    steps = OTHER, reports("[p.dcds.a.Resource.kind, p.ctx.k, p.dxr.status.s]")
    passed = verdict(steps, f"steps: {{other: {added}}}, expect: {expect}")
    assert (passed.state, passed.problems) == ("passed", [])
    assert 'note: the step "other" was stood in for' in click.unstyle(report.describe(passed))
    write_junit(file := Path("junit.xml"), [passed])
    assert "was stood in for" in file.read_text()


@pytest.mark.parametrize(
    ("stand_in", "state"), [("{skip: true}", "passed"), ("{}", "error"), ("{skip: true, xr: {}}", "error")]
)
def test_a_stand_in_says_what_it_does(verdict, stand_in, state):
    assert verdict([OTHER], f"steps: {{other: {stand_in}}}, expect: {{ready: true}}").state == state


@pytest.mark.parametrize("expect", ["{ready: true}", "{failure: lib}"])
def test_an_outage_neither_fails_nor_passes(verdict, expect):
    assert verdict([kcl(f"{UNREACHABLE}:1")], f"expect: {expect}").state == "error"


def test_replace(verdict):
    Path("suite/lib").mkdir()
    Path("suite/lib/main.k").write_text('items = [{apiVersion = "x/v1", kind = "K", metadata.name = "a"}]')
    steps = [kcl(f"{UNREACHABLE}:1")]
    assert verdict(steps, f"replace: {{'{UNREACHABLE}': lib}}, expect: {{resources: {{a: {{}}}}}}").state == "passed"
    missing = verdict(steps, f"replace: {{'{UNREACHABLE}': gone}}, expect: {{ready: true}}")
    assert (missing.state, "is not a folder" in missing.problems[0]) == ("error", True)


DEDENTS = [reports('"a" + """ b"""')]  # Engines after 0.12.3 drop the space.
DEDENTED = "expect: {xr: {status: {seen: ab}}}"


def test_the_engine_of_a_test_and_of_a_suite(verdict):
    with Function(Settings(engine=EngineSettings(engines=(second_engine(),)))) as both:
        assert verdict(DEDENTS, DEDENTED, both).state == "failed"
        assert verdict(DEDENTS, f"engine: '0.13', {DEDENTED}", both).state == "passed"
        assert verdict(DEDENTS, DEDENTED, both, engine="0.13").state == "passed"


def test_a_missing_engine_is_no_expected_failure(verdict):
    assert verdict(DEDENTS, "engine: '0.99', expect: {failure: not installed}").state == "error"


def test_check_finds_engines_as_the_command_does(suite, monkeypatch):
    write("suite/c.yaml", composition(*DEDENTS))
    path = suite(f"{{name: t, engine: '0.13', {DEDENTED}}}")
    with pytest.raises(AssertionError, match="is not installed"):
        check(path)
    monkeypatch.setenv("FUNCTION_KCL_ENGINES", str(second_engine()))
    check(path)
