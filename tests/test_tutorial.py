"""The tutorial's files are written, its edits made and its commands run, in the order of the page."""

import doctest
import os
import re
import subprocess
from pathlib import Path

from tests.programs import FUNCTION_KCL, ROOT


def test_the_tutorial(tmp_path):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S)
    assert {language for language, _ in blocks} == {"yaml", "kcl", "diff", "console"}
    for language, text in blocks:
        if language == "console":
            run(text, tmp_path)
            continue
        heading, *lines = text.splitlines(keepends=True)
        file = tmp_path / heading.strip("# \n")
        if language == "diff":
            old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
            assert file.read_text().count(old) == 1
            text = file.read_text().replace(old, new)
        file.write_text(text)


def run(session, folder):
    """A command must succeed, unless the page shows its exit code. `...` stands for any output."""
    environment = os.environ | {"PATH": f"{Path(FUNCTION_KCL).parent}{os.pathsep}{os.environ['PATH']}"}
    pattern = r"^\$ (.*)\n((?:[^$].*\n)*)(?:\$ echo \$\?\n(\d+)\n)?"
    for command, shown, code in re.findall(pattern, session, re.M):
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == int(code or 0), done.stdout + done.stderr
        wanted = "..." + re.sub(r"\n?^\.\.\.\n", "...", shown, flags=re.M)
        assert doctest.OutputChecker().check_output(wanted, done.stdout, doctest.ELLIPSIS), done.stdout
