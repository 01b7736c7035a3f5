import base64
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.common import yamlio
from function.server.recording.document import record
from function.settings import Settings
from tests import files
from tests.engine.calls import giving, send, write
from tests.rendering import function, here  # noqa: F401
from tests.server.running import request

pytestmark = pytest.mark.usefixtures("here")

STORED = Path(__file__).with_name("format-1.recording.json")
VPC = {"apiVersion": "example.org/v1", "kind": "Vpc", "metadata": {"name": "main"}}
DB = {"apiVersion": "example.org/v1", "kind": "Db", "metadata": {"name": "db"}}
DATA = {"password": base64.b64encode(b"hush-hush").decode()}
EVERYTHING = {
    "observed": {
        "composite": {"resource": files.XR},
        "resources": {
            "db": {
                "resource": DB | {"spec": {"writeConnectionSecretToRef": {"name": "db", "namespace": "n"}}},
                "connectionDetails": DATA,
            }
        },
    },
    "desired": {"resources": {"db": {"resource": DB}}},
    "context": {"region": "eu"},
    "requiredResources": {"vpc": {"items": [{"resource": VPC}]}},
    "credentials": {"api": {"credentialData": {"data": DATA}}},
}
READS = """p = option("params")
_same = p.ocds.db.ConnectionDetails.password == p.credentials.api.password
_seen = "${p.dcds.db.Resource.kind} ${p.ctx.region} ${p.requiredResources.vpc[0].Resource.kind} ${_same}"
"""


def run(*arguments):
    """Return the exit code, and all that was said."""
    done = CliRunner().invoke(cli, list(map(str, arguments)))
    is_refused = not isinstance(done.exception, SystemExit | None)
    return (2, str(done.exception)) if is_refused else (done.exit_code, done.output)


@pytest.fixture
def recording(function):  # noqa: F811
    def make(source, **fields):
        req = request(str(source), **fields)
        Path("r.json").write_text(json.dumps(record(send(function, req).outcome, Settings())))
        return "r.json"

    return make


def test_a_recording_of_format_1_fails_as_it_did():
    assert run("replay", STORED) == (
        1,
        "Error: program/main.k:3: shop needs a size\n"
        "  program/main.k:3 | assert _xr.spec.size, _xr.metadata.name + words.needs\n"
        "The call fails as it did at 2026-12-01T09:30:00Z.\n",
    )


def test_a_saved_test_has_all_that_the_call_had(recording):
    code, said = run("replay", recording(f"{READS}assert False, _seen", **EVERYTHING), "--save", "tests/broken")
    assert (code, said.splitlines()[-1]) == (1, "Saved as tests/broken.test.yaml, which passes.")
    assert yamlio.read("tests/broken.test.yaml")[0].value["tests"][0]["expect"] == {"failure": "Db eu Vpc True"}
    assert run("test", shutil.move("tests", "moved"))[0] == 0
    assert "exists already" in run("replay", "r.json", "--save", "moved/broken.test.yaml")[1]


def test_a_package_is_replayed_and_saved_after_it_has_gone(recording, here):  # noqa: F811
    package = {
        "app/kcl.mod": f'[dependencies]\nmy-lib = {{ path = "{here}/gone/lib" }}',
        "app/sub/main.k": 'import file\nimport my_lib\nassert False, my_lib.a + file.read(file.modpath() + "/b.txt")',
        "app/b.txt": "b",
        "lib/kcl.mod": "",
        "lib/main.k": 'a = "a"',
    }
    file = recording(write(here / "gone", package) / "app" / "sub")
    shutil.rmtree("gone")
    code, said = run("replay", file, "--save", ".")
    assert (code, said.splitlines()[-1]) == (1, "Saved as r.test.yaml, which passes.")
    assert "fails as it did" in said


def test_a_local_program_takes_the_place_of_the_recorded_one(here):  # noqa: F811
    write(here, {"app/main.k": giving('option("params").oxr.metadata.name')})
    code, said = run("replay", STORED, "--source", "app", "--save", "tests/fixed.test.yaml")
    assert code == 0
    assert "value: shop\n" in said
    assert "like: 0.12.2" in Path("tests/fixed.test.yaml").read_text()
    assert "The call succeeds. At 2026-12-01T09:30:00Z it failed with: main.k:3: shop needs a size" in said
    write(here, {"app/main.k": giving(2)})
    assert run("test", "tests")[0] == 1


def test_a_step_of_an_edited_composition(recording):
    file = recording(f"{READS}assert False", **EVERYTHING)
    asks = {
        "credentials": [{"name": "api", "secretRef": {"name": "api", "namespace": "n"}}],
        "requirements": {"requiredResources": [VPC | {"requirementName": "vpc", "name": "main"}]},
    }
    steps = files.kcl("assert False", name="first"), files.kcl(giving("_seen", READS), **asks), files.AUTO_READY
    flags = "--composition", files.write("c.yaml", files.composition(*steps))
    assert run("replay", file, *flags) == (2, 'c.yaml: name one of its KCL steps with --step: "first", "make"')
    assert "fails in another way" in run("replay", file, *flags, "--step=first")[1]
    assert run("replay", file, *flags, "--step=make", "--save=fixed")[0] == 0
    assert "value: Db eu Vpc True" in Path("fixed/golden.yaml").read_text()


def test_an_operation(recording):
    code, said = run("replay", recording('assert False, "no"', observed={}), "--save=op")
    assert (code, said.splitlines()[-1]) == (1, "Saved as op.test.yaml, which passes.")


def test_a_test_that_cannot_repeat_the_call_says_so(recording):
    ready = {"resources": {"db": {"resource": DB, "ready": "READY_TRUE"}}}
    file = recording('assert option("params").dcds.db.Ready != "True", "no"\nitems = []', desired=ready)
    code, said = run("replay", file, "--save=t")
    assert code == 2
    assert "but the render succeeded" in said


@pytest.mark.parametrize(
    ("edit", "flags", "message"),
    [
        ({"format": 2}, (), "this release reads recordings of format 1, not 2"),
        ({"kind": "Snapshot"}, (), "not a recording"),
        ({"request": {"observed": 1}}, (), "r.json: request: "),
        ({"files": {"../out.k": ""}}, (), "leads out of its folder"),
        ({"packages": {"/tmp": {}}}, (), "leads out of its folder"),
        ({"like": "", "engine": "0.9.9"}, (), "is not installed"),
        ({}, ("--source", "nowhere"), "--source nowhere: no such file or folder"),
        ({}, ("--step", "a"), "--step needs --composition"),
    ],
)
def test_what_cannot_be_replayed_leaves_nothing(edit, flags, message):
    Path("r.json").write_text(json.dumps(json.loads(STORED.read_text()) | edit))
    code, said = run("replay", "r.json", "--save=t", *flags)
    assert (code, message in said) == (2, True), said
    assert [path.name for path in Path().iterdir()] == ["r.json"]


def test_what_the_answer_would_delete_or_replace_is_said(recording):
    named = {"metadata": {"name": "main", "annotations": {"crossplane.io/external-name": "vpc-1"}}}
    resources = {"db": {"resource": DB}, "main": {"resource": VPC | named}}
    file = recording("assert False", observed={"composite": {"resource": files.XR}, "resources": resources})
    moved = files.wanted("main", "main", kind="Vpc")
    moved["metadata"]["annotations"]["crossplane.io/external-name"] = "vpc-2"
    deletion = 'Warning: Crossplane would delete the resource "db" (Db db), which is observed and not in the answer'

    last = files.write("c.yaml", files.composition(files.emits(moved), files.AUTO_READY))
    code, said = run("replay", file, "--composition", last)
    assert (code, f"{deletion}\n" in said) == (0, True)
    assert 'would replace the resource "main" (Vpc main); the provider turns from the external name vpc-1' in said

    Path("empty.k").write_text("items = []")
    assert f"{deletion}, unless a later step desires it\n" in run("replay", file, "--source", "empty.k")[1]
