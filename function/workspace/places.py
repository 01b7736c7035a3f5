"""Turns the `prog.k:3` of a KCL error into a place that an editor can open, and shows that line."""

import os
from collections.abc import Callable
from contextlib import suppress

from function.call.program import INLINE_FILE
from function.common import yamlio
from function.common.errors import FunctionError, Place
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import Pipeline, template_path
from function.objects.values import text_at
from function.workspace.documents import Position

_MOST_LINES = 5
_WIDEST = 200


def located(failure: FunctionError, pipeline: Pipeline, index: int, position: Position | None) -> PipelineError:
    """Return the failure of the step at `index`, with its places in the user's own files."""
    return _located(failure, lambda place: _in_input(place, pipeline, index, position))


def in_files(failure: FunctionError) -> str:
    """Return the failure of a package on disk that is no pipeline's step, and below it the lines that it names."""
    error = _located(failure, lambda place: ([place], ""))
    return "\n  ".join([str(error), *error.excerpt])


def _located(failure: FunctionError, in_input: Callable[[Place], tuple[list[str | Place], str]]) -> PipelineError:
    parts: list[str | Place] = []
    shown: dict[str, str] = {}
    for part in failure.parts:
        if isinstance(part, str):
            parts.append(part)
            continue
        where, code = _on_disk(part) if part.path else in_input(part)
        parts += where
        if code:
            shown["".join(map(str, where))] = code.strip()[:_WIDEST]
    excerpt = [f"{place} | {code}" for place, code in shown.items()]
    return PipelineError(*parts, kind=failure.kind, excerpt=excerpt[:_MOST_LINES], key=failure.key)


def _on_disk(place: Place) -> tuple[list[str | Place], str]:
    with suppress(FunctionError, OSError):
        code = _line_of(yamlio.read_text(place.path or ""), place.line)
        near = os.path.relpath(place.path or "")
        return [place._replace(file=str(place.path) if near.startswith("..") else near)], code
    return [place], ""


def _in_input(place: Place, pipeline: Pipeline, index: int, at: Position | None) -> tuple[list[str | Place], str]:
    keys = ("spec", "source") if place.file == INLINE_FILE else ("spec", "files", place.file)
    code = _line_of(text_at(pipeline.steps[index].input, *keys), place.line)
    if not code or not at:
        return [place], code
    path = (*at.inside, *template_path(pipeline.definition), "spec", "pipeline", index, "input", *keys)
    start, is_block = yamlio.locate(at.text, at.document, path)
    if is_block:  # Only a `|` block keeps the program's lines as lines of the file.
        return [Place(str(at.path), start + place.line, at.path)], code
    return [Place(str(at.path), start, at.path), f" (KCL line {place.line})"], code


def _line_of(text: str, line: int) -> str:
    return "".join(text.split("\n")[line - 1 : line])
