"""Generates the cases of a search, and runs each."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from random import Random
from typing import NamedTuple

from function.checking.coverage import SearchCoverage
from function.checking.findings import Finding, causes
from function.checking.generating.transitions import random_transitions
from function.checking.generating.xrs import Pair, Xrs
from function.checking.history import Harness
from function.checking.state_machine import SearchCase, StateMachine, Transition
from function.checking.subject import Subject
from function.common.cores import collecting_less_often
from function.explanation.coverage import Branch, Coverage, Meter
from function.fn import Function
from function.objects.values import Object

EVENTFUL = 8  # So many cases come first, and have all that can happen in them.
ENDLESS = 200_000
_RETRACED = 16  # So many cases are retraced for their branches, and then one in so many. It doubles a case's cost.
_OVERTIME = 2.0  # Seconds by which the first two cases may overrun, so that even a short search checks something.


class CaseOutcome(NamedTuple):
    """What one case found and covered. It comes back from a worker process."""

    findings: list[tuple[Finding, SearchCase]]
    coverage: SearchCoverage
    xr: Object


class CaseGenerator:
    """The XRs by number: the smallest, the fullest, the examples, and then random ones."""

    def __init__(self, subject: Subject, seed: int, deadline: float) -> None:
        self.subject, self.seed, self.xrs = subject, seed, Xrs(subject, deadline + _OVERTIME)
        plain, full = self.xrs.extreme(0), self.xrs.extreme(100)
        self.plainest = plain[0] if plain else None
        self._first = [*filter(None, (plain, full)), *((each, each) for each in subject.examples)]

    def pair(self, number: int) -> Pair | None:
        if number < len(self._first):
            return self._first[number]
        made = self.xrs.pair(Random(self.seed * ENDLESS + number))
        return made or (self._first[number % len(self._first)] if self._first else None)


@contextmanager
def runner_for_process(
    cases: CaseGenerator, ours: Function, pid: int, deadline: float
) -> Iterator[Callable[[int], CaseOutcome | None]]:
    """Give what runs a case by its number. A process that has been forked gets an engine of its own."""
    settings = replace(ours.settings, engine=replace(ours.settings.engine, workers=1))
    with nullcontext(ours) if os.getpid() == pid else Function(settings) as function, collecting_less_often():
        yield CaseRunner(cases, function, deadline).case


class CaseRunner:
    """Runs cases in one process, until the deadline."""

    def __init__(self, cases: CaseGenerator, function: Function, deadline: float) -> None:
        self._cases, self._deadline, self._meter = cases, deadline, Meter(searching=True)
        self._harness = Harness(cases.subject, function)

    def case(self, number: int) -> CaseOutcome | None:
        if number > 1 and time.monotonic() > self._deadline:
            return None
        if not (pair := self._cases.pair(number)):
            return CaseOutcome([], SearchCoverage(), {})
        return self._run(*pair, number, "cases", is_retraced=number < _RETRACED or number % _RETRACED == 0)

    def targeted(self, xr: Object) -> CaseOutcome:
        return self._run(xr, xr, EVENTFUL - 1, "targeted", is_retraced=True)

    def probe(self, xr: Object, branch: Branch) -> Coverage:
        covered = Coverage()
        machine = StateMachine(self._harness, xr, self._cases.subject.admitted(xr) or xr, patient=False)
        for _ in machine.run([Transition(), Transition(settle=True)]):
            self._measure(machine, covered)
            waits = any(path[1:2] == ("ocds",) for path in covered.reads.get(branch, ()))  # For a resource's status.
            is_known = branch in covered.reads and (covered.branches[branch] or not waits)
            if is_known or time.monotonic() > self._deadline:
                break
        return covered

    def _measure(self, machine: StateMachine, into: Coverage) -> None:
        for call in (call for xr in machine.history.xrs.values() for call in xr.reconcile.steps):
            if call.outcome:
                self._meter.measure(call.outcome.execution, call.outcome.source_map, into)

    def _run(self, xr: Object, edited: Object, number: int, counted: str, *, is_retraced: bool) -> CaseOutcome:
        subject, outcome = self._cases.subject, CaseOutcome([], SearchCoverage(), xr)
        if not (admitted := subject.admitted(xr)):
            return outcome
        machine = StateMachine(self._harness, xr, admitted, patient=number < 2 or number % 100 == 0)
        random, known = Random(f"{self._cases.seed} {number}"), set[tuple[str, str]]()
        deadline = self._deadline + (_OVERTIME if number < 2 else 0)
        transitions = random_transitions(machine, edited, random, eventful=number < EVENTFUL or random.random() < 0.3)
        for reconciled in machine.run(transitions):
            outcome.coverage.record(subject, machine.history, reconciled)
            if is_retraced and time.monotonic() < deadline:
                self._measure(machine, outcome.coverage.code)
            for finding in (each for each in reconciled.findings if not causes(each) <= known):
                known |= causes(finding)
                outcome.findings.append((finding, SearchCase(xr, tuple(machine.transitions))))
            if (is_late := time.monotonic() > deadline) and number < 2:
                outcome.coverage.notes.add("time ran out before the first cases were finished; give more --seconds")
            if is_late or machine.is_at_a_limit:
                break
        outcome.coverage.counts.update({counted: 1, "rounds": machine.history.count, "retraced": is_retraced})
        outcome.coverage.xrs.add(hash(json.dumps(admitted, sort_keys=True)))
        outcome.coverage.notes.update(machine.history.notes)
        return outcome
