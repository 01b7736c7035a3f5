"""The results of tests, for people."""

import textwrap
from collections import Counter
from collections.abc import Sequence

import click

from function.common.wording import printable
from function.reports.junit import Verdict

_LABELS = {
    "passed": ("PASS ", "green"),
    "failed": ("FAIL ", "red"),
    "error": ("ERROR", "red"),
    "skipped": ("SKIP ", "yellow"),
}
_INDENT = " " * 6
_EXIT_CODES = {"passed": 0, "failed": 1, "error": 2}


def describe(verdict: Verdict) -> str:
    label, colour = _LABELS[verdict.state]
    label = click.style(label, fg=colour, bold=True)
    if not verdict.name:
        return f"{label} {textwrap.indent(verdict.problems[0], _INDENT).lstrip()}"
    details = list(verdict.problems)
    if details and verdict.printed:
        details += ["the program printed:", textwrap.indent(printable(verdict.printed.rstrip("\n")), "  ")]
    details += (f"note: {note}" for note in verdict.notes)
    heading = printable(f"{verdict.file}: {verdict.name}")
    return "\n".join([f"{label} {heading}", *(textwrap.indent(detail, _INDENT) for detail in details)])


def summary(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.state for verdict in verdicts)
    errors = f", {counts['error']} could not run" if counts["error"] else ""
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    seconds = sum(verdict.seconds for verdict in verdicts)
    none_ran = "; no test ran" if counts["skipped"] == len(verdicts) else ""
    return f"{counts['passed']} passed, {counts['failed']} failed{errors}{skipped} in {seconds:.2f}s{none_ran}"


def exit_code(verdicts: Sequence[Verdict]) -> int:
    """A run in which everything was skipped has checked nothing, and does not pass."""
    ran = (verdict for verdict in verdicts if verdict.state != "skipped")
    return max((_EXIT_CODES[verdict.state] for verdict in ran), default=_EXIT_CODES["error"])
