"""Turns a module and its edits back into text, remembering which line of the user's each line came from."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from function.engine.worker.frontend.modules import Module, Text


class Printer:
    """Gives parts of a module's text with its edits applied. Make it once those are complete."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._edits = sorted(module.edits, key=lambda edit: (edit.start, edit.end))
        self._starts = [edit.start for edit in self._edits]
        self._newlines = [at for at, letter in enumerate(module.text) if letter == "\n"]

    def between(self, start: int, end: int, *, closed: bool = True) -> Iterator[Text]:
        """Yield the edited text. Unless it is `closed`, what is inserted at `end` belongs to the text that follows."""
        stop = (bisect_right if closed else bisect_left)(self._starts, end)
        for edit in self._edits[bisect_left(self._starts, start) : stop]:
            if start <= edit.start and edit.end <= end:
                yield self._original(start, edit.start)
                yield edit.replacement
                start = edit.end
        yield self._original(start, end)

    def _original(self, start: int, end: int) -> Text:
        return Text(self._module.text[start:end], self._module, bisect_left(self._newlines, start) + 1, False)


def printed(module: Module) -> tuple[str, list[tuple[Module, int]]]:
    """Return the new text, and for each of its lines the file and the line that it stands for."""
    parts: list[str] = []
    origins: list[tuple[Module, int]] = []
    is_blank = False
    for piece in module.rewritten or Printer(module).between(0, len(module.text)):
        parts.append(piece.text)
        for index, line in enumerate(piece.text.split("\n")):
            origin = piece.module, piece.line + (0 if piece.is_generated else index)
            if index or not origins:
                origins.append(origin)
                is_blank = True
            if is_blank and line.strip():
                origins[-1], is_blank = origin, False
    return "".join(parts), origins
