"""Which files and folders on disk a pipeline's programs are made of, found without running them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.crossplane.pipelines import Step
from function.objects.values import text_at
from function.workspace.documents import visible
from function.workspace.projects.checkout import package_of, real
from function.workspace.runners import Wiring, source_candidates

_LOCAL_DEPENDENCY = re.compile(r"""\bpath\s*=\s*["']([^"'\0\n]+)["']""")


def program_folders(steps: Iterable[Step], wiring: Wiring, replacements: Mapping[str, Path]) -> set[Path]:
    """Return real paths, and rather too many: each program's package, its local dependencies, and what they link to."""
    pending: list[Path] = []
    for step in steps:
        source = next(filter(os.path.exists, source_candidates(step, wiring)), None)
        pending += [package_of(source)] if source else []
        pending += _named_in(text_at(step.input, "spec", "dependencies"), wiring.base, replacements)
        pending += _named_in(f"{step.function_ref.name} {text_at(step.input, 'spec', 'source')}", None, replacements)
        if wiring.project and step.function_ref.name in wiring.project.functions:
            pending.append(wiring.project.file)
    found: set[Path] = set()
    while pending:
        if (path := real(pending.pop())) not in found:
            found.add(path)
            pending += _links_in(path)
            with suppress(FunctionError):  # It has no kcl.mod.
                pending += _named_in(yamlio.read_text(path / "kcl.mod"), path, replacements)
    return found


def _named_in(text: str, folder: Path | None, replacements: Mapping[str, Path]) -> Iterator[Path]:
    yield from (folder / path for path in _LOCAL_DEPENDENCY.findall(text)) if folder else ()
    words = text.replace("-", "_")
    yield from (path for name, path in replacements.items() if name.rpartition("/")[2].replace("-", "_") in words)


def _links_in(top: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(top):
        folders[:] = visible(folders)
        yield from filter(Path.is_symlink, (Path(folder, name) for name in (*folders, *files)))
