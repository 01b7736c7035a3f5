"""Which of the lines and branches in the user's own files have run."""

import textwrap
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from function.call.program import Program
from function.common.errors import SourceLocation
from function.engine import tracing
from function.engine.execution import Execution
from function.objects.fieldpath import FieldPath
from function.objects.redaction import masked
from function.workspace.source_map import SourceMap

_MOST_REMEMBERED, _WIDEST = 256, 100
_GENERATED = "models"  # A project's dependency of that name is made from CRDs.


class Branch(NamedTuple):
    """One outcome of one condition."""

    place: SourceLocation
    offset: int
    """Tells the conditions of one line apart."""
    text: str
    outcome: bool

    def __str__(self) -> str:
        text = textwrap.shorten(self.text, _WIDEST, placeholder=" ...")
        return f"{self.place}: `{text}` is never {str(self.outcome).lower()}"


@dataclass
class Coverage:
    """How often each line and branch ran. One that could have run, in a program that was called, has a count of 0."""

    lines: Counter[SourceLocation] = field(default_factory=Counter)
    branches: Counter[Branch] = field(default_factory=Counter)
    reads: dict[Branch, set[FieldPath]] = field(default_factory=dict)
    """For each branch of a condition that was evaluated, what that went by."""
    untraced: int = 0
    """The calls that could not be retraced, and so count for nothing."""

    def update(self, other: "Coverage") -> None:
        self.lines.update(other.lines)
        self.branches.update(other.branches)
        self.untraced += other.untraced
        for branch, paths in other.reads.items():
            self.reads[branch] = self.reads.get(branch, set()) | paths

    def untaken(self) -> list[Branch]:
        return sorted((each for each, count in self.branches.items() if not count), key=_order)

    def files(self) -> dict[str, "Coverage"]:
        found: dict[str, Coverage] = {}
        for place in sorted(self.lines, key=lambda each: each[:2]):
            found.setdefault(place.file, Coverage()).lines[place] = self.lines[place]
        for branch in sorted(self.branches, key=_order):
            found[branch.place.file].branches[branch] = self.branches[branch]
        return found


class _Measurable(NamedTuple):
    """A program's own lines and branches, each by what the trace calls it."""

    lines: dict[SourceLocation, SourceLocation]
    branches: dict[tuple[SourceLocation, int, bool], Branch]


class Meter:
    """Measures executions. A cached result is retraced only once."""

    def __init__(self, *, searching: bool = False) -> None:
        """A search wants what each condition reads, and nothing more of a program once all its branches are taken."""
        self._searching, self._taken = searching, set[Branch]()
        self._programs: dict[tuple[Program, SourceMap | None], _Measurable] = {}
        self._traced = LRUCache[object, tracing.Covered | None](_MOST_REMEMBERED)

    def measure(self, execution: Execution, source_map: SourceMap | None, into: Coverage) -> None:
        if not (program := execution.program):
            return
        if (program, source_map) not in self._programs:
            self._programs[program, source_map] = _measurable(execution, program, source_map)
        lines, branches = self._programs[program, source_map]
        if not into.lines.keys() >= set(lines.values()):
            into.lines.update(dict.fromkeys(lines.values(), 0))
            into.branches.update(dict.fromkeys(branches.values(), 0))
        if self._searching and self._taken.issuperset(branches.values()):
            return
        token = execution.output.token if execution.output else object()
        if token not in self._traced:
            self._traced[token] = tracing.coverage(execution, reads=self._searching)
        if not (covered := self._traced[token]):
            into.untraced += 1
            return
        for place in covered.lines.keys() & lines.keys():
            into.lines[lines[place]] += covered.lines[place]
        for at, branch in branches.items():
            if count := covered.branches.get(at):
                into.branches[branch] += count
                self._taken.add(branch)
            if paths := covered.reads.get(at[:2]):
                into.reads[branch] = into.reads.get(branch, set()) | paths


def _measurable(execution: Execution, program: Program, source_map: SourceMap | None) -> _Measurable:
    found = tracing.program_lines(execution) or tracing.ProgramLines([], {})
    folders = [each.resolve() for each in program.editable() if each.is_dir()]
    foreign = [
        each.resolve() for each in (*program.fixed, *(it for name, it in program.packages if name == _GENERATED))
    ]

    def is_own(file: Path) -> bool:
        file = file.resolve()
        is_inside = any(map(file.is_relative_to, folders)) and not any(map(file.is_relative_to, foreign))
        return is_inside and not file.name.endswith("_test.k")

    own = {path for path in {each.path for each in found.lines} if path is None or is_own(path)}
    lines = {
        each: source_map.of_program(each)[0] if source_map and not each.path else each
        for each in found.lines
        if each.path in own
    }
    lines = {
        each: SourceLocation(_named(it.path), it.line, it.path.resolve()) if it.path else it
        for each, it in lines.items()
    }
    branches = {
        (place, offset, outcome): Branch(lines[place], offset, str.__str__(masked(text)), outcome)
        for (place, offset), text in found.conditions.items()
        for outcome in (True, False)
        if place in lines
    }
    return _Measurable(lines, branches)


def _named(file: Path) -> str:
    """Return the one name that a file has in a report, however each test spells its path."""
    file, here = file.resolve(), Path.cwd().resolve()
    return str(file.relative_to(here) if file.is_relative_to(here) else file)


def _order(branch: Branch) -> tuple[str, int, int, bool]:
    return branch.place.file, branch.place.line, branch.offset, not branch.outcome
