"""Runs one test of any kind with the flags of `test`, and turns its problems into a result."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import printable
from function.engine.execution import Execution
from function.fn import Function
from function.outcome import Outcome
from function.reports.junit import CaseResult, State
from function.tools.test.golden import Updater
from function.workspace.projects.base import base_of
from function.workspace.projects.layout import Project
from function.workspace.projects.schemas import ProjectSchemas, schemas_for
from function.workspace.source_map import SourceMap


@dataclass(frozen=True)
class SuiteRun:
    """What all the tests of one run share: the function, and the flags of `function-kcl test`."""

    function: Function
    match: str = ""
    update: bool = False
    validate: bool = False
    schemas: Sequence[Path] = ()
    policies: Sequence[Path] = ()
    settings_files: Sequence[Path] = ()
    engine: str = ""
    skipped: Sequence[str] = ()
    annotations: Mapping[str, str] = field(default_factory=dict)
    on_execution: Callable[[Execution, SourceMap | None], None] = lambda *_: None
    """Sees each run of a program under test, with where its step is written."""
    updater: Updater = field(default_factory=Updater)

    def selects(self, file: Path, name: str) -> bool:
        return self.match.casefold() in f"{file}: {name}".casefold()

    def like_in(self, project: Project) -> str:
        """Return the release of function-kcl that a project's programs answer as."""
        return base_of(project, self.function.settings.like or None).like

    def schemas_of(self, project: Project) -> ProjectSchemas:
        return schemas_for(self.function, project, self.schemas)


@dataclass
class Attempt:
    """One test while it runs, and its output so far."""

    suite: SuiteRun
    outcomes: list[Outcome] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def on_outcome(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        self.printed += filter(None, [outcome.printed])
        self.suite.on_execution(outcome.execution, outcome.source_map)


def judged(file: Path, name: str, suite: SuiteRun, run: Callable[[Attempt], Sequence[str]]) -> CaseResult:
    """Run one test. `run` returns what is wrong, or raises FunctionError if the test cannot run."""
    attempt, started = Attempt(suite), time.monotonic()
    state: State
    try:
        problems = run(attempt)
        state = "failed" if problems else "passed"
    except FunctionError as error:
        problems, state = [printable(str(error))], "error"
    notes = [printable(note) for note in attempt.notes]
    return CaseResult(file, name, state, problems, "".join(attempt.printed), time.monotonic() - started, notes)


def unusable(file: Path, error: FunctionError) -> CaseResult:
    return CaseResult(file, "", "error", [printable(str(error))])
