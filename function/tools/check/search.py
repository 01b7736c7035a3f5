"""Plays cases on all cores, and turns the first finding of each cause into a counterexample."""

import gc
import itertools
import json
import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from random import Random
from typing import NamedTuple

from function.checking.findings import Finding, FindingSelector, causes, rule_of, sentence
from function.checking.generating.sampling import first, sample
from function.checking.generating.xrs import Xrs
from function.checking.history import Stage
from function.checking.subject import Subject
from function.common.cores import spread
from function.common.errors import FunctionError
from function.fn import Function
from function.objects.values import Object
from function.tools.check.coverage import SearchCoverage
from function.tools.check.histories import Director, Played, Trial, improvise
from function.tools.check.shrinking import shrink

_BATCH = 8  # From its tenth value on, Hypothesis mostly varies the earlier ones.
_ENDLESS = 200_000
_MOST_PLAYS = 250  # To shrink one finding.
_MOST_ASKED = 1000  # Hypothesis may ask about one case in many ways, and each costs it the time of a play.
_SLOW_PLAYS = 12  # The same, where each waits for the clock or runs into a limit.
_LEAST_SECONDS = 1.5  # To shrink one finding, although the time is up.
_MOST_ATTEMPTS = 3  # To confirm one cause.
_ALLOCATIONS = 50_000  # Between two runs of the garbage collector.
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
    coverage: SearchCoverage = field(default_factory=SearchCoverage)
    seconds: float = 0.0


class _Outcome(NamedTuple):
    findings: list[tuple[Finding, Trial]]
    coverage: SearchCoverage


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
    cases = _Cases(subject, budget.seed)
    judge = _Judge(result, cases, function, ignore, deadline + (budget.seconds or 0) * _GRACE)
    prepare = partial(_player, cases, function, os.getpid(), deadline)
    with closing(spread(prepare, range(budget.cases or _ENDLESS), budget.cores)) as outcomes:  # type: ignore[type-var]
        for outcome in outcomes:
            if outcome is None:
                break
            result.coverage.add(outcome.coverage)
            for finding, case in outcome.findings:
                judge.consider(finding, case)
            on_case(result)
    result.seconds = time.monotonic() - started
    if not result.coverage.counts["cases"]:
        raise FunctionError(f"found no XR that the XRD accepts ({cases.xrs.refused}); give one with --example")
    if not result.coverage.counts["rendered"] and not result.findings and not result.ignored:
        raise FunctionError(
            f"no round got through the pipeline, so nothing was checked: {min(result.coverage.failures)}"
        )
    return result


class _Cases:
    """The XRs by number: the smallest, the fullest, the examples, and then random ones."""

    def __init__(self, subject: Subject, seed: int) -> None:
        self.subject, self.seed, self.xrs = subject, seed, Xrs(subject)
        plain, full = (first(self.xrs.pairs(share), _BATCH) for share in (0, 100))
        self.plainest = plain[0] if plain else None
        self._first = [*filter(None, (plain, full)), *((each, each) for each in subject.examples)]
        self._batch = lru_cache(maxsize=1)(self._sampled)

    def pair(self, number: int) -> tuple[Object, Object] | None:
        if number < len(self._first):
            return self._first[number]
        batch = self._batch(number // _BATCH)
        return batch[number % len(batch)] if batch else self._first[number % len(self._first)] if self._first else None

    def _sampled(self, index: int) -> list[tuple[Object, Object]]:
        found = sample(self.xrs.pairs(), _BATCH + 1, self.seed * _ENDLESS + index)
        return [pair for pair in found[1:] or found if pair]


@contextmanager
def _player(cases: _Cases, ours: Function, pid: int, deadline: float) -> Iterator[Callable[[int], _Outcome | None]]:
    """A process that has been forked needs an engine of its own."""
    settings = replace(ours.settings, engine=replace(ours.settings.engine, workers=1))
    with nullcontext(ours) if os.getpid() == pid else Function(settings) as function, _collecting_less_often():
        yield partial(_play, cases, Stage(cases.subject, function), deadline)


@contextmanager
def _collecting_less_often() -> Iterator[None]:
    """Simulations make many small objects and few cycles, which Python's collector would walk over and over."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _play(cases: _Cases, stage: Stage, deadline: float, number: int) -> _Outcome | None:
    if number > 1 and time.monotonic() > deadline:
        return None
    subject, outcome = cases.subject, _Outcome([], SearchCoverage())
    if not (pair := cases.pair(number)) or not (admitted := subject.admitted(pair[0])):
        return outcome
    director = Director(stage, pair[0], admitted, patient=number < 2 or number % 100 == 0)
    random, known = Random(f"{cases.seed} {number}"), set[tuple[str, str]]()
    for move in improvise(director, pair[1], random, eventful=number < _BATCH or random.random() < 0.3):
        for played in director.play(move):
            outcome.coverage.record(subject, director.history, played)
            for finding in (each for each in played.findings if not causes(each) <= known):
                known |= causes(finding)
                outcome.findings.append((finding, Trial(pair[0], tuple(director.moves))))
        if director.is_at_a_limit or (number > 1 and time.monotonic() > deadline):
            break
    outcome.coverage.counts.update(cases=1, rounds=director.history.count)
    outcome.coverage.xrs.add(hash(json.dumps(admitted, sort_keys=True)))
    outcome.coverage.notes.update(director.history.notes)
    return outcome


class _Spent(BaseException):
    """Ends shrinking. Hypothesis would take an Exception for a finding of its own, and shrink that."""


class _Judge:
    def __init__(
        self,
        result: SearchResult,
        cases: _Cases,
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
        if causes(seen) & self._known or not (finding := self._heeded(seen)):
            return
        cause = min(causes(finding))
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
        is_new = not causes(example.finding) & self._known
        self._known |= causes(example.finding)
        if is_new:
            self._report(example)

    def _report(self, example: Counterexample) -> None:
        first, rule = example.finding[0], rule_of(example.finding)
        reported = self._result.refusals if rule.advice else self._result.findings
        others = [each.finding[0].location for each in reported if each.finding[0].code == first.code]
        if not (rule.by_line and first.location and first.location in others):
            reported.append(example)

    def _heeded(self, finding: Finding) -> Finding:
        heeded = [each for each in finding if not any(selection.covers(each) for selection in self._ignore)]
        self._result.ignored.update(causes([each for each in finding if each not in heeded]))
        return heeded

    def _shrunk(self, case: Trial, cause: tuple[str, str], most: int) -> Trial:
        answers, shown, asked = {repr(case): True}, [case], itertools.count()
        deadline = max(self._deadline, time.monotonic() + _LEAST_SECONDS)

        def shows(smaller: Trial) -> bool:
            if is_late := time.monotonic() > deadline:
                self._result.coverage.notes.add("time ran out before every finding was shrunk; give more --seconds")
            if is_late or len(answers) >= most or next(asked) >= _MOST_ASKED:
                raise _Spent
            if (token := repr(smaller)) not in answers:
                answers[token] = bool(self._replay(self._fast, smaller, cause))
                shown.extend([smaller] * answers[token])
            return answers[token]

        try:
            case = shrink(case, self._cases.xrs, self._cases.plainest, shows)
            if any(move.settle for move in case.moves) and (found := self._replay(self._fast, case, cause)):
                by_round = replace(case, moves=tuple(played.move for played in found.history))
                case = shrink(by_round, self._cases.xrs, case.xr, shows) if shows(by_round) else case
        except _Spent:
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
