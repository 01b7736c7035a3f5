"""Plays cases on all cores, and turns the first finding of each cause into a counterexample."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from function.checking.findings import Finding, FindingSelector, causes, rule_of, sentence
from function.checking.history import Stage
from function.checking.subject import Subject
from function.common.cores import spread
from function.common.errors import FunctionError
from function.fn import Function
from function.objects.values import Object
from function.simulator.diagnostics import Diagnostic
from function.tools.check.coverage import SearchCoverage
from function.tools.check.histories import Director, Played, Trial
from function.tools.check.playing import ENDLESS, EVENTFUL, CaseOutcome, Cases, Player, player_for_process
from function.tools.check.shrinking import shrink
from function.tools.check.steering import Steering

_MOST_PLAYS = 250  # To shrink one finding.
_SLOW_PLAYS = 12  # The same, where each waits for the clock or runs into a limit.
_LEAST_SECONDS = 1.5  # To shrink one finding, although the time is up.
_MOST_ATTEMPTS = 3  # To confirm one cause.
_PROBES = 3  # For each case, so many XRs may be tried for a branch. One such try is a round or two.
_HOPELESS = 200  # Cases, if the XRD has accepted none of their XRs.
_GRACE = 0.25  # The share of the time by which shrinking may overrun it.


@dataclass(frozen=True)
class Budget:
    seed: int = 0
    cases: int | None = None
    seconds: float | None = None
    cores: int = 1


class Counterexample(NamedTuple):
    finding: Finding
    xr: Object
    history: Sequence[Played]


@dataclass
class SearchResult:
    subject: Subject
    findings: list[Counterexample] = field(default_factory=list)
    refusals: list[Counterexample] = field(default_factory=list)
    ignored: set[tuple[str, str]] = field(default_factory=set)
    accepted: int = 0
    """How many findings were left out because the baseline has them."""
    coverage: SearchCoverage = field(default_factory=SearchCoverage)
    seconds: float = 0.0


def search(
    subject: Subject,
    function: Function,
    budget: Budget,
    ignore: Sequence[FindingSelector],
    on_case: Callable[[SearchResult], None] = lambda _: None,
) -> SearchResult:
    """With a number of cases and no time limit, the result depends on the seed alone."""
    started, result = time.monotonic(), SearchResult(subject)
    deadline = started + budget.seconds if budget.seconds else math.inf
    cases = Cases(subject, budget.seed, deadline)
    judge = _Judge(result, cases, function, ignore, deadline + (budget.seconds or 0) * _GRACE)
    prepare = partial(player_for_process, cases, function, os.getpid(), deadline)
    steering, player = Steering(cases.xrs, budget.seed, result.coverage.code), Player(cases, function, deadline)
    counts = result.coverage.counts

    def take(outcome: CaseOutcome) -> None:
        result.coverage.add(outcome.coverage)
        steering.note(outcome.xr, outcome.coverage.code)
        for finding, case in outcome.findings:
            judge.consider(finding, case)

    def may_probe() -> bool:
        counts["probes"] += (may := counts["probes"] < counts["cases"] * _PROBES and time.monotonic() < deadline)
        return may

    with closing(spread(prepare, range(budget.cases or ENDLESS), budget.cores)) as outcomes:  # type: ignore[type-var]
        for number, outcome in enumerate(outcomes, start=1):
            if outcome is None or (number > _HOPELESS and not counts["cases"]):
                break
            take(outcome)
            # The first cases take most branches by themselves.
            is_due = number >= min(EVENTFUL, budget.cases or EVENTFUL)
            for xr in steering.discoveries(player.probe, may_probe) if is_due else ():
                take(player.steered(xr))
            on_case(result)
    result.seconds = time.monotonic() - started
    if not result.coverage.counts["cases"]:
        raise FunctionError(f"found no XR that the XRD accepts ({cases.xrs.refused}); give one with --example")
    if not result.coverage.counts["rendered"] and not result.findings and not result.ignored:
        raise FunctionError(
            f"no round got through the pipeline, so nothing was checked: {min(result.coverage.failures)}"
        )
    return result


class _SpentError(Exception):
    """Ends shrinking, when its time or its tries have run out."""


class _Judge:
    def __init__(
        self,
        result: SearchResult,
        cases: Cases,
        function: Function,
        ignore: Sequence[FindingSelector],
        deadline: float,
    ) -> None:
        self._result, self._cases, self._ignore, self._deadline = result, cases, ignore, deadline
        subject = result.subject
        self._fast = Stage(subject, function)
        plain = replace(subject.job, wiring=replace(subject.job.wiring, plain=True))
        self._plain = Stage(replace(subject, job=plain), function)
        self._known: set[tuple[str, str]] = set()
        self._attempts: Counter[tuple[str, str]] = Counter()

    def consider(self, seen: Finding, case: Trial) -> None:
        # Each line that deletes something is a fault of its own, although they strike together.
        is_known = causes(seen) <= self._known if rule_of(seen).by_line else causes(seen) & self._known
        if is_known or not (finding := self._heeded(seen)) or not (unknown := causes(finding) - self._known):
            return
        cause = min(unknown)
        self._attempts[cause] += 1
        if self._attempts[cause] > _MOST_ATTEMPTS:
            return
        waits = finding[0].fault == "limit" or (cause[0] == "unstable" and self._result.subject.source.uses_clock)
        small = self._shrunk(case, cause, _SLOW_PLAYS if waits else _MOST_PLAYS)
        example = self._replay(self._plain, small, cause) or self._replay(self._plain, case, cause)
        if not example:
            if self._attempts[cause] == _MOST_ATTEMPTS and not any(name == "unstable" for name, _ in self._known):
                self._result.coverage.notes.add(f"not confirmed on the plain path: {sentence(finding[0])}")
            return
        known, self._known = self._known, self._known | causes(example.finding)
        for part in _by_line(example.finding) if rule_of(example.finding).by_line else [example.finding]:
            if not causes(part) & known:
                self._report(example._replace(finding=part))

    def _report(self, example: Counterexample) -> None:
        first, rule = example.finding[0], rule_of(example.finding)
        reported = self._result.refusals if rule.advice else self._result.findings
        others = [each.finding[0].excerpt for each in reported if each.finding[0].code == first.code]
        if not (rule.by_line and first.location and first.excerpt in others):
            reported.append(example)

    def _heeded(self, finding: Finding) -> Finding:
        heeded = [each for each in finding if not any(selection.covers(each) for selection in self._ignore)]
        self._result.ignored.update(causes([each for each in finding if each not in heeded]))
        return heeded

    def _shrunk(self, case: Trial, cause: tuple[str, str], most: int) -> Trial:
        answers, shown = {repr(case): True}, [case]
        deadline = max(self._deadline, time.monotonic() + _LEAST_SECONDS)

        def shows(smaller: Trial) -> bool:
            if (token := repr(smaller)) in answers:
                return answers[token]
            if is_late := time.monotonic() > deadline:
                self._result.coverage.notes.add("time ran out before every finding was shrunk; give more --seconds")
            if is_late or len(answers) >= most:
                raise _SpentError
            answers[token] = bool(self._replay(self._fast, smaller, cause))
            shown.extend([smaller] * answers[token])
            return answers[token]

        try:
            case = shrink(case, self._cases.xrs, self._cases.plainest, shows)
            if any(move.settle for move in case.moves) and (found := self._replay(self._fast, case, cause)):
                by_round = replace(case, moves=tuple(played.move for played in found.history))
                case = shrink(by_round, self._cases.xrs, case.xr, shows) if shows(by_round) else case
        except _SpentError:
            return min(shown, key=lambda each: len(repr(each)))
        return case

    def _replay(self, stage: Stage, case: Trial, cause: tuple[str, str]) -> Counterexample | None:
        if not (admitted := stage.subject.admitted(case.xr)):
            return None
        patient = cause[0] == "unstable" or (stage is self._plain and cause[0] in ("deletion", "rename"))
        director = Director(stage, case.xr, admitted, patient=patient)
        for played in (each for move in case.moves for each in director.play(move)):
            for finding in played.findings:
                if cause in causes(finding):
                    heeded = self._heeded(finding) or finding
                    if stage is self._plain:
                        heeded = director.history.xrs[heeded[0].xr_path].located(heeded)
                    return Counterexample(heeded, case.xr, director.played)
        return None


def _by_line(finding: Finding) -> list[Finding]:
    parts: dict[object, list[Diagnostic]] = {}
    for each in finding:
        parts.setdefault(tuple(each.excerpt), []).append(each)
    return list(parts.values())
