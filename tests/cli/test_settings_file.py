"""One file gives every command's flags their defaults."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli import settings_file
from function.cli.flags.engine import settings_of
from function.cli.main import cli
from function.common.errors import FunctionError
from tests.files import XR, composition, installed, kcl, write


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (".git", "a", "b", "c"):
        Path(name).mkdir()


def settle(**keys):
    write(settings_file.NAME, {"version": 1, **keys})


def test_paths_start_at_the_file_and_a_missing_step_is_no_mistake(monkeypatch):
    Path("a/kcl.mod").write_text('[package]\nname = "a"\n')
    Path("a/main.k").write_text('items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "from-a"}]')
    other = {"step": "other", "functionRef": {"name": "elsewhere"}}
    write("b/composition.yaml", composition(kcl("oci://127.0.0.1:1/app"), other))
    write("b/xr.yaml", XR)
    settle(replace={"oci://127.0.0.1:1/app": "a"}, skipSteps=["other", "absent"])
    monkeypatch.chdir("b")
    result = CliRunner().invoke(cli, ["render", "xr.yaml", "composition.yaml"], catch_exceptions=False)
    assert (result.exit_code, "from-a" in result.stdout) == (0, True), result.output
    assert ('"other" was stood in for' in result.stderr, "absent" in result.stderr) == (True, False)


def test_flags_win_and_replace_wins_name_by_name():
    settle(like="0.12.2", replace={"one": "a", "two": "b"})
    assert settings_of([], settings_file.defaults()).like == "0.12.2"
    settings = settings_of(["--like=", "--replace=two=c"], settings_file.defaults())
    assert (settings.like, {name: path.name for name, path in settings.sources.replacements}) == (
        "",
        {"one": "a", "two": "c"},
    )


def test_nothing_above_the_checkout_counts_and_neither_does_a_manifest(monkeypatch):
    settle(like="0.12.2")
    Path("a/.git").touch()
    monkeypatch.chdir("a")
    assert "like" not in settings_file.defaults()
    write(settings_file.NAME, installed("function-kcl"))
    assert "like" not in settings_file.defaults()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"version": 2}, "reads settings of version 1, not 2"),
        ({"schema": "a"}, "did you mean schemas"),
        ({"policies": "gone"}, 'policies: there is no "gone"'),
        ({"schemas": "~no-such-user/crds"}, 'schemas: there is no "~no-such-user/crds"'),
        ({"ignore": "deleton"}, "did you mean deletion"),
        ({"like": "9.9.9"}, "like: "),
    ],
)
def test_a_bad_file_names_the_cause(keys, message):
    settle(**keys)
    with pytest.raises(FunctionError, match=f"^function-kcl.yaml: .*{message}"):
        settings_file.defaults()
