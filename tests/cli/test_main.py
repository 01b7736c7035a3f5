import subprocess
import sys

import pytest

from function.cli import main
from tests.programs import FUNCTION_KCL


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
    monkeypatch.setattr(main, "_load", lambda _: {}["hunter2"])
    with pytest.raises(SystemExit, match=r"^2$"):
        main.main()
    said = capsys.readouterr().err
    assert said.startswith("Error: internal error (KeyError) at ")
    assert "hunter2" not in said
