"""The outside programs that tests run."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FUNCTION_KCL = str(Path(sys.executable).with_name("function-kcl"))


def missing(what):
    """Skip for lack of something, or fail in CI, where everything must run."""
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    stop(f"{what} is not installed (.ci/run installs it)")


def need(program):
    """Return the program's path."""
    return shutil.which(program, path=f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}") or missing(program)


def second_engine():
    """Return the folder of the KCL 0.13 engine."""
    folder = ROOT / ".engines/0.13"
    return folder if (folder / "kcl_lib").is_dir() else missing("kcl-lib 0.13")
