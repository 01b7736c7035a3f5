"""Formats the results of `check` as text, as JSON and as test results for JUnit."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from function.checking.findings import fault_names, key_of, rule_of, sentence
from function.checking.results import Counterexample, SearchResult
from function.common import yamlio
from function.common.wording import listed, printable
from function.objects.values import Object, without
from function.reports.junit import CaseResult
from function.reports.terminal import at_most

_MOST_RESOURCES = 8
_MOST_BRANCHES = 20


def describe(result: SearchResult) -> str:
    """Return the findings and the summary as text."""
    blocks = [
        describe_finding(each) + (printable(f"\n  saved as {each.saved}") if each.saved else "")
        for each in (*result.findings, *result.refusals)
    ]
    blocks += dict.fromkeys(rule_of(each.finding).advice for each in result.refusals)
    return "\n\n".join([*blocks, "\n".join(summary(result))])


def as_json(seed: int, results: Sequence[SearchResult | CaseResult]) -> str:
    """Return one document for all Compositions. One that could not be checked is given as a test's error."""
    findings = [
        _finding(each) | {"composition": result.subject.name}
        for result in results
        if isinstance(result, SearchResult)
        for each in result.findings
    ]
    return json.dumps({"seed": seed, "findings": findings, "compositions": list(map(_composition, results))}, indent=2)


def _composition(result: SearchResult | CaseResult) -> Object:
    if isinstance(result, CaseResult):
        return {"name": result.name, "file": str(result.file), "error": result.problems[0]}
    subject, coverage = result.subject, result.coverage
    return {
        "name": subject.name,
        "file": str(subject.workspace.inputs.composition),
        "refusals": list(map(_finding, result.refusals)),
        "ignored": len(result.ignored),
        "baselined": result.accepted,
        "tried": {
            name: coverage.counts[name]
            for name in ("cases", "rounds", "statuses", "edits", "missing", "retraced", "targeted")
        }
        | {"xrs": len(coverage.xrs), "seconds": round(result.seconds, 2)},
        "neverExercised": {
            "fields": coverage.unset_fields(subject),
            "unreadFields": coverage.unread_fields(subject),
            "resources": coverage.unmade(subject),
            "branches": [
                {"file": each.place.file, "line": each.place.line, "condition": each.text, "outcome": each.outcome}
                for each in coverage.code.untaken()
            ],
        },
        "notes": coverage.gaps(subject),
    }


def case_results(result: SearchResult) -> Iterator[CaseResult]:
    """Yield a test result for each rule, which fails with its findings."""
    file, names = Path(str(result.subject.workspace.inputs.composition)), fault_names()
    for rule in names:
        found = [describe_finding(each) for each in result.findings if each.finding[0].code == rule]
        notes = list(summary(result)) if rule == names[0] else []
        name, seconds = f"{result.subject.name}: {rule}", result.seconds / len(names)
        yield CaseResult(file, name, "failed" if found else "passed", found, seconds=seconds, notes=notes)


def describe_finding(example: Counterexample) -> str:
    finding = example.finding
    first, *others = map(sentence, finding)
    others = at_most(others, _MOST_RESOURCES)
    xr = yamlio.dump_one(without(example.xr, "apiVersion", "kind")).rstrip("\n")
    details = [*others, *finding[0].excerpt, "with this XR:", textwrap.indent(xr, "  "), "in these reconciles:"]
    details += (f"  {number}. {reconciled.description}" for number, reconciled in enumerate(example.history, start=1))
    label = click.style(f"{finding[0].code}:", fg="yellow" if rule_of(finding).advice else "red", bold=True)
    return f"{label} " + textwrap.indent(printable("\n".join([first, *details])), "  ").lstrip()


def _finding(example: Counterexample) -> Object:
    finding, place = example.finding, example.finding[0].location
    return {
        "name": finding[0].code,
        "message": "\n".join(map(sentence, finding)),
        "resource": key_of(finding[0]) or None,
        "resources": list(dict.fromkeys(filter(None, map(key_of, finding)))),
        "file": place and place.file,
        "line": place and place.line,
        "xr": example.xr,
        "history": [reconciled.description for reconciled in example.history],
        "test": example.saved and str(example.saved),
    }


def summary(result: SearchResult) -> Iterator[str]:
    subject, coverage, counts = result.subject, result.coverage, result.coverage.counts
    found = counted(len(result.findings), "finding") if result.findings else "nothing found"
    found += f" and {counted(len(result.refusals), 'refusal')}" if result.refusals else ""
    found += f" ({len(result.ignored)} ignored)" if result.ignored else ""
    found += f" ({result.accepted} in the baseline)" if result.accepted else ""
    yield printable(f"{subject.name}: {found} in {counted(counts['cases'], 'case')}, {result.seconds:.1f}s")
    tried = [(len(coverage.xrs), "XR"), (counts["rounds"], "reconcile"), (counts["statuses"], "status change")]
    tried += [(counts["edits"], "edit"), (counts["missing"], "missing resource"), (counts["targeted"], "targeted XR")]
    lines: dict[str, Sequence[str]] = {
        "tried": [counted(*each) for each in tried if each[0]],
        "XR fields never exercised": [
            *coverage.unset_fields(subject),
            *(f"{name} (not read)" for name in coverage.unread_fields(subject)),
        ],
        "resources never exercised": coverage.unmade(subject),
    }
    yield from (printable(f"  {label}: {listed(parts) or 'none'}") for label, parts in lines.items())
    if branches := coverage.code.branches:
        untaken, cases = coverage.code.untaken(), counted(counts["retraced"], "retraced case")
        yield f"  branches never reached: {len(untaken) or 'none'} of {len(branches)}, in {cases}"
        yield from (printable(f"    {each}") for each in at_most(list(map(str, untaken)), _MOST_BRANCHES))
    yield from (printable(f"  note: {gap}") for gap in coverage.gaps(subject))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
