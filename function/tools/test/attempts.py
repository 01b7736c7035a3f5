"""Runs one test of any kind with the flags of `test`, and turns what it says into a result."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import printable
from function.engine.execution import Execution
from function.outcome import Outcome
from function.reports.junit import CaseResult, State
from function.workspace.source_map import SourceMap

OnExecution = Callable[[Execution, SourceMap | None], None]


@dataclass(frozen=True)
class RunOptions:
    """The flags of `function-kcl test`."""

    match: str = ""
    update: bool = False
    validate: bool = False
    schemas: Sequence[Path] = ()
    policies: Sequence[Path] = ()
    settings_files: Sequence[Path] = ()
    engine: str = ""
    skipped: Sequence[str] = ()
    annotations: Mapping[str, str] = field(default_factory=dict)
    on_execution: OnExecution = lambda *_: None
    """Sees each run of a program under test, with where its step is written."""

    def selects(self, file: Path, name: str) -> bool:
        return self.match.casefold() in f"{file}: {name}".casefold()


@dataclass
class Attempt:
    """Collects what one test says while it runs."""

    on_execution: OnExecution = lambda *_: None
    printed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def on_outcome(self, outcome: Outcome) -> None:
        self.printed += filter(None, [outcome.printed])
        self.on_execution(outcome.execution, outcome.source_map)


def judged(file: Path, name: str, options: RunOptions, run: Callable[[Attempt], Sequence[str]]) -> CaseResult:
    """`run` returns what is wrong, or raises FunctionError if the test cannot run."""
    attempt, started = Attempt(options.on_execution), time.monotonic()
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
