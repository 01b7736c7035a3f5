"""Turns a run that failed into a failure with a kind and places, whose message suits an XR's status."""

import re
from collections.abc import Sequence
from pathlib import Path

from function.call.program import Program
from function.common.errors import FunctionError, Kind, SourceLocation
from function.common.wording import shortened
from function.engine import messages
from function.engine import protocol_pb2 as protocol

_MISSING_PACKAGE = re.compile(r"pkgpath (\S+) not found in the program|Cannot find the module (\S+) from .*")
_KINDS: dict[int, Kind] = {protocol.Result.COMPILE: "compile", protocol.Result.REFUSAL: "refusal"}

_MOST_PLACES = 5
_MOST_CORRECTIONS = 3
_LONGEST_MESSAGE = 2000
_DENIED = "(os error 13)"
_DENIAL = "A program can read only its own packages and the paths given by --allow-read, and can write nothing."


def failure(result: protocol.Result, program: Program, backtrace: str = "") -> FunctionError:
    """Say `file:line: what is wrong`, once for each place. `backtrace` is the same failure in debug mode."""
    said: dict[tuple[Path, int], dict[str, None]] = {}
    for file, line, text, note in messages.placed(result.error):
        text = _MISSING_PACKAGE.sub(r"cannot find the package \1\2; is it among the dependencies?", text)
        said.setdefault((file, line), {}).update(dict.fromkeys(filter(None, (text, note))))
    lines: list[list[str | SourceLocation]] = [
        [place(*at, program), ": ", _tidy("; ".join(texts), program) or "assertion failed"]
        for at, texts in said.items()
    ]
    if len(lines) > _MOST_PLACES:
        lines[_MOST_PLACES:] = [[f"and {len(lines) - _MOST_PLACES} more"]]
    if rest := messages.unplaced(result.error):
        lines.append([_tidy(rest, program)])
    own = [frame for frame in messages.frames(backtrace or result.error) if _is_own(frame.file, program)]
    if lines and own and not any(_is_own(file, program) for file, _ in said):
        lines[0][:0] = place(own[0].file, own[0].line, program), ": in "
    if _DENIED in result.error:
        lines.append([_DENIAL])
    parts = [part for line in lines for part in ("\n", *line)][1:] or ["the program failed"]
    return FunctionError(*parts, kind=_KINDS.get(result.failure, "crash"))


def listed_corrections(corrections: Sequence[tuple[SourceLocation, str]]) -> list[str | SourceLocation]:
    """Return the first few, as parts of a message."""
    parts: list[str | SourceLocation] = []
    for at, text in corrections[:_MOST_CORRECTIONS]:
        parts += ["; ", at, f": {text}"]
    more = len(corrections) - _MOST_CORRECTIONS
    return parts[1:] + [f"; and {more} more"] * (more > 0)


def only_names_dependencies(result: protocol.Result, program: Program) -> bool:
    """Return whether a run failed inside a dependency, with no word of the user's line that led there."""
    files = [message.file for message in messages.placed(result.error)]
    return result.failure != result.COMPILE and bool(files) and not any(_is_own(file, program) for file in files)


def place(file: Path, line: int, program: Program) -> SourceLocation:
    from_input = program.is_inline and file.is_relative_to(program.root)
    return SourceLocation(_without_folders(str(file), program), line, None if from_input else file)


def _is_own(file: Path, program: Program) -> bool:
    inside = [folder for _, folder in program.packages if not program.root.is_relative_to(folder)]
    return file.is_relative_to(program.root) and not any(map(file.is_relative_to, inside))


def _tidy(text: str, program: Program) -> str:
    return _without_folders(shortened(text, _LONGEST_MESSAGE), program)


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
