"""Turns the `prog.k:3` of a KCL error into a place that an editor can open, and shows that line."""

import functools
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from function.call.program import INLINE_FILE
from function.common import yamlio
from function.common.errors import FunctionError, SourceLocation
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import Pipeline, template_path
from function.objects.values import text_at
from function.workspace.documents import Position

_MOST_LINES = 5
_WIDEST = 200
_locate_once = functools.lru_cache(256)(yamlio.locate)

_Line = tuple[list[SourceLocation], str]
"""How a message names a line, and the line's text."""


class ExcerptLine(str):
    """A line of a program as a message shows it, after its place."""

    code = ""

    @classmethod
    def of(cls, place: object, code: str) -> Self:
        line = cls(f"{place} | {code[:_WIDEST]}")
        line.code = code[:_WIDEST]
        return line


def in_files(failure: FunctionError) -> str:
    """Return the failure of a package on disk that is no pipeline's step, and below it the lines that it names."""
    return _located(failure, lambda place: ([place], "")).with_excerpt()


@dataclass(frozen=True)
class SourceMap:
    """Finds the lines of the step at `index` in the user's own files, each with its text."""

    pipeline: Pipeline = field(compare=False)
    index: int
    position: Position | None

    def located(self, failure: FunctionError) -> PipelineError:
        """Return the step's failure, with its places in the user's own files."""
        return _located(failure, self._in_input)

    def of_program(self, place: SourceLocation) -> tuple[SourceLocation, str]:
        (found, *_), code = _on_disk(place) if place.path else self._in_input(place)
        return found, code

    def of_step(self, path: Sequence[str | int]) -> tuple[SourceLocation, str] | None:
        if not (at := self.position):
            return None
        line, _ = self._locate(at, path)
        return SourceLocation(str(at.path), line, at.path), _line_of(at.text, line)

    def _in_input(self, place: SourceLocation) -> _Line:
        keys = ("spec", "source") if place.file == INLINE_FILE else ("spec", "files", place.file)
        code = _line_of(text_at(self.pipeline.steps[self.index].input, *keys), place.line)
        if not code or not (at := self.position):
            return [place], code
        start, is_block = self._locate(at, ("input", *keys))
        if is_block:  # Only a `|` block keeps the program's lines as lines of the file.
            return [SourceLocation(str(at.path), start + place.line, at.path)], code
        return [SourceLocation(str(at.path), start, at.path), _ProgramLine(*place)], code

    def _locate(self, at: Position, path: Sequence[str | int]) -> tuple[int, bool]:
        step = (*at.inside, *template_path(self.pipeline.definition), "spec", "pipeline", self.index)
        return _locate_once(at.text, at.document, (*step, *path))


class _ProgramLine(SourceLocation):
    """Follows the line of the file at which a program starts, where the program's lines are not the file's."""

    def __str__(self) -> str:
        return f" (KCL line {self.line})"


def _located(failure: FunctionError, in_input: Callable[[SourceLocation], _Line]) -> PipelineError:
    parts: list[str | SourceLocation] = []
    shown: dict[str, str] = {}
    for part in failure.parts:
        if isinstance(part, str):
            parts.append(part)
            continue
        where, code = _on_disk(part) if part.path else in_input(part)
        parts += where
        if code:
            shown["".join(map(str, where))] = code.strip()
    excerpt = [ExcerptLine.of(place, code) for place, code in shown.items()]
    return PipelineError(*parts, kind=failure.kind, excerpt=excerpt[:_MOST_LINES], key=failure.key)


def _on_disk(place: SourceLocation) -> _Line:
    with suppress(FunctionError, OSError):
        code = _line_of(yamlio.read_text(place.path or ""), place.line)
        near = os.path.relpath(place.path or "")
        return [place._replace(file=str(place.path) if near.startswith("..") else near)], code
    return [place], ""


def _line_of(text: str, line: int) -> str:
    return "".join(_lines(text)[line - 1 : line])


@functools.lru_cache(16)
def _lines(text: str) -> list[str]:
    return text.split("\n")
