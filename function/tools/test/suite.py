"""Finds tests of every kind and runs them. A broken file or test does not stop the others."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.fn import Function
from function.reports.junit import CaseResult
from function.reports.test_file import SUFFIXES
from function.tools.test import project_tests, unit_tests
from function.tools.test.attempts import Attempt, RunOptions, judged, unusable
from function.tools.test.cases import Case, load_cases
from function.tools.test.golden import Updater
from function.tools.test.reconciles import run_case
from function.workspace.projects.layout import PROJECT_FILES, Project, find_project, project_at

Replacements = tuple[tuple[str, Path], ...]
Tests = Callable[[], Iterator[CaseResult]]


class NoTestFileError(FunctionError):
    """A folder has no tests at all."""


def run_tests(paths: Sequence[Path], function: Function, **flags: Any) -> Iterator[CaseResult]:
    """Raise FunctionError if there is nothing to run: an empty suite must not look like a passing one."""
    options = RunOptions(**flags)
    collector = _Collector(function, options, Updater() if options.update else None)
    found = {path: tests for given in paths or [Path()] for path, tests in collector.find(given).items()}
    ran = False
    for path, tests in found.items():
        try:
            for result in tests():
                ran = True
                yield result
        except FunctionError as error:
            ran = True
            yield unusable(path, error)
    if not ran:
        wanted = f"has {quoted(options.match)} in its name or path," if options.match else "is defined"
        raise FunctionError(f"no test {wanted} in {listed(map(str, found))}")


@dataclass
class _Collector:
    """Finds the tests below a path, each as a function that runs it."""

    function: Function
    options: RunOptions
    updater: Updater | None

    def find(self, path: Path) -> dict[Path, Tests]:
        if path.name in PROJECT_FILES and path.is_file() and project_at(path.parent):
            path = path.parent
        if not path.is_dir():
            return self._named(path)
        projects: list[Project] = []
        with suppress(FunctionError):  # Below, it is reported if it is among what was asked for.
            projects += filter(None, [find_project(path)])
        found: dict[Path, Tests] = {}
        for name, folders, files in os.walk(path):
            folders[:] = sorted(each for each in folders if not each.startswith(".") and each != "node_modules")
            files = sorted(each for each in files if each[0] != ".")
            found |= self._in_folder(Path(name), files, projects)
            # The walk follows no link, but one may be a project's test.
            for link in filter(Path.is_symlink, (Path(name, each) for each in (*folders, *files))):
                found |= self._of_project(link, link.parent.resolve(), projects)
        if not found:
            find_project(path)
            raise NoTestFileError(
                f"{path}: found no test file; their names end in {SUFFIXES[0]} or {unit_tests.SUFFIX}, "
                "and a project keeps its own in tests/*/"
            )
        return found

    def _named(self, file: Path) -> dict[Path, Tests]:
        if file.name.endswith(unit_tests.SUFFIX):
            return {file: functools.partial(unit_tests.run_file, file, self.function, self.options)}
        if project_tests.is_part(file):
            if not (project := find_project(file)):
                raise FunctionError(
                    f"{file}: this test needs its project, and there is no {' or '.join(PROJECT_FILES)} above it"
                )
            path = file.parent if file.suffix == ".k" else file
            return {path: functools.partial(project_tests.run_path, path, project, self.function, self.options)}
        return {file: functools.partial(self._test_file, file)}

    def _in_folder(self, folder: Path, files: list[str], projects: list[Project]) -> dict[Path, Tests]:
        """`projects` holds those seen so far, and gains the one at this folder."""
        found: dict[Path, Tests] = {}
        try:
            projects += filter(None, [project_at(folder)])
        except FunctionError as error:
            found[folder] = functools.partial(iter, [unusable(folder, error)])
        found |= self._of_project(folder, folder.resolve().parent, projects)
        for name in files:
            # A vendored package's own tests are not this repository's.
            if name.endswith(SUFFIXES) or (name.endswith(unit_tests.SUFFIX) and "vendor" not in folder.parts):
                found |= self._named(folder / name)
        return found

    def _of_project(self, folder: Path, parent: Path, projects: list[Project]) -> dict[Path, Tests]:
        owner = next((each for each in projects if each.folder("tests").resolve() == parent), None)
        if owner and (path := project_tests.found_in(folder)):
            return {path: functools.partial(project_tests.run_path, path, owner, self.function, self.options)}
        return {}

    def _test_file(self, file: Path) -> Iterator[CaseResult]:
        with ExitStack() as stack:
            replacing = functools.cache(lambda folders: stack.enter_context(self._replacing(folders)))
            for case in load_cases(file):
                if self.options.selects(file, case.name):
                    yield judged(file, case.name, self.options, functools.partial(self._case, case, file, replacing))

    def _replacing(self, folders: Replacements) -> Function:
        """The command line's own --replace comes last, and wins."""
        settings = self.function.settings
        for name, folder in folders:
            if not folder.is_dir():
                raise FunctionError(f"replace: {folder}, given for {quoted(name)}, is not a folder")
        sources = replace(settings.sources, replacements=(*folders, *settings.sources.replacements))
        return Function(replace(settings, sources=sources))

    def _case(
        self, case: Case, file: Path, replacing: Callable[[Replacements], Function], attempt: Attempt
    ) -> list[str]:
        folders = tuple((name, (file.parent / folder).resolve()) for name, folder in (case.replace or {}).items())
        function = replacing(folders) if folders else self.function
        flags = {"engine": self.options.engine or case.engine, "validating": self.options.validate or case.validating}
        case = case.model_copy(update=flags)
        return run_case(case, file, function, self.updater, self.options, attempt)
