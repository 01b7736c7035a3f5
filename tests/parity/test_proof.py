"""The command of docs/how-to/leave-function-kcl.md, with a server of ours in the place of function-kcl."""

from functools import partial

from click.testing import CliRunner

from function.cli.main import cli
from tests.files import XR, composition, kcl, write
from tests.parity.answers import ITEM
from tests.server.running import running

_SOURCE = f'{ITEM}items = [_k("a", {{data.script = "run\\n"}}), _k("b", {{}})]'


def test_a_running_server_is_only_the_old_side(tmp_path):
    files = [
        str(write(tmp_path / name, each)) for name, each in (("x.yaml", XR), ("c.yaml", composition(kcl(_SOURCE))))
    ]
    with running("--like=0.12.2") as old:
        target = f"render.crossplane.io/runtime-development-target={old.address}"
        command = ["render", *files, "--compare-like=0.12.2", "-a", target]
        same, changed = (CliRunner().invoke(cli, [*command, *flags]) for flags in (["--like=0.12.2"], []))
        assert old.metric("calls_total") == 2
    assert (same.exit_code, same.stdout) == (0, "Leaving function-kcl 0.12.2 changes nothing.\n")
    assert changed.exit_code == 1
    assert changed.stdout == 'resource "a" would change:\n  data.script\n    - "run"\n    + "run\\n"\n'


def test_a_release_whose_engine_is_missing_is_no_failure_of_the_composition(tmp_path):
    write(tmp_path / "x.yaml", XR)
    write(tmp_path / "c.yaml", composition(kcl(_SOURCE)))
    tests = [{"name": "fails", "expect": {"failure": "KCL"}}]
    write(tmp_path / "a.test.yaml", {"version": 1, "xr": "x.yaml", "composition": "c.yaml", "tests": tests})
    run, flags = partial(CliRunner().invoke, cli, env={"FUNCTION_KCL_ENGINES": ""}), ["--like=0.11.3"]
    rendered = run(["render", f"{tmp_path}/x.yaml", f"{tmp_path}/c.yaml", *flags])
    assert str(rendered.exception).startswith("function-kcl 0.11.3 runs KCL 0.11.1, which is not installed")
    tested = run(["test", str(tmp_path), *flags])
    assert (tested.exit_code, "engines install 0.11.1" in tested.output) == (2, True)
