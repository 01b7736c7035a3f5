"""The gate's verdict as a comment, as GitHub's annotations and as SARIF."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

import click

from function.common.errors import SourceLocation
from function.common.wording import printable, shortened
from function.objects.values import Object
from function.reports.junit import State, exit_code
from function.reports.markdown import LONGEST_COMMENT, block, fitting, span

_LONGEST_BLOCK = 4_000
_MARKS = {"passed": "✅", "failed": "❌", "error": "⚠️", "skipped": "⏭️"}
_VERDICTS = ("passed", "failed", "could not judge this change")


class Annotation(NamedTuple):
    """One thing that is wrong, or would change, at its line."""

    rule: str
    level: Literal["error", "warning"]
    text: str
    location: SourceLocation | None


@dataclass
class Section:
    """One tool's result."""

    tool: str
    state: State
    summary: str
    blocks: Sequence[str] = ()
    annotations: Sequence[Annotation] = ()
    markdown: list[str] = field(default_factory=list)
    """The blocks, if the tool has its own way to put them."""


def as_text(sections: Sequence[Section]) -> str:
    summaries = (printable(f"{each.tool}: {each.state}: {each.summary}") for each in sections)
    return "\n\n".join([*(text for each in sections for text in each.blocks), "\n".join(summaries)])


def as_markdown(sections: Sequence[Section]) -> str:
    """Return the comment. Each tool has its share of the room, so that many findings cannot hide a deletion."""
    parts = [f"## function-kcl {_VERDICTS[exit_code(each.state for each in sections)]}"]
    parts.append("\n".join(f"- {_MARKS[each.state]} **{each.tool}** {span(each.summary[:500])}" for each in sections))
    detailed = [each for each in sections if each.blocks]
    for each in detailed:
        own = each.markdown or [block(_cut(text)) for text in each.blocks]
        shown = fitting(own, LONGEST_COMMENT // len(detailed), "The job's log has it all.")
        is_open = " open" * (each.state != "passed")
        parts += [f"<details{is_open}><summary>{each.tool}</summary>", *shown, "</details>"]
    return "\n\n".join(parts) + "\n"


def as_workflow_commands(sections: Sequence[Section], top: Path) -> Iterator[str]:
    for each in _annotations(sections):
        place = _place(each.location, top)
        where = f"file={_escaped(place[0], ':,')},line={place[1]}," if place else ""
        yield f"::{each.level} {where}title={_escaped(each.rule, ':,')}::{_escaped(_cut(each.text))}"


def as_sarif(sections: Sequence[Section], top: Path) -> str:
    results: list[Object] = []
    for each in _annotations(sections):
        if place := _place(each.location, top):  # Code scanning refuses a file with a result that has none.
            at = {"artifactLocation": {"uri": quote(place[0])}, "region": {"startLine": place[1]}}
            result = {"ruleId": each.rule, "level": each.level, "message": {"text": _cut(each.text)}}
            results.append(result | {"locations": [{"physicalLocation": at}]})
    rules = [{"id": name} for name in sorted({each["ruleId"] for each in results})]
    run = {"tool": {"driver": {"name": "function-kcl", "rules": rules}}, "results": results}
    run["invocations"] = [{"executionSuccessful": exit_code(each.state for each in sections) < 2}]
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1)


def _annotations(sections: Sequence[Section]) -> list[Annotation]:
    return list(dict.fromkeys(one for each in sections for one in each.annotations))


def _place(location: SourceLocation | None, top: Path) -> tuple[str, int] | None:
    if not location or not (file := Path(location.file).resolve()).is_relative_to(top):
        return None
    return file.relative_to(top).as_posix(), max(location.line, 1)


def _cut(text: str) -> str:
    return shortened(printable(click.unstyle(text)), _LONGEST_BLOCK)


def _escaped(text: str, more: str = "") -> str:
    return text.translate({ord(char): f"%{ord(char):02X}" for char in f"%\r\n{more}"})
