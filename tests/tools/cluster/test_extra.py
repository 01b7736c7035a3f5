import re
import subprocess
import sys
import tomllib

import pytest

from function.cli.flags.kube import EXTRA
from tests.programs import ROOT

WITHOUT_THE_EXTRA = "import sys; sys.modules['kubernetes'] = None; from function.cli.main import main; main()"


def run(*arguments):
    return subprocess.run([sys.executable, "-c", *arguments], capture_output=True, text=True, check=False)


def test_without_the_extra_one_line_says_how_to_install_it():
    result = run(WITHOUT_THE_EXTRA, "cluster", "diff", "-f", "a.yaml", "--owner", "app")
    assert (result.returncode, result.stderr) == (
        2,
        "Error: this needs the cluster extra: in a checkout of function-kcl-py, run pip install '.[cluster]'\n",
    )


@pytest.mark.parametrize(("arguments", "word"), [(["--help"], "cluster"), (["cluster", "--help"], "apply")])
def test_help_works_without_the_extra(arguments, word):
    result = run(WITHOUT_THE_EXTRA, *arguments)
    assert (result.returncode, result.stderr) == (0, "")
    assert word in result.stdout


def test_the_server_imports_none_of_it():
    modules = run("import sys, function.cli.serve, function.server.lifecycle; print(*sys.modules)").stdout.split()
    assert "function.fn" in modules
    assert [name for name in modules if name.startswith(("kubernetes", "function.tools.cluster"))] == []


def test_it_looks_for_just_what_the_extra_installs():
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["cluster"]
    assert [re.match(r"\w+", each)[0] for each in extra] == list(EXTRA)
