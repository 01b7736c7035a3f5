"""Turns KCL's diagnostics, which are laid out for a terminal, into a message for an XR's status."""

import re
from dataclasses import dataclass
from pathlib import Path

from function.call.program import Program

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# A place, an excerpt of the source, and a message that runs to the closing bar.
_REMARK = re.compile(
    r"^ *--> (?P<file>[^\n]+?):(?P<line>\d+)(?::\d+)?\n *\|\n\d+ \|[^\n]*\n *\| *\^* ?(?P<text>.*?)\n *\|$"
    r"(?:\nnote: (?!backtrace)(?P<note>[^\n]+))?",
    re.MULTILINE | re.DOTALL,
)
# The same when the engine finds no such line on disk.
_BARE_REMARK = re.compile(r"^---> File (?P<file>[^\n]+?):(?P<line>\d+)(?::\d+)?: ?(?P<text>.*)(?P<note>)", re.MULTILINE)
_MISSING_PACKAGE = re.compile(r"pkgpath (\S+) not found in the program|Cannot find the module (\S+) from .*")
_FRAME = re.compile(r"^\t\tat (?P<file>.+?):(?P<line>\d+)(?::\d+)?$", re.MULTILINE)
_CLUTTER = re.compile(
    r"^(suggestion: .*|(error\[\w+\]: \w+|EvaluationError)$| *\|$)|^note: backtrace:(\n\t.*)*", re.MULTILINE
)

_MOST_PLACES = 5
_LONGEST_REMARK = 2000
_DENIED = "(os error 13)"
_DENIAL = "A program can read only its own packages and the paths given by --allow-read, and can write nothing."


@dataclass(frozen=True)
class _Place:
    file: Path
    line: int


def message(diagnostics: str, program: Program, backtrace: str = "") -> str:
    """Return `file:line: what is wrong`, once for each place. `backtrace` is the same failure in debug mode."""
    text = _COLOUR.sub("", diagnostics)
    remarks: dict[_Place, list[str]] = {}
    for match in _remarks(text):
        said = remarks.setdefault(_place(match), [])
        remark = _MISSING_PACKAGE.sub(
            r"cannot find the package \1\2; is it among the dependencies?", match["text"].strip()
        )
        said += [each for each in (remark, match["note"]) if each and each not in said]
    lines = [
        f"{place.file}:{place.line}: {_cut('; '.join(said)) or 'assertion failed'}" for place, said in remarks.items()
    ]
    if len(lines) > _MOST_PLACES:
        lines[_MOST_PLACES:] = [f"and {len(lines) - _MOST_PLACES} more"]
    # What has no place, such as an import cycle or an unreadable file.
    rest = _CLUTTER.sub("", _BARE_REMARK.sub("", _REMARK.sub("", text)))
    lines += filter(None, [_cut(" ".join(dict.fromkeys(filter(None, map(str.strip, rest.splitlines())))))])
    frames = [_place(match) for match in _FRAME.finditer(_COLOUR.sub("", backtrace or diagnostics))]
    if lines and not any(_is_own(place, program) for place in remarks):
        lines[0] = (
            "".join([f"{each.file}:{each.line}: in " for each in frames if _is_own(each, program)][:1]) + lines[0]
        )
    if _DENIED in text:
        lines.append(_DENIAL)
    return _without_folders("\n".join(lines), program) or "the program failed"


def only_names_dependencies(diagnostics: str, program: Program) -> bool:
    """Return whether a run failed inside a dependency, with no word of the user's line that led there."""
    text = _COLOUR.sub("", diagnostics)
    places = [_place(match) for match in _remarks(text)]
    return text.startswith("EvaluationError") and bool(places) and not any(_is_own(place, program) for place in places)


def _remarks(text: str) -> list[re.Match[str]]:
    return [*_REMARK.finditer(text), *_BARE_REMARK.finditer(text)]


def _place(match: re.Match[str]) -> _Place:
    return _Place(Path(match["file"]), int(match["line"]))


def _is_own(place: _Place, program: Program) -> bool:
    inside = [folder for _, folder in program.packages if not program.root.is_relative_to(folder)]
    return place.file.is_relative_to(program.root) and not any(map(place.file.is_relative_to, inside))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_REMARK else f"{text[:_LONGEST_REMARK]}..."


def _without_folders(text: str, program: Program) -> str:
    """Spell paths from their package, since the cache's folders mean nothing to the user."""
    labels = {str(folder): name for name, folder in program.packages} | {str(program.root): ""}
    for entry in program.entries:  # A mounted ConfigMap's files are links into a folder that is named for the time.
        if entry.is_symlink() and entry.resolve().name == entry.name and entry.parent == program.root:
            labels.setdefault(str(entry.resolve().parent), "")
    labels.pop("/", None)
    for folder in sorted(labels, key=len, reverse=True):
        label = labels[folder]
        text = re.sub(
            rf"(?<![\w./-]){re.escape(folder)}(/|(?![\w.-]))",
            lambda match, label=label: label + match[1] if label else "" if match[1] else ".",  # type: ignore[misc]
            text,
        )
    return text
