"""Finds documents at any depth of a folder whose other files may be anything."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.workspace.documents import Found, parse_objects, visible

_OTHERS = ("node_modules", "vendor")
_SAMPLE_FOLDERS = re.compile(r"(^|[-_.])(examples?|samples?|tests?|testdata|fixtures|e2e|docs?)($|[-_.])")


class Folder:
    def __init__(self, top: Path) -> None:
        self._texts: dict[Path, str] = {}
        for file in _yaml_files(top):
            try:
                self._texts[file] = yamlio.read_text(file)
            except FunctionError:
                if file.is_file() and b"kind: Composition" in file.read_bytes():
                    raise

    def files_with(self, kind: str) -> list[Path]:
        """Return the files that seem to have a document of a kind, without parsing any."""
        line = kind_line([kind])
        return [file for file, text in self._texts.items() if line.search(text)]

    def objects(self, kind: str) -> Iterator[Found]:
        """Yield the documents of a kind, from the files that are sound."""
        for file in self.files_with(kind):
            with suppress(FunctionError):
                yield from (each for each in parse_objects(self._texts[file], str(file)) if each.value["kind"] == kind)


def kind_line(kinds: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that finds a document of one of the kinds, in YAML or JSON."""
    return re.compile(rf"""kind["']?: *["']?({"|".join(map(re.escape, kinds))})\b""")


def is_in_samples(file: Path) -> bool:
    """Whether a relative path leads through a folder of examples, tests or docs."""
    return any(map(_SAMPLE_FOLDERS.search, file.parts[:-1]))


def _yaml_files(top: Path) -> Iterator[Path]:
    for name, folders, files in os.walk(top):
        left_out = (*_OTHERS, "templates") if "Chart.yaml" in files else _OTHERS  # Helm's templates are no YAML.
        folders[:] = [each for each in visible(folders) if each not in left_out]
        yield from (Path(name, each) for each in sorted(files) if each.endswith((".yaml", ".yml")))
