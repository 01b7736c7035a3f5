"""Verdicts for people and for CI."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from xml.etree import ElementTree

import click

from function.common.wording import printable
from function.tools.test.verdicts import Verdict

_LABELS = {
    "passed": ("PASS ", "green"),
    "failed": ("FAIL ", "red"),
    "error": ("ERROR", "red"),
    "skipped": ("SKIP ", "yellow"),
}
_INDENT = " " * 6
_JUNIT_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}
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


def junit(verdicts: Sequence[Verdict]) -> bytes:
    """XML cannot hold control characters, so all of users' text goes through `printable`."""
    root = ElementTree.Element("testsuites", _totals(verdicts))
    for file, group in groupby(verdicts, lambda verdict: printable(str(verdict.file))):
        own = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _totals(own), name=file)
        for verdict in own:
            name = printable(verdict.name) or file
            case = ElementTree.SubElement(suite, "testcase", name=name, classname=file, time=f"{verdict.seconds:.3f}")
            if tag := _JUNIT_TAGS.get(verdict.state):
                text = printable(click.unstyle("\n".join(verdict.problems)))
                ElementTree.SubElement(case, tag, message=" ".join(text.split())[:200]).text = text
            if said := "".join(f"note: {note}\n" for note in verdict.notes) + verdict.printed:
                ElementTree.SubElement(case, "system-out").text = printable(said)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _totals(verdicts: Sequence[Verdict]) -> dict[str, str]:
    counts = Counter(verdict.state for verdict in verdicts)
    seconds = f"{sum(verdict.seconds for verdict in verdicts):.3f}"
    return {
        "tests": str(len(verdicts)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
        "time": seconds,
    }
