"""Finds tests of every kind and runs them. A broken file or test does not stop the others."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.fn import Function
from function.reports.junit import CaseResult
from function.reports.test_file import SUFFIXES
from function.tools.test import project_tests, unit_tests
from function.tools.test.attempts import SuiteRun, unusable
from function.tools.test.reconciles import run_file
from function.workspace.documents import visible
from function.workspace.projects.layout import PROJECT_FILES, Project, find_project, project_at

Tests = Callable[[SuiteRun], Iterable[CaseResult]]


class NoTestFileError(FunctionError):
    """A folder has no tests at all."""


def run_tests(paths: Sequence[Path], function: Function, **flags: Any) -> Iterator[CaseResult]:
    """Raise FunctionError if there is nothing to run: an empty suite must not look like a passing one."""
    suite = SuiteRun(function, **flags)
    found = {path: tests for given in paths or [Path()] for path, tests in _find(given).items()}
    ran = False
    for path, tests in found.items():
        try:
            for result in tests(suite):
                ran = True
                yield result
        except FunctionError as error:
            ran = True
            yield unusable(path, error)
    if not ran:
        wanted = f"has {quoted(suite.match)} in its name or path," if suite.match else "is defined"
        raise FunctionError(f"no test {wanted} in {listed(map(str, found))}")


def _find(path: Path) -> dict[Path, Tests]:
    """Return the files and folders with tests at or below a path, each with what runs them."""
    if path.name in PROJECT_FILES and path.is_file() and project_at(path.parent):
        path = path.parent
    if not path.is_dir():
        return _named(path)
    projects: list[Project] = []
    with suppress(FunctionError):  # Below, it is reported if it is among what was asked for.
        projects += filter(None, [find_project(path)])
    found: dict[Path, Tests] = {}
    for name, folders, files in os.walk(path):
        folders[:], files = [each for each in visible(folders) if each != "node_modules"], visible(files)
        found |= _in_folder(Path(name), files, projects)
        # The walk follows no link, but one may be a project's test.
        for link in filter(Path.is_symlink, (Path(name, each) for each in (*folders, *files))):
            found |= _of_project(link, link.parent.resolve(), projects)
    if not found:
        find_project(path)
        raise NoTestFileError(
            f"{path}: found no test file; their names end in {SUFFIXES[0]} or {unit_tests.SUFFIX}, "
            "and a project keeps its own in tests/*/"
        )
    return found


def _named(file: Path) -> dict[Path, Tests]:
    if file.name.endswith(unit_tests.SUFFIX):
        return {file: partial(unit_tests.run_file, file)}
    if not project_tests.is_part(file):
        return {file: partial(run_file, file)}
    if not (project := find_project(file)):
        raise FunctionError(
            f"{file}: this test needs its project, and there is no {' or '.join(PROJECT_FILES)} above it"
        )
    path = file.parent if file.suffix == ".k" else file
    return {path: partial(project_tests.run_path, path, project)}


def _in_folder(folder: Path, files: list[str], projects: list[Project]) -> dict[Path, Tests]:
    """Return the tests of one folder. `projects` holds those seen so far, and gains the one at this folder."""
    found: dict[Path, Tests] = {}
    try:
        projects += filter(None, [project_at(folder)])
    except FunctionError as error:
        result = unusable(folder, error)
        found[folder] = lambda _: [result]
    found |= _of_project(folder, folder.resolve().parent, projects)
    for name in files:
        # A vendored package's own tests are not this repository's.
        if name.endswith(SUFFIXES) or (name.endswith(unit_tests.SUFFIX) and "vendor" not in folder.parts):
            found |= _named(folder / name)
    return found


def _of_project(folder: Path, parent: Path, projects: list[Project]) -> dict[Path, Tests]:
    owner = next((each for each in projects if each.folder("tests").resolve() == parent), None)
    if owner and (path := project_tests.found_in(folder)):
        return {path: partial(project_tests.run_path, path, owner)}
    return {}
