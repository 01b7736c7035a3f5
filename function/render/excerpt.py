"""Turns the `prog.k:3` of a KCL error into a place that an editor can open, and shows that line."""

import re
from pathlib import Path

from function.call.program import INLINE_FILE
from function.common import yamlio
from function.common.errors import FunctionError
from function.objects.values import dig
from function.render.definitions import Pipeline
from function.render.runners import local_source

_PLACE = re.compile(r"(?<![\w./-])([\w./-]{1,300}\.k):(\d{1,9})\b")
_MOST_LINES = 5
_WIDEST = 200


def locate_failure(message: str, pipeline: Pipeline, index: int) -> tuple[str, str]:
    """Return the message of the step at `index` with its places translated, and the lines at those places."""
    shown: dict[str, str] = {}

    def translate(match: re.Match[str]) -> str:
        found = _find(pipeline, index, match[1], int(match[2])) if len(shown) < _MOST_LINES else None
        if not found:
            return match[0]
        place, code = found
        shown[place] = code.strip()[:_WIDEST]
        return place

    message = _PLACE.sub(translate, message)
    return message, "\n".join(f"  {place} | {code}" for place, code in shown.items())


def _find(pipeline: Pipeline, index: int, file: str, line: int) -> tuple[str, str] | None:
    spec = dig(pipeline.steps[index].input, "spec")
    if source := local_source(pipeline, pipeline.steps[index]):
        return _find_on_disk(source, file, line)
    keys = ("source",) if file == INLINE_FILE else ("files", file)
    text = dig(spec, *keys)
    if not isinstance(text, str) or not (code := _line_of(text, line)):
        return None
    path: tuple[str | int, ...] = (*pipeline.spec_path, "pipeline", index, "input", "spec", *keys)
    start, is_block = yamlio.locate(pipeline.text, pipeline.document, path)
    # Only a `|` block keeps the program's lines as lines of the file.
    return f"{pipeline.path}:{start + line}" if is_block else f"{pipeline.path}:{start} (KCL line {line})", code


def _find_on_disk(source: Path, file: str, line: int) -> tuple[str, str] | None:
    """The name is relative to the package's root, which is the source or a folder above it."""
    for folder in (source, *source.parents):
        if (folder / file).is_file():
            try:
                code = _line_of(yamlio.read_text(folder / file), line)
            except FunctionError:
                return None
            return (f"{folder / file}:{line}", code) if code else None
    return None


def _line_of(text: str, line: int) -> str:
    return "".join(text.split("\n")[line - 1 : line])
