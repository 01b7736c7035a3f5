"""Notices edits to the files of a render. Polling works everywhere, also for editors that save by renaming."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from function.common.changes import stamp
from function.settings.sources import SourceSettings
from function.workspace.documents import files_below, visible

_INTERVAL = 0.2
_MOST_FILES = 20_000  # In one folder and below. A provider's models are a few thousand.


class FileWatcher:
    """The paths that one render rests on. Add each before it is read, so that an edit during the render counts."""

    def __init__(self) -> None:
        self._states: dict[tuple[Callable[[Path], object], Path], object] = {}

    def add(self, paths: Iterable[Path], *, below: bool = True) -> None:
        """Watch these paths, which need not exist. Without `below`, only a folder's list of names counts."""
        state_of = _tree if below else _entry
        for path in paths:
            if (state_of, path) not in self._states:
                self._states[state_of, path] = state_of(path)

    def following(self, sources: SourceSettings) -> SourceSettings:
        """Add each program's local files, and each path that is tried in finding them, as a failure rests on those."""
        return replace(sources, on_path=lambda path: self.add([path], below=False), on_files=self.add)

    def wait_for_change(self) -> None:
        """Return once the files have changed and then held still, so that a save is not read halfway."""
        previous = self._states
        while True:
            time.sleep(_INTERVAL)
            current = {(state_of, path): state_of(path) for state_of, path in self._states}
            if current == previous != self._states:
                return
            previous = current


def _tree(path: Path) -> object:
    return {file: _entry(file) for file in islice(files_below(path), _MOST_FILES)} or _entry(path)


def _entry(path: Path) -> object:
    with suppress(OSError, ValueError):
        if path.is_dir():
            return visible(child.name for child in path.iterdir())
        # Our own output may be redirected into a watched folder, and must not start the next render.
        if not any(os.path.samestat(path.stat(), os.fstat(descriptor)) for descriptor in (1, 2)):
            return stamp(path)
    return None
