"""The result of one test, and JUnit XML, in which CI systems read such results."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

import click

from function.common import yamlio
from function.common.wording import printable

State = Literal["passed", "failed", "error", "skipped"]
_JUNIT_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class CaseResult:
    """How one test, or one rule of `check`, came out."""

    file: Path
    name: str
    """Empty when the file itself cannot be used."""
    state: State
    """An error is a test that could not run."""
    problems: Sequence[str] = ()
    """For a skipped test, the reason."""
    printed: str = ""
    seconds: float = 0.0
    notes: Sequence[str] = ()
    """Shown whatever the state: what the test did not cover."""


def exit_code(states: Iterable[State]) -> int:
    """Return 2 if anything could not run, or else 1 if anything failed."""
    return max(({"error": 2, "failed": 1}.get(state, 0) for state in states), default=0)


def write_junit(path: Path, results: Sequence[CaseResult]) -> None:
    """Write a suite for each file. XML cannot hold control characters, so users' text goes through `printable`."""
    root = ElementTree.Element("testsuites", _totals(results))
    for file, group in groupby(results, lambda result: printable(str(result.file))):
        own = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _totals(own), name=file)
        for result in own:
            name = printable(result.name) or file
            case = ElementTree.SubElement(suite, "testcase", name=name, classname=file, time=f"{result.seconds:.3f}")
            if tag := _JUNIT_TAGS.get(result.state):
                text = printable(click.unstyle("\n".join(result.problems)))
                ElementTree.SubElement(case, tag, message=" ".join(text.split())[:200]).text = text
            if output := "".join(f"note: {note}\n" for note in result.notes) + result.printed:
                ElementTree.SubElement(case, "system-out").text = printable(output)
    ElementTree.indent(root)
    yamlio.write_text(path, ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n")


def _totals(results: Sequence[CaseResult]) -> dict[str, str]:
    counts = Counter(result.state for result in results)
    seconds = f"{sum(result.seconds for result in results):.3f}"
    return {
        "tests": str(len(results)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
        "time": seconds,
    }
