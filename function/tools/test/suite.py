"""Finds test files and runs their tests. A broken file or test does not stop the others."""

import functools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from function.common.errors import FunctionError
from function.common.wording import listed, printable, quoted
from function.fn import Function
from function.tools.test.cases import Case, load_cases
from function.tools.test.golden import Updater
from function.tools.test.rounds import play
from function.workspace.remarks import stood_in

_SUFFIXES = (".test.yaml", ".test.yml")

Replacements = tuple[tuple[str, Path], ...]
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
    notes: Sequence[str] = ()
    """Shown whatever the state: what the test did not cover."""


@dataclass
class _Run:
    function: Function
    match: str
    updater: Updater | None
    engine: str

    def file(self, file: Path) -> Iterator[Verdict]:
        try:
            cases = load_cases(file)
        except FunctionError as error:
            yield Verdict(file, "", "error", [printable(str(error))])
            return
        with ExitStack() as stack:
            replacing = functools.cache(lambda folders: stack.enter_context(self._replacing(folders)))
            for case in cases:
                if self.match.casefold() in f"{file}: {case.name}".casefold():
                    yield self._case(case, file, replacing)

    def _replacing(self, folders: Replacements) -> Function:
        """The command line's own --replace comes last, and wins."""
        settings = self.function.settings
        for name, folder in folders:
            if not folder.is_dir():
                raise FunctionError(f"replace: {folder}, given for {quoted(name)}, is not a folder")
        sources = replace(settings.sources, replacements=(*folders, *settings.sources.replacements))
        return Function(replace(settings, sources=sources))

    def _case(self, case: Case, file: Path, replacing: Callable[[Replacements], Function]) -> Verdict:
        printed: list[str] = []
        started = time.monotonic()
        state: State
        try:
            folders = tuple((name, (file.parent / folder).resolve()) for name, folder in (case.replace or {}).items())
            function = replacing(folders) if folders else self.function
            case = case.model_copy(update={"engine": self.engine or case.engine})
            problems = play(case, file, function, self.updater, lambda call: setattr(call, "on_print", printed.append))
            state = "failed" if problems else "passed"
        except FunctionError as error:
            problems, state = [printable(str(error))], "error"
        seconds, notes = time.monotonic() - started, [printable(each) for each in stood_in(case.steps or ())]
        return Verdict(file, case.name, state, problems, "".join(printed), seconds, notes)


def run_tests(
    paths: Sequence[Path], function: Function, *, match: str, update: bool, engine: str = ""
) -> Iterator[Verdict]:
    """Raise FunctionError if there is nothing to run: an empty suite must not look like a passing one."""
    files = dict.fromkeys(file for path in paths or [Path()] for file in _find(path))
    run = _Run(function, match, Updater() if update else None, engine)
    ran = False
    for file in files:
        for verdict in run.file(file):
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
