import os
import subprocess
import sys

import psutil
import pytest

from function.cli import main
from tests.programs import FUNCTION_KCL, ROOT
from tests.server.running import eventually


def command(*arguments):
    return subprocess.run([FUNCTION_KCL, *arguments], capture_output=True, text=True, check=False)


def test_help_lists_the_commands_and_the_flags_for_serving():
    shown = command("--help")
    assert shown.returncode == 0
    assert all(word in shown.stdout for word in ("render", "test", "cluster", "--insecure", "--workers"))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["rendr"], "No such command 'rendr'"),
        (["--timeout", "30"], "'30' is not a duration"),
        (["--memory-limit", "0"], "must be more than 0"),
        (["--allow-read", "/no/such/\x1b[2Jpath"], "does not exist"),
    ],
)
def test_a_mistake_is_one_line(arguments, said):
    failed = command(*arguments)
    assert (failed.returncode, failed.stdout, failed.stderr.count("\n")) == (2, "", 1)
    assert said in failed.stderr
    assert "\x1b" not in failed.stderr


def test_a_bug_is_not_mistaken_for_a_difference_and_shows_no_values(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["function-kcl", "render"])
    monkeypatch.setattr(main.signals, "unwind", lambda: None)
    monkeypatch.setattr(main, "_load", lambda _: {}["hunter2"])
    with pytest.raises(SystemExit, match=r"^2$"):
        main.main()
    said = capsys.readouterr().err
    assert said.startswith("Error: internal error (KeyError) at ")
    assert "hunter2" not in said


def test_a_closed_stdout_is_not_mistaken_for_a_difference():
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [FUNCTION_KCL, "render", ROOT / "example/xr.yaml", ROOT / "example/composition.yaml"]
    done = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert (done.returncode, "Error" in done.stderr) == (141, False)


def test_sigterm_leaves_no_process_and_no_folder(tmp_path):
    app = ROOT / "example/app"
    arguments = [FUNCTION_KCL, "check", app / "composition.yaml", "--xrd", app / "xrd.yaml", "--seconds", "600"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen([*arguments, "--cases", "100000"], env=environment, **pipes) as checking:
        eventually(lambda: len(checking.children(recursive=True)) > 4)
        family = checking.children(recursive=True)
        checking.terminate()
        assert checking.wait(60) == 143
        assert b"Traceback" not in checking.stderr.read()
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
    assert list(tmp_path.iterdir()) == []


_SIGNALLED = """
import gc, signal, sys, time
from hypothesis import given, strategies
from function.cli import main

def send(*_):
    gc.callbacks.clear()
    signal.raise_signal(signal.{signal})

class Finalized:
    __del__ = send

def command(_):
    try:
        {place}
        time.sleep(600)
    finally:
        print("unwound")

main._prepare = command
sys.argv[1:] = ["check"]
main.main()
"""


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGINT", 130)])
@pytest.mark.parametrize(
    "place",
    ["gc.callbacks.append(send); gc.collect()", "Finalized()", "given(strategies.none())(lambda _: send())()"],
    ids=["the collector's callback", "a finalizer", "a generated case"],
)
def test_a_signal_ends_a_command_also_where_exceptions_are_dropped(place, name, status):
    script = f"import signal; signal.signal(2, signal.default_int_handler){_SIGNALLED.format(signal=name, place=place)}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=30, check=False)
    assert (done.returncode, done.stdout.splitlines()[-1], done.stderr) == (status, "unwound", "")
