"""What a project knows of kinds, and the models that its programs get."""

import hashlib
import threading
import weakref
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError, SourceLocation
from function.common.wording import listed
from function.fn import Function
from function.models import builtin, origins, tree
from function.models.uses import ModelUse
from function.objects.kubernetes import GroupKind
from function.schemas.catalogue import Catalogue, KindSchema
from function.sources.downloads import Downloads
from function.workspace.projects import checkout
from function.workspace.projects.layout import Project
from function.workspace.projects.stale import add_origins
from function.workspace.schemas import add_text, read_schemas

OFFLINE_ADVICE = "offline, give the CRDs with --schemas PATH"


class ProjectSchemas:
    """The project's own XRDs, then `given`, and then its dependencies, which are fetched only once they are missed."""

    def __init__(self, project: Project, given: Sequence[Path], downloads: Downloads) -> None:
        self.project = project
        self._given = given
        self._downloads = downloads
        self._failures: list[FunctionError] | None = None
        self._local_kinds: list[GroupKind] = []
        self._lock = threading.Lock()
        self._supplied: dict[Path, dict[Path, Path]] = {}

    @cached_property
    def catalogue(self) -> Catalogue:
        """The kinds that the project knows. Its dependencies' are there only after `fetch`."""
        catalogue = Catalogue()
        add_apis(catalogue, self.project)
        read_schemas(self._given, catalogue)
        self._local_kinds = catalogue.group_kinds()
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

    @cached_property
    def dependencies_digest(self) -> str:
        texts = [each.model_dump_json() for each in self.project.dependencies()]
        return hashlib.sha256(repr(sorted(texts)).encode()).hexdigest()[:16]

    def supplied(self, package: Path) -> dict[Path, Path]:
        """Return what is supplied to the KCL package in a folder: the models that it names, as built."""
        with self._lock:  # A snapshot runs its pipelines in threads.
            if package not in self._supplied:
                links, needs = self._scan(package)
                self._supplied[package] = {link: self._downloads.made(self._models(needs)) for link in links}
            return self._supplied[package]

    def _scan(self, package: Path) -> tuple[set[Path], checkout.Needs]:
        """Return where a package and its local dependencies look for models, and what they need there."""
        links: set[Path] = set()
        names = {"models"}
        packages = [package]
        for folder in packages:
            for name, path in checkout.local_dependencies(folder):
                if path == checkout.real(self.project.models) or (name == "models" and not path.is_dir()):
                    links.add(path)
                    names.add(name)
                elif path not in packages:
                    packages.append(path)
        files = (file for folder in packages for file in checkout.kcl_files(folder, links))
        return links, checkout.needs_of(files if links else (), names)

    def _models(self, needs: checkout.Needs) -> tree.Files:
        """Return the models that are needed. Ours on disk may be stale, so they count only if none can be made."""
        folder, make = self.project.models, partial(tree.used_files, self.catalogue, built_in=self.project.kubernetes)
        written = checkout.written(folder, {*needs.imports, builtin.META})
        ours = {path: source for path, source in written.items() if origins.is_ours(source)}
        # The project's own tool too makes the models of its XRDs anew before it builds.
        others = (path for path in written if path not in ours and not tree.is_model_of(self._local_kinds, path))
        theirs = {path: written[path] for path in others}
        uses = [use for use in needs.uses if not tree.defines(theirs, use)]
        at_hand = add_origins(self.catalogue, folder, tree.named(ours, uses))
        files = make(uses)
        if _undefined(files, uses):
            failures = self.fetch()
            kept = {path: source for path, source in ours.items() if self._may_stand_in(path, source, at_hand)}
            files = kept | make(uses)
            if use := _undefined(files, uses):
                raise self._not_found(use, needs.uses[use], failures)
        if tree.defines(theirs, ModelUse(builtin.META, "ObjectMeta", 0, is_certain=True)):
            files = {path: source for path, source in files.items() if not path.startswith(builtin.META_FOLDER)}
        return files | theirs

    def _may_stand_in(self, path: str, source: str, at_hand: set[str]) -> bool:
        origin = origins.origin_of(source)
        if origin.path:
            is_api = checkout.real(self.project.models / origin.path) == checkout.real(self.project.folder("apis"))
            is_out_of_reach = origin.path not in at_hand and not is_api
        else:
            is_out_of_reach = bool(self._failures) and origin.dependencies == self.dependencies_digest
        return is_out_of_reach and not tree.is_model_of(self.catalogue.group_kinds(), path)

    def _not_found(self, use: ModelUse, file: Path, failures: list[FunctionError]) -> FunctionError:
        place, subject = (
            SourceLocation(str(file), use.line, file),
            f": there is no model {use.name} in models.{use.package}",
        )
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
    """Name the first failure and count the rest: offline, every dependency fails, and all for one reason."""
    return listed(map(str, failures), "; ", most=1)


def add_apis(catalogue: Catalogue, project: Project) -> None:
    for file in project.yaml_files("apis"):
        add_text(catalogue, yamlio.read_text(file), str(file))


def _undefined(files: tree.Files, uses: Sequence[ModelUse]) -> ModelUse | None:
    return next((use for use in uses if use.is_certain and not tree.defines(files, use)), None)
