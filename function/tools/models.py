"""Writes the package `models` into a checkout, for editors and for the tools that build a project."""

import os
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from function.common.errors import FunctionError
from function.models import kubernetes, origins, tree
from function.sources.downloads import Downloads
from function.workspace.projects import checkout
from function.workspace.projects.layout import PROJECT_FILES, Project, find_project
from function.workspace.projects.schemas import OFFLINE_ADVICE, ProjectSchemas, first_of
from function.workspace.schemas import read_schemas

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Written(NamedTuple):
    folder: Path
    files: int
    warnings: list[str]


def write_models(start: Path, given: Sequence[Path], output: Path | None, downloads: Downloads) -> Written:
    """Write the models of a project and of the given schemas, or nothing unless every model can be made."""
    warnings, built_in, digest = [], None, ""
    if project := find_project(start):
        schemas = ProjectSchemas(project, given, downloads)
        failures = schemas.fetch()
        if failures and not given:
            raise FunctionError(f"{project.file}: {first_of(failures)}; {OFFLINE_ADVICE}")
        warnings = [f"{project.file}: {failure}; only --schemas stands in for its models" for failure in failures]
        catalogue, folder = schemas.catalogue, output or project.models
        built_in, digest = _kubernetes(project), schemas.dependencies_digest
        if not output and not _is_inside(folder, project.root):
            raise FunctionError(f"{folder}: a link leads out of the project; remove it, or give --output")
    elif given:
        catalogue, folder = read_schemas(given), output or Path("models")
    else:
        raise FunctionError(f"{start}: found no {' or '.join(PROJECT_FILES)} here or above; give CRDs with --schemas")
    local = [*([project.folder("apis")] if project else ()), *given]

    def mark(source: str, place: str) -> str:
        for path in local:
            if Path(place).is_relative_to(path) and Path(place).is_file():  # Neither a pipe nor a package.
                relative = os.path.relpath(checkout.real(path), checkout.real(folder))
                return origins.marked(source, origins.ModelOrigin(Path(relative).as_posix()))
        return origins.marked(source, origins.ModelOrigin(dependencies=digest))

    files = tree.all_files(catalogue, built_in, mark)
    try:
        _replace(folder, files)
    except OSError as error:
        raise FunctionError(f"{error.filename or folder}: cannot write it: {error.strerror}") from None
    return Written(folder, sum(name.endswith(".k") for name in files), warnings)


def _kubernetes(project: Project) -> str | None:
    """Return the version of the built-in kinds, if the project depends on them or a program of it imports any."""
    folders = (project.folder(purpose) for purpose in ("functions", "tests"))
    files = (file for folder in folders for file in checkout.kcl_files(folder, [checkout.real(project.models)]))
    imports = checkout.needs_of(files, ["models"]).imports
    return project.kubernetes or ("" if any(path.startswith(kubernetes.PACKAGE) for path in imports) else None)


def _is_inside(path: Path, folder: Path) -> bool:
    return checkout.real(path).is_relative_to(checkout.real(folder))


def _replace(folder: Path, files: tree.Files) -> None:
    """Put new models in place of our earlier ones. Other tools' stay, unless one of ours has the same path."""
    if outside := next((name for name in files if not _is_inside(folder / name, folder)), None):
        raise FunctionError(f"{folder / outside}: a link leads out of {folder}; remove it")
    folder = checkout.real(folder)
    folder.mkdir(parents=True, exist_ok=True)
    # The slow part is done aside, and no signal ends the rest, so an interruption leaves the old set or the new one.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        names = [name for name in files if name.endswith(".k") or not (folder / name).exists()]
        for number, name in enumerate(names):
            Path(scratch, str(number)).write_bytes(files[name].encode())
        ours = [old for old in folder.rglob("*.k") if old.is_file() and origins.is_ours(checkout.read(old))]
        with _deferring_signals():
            for old in ours:
                old.unlink()
            for number, name in enumerate(names):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, str(number)).replace(folder / name)


@contextmanager
def _deferring_signals() -> Iterator[None]:
    received: list[int] = []
    handlers = {each: signal.signal(each, lambda number, _: received.append(number)) for each in _ENDING_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    for each in received[:1]:
        signal.raise_signal(each)
