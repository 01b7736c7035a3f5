"""Finds test files and runs their tests. A broken file or test does not stop the others."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from function.common.errors import FunctionError
from function.common.wording import listed, printable, quoted
from function.fn import Function
from function.testing.golden import Updater
from function.testing.model import Case, load_cases
from function.testing.rounds import play

_SUFFIXES = (".test.yaml", ".test.yml")

State = Literal["passed", "failed", "error"]


@dataclass(frozen=True)
class Verdict:
    file: Path
    name: str
    """Empty when the file itself cannot be used."""
    state: State
    """An error is a test that could not run."""
    problems: Sequence[str] = ()
    printed: str = ""
    seconds: float = 0.0


def run_tests(paths: Sequence[Path], function: Function, *, match: str, update: bool) -> Iterator[Verdict]:
    """Raise FunctionError if there is nothing to run: an empty suite must not look like a passing one."""
    files = dict.fromkeys(file for path in paths or [Path()] for file in _find(path))
    updater = Updater() if update else None
    ran = False
    for file in files:
        for verdict in _run_file(file, function, match, updater):
            ran = True
            yield verdict
    if not ran:
        raise FunctionError(f"no test has {quoted(match)} in its name or path, in {listed(map(str, files))}")


def _find(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        found += (Path(folder, name) for name in sorted(files) if name.endswith(_SUFFIXES) and name[0] != ".")
    if not found:
        raise FunctionError(f"{path}: found no test file; their names end in {_SUFFIXES[0]}")
    return found


def _run_file(file: Path, function: Function, match: str, updater: Updater | None) -> Iterator[Verdict]:
    try:
        cases = load_cases(file)
    except FunctionError as error:
        yield Verdict(file, "", "error", [printable(str(error))])
        return
    for case in cases:
        if match.casefold() in f"{file}: {case.name}".casefold():
            yield _run_case(case, file, function, updater)


def _run_case(case: Case, file: Path, function: Function, updater: Updater | None) -> Verdict:
    printed: list[str] = []
    started = time.monotonic()
    state: State
    try:
        problems = play(case, file, function, updater, printed.append)
        state = "failed" if problems else "passed"
    except FunctionError as error:
        problems, state = [printable(str(error))], "error"
    return Verdict(file, case.name, state, problems, "".join(printed), time.monotonic() - started)
