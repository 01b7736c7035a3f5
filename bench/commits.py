"""Installs an earlier commit beside the working tree, so that a benchmark can have the two take turns."""

import argparse
import subprocess
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def add_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--against", type=installed, metavar="REF", help="a commit to measure in the same run")


def installed(ref: str) -> Path:
    """Return the `function-kcl` of that commit, which has an environment of its own under build/."""
    commit = _git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    folder = ROOT / "build/commits" / commit
    if not (command := folder / "bin/function-kcl").exists():
        venv.create(folder, clear=True, with_pip=True)
        with tempfile.NamedTemporaryFile(suffix=".tar") as archive:
            _git("archive", f"--output={archive.name}", "--prefix=source/", commit)
            subprocess.run([folder / "bin/pip", "install", "--quiet", archive.name], check=True)
    return command


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", "-C", ROOT, *arguments], check=True, stdout=subprocess.PIPE).stdout
