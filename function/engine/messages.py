"""Picks apart KCL's diagnostics, which are laid out for a terminal. The engine offers them in no other form."""

import re
from pathlib import Path
from typing import NamedTuple

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# A place, an excerpt of the source, and a message that runs to the closing bar.
_MESSAGE = re.compile(
    r"^ *--> (?P<file>[^\n]+?):(?P<line>\d+)(?::\d+)?\n *\|\n\d+ \|[^\n]*\n *\| *\^* ?(?P<text>.*?)\n *\|$"
    r"(?:\nnote: (?!backtrace)(?P<note>[^\n]+))?",
    re.MULTILINE | re.DOTALL,
)
# The same when the engine finds no such line on disk.
_BARE_MESSAGE = re.compile(
    r"^---> File (?P<file>[^\n]+?):(?P<line>\d+)(?::\d+)?: ?(?P<text>.*)(?P<note>)", re.MULTILINE
)
_FRAME = re.compile(r"^\t\tat (?P<file>.+?):(?P<line>\d+)(?::\d+)?$", re.MULTILINE)
_CLUTTER = re.compile(
    r"^(suggestion: .*|(error\[\w+\]: \w+|EvaluationError)$| *\|$)|^note: backtrace:(\n\t.*)*", re.MULTILINE
)


class Message(NamedTuple):
    file: Path
    line: int
    text: str = ""
    note: str = ""


def placed(diagnostics: str) -> list[Message]:
    text = _COLOUR.sub("", diagnostics)
    return [
        Message(Path(match["file"]), int(match["line"]), match["text"].strip(), match["note"] or "")
        for match in (*_MESSAGE.finditer(text), *_BARE_MESSAGE.finditer(text))
    ]


def unplaced(diagnostics: str) -> str:
    """Return what has no place, such as an import cycle or an unreadable file, as one line."""
    rest = _CLUTTER.sub("", _BARE_MESSAGE.sub("", _MESSAGE.sub("", _COLOUR.sub("", diagnostics))))
    return " ".join(dict.fromkeys(filter(None, map(str.strip, rest.splitlines()))))


def frames(diagnostics: str) -> list[Message]:
    """Return the backtrace that a run in debug mode adds, innermost first."""
    return [Message(Path(match["file"]), int(match["line"])) for match in _FRAME.finditer(_COLOUR.sub("", diagnostics))]
