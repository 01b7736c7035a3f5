"""The benchmarks and long runs are too slow for the suite, so a renamed module could break one unseen."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def test_every_module_that_make_runs_can_be_imported():
    modules = re.findall(r"python -m ((?:bench|tests)\.[\w.]+)", (ROOT / "Makefile").read_text())
    assert "bench.validate" in modules
    names = [f"{name}.__main__" if (ROOT / name.replace(".", "/")).is_dir() else name for name in modules]
    done = subprocess.run(
        [sys.executable, "-c", f"import {', '.join(names)}"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
