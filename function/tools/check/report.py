"""Results for people, for scripts and for CI."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click

from function.common import yamlio
from function.common.wording import listed, printable
from function.objects.values import Object
from function.reports.junit import Verdict
from function.rules.sightings import NAMES, REFUSAL
from function.tools.check.search import Finding, Result

_MOST_SPOTS = 8
_ADVICE = "An XR that the XRD refuses never reaches the program: move each rule about the XR's spec into the XRD."


def describe(result: Result, saved: Mapping[int, Path]) -> str:
    """`saved` has the test file of each finding, by its position."""
    blocks = [_finding(each, saved.get(index)) for index, each in enumerate(result.findings)]
    if result.refusals:
        blocks += [*(_finding(each, None) for each in result.refusals), _ADVICE]
    return "\n\n".join([*blocks, "\n".join(_summary(result))])


def as_json(result: Result, saved: Mapping[int, Path]) -> Object:
    subject, coverage = result.subject, result.coverage
    return {
        "name": subject.job.pipeline.name,
        "file": str(subject.workspace.inputs.composition),
        "findings": [_as_json(each, saved.get(index)) for index, each in enumerate(result.findings)],
        "refusals": [_as_json(each, None) for each in result.refusals],
        "ignored": len(result.ignored),
        "tried": {name: coverage.counts[name] for name in ("cases", "rounds", "statuses", "edits", "missing")}
        | {"xrs": len(coverage.xrs), "seconds": round(result.seconds, 2)},
        "neverExercised": {
            "fields": coverage.unset_fields(subject),
            "unreadFields": coverage.unread_fields(subject),
            "resources": coverage.unmade(subject),
        },
        "notes": coverage.gaps(subject),
    }


def verdicts(result: Result) -> Iterator[Verdict]:
    """Each rule is a test, which fails with its findings."""
    file, name = Path(str(result.subject.workspace.inputs.composition)), result.subject.job.pipeline.name
    for rule in NAMES:
        found = [_finding(each, None) for each in result.findings if each.sighting.name == rule]
        notes = list(_summary(result)) if rule == NAMES[0] else []
        yield Verdict(
            file, f"{name}: {rule}", "failed" if found else "passed", found, "", result.seconds / len(NAMES), notes
        )


def _finding(finding: Finding, saved: Path | None) -> str:
    sighting = finding.sighting
    first, *others = (spot.message for spot in sighting.spots)
    if len(others) > _MOST_SPOTS:
        others[_MOST_SPOTS:] = [f"and {len(others) - _MOST_SPOTS} more"]
    xr = yamlio.dump([_essence(finding.xr)]).removeprefix("---\n").rstrip("\n")
    details = [*others, *sighting.excerpt, "with this XR:", textwrap.indent(xr, "  "), "in these rounds:"]
    details += (f"  {number}. {played.told}" for number, played in enumerate(finding.history, start=1))
    details += [f"saved as {saved}"] if saved else []
    label = click.style(f"{sighting.name}:", fg="yellow" if sighting.name == REFUSAL else "red", bold=True)
    return f"{label} " + textwrap.indent(printable("\n".join([first, *details])), "  ").lstrip()


def _essence(xr: Object) -> Object:
    return {name: value for name, value in xr.items() if name not in ("apiVersion", "kind")}


def _as_json(finding: Finding, saved: Path | None) -> Object:
    sighting, place = finding.sighting, finding.sighting.place
    return {
        "name": sighting.name,
        "message": "\n".join(spot.message for spot in sighting.spots),
        "resource": sighting.spots[0].key or None,
        "resources": list(dict.fromkeys(spot.key for spot in sighting.spots if spot.key)),
        "file": place and place.file,
        "line": place and place.line,
        "xr": finding.xr,
        "history": [played.told for played in finding.history],
        "test": saved and str(saved),
    }


def _summary(result: Result) -> Iterator[str]:
    subject, coverage, counts = result.subject, result.coverage, result.coverage.counts
    found = counted(len(result.findings), "finding") if result.findings else "nothing found"
    found += f" and {counted(len(result.refusals), 'refusal')}" if result.refusals else ""
    found += f" ({len(result.ignored)} ignored)" if result.ignored else ""
    yield printable(
        f"{subject.job.pipeline.name}: {found} in {counted(counts['cases'], 'case')}, {result.seconds:.1f}s"
    )
    tried = [(len(coverage.xrs), "XR"), (counts["rounds"], "round"), (counts["statuses"], "status change")]
    tried += [(counts["edits"], "edit"), (counts["missing"], "missing resource")]
    lines: dict[str, Sequence[str]] = {
        "tried": [counted(*each) for each in tried if each[0]],
        "XR fields never exercised": [
            *coverage.unset_fields(subject),
            *(f"{name} (not read)" for name in coverage.unread_fields(subject)),
        ],
        "resources never exercised": coverage.unmade(subject),
    }
    yield from (printable(f"  {label}: {listed(parts) or 'none'}") for label, parts in lines.items())
    yield from (printable(f"  note: {gap}") for gap in coverage.gaps(subject))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
