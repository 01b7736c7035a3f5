"""Notices edits to the files of a render. Polling works everywhere, also for editors that save by renaming."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from function.compose.values import dig
from function.render.definitions import Pipeline
from function.render.runners import local_source

Snapshot = dict[Path, tuple[int, int, int]]

_INTERVAL = 0.2
_MOST_FILES = 20_000  # In one folder and below. A provider's models are a few thousand.
_PATH_DEPENDENCY = re.compile(r"""\bpath\s*=\s*["']([^"'\0]+)["']""")


def program_paths(pipeline: Pipeline) -> set[Path]:
    """Return the folders of the local packages that the steps run, and of those that these depend on."""
    pending: list[Path] = []
    for step in pipeline.steps:
        pending += map(Path, _PATH_DEPENDENCY.findall(str(dig(step.input, "spec", "dependencies"))))
        if source := local_source(pipeline, step):
            folder = (source if source.is_dir() else source.parent).resolve()
            pending.append(next((up for up in (folder, *folder.parents) if (up / "kcl.mod").is_file()), folder))
    found: set[Path] = set()
    while pending:
        if (folder := pending.pop().resolve()) not in found:
            found.add(folder)
            with suppress(OSError, ValueError):
                pending += (folder / path for path in _PATH_DEPENDENCY.findall((folder / "kcl.mod").read_text()))
    return found


def snapshot(paths: Iterable[Path]) -> Snapshot:
    # Our own output may be redirected into a watched folder, and must not start the next render.
    own = [os.fstat(descriptor) for descriptor in (1, 2)]
    seen = {}
    for path in paths:
        for file in islice(_files(path), _MOST_FILES):
            with suppress(OSError):
                stat = file.stat()
                if not any(os.path.samestat(stat, output) for output in own):
                    seen[file] = (stat.st_mtime_ns, stat.st_size, stat.st_ino)
    return seen


def wait_for_change(paths: Iterable[Path], since: Snapshot) -> None:
    """Return once the files have changed and then held still, so that a save is not read halfway."""
    previous = since
    while True:
        time.sleep(_INTERVAL)
        current = snapshot(paths)
        if current == previous != since:
            return
        previous = current


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith("."))
