"""What a project knows of kinds, and the models that its programs get when the checkout has none."""

import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError, Place
from function.fn import Function
from function.models import builtin, tree
from function.models.uses import Use, uses_in
from function.objects.values import text_at
from function.schemas.catalogue import Catalogue, KindSchema
from function.sources.downloads import Downloads
from function.sources.kclmod.manifest import import_name, parse_toml, typed
from function.workspace.projects.layout import Project
from function.workspace.schemas import add_text, read_schemas

OFFLINE_ADVICE = "offline, give the CRDs with --schemas PATH"


class ProjectSchemas:
    """The project's own XRDs, then `given`, and then its dependencies, which are fetched only once they are missed."""

    def __init__(self, project: Project, given: Sequence[Path], downloads: Downloads) -> None:
        self.project = project
        self._given = given
        self._downloads = downloads
        self._failures: list[FunctionError] | None = None
        self._supplied: dict[Path, dict[Path, Path]] = {}

    @cached_property
    def catalogue(self) -> Catalogue:
        """Holds the dependencies' kinds only after `fetch`."""
        catalogue = Catalogue()
        add_apis(catalogue, self.project)
        read_schemas(self._given, catalogue)
        group, version = builtin.TESTS_API_VERSION.split("/")
        for kind, schema in builtin.TEST_KINDS.items():
            versions = [{"name": version, "schema": {"openAPIV3Schema": schema}}]
            spec = {"group": group, "names": {"kind": kind}, "versions": versions}
            catalogue.add(kind, {"kind": "CustomResourceDefinition", "spec": spec})
        return catalogue

    def fetch(self) -> list[FunctionError]:
        """Add the dependencies to the catalogue, once. Return the failures of those that cannot be had."""
        if self._failures is None:
            self._failures = self.fetch_into(self.catalogue)
        return self._failures

    def fetch_into(self, catalogue: Catalogue) -> list[FunctionError]:
        from function.workspace.projects.dependencies import add_dependencies  # Many runs need no dependency.

        return add_dependencies(catalogue, self.project, self._downloads)

    def find(self, api_version: str, kind: str) -> KindSchema | None:
        if not self.catalogue.find_or_native(api_version, kind):
            self.fetch()
        return self.catalogue.find_or_native(api_version, kind)

    def failures(self) -> list[str]:
        """Return why dependencies that were looked for could not be had."""
        return list(map(str, self._failures or ()))

    def supplied(self, package: Path) -> dict[Path, Path]:
        """Return `Call.supplied` for the KCL package in a folder: the models it names, unless it has them already."""
        if package not in self._supplied:
            links, uses = self._scan(package)
            missing = [link for link in links if not _has_packages(link, uses)]
            self._supplied[package] = (
                dict.fromkeys(missing, self._downloads.made(self._models(uses))) if missing else {}
            )
        return self._supplied[package]

    def _scan(self, package: Path) -> tuple[set[Path], dict[Use, Path]]:
        """Return where a package and its local dependencies look for models, and what they name there."""
        links: set[Path] = set()
        uses: dict[Use, Path] = {}
        names = {"models"}
        packages = [package]
        for folder in packages:
            for name, path in _local_dependencies(folder):
                if path == _real(self.project.models) or (name == "models" and not path.is_dir()):
                    links.add(path)
                    names.add(name)
                elif path not in packages:
                    packages.append(path)
        for file in (file for folder in packages for file in _kcl_files(folder, links)) if links else ():
            text = file.read_text(errors="replace").removeprefix("\ufeff")
            uses |= {use: file for name in names for use in uses_in(text, name)}
        return links, uses

    def _models(self, uses: dict[Use, Path]) -> tree.Files:
        files = tree.used_files(self.catalogue, uses)
        if _undefined(files, uses):
            failures = self.fetch()
            files = tree.used_files(self.catalogue, uses)
            if use := _undefined(files, uses):
                raise self._not_found(use, uses[use], failures)
        return files

    def _not_found(self, use: Use, file: Path, failures: list[FunctionError]) -> FunctionError:
        place, subject = Place(str(file), use.line, file), f": there is no model {use.name} in models.{use.package}"
        if failures:
            cause = f"{self.project.file} has a dependency that cannot be had ({first_of(failures)})"
            return FunctionError(place, f"{subject}, and {cause}; {OFFLINE_ADVICE}")
        return FunctionError(
            place,
            f"{subject}; check the name, add its package to {self.project.file}, or give its CRD with --schemas PATH",
        )


_kept: weakref.WeakKeyDictionary[Function, dict[object, ProjectSchemas]] = weakref.WeakKeyDictionary()


def schemas_for(function: Function, project: Project, given: Sequence[Path]) -> ProjectSchemas:
    """Return the same one for as long as the function lives, so that a suite reads and fetches everything once."""
    kept, key = _kept.setdefault(function, {}), tuple(path.absolute() for path in (project.file, *given))
    if key not in kept:
        downloads = Downloads(function.settings.sources)
        weakref.finalize(function, downloads.close)
        kept[key] = ProjectSchemas(project, given, downloads)
    return kept[key]


def first_of(failures: Sequence[FunctionError]) -> str:
    """Offline, every dependency fails, and all for one reason."""
    return f"{failures[0]}; and {len(failures) - 1} more" if failures[1:] else str(failures[0])


def add_apis(catalogue: Catalogue, project: Project) -> None:
    for file in project.yaml_files("apis"):
        add_text(catalogue, yamlio.read_text(file), str(file))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _undefined(files: tree.Files, uses: dict[Use, Path]) -> Use | None:
    return next((use for use in uses if use.is_certain and not tree.defines(files, use)), None)


def _has_packages(models: Path, uses: dict[Use, Path]) -> bool:
    paths = {models.joinpath(*use.package.split(".")) for use in uses if use.is_certain}
    return (models / "kcl.mod").is_file() and all(path.is_dir() or path.with_suffix(".k").is_file() for path in paths)


def _local_dependencies(folder: Path) -> Iterator[tuple[str, Path]]:
    with suppress(FunctionError):  # Running the package will say what is wrong with its kcl.mod.
        for key, entry in typed(parse_toml(yamlio.read_text(folder / "kcl.mod")), "dependencies", dict).items():
            if (path := text_at(entry, "path")) and "\0" not in path:
                yield import_name(key), _real(folder / path)


def _kcl_files(package: Path, models: set[Path]) -> Iterator[Path]:
    """Follows links, as KCL does: projects share code among functions that way."""
    seen = set(models)
    for folder, folders, files in os.walk(package, followlinks=True):
        seen.add(_real(Path(folder)))
        folders[:] = sorted(name for name in folders if name[0] != "." and _real(Path(folder, name)) not in seen)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(files) if name.endswith(".k")))
