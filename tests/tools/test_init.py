"""`init` makes a project that works, and overwrites nothing."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.common import yamlio
from tests.files import XR, composition, kcl, write

XRD = Path(__file__).parents[2] / "docs/buggy/xrd.yaml"
GATE = ["function-kcl.yaml", ".github/workflows/function-kcl.yaml"]


@pytest.fixture(autouse=True)
def empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("start", ["xrd", "xr"])
def test_a_new_project_passes_its_test_and_check(start):
    spec = {"size": 1, "type": "a", "rules": [{"port": 1}, {"port": 1.5, "open": True}], "tags": {}, "none": []}
    made = run("init", XRD if start == "xrd" else write("xr.yaml", XR | {"spec": spec}))
    assert made.exit_code == 0, made.output
    assert any(Path().glob("functions/*/model/org/example/**/*.k"))
    tested, checked = run("test"), run("check", "--cases", 2, "--workers", 1)
    assert (tested.exit_code, checked.exit_code) == (0, 0), tested.output + checked.output


def test_an_existing_repository_gets_the_gate_alone_and_keeps_its_files():
    write("deep/composition.yaml", composition(kcl("items = []")))
    assert run("init", XRD, "--action", "a/b@v1").stdout.splitlines() == [f"created {each}" for each in GATE]
    workflow = yamlio.read(GATE[1])[0].value
    assert workflow["jobs"]["gate"]["steps"][-1] == {"uses": "a/b@v1"}
    Path(GATE[0]).write_text("mine")
    assert run("init").stdout.splitlines() == [f"kept {each}" for each in GATE]
    assert Path(GATE[0]).read_text() == "mine"
