"""`plan --generate`: what an edit does to XRs that nobody has made yet."""

import json

import click
import pytest
from click.testing import CliRunner

from function.cli.plan import plan as command
from function.common.errors import FunctionError
from tests.files import write
from tests.tools.plan.planning import DB, brief, planned, run
from tests.tools.plan.platforms import composing, xrd

pytestmark = pytest.mark.usefixtures("here")
SIZED = xrd("XApp", enum=[1, 2, 3], default=1)
ID = "p.ocds?.db?.Resource?.status?.atProvider?.id"


def compare(old, new, *flags, definition=SIZED):
    """Plan without a snapshot. Return the exit code, and the effects by XR."""
    old, new = (composing(each) if isinstance(each, str) else each for each in (old, new))
    files = [write("new.yaml", new), "--base", write("old.yaml", old, *([definition] if definition else []))]
    arguments = [*map(str, files), "--generate=5", "--output=json", *flags]
    done = CliRunner().invoke(command, arguments, catch_exceptions=False)
    return done.exit_code, {each["name"]: each for each in json.loads(done.stdout)["xrs"]}


def stages(xrs, action):
    return {name.split("-")[2] for name, xr in xrs.items() if any(each["action"] == action for each in xr["effects"])}


def test_an_equal_program_changes_nothing_at_any_stage():
    code, xrs = compare(DB, 'made("db", {zone = "a", size = size * 1})')
    assert code == 0
    assert {name.split("-")[2] for name in xrs} == {"new", "starting", "ready"}
    assert {xr["generatedSpec"].get("size") for xr in xrs.values()} >= {2, 3}


def test_a_value_that_no_live_xr_has_is_found_beside_the_live_ones(platform):
    platform(DB, others=[SIZED])
    wrong = DB.replace("size = size", "size = min(size, 2)")
    assert planned(wrong)[0] == 0
    code, effects = planned(wrong, flags=["--generate=5"])
    assert (code, {each["key"] for each in effects["XApp"]}) == (1, {"db"})
    said = run("new.yaml", "--generate=5").stdout
    assert "- 3\n" in said and "+ 2\n" in said and 'the first is made from the spec {"size": 3}' in said


def test_a_program_that_needs_a_status_fails_before_there_is_one():
    old = f'{DB}, made("web", {{db = {ID} or ""}})'
    code, xrs = compare(old, old.replace("?", ""))
    assert (code, stages(xrs, "fail")) == (1, {"new", "starting"})


def test_a_status_that_is_no_longer_passed_on_shows_once_resources_are_ready():
    code, xrs = compare(f'{DB}, made("web", {{db = {ID} or ""}})', f'{DB}, made("web", {{db = ""}})')
    assert (code, stages(xrs, "update")) == (1, {"ready"})
    assert brief(xrs["generated-1-ready"]["effects"]) == [("update", "web", "", "spec.db")]


def test_an_xr_that_would_no_longer_be_ready_is_a_change():
    code, xrs = compare(composing(DB, autoReady=True), DB)
    assert (code, stages(xrs, "update")) == (1, {"ready"})
    assert brief(xrs["generated-1-ready"]["effects"]) == [("update", "", "", "status.conditions.Ready.status")]


def test_another_key_is_a_deletion():
    code, xrs = compare(DB, DB.replace('"db"', '"database"'), "--fail-on=delete")
    assert (code, stages(xrs, "delete")) == (1, {"starting", "ready"})


def test_generated_xrs_may_give_their_resources_one_name():
    named = DB + ' | {metadata.name = "shared"}'
    assert compare(named, named.replace('"a"', '"a" + ""'))[0] == 0


def test_no_snapshot_is_blamed_for_a_connection_secret():
    writing = 'made("db", {writeConnectionSecretToRef.name = "db"})'
    assert [xr["warnings"] for xr in compare(writing, writing)[1].values() if xr["warnings"]] == []


def test_the_seed_alone_decides():
    def specs(seed):
        found = compare(DB, DB, f"--seed={seed}", definition=xrd("XApp", minimum=1, maximum=15, default=1))[1]
        return [xr["generatedSpec"] for xr in found.values()]

    assert specs(1) == specs(1) != specs(2)


def test_what_is_missing_is_named():
    with pytest.raises(FunctionError, match=r"no XRD for example\.org/v1 XApp; give it with --base"):
        compare(DB, DB, definition=None)
    with pytest.raises(FunctionError, match='no old Composition named "xapp"'):
        CliRunner().invoke(command, ["new.yaml", "--generate=1"], catch_exceptions=False)
    with pytest.raises(click.UsageError, match="--snapshot for a cluster"):
        command.main(["new.yaml"], standalone_mode=False)
