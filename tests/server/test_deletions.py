import json

from click.testing import CliRunner
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.cli.main import cli
from function.server.deletions import Deletions
from tests.server.running import eventually, request, running

SOURCE = """\
_spec = option("params").oxr.spec
items = [
    if _spec.database:
        {apiVersion = "example.org/v1", kind = "Db", metadata.name = "db"}
]
"""


def live(key, **metadata):
    return {"apiVersion": "example.org/v1", "kind": "Db", "metadata": {"name": key, "uid": f"uid-{key}"} | metadata}


def call(source, observed, given="", *, revision="r1", synced=False, spec=None, **fields):
    """Keys are single letters, or by name."""
    observed = observed if isinstance(observed, dict) else {key: live(key) for key in observed}
    xr = {
        "apiVersion": "example.org/v1",
        "kind": "XApp",
        "metadata": {"name": "demo", "uid": "xr", "generation": 2},
        "spec": {"crossplane": {"compositionRevisionRef": {"name": revision}}} | (spec or {}),
        "status": {"conditions": [{"type": "Synced", "status": "True", "observedGeneration": 2 if synced else 1}]},
    }
    state = {"composite": {"resource": xr}, "resources": {key: {"resource": each} for key, each in observed.items()}}
    return request(source, observed=state, desired={"resources": {key: {} for key in given}}, **fields)


def told(deletions, source, observed, given, desired, asks="", **options):
    rsp = pb.RunFunctionResponse(desired={"resources": {key: {} for key in desired}})
    if asks:
        rsp.requirements.resources["vpc"].match_name = asks
    return "".join(each.key for each in deletions.find(call(source, observed, given, **options), rsp))


def test_a_later_steps_resources_are_no_deletion_from_the_first_call_through_an_edit():
    deletions = Deletions()
    for observed in ("", "ab", "ab"):
        assert told(deletions, "first", observed, "", "a") + told(deletions, "second", observed, "a", "ab") == ""
    edited = {"revision": "r2"}
    assert told(deletions, "first, edited", "ab", "", "", **edited) == "a"
    assert told(deletions, "second, edited", "ab", "", "b", **edited) == ""
    assert told(deletions, "first, edited", "b", "", "", **edited) == ""
    assert told(deletions, "second, edited", "b", "", "", **edited) == "b"


def test_a_restarted_server_does_not_take_a_later_steps_resource_for_a_deletion():
    deletions = Deletions()
    assert [told(deletions, "x", "ab", "", "a", synced=True) for _ in range(3)] == ["", "", ""]
    assert told(deletions, "x", "a", "", "a") == ""  # The later step has dropped it.


def test_a_restarted_server_tells_at_once_after_an_edit_and_otherwise_once_it_has_gone():
    assert told(Deletions(), "x", "ab", "", "a") == "b"
    deletions = Deletions()
    assert [told(deletions, "x", observed, "", "a", synced=True) for observed in ("ab", "a", "a")] == ["", "b", ""]


def test_it_is_told_once():
    deletions = Deletions()
    assert [told(deletions, "x", "a", "", desired, synced=True) for desired in ("a", "", "")] == ["", "a", ""]
    assert told(Deletions(), "x", {"a": live("a", deletionTimestamp="now")}, "", "") == ""


def test_an_answer_that_crossplane_discards_is_no_deletion():
    deletions, answered = Deletions(), {"requiredResources": {"vpc": {}}}
    assert told(deletions, "x", "a", "", "", "main") == ""
    assert told(deletions, "x", "a", "", "a", "main", **answered) == ""
    assert told(deletions, "x", "a", "", "", "other", **answered) == ""  # That answer is the former selector's.
    assert told(deletions, "x", "a", "", "", "other", **answered) == "a"


def test_the_server_logs_counts_and_records_it_and_replay_names_the_condition(tmp_path):
    with running(f"--record={tmp_path}") as server:
        kept, lost = (server.run(call(SOURCE, ["db"], spec={"database": each})) for each in (True, False))
        assert (list(kept.results), [each.reason for each in lost.results]) == ([], ["Dropped"])
        assert lost.results[0].message.startswith('resource "db" (Db db) is no longer desired by the revision r1')
        (line,) = server.events("resource dropped")
        names = ("xr-name", "resource", "resource-kind", "revision", "fate")
        assert [line[name] for name in names] == ["demo", "db", "Db.example.org", "r1", "destroyed"]
        assert server.metric("dropped_resources_total", fate="destroyed") == 1
        eventually(lambda: server.events("call recorded"))
    (file,) = tmp_path.iterdir()
    assert json.loads(file.read_text())["dropped"] == ["db"]
    done = CliRunner().invoke(cli, ["replay", str(file)], catch_exceptions=False)
    assert (done.exit_code, 'The call drops "db", as it did' in done.output) == (0, True)
    assert all(
        part in done.output for part in ("a condition leaves it out", "_spec.database", "spec.database of the XR")
    )
    told = CliRunner().invoke(cli, ["explain", "--recording", str(file)], catch_exceptions=False)
    assert (told.exit_code, told.stdout in done.output, "_spec.database" in told.stdout) == (0, True, True)


def test_under_like_there_is_no_event():
    with running("--like=0.12.1") as server:
        assert not server.run(call(SOURCE, ["db"], spec={"database": False})).results
        assert len(server.events("resource dropped")) == 1
