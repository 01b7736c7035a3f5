"""The results of `test` as text, and its exit code."""

import textwrap
from collections import Counter
from collections.abc import Sequence

import click

from function.common.wording import printable
from function.reports import junit
from function.reports.junit import CaseResult

_LABELS = {
    "passed": ("PASS ", "green"),
    "failed": ("FAIL ", "red"),
    "error": ("ERROR", "red"),
    "skipped": ("SKIP ", "yellow"),
}
_INDENT = " " * 6


def describe(result: CaseResult) -> str:
    label, colour = _LABELS[result.state]
    label = click.style(label, fg=colour, bold=True)
    if not result.name:
        return f"{label} {textwrap.indent(result.problems[0], _INDENT).lstrip()}"
    details = list(result.problems)
    if details and result.printed:
        details += ["the program printed:", textwrap.indent(printable(result.printed.rstrip("\n")), "  ")]
    details += (f"note: {note}" for note in result.notes)
    heading = printable(f"{result.file}: {result.name}")
    return "\n".join([f"{label} {heading}", *(textwrap.indent(detail, _INDENT) for detail in details)])


def summary(results: Sequence[CaseResult]) -> str:
    counts = Counter(result.state for result in results)
    errors = f", {counts['error']} could not run" if counts["error"] else ""
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    seconds = sum(result.seconds for result in results)
    none_ran = "; no test ran" if counts["skipped"] == len(results) else ""
    return f"{counts['passed']} passed, {counts['failed']} failed{errors}{skipped} in {seconds:.2f}s{none_ran}"


def exit_code(results: Sequence[CaseResult]) -> int:
    """Return the worst result's code. A run in which all was skipped has checked nothing, and does not pass."""
    return junit.exit_code([result.state for result in results if result.state != "skipped"] or ["error"])
