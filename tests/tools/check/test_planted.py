"""A few of the planted bugs, on one seed. `make check-long` tries them all on ten."""

from unittest.mock import ANY

import pytest

from function.tools.check.search import Budget, search
from tests.tools.check.bugs import BUGS, Bug
from tests.tools.check.long_run import examples, faults, saved_states, subject_of, trial

SMALLEST = {
    "crash/nested-optional": ({"network": {"private": {"enabled": True}}}, 1),
    "crash/missing-requirement": ({}, 1),
    "deletion/only-for-a-rare-xr": ({"audit": {"enabled": True}, "tier": "government"}, 3),
    "rename/key-by-position": ({"zones": ["us-east-1a", "us-east-1b"]}, 2),
    "rename/external-name-from-a-status": ({}, 2),
    "invalid/choice-that-the-provider-lacks": ({"engine": "mariadb"}, 1),
    "unstable/random-password-unless-given": ({"auth": {"generate": True}}, 4),
    "teardown/release-outlives-its-cluster": ({}, 3),
    "teardown/usages-in-a-circle": ({}, 3),
    "unknown-field/through-a-helper-and-a-computed-key": ({}, 3),
    "never-ready/optional-resource-forgotten": ({"monitoring": {"alerts": True}}, 3),
}


@pytest.mark.parametrize("name", SMALLEST)
def test_a_bug_is_found_shrunk_and_saved_and_its_twin_passes(name, here, function):
    bug = BUGS[name]
    subject = subject_of(bug, here, function)
    result = trial(subject, function, seed=0)
    assert faults(bug, result) == []
    (finding,) = result.findings
    assert (finding.xr["spec"], len(finding.history)) == SMALLEST[name]
    states = saved_states(here, subject, function, [result])
    assert states() == {"failed"}

    twin = subject_of(bug, here, function, fixed=True)
    assert states() == {"passed"}
    assert trial(twin, function, seed=0, cases=result.coverage.counts["cases"] + 2).findings == []


@pytest.mark.parametrize("candidate", list(examples()), ids=lambda each: each.file.parent.name)
def test_an_example_gives_no_finding(candidate, function):
    result = trial(candidate.subject(function), function, seed=0, cases=3)
    assert (result.findings, result.refusals) == ([], [])
    assert result.coverage.counts["rendered"] > 6


def test_what_is_inside_lists_is_shrunk(here, function):
    def listing(**fields):
        return {"type": "array", "items": {"type": "object", "properties": fields}}

    noise = {f"note{index}": {"type": "string"} for index in range(20)}
    spec = {"properties": {"pods": listing(ports=listing(number={"type": "integer"}, **noise), **noise)}}
    ports = "[port for pod in spec.pods or [] for port in pod.ports or []]"
    source = f'items = [managed("lb", {{names = ["port-" + port.number for port in {ports} if port.number]}})]'
    (finding,) = trial(subject_of(Bug("crash", "", f"{source}\n", spec=spec), here, function), function, 0).findings
    assert finding.xr["spec"] == {"pods": [{"ports": [{"number": ANY}]}]}


def test_the_search_is_targeted_to_a_rare_branch_and_lists_what_it_cannot_reach(here, function):
    spec = {
        "properties": {
            "tier": {"type": "string"},
            "disks": {"type": "integer", "maximum": 500},
            "zone": {"type": "string"},
        }
    }
    source = """items = [
    managed("db", {})
    if spec.tier and spec.tier.lower() == "platinum" and (spec.disks or 0) * 1 == 417 and str(spec.zone) == "mars":
        managed("rare", {id = ocds.nothing.Resource})
    if (spec.disks or 0) > 900:
        managed("never", {})
]
"""
    subject = subject_of(Bug("crash", "", source, spec=spec), here, function)
    result = search(subject, function, Budget(0, 24), [])
    (finding,) = result.findings
    assert finding.xr["spec"] == {"tier": ANY, "disks": 417, "zone": "mars"}
    assert result.coverage.counts["targeted"] > 0
    assert [(each.text, each.outcome) for each in result.coverage.code.untaken()] == [("(spec.disks or 0) > 900", True)]


def test_two_deletions_in_one_reconcile_each_have_their_own_line(here, function):
    source = """items = [
    managed("vpc", {})
    if ready("vpc"): managed("db", {})
    if ready("vpc") and True: managed("cache", {})
]
"""
    result = trial(subject_of(Bug("deletion", "", source), here, function), function, 0)
    lines = {each.finding[0].key: each.finding[0].excerpt[0].partition(" | ")[2] for each in result.findings}
    assert lines == {
        "db": 'if ready("vpc"): managed("db", {})',
        "cache": 'if ready("vpc") and True: managed("cache", {})',
    }


def test_past_the_deadline_the_first_case_ends_after_one_reconcile_and_says_so(here, function, monkeypatch):
    monkeypatch.setattr("function.tools.check.cases._OVERTIME", 0)
    subject = subject_of(Bug("", "", 'items = [managed("db", {})]\n'), here, function)
    coverage = search(subject, function, Budget(seconds=1e-9), []).coverage
    assert (coverage.counts["cases"], coverage.counts["rounds"], len(coverage.code.lines)) == (2, 2, 0)
    assert coverage.notes == {"time ran out before the first cases were finished; give more --seconds"}


def test_retracing_ends_once_every_branch_is_taken(here, function):
    source = 'items = [\n    managed("vpc", {})\n    if ready("vpc") or "db" in ocds: managed("db", {})\n]\n'
    subject = subject_of(Bug("", "", source), here, function)
    few, many = (search(subject, function, Budget(0, cases), []).coverage.code for cases in (2, 6))
    assert (few.untaken(), many.branches) == ([], few.branches)
