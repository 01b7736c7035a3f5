"""Runs cases on all cores, and turns the first finding of each cause into a counterexample."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from function.checking.findings import Finding, FindingSelector, causes, rule_of, sentence
from function.checking.history import Harness
from function.checking.results import Counterexample, SearchResult
from function.checking.state_machine import SearchCase, StateMachine
from function.checking.subject import Subject
from function.common.cores import spread
from function.common.errors import FunctionError
from function.fn import Function
from function.simulator.diagnostics import Diagnostic
from function.tools.check.cases import ENDLESS, EVENTFUL, CaseGenerator, CaseOutcome, CaseRunner, runner_for_process
from function.tools.check.shrinking import shrink
from function.tools.check.targeting import Targeting

_MOST_RUNS = 250  # To shrink one finding.
_SLOW_RUNS = 12  # The same, where each waits for the clock or runs into a limit.
_LEAST_SECONDS = 1.5  # To shrink one finding, although the time is up.
_MOST_ATTEMPTS = 3  # To confirm one cause.
_PROBES = 3  # For each case, so many XRs may be tried for a branch. One such try is a reconcile or two.
_HOPELESS = 200  # Cases, if the XRD has accepted none of their XRs.
_GRACE = 0.25  # The share of the time by which shrinking may overrun it.


@dataclass(frozen=True)
class Budget:
    """The seed and the limits of one Composition's search."""

    seed: int = 0
    cases: int | None = None
    seconds: float | None = None
    cores: int = 1


def search(
    subject: Subject,
    function: Function,
    budget: Budget,
    ignore: Sequence[FindingSelector],
    on_case: Callable[[SearchResult], None] = lambda _: None,
) -> SearchResult:
    """Search one Composition. With a number of cases and no time limit, the result depends on the seed alone."""
    started, result = time.monotonic(), SearchResult(subject)
    deadline = started + budget.seconds if budget.seconds else math.inf
    cases = CaseGenerator(subject, budget.seed, deadline)
    judge = _Judge(result, cases, function, ignore, deadline + (budget.seconds or 0) * _GRACE)
    prepare = partial(runner_for_process, cases, function, os.getpid(), deadline)
    targeting, runner = Targeting(cases.xrs, budget.seed, result.coverage.code), CaseRunner(cases, function, deadline)
    counts = result.coverage.counts

    def take(outcome: CaseOutcome) -> None:
        result.coverage.add(outcome.coverage)
        targeting.note(outcome.xr, outcome.coverage.code)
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
            for xr in targeting.discoveries(runner.probe, may_probe) if is_due else ():
                take(runner.targeted(xr))
            on_case(result)
    result.seconds = time.monotonic() - started
    if not result.coverage.counts["cases"]:
        raise FunctionError(f"found no XR that the XRD accepts ({cases.xrs.refused}); give one with --example")
    if not result.coverage.counts["rendered"] and not result.findings and not result.ignored:
        cause = min(result.coverage.failures, default="no failure happened again when it was repeated")
        raise FunctionError(f"no reconcile got through the pipeline, so nothing was checked: {cause}")
    return result


class _SpentError(Exception):
    """Ends shrinking, when its time or its tries have run out."""


class _Judge:
    """Shrinks each new finding, and reports it once the plain run has confirmed it."""

    def __init__(
        self,
        result: SearchResult,
        cases: CaseGenerator,
        function: Function,
        ignore: Sequence[FindingSelector],
        deadline: float,
    ) -> None:
        self._result, self._cases, self._ignore, self._deadline = result, cases, ignore, deadline
        subject = result.subject
        self._fast = Harness(subject, function)
        self._plain = Harness(replace(subject, job=subject.job.with_wiring(plain=True)), function)
        self._known: set[tuple[str, str]] = set()
        self._attempts: Counter[tuple[str, str]] = Counter()

    def consider(self, seen: Finding, case: SearchCase) -> None:
        # Each line that deletes something is a fault of its own, although they strike together.
        is_known = causes(seen) <= self._known if rule_of(seen).by_line else causes(seen) & self._known
        if is_known or not (finding := self._heeded(seen)) or not (unknown := causes(finding) - self._known):
            return
        cause = min(unknown)
        self._attempts[cause] += 1
        if self._attempts[cause] > _MOST_ATTEMPTS:
            return
        waits = finding[0].fault == "limit" or (cause[0] == "unstable" and self._result.subject.source.uses_clock)
        small = self._shrunk(case, cause, _SLOW_RUNS if waits else _MOST_RUNS)
        example = self._reproduce(self._plain, small, cause) or self._reproduce(self._plain, case, cause)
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

    def _shrunk(self, case: SearchCase, cause: tuple[str, str], most: int) -> SearchCase:
        answers, shown = {repr(case): True}, [case]
        deadline = max(self._deadline, time.monotonic() + _LEAST_SECONDS)

        def shows(smaller: SearchCase) -> bool:
            if (token := repr(smaller)) in answers:
                return answers[token]
            if is_late := time.monotonic() > deadline:
                self._result.coverage.notes.add("time ran out before every finding was shrunk; give more --seconds")
            if is_late or len(answers) >= most:
                raise _SpentError
            answers[token] = bool(self._reproduce(self._fast, smaller, cause))
            shown.extend([smaller] * answers[token])
            return answers[token]

        try:
            case = shrink(case, self._cases.xrs, self._cases.plainest, shows)
            settles = any(transition.settle for transition in case.transitions)
            if settles and (found := self._reproduce(self._fast, case, cause)):
                one_by_one = replace(case, transitions=tuple(reconciled.transition for reconciled in found.history))
                case = shrink(one_by_one, self._cases.xrs, case.xr, shows) if shows(one_by_one) else case
        except _SpentError:
            return min(shown, key=lambda each: len(repr(each)))
        return case

    def _reproduce(self, harness: Harness, case: SearchCase, cause: tuple[str, str]) -> Counterexample | None:
        if not (admitted := harness.subject.admitted(case.xr)):
            return None
        patient = cause[0] == "unstable" or (harness is self._plain and cause[0] in ("deletion", "rename"))
        machine = StateMachine(harness, case.xr, admitted, patient=patient)
        for reconciled in machine.run(case.transitions):
            for finding in reconciled.findings:
                if cause in causes(finding):
                    heeded = self._heeded(finding) or finding
                    if harness is self._plain:
                        heeded = machine.history.xrs[heeded[0].xr_path].located(heeded)
                    return Counterexample(heeded, case.xr, machine.reconciled)
        return None


def _by_line(finding: Finding) -> list[Finding]:
    parts: dict[object, list[Diagnostic]] = {}
    for each in finding:
        parts.setdefault(tuple(each.excerpt), []).append(each)
    return list(parts.values())
