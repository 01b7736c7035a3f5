"""Finds and reads `upbound.yaml` or `crossplane-project.yaml`, and says where a project keeps what."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.input_models import validate
from function.common.wording import quoted
from function.objects.values import dig, text_at
from function.workspace.documents import files_below

if TYPE_CHECKING:
    from function.workspace.projects.project_file import ApiDependency, ProjectSpec

KCL = "KCL"
UP_FILE, CROSSPLANE_FILE = "upbound.yaml", "crossplane-project.yaml"
PROJECT_FILES = (UP_FILE, CROSSPLANE_FILE)
_PROJECT_GROUPS = ("meta.dev.upbound.io/", "dev.crossplane.io/")
_LANGUAGES = {
    "kcl.mod": KCL,
    "main.py": "Python",
    "pyproject.toml": "Python",
    "go.mod": "Go",
    "package.json": "TypeScript",
    "*tmpl": "Go templates",
}


class Embedded(NamedTuple):
    """A function that is built from the project's own files."""

    folder: Path
    language: str


@dataclass(frozen=True)
class Project:
    """A project file, and the folders that it names."""

    file: Path
    spec: "ProjectSpec"
    annotations: dict[str, str]

    @property
    def root(self) -> Path:
        return self.file.parent

    def folder(self, purpose: str) -> Path:
        """Return the folder for apis, functions, examples, tests, operations or schemas."""
        return self.root / (getattr(self.spec.paths, purpose).lstrip("/") or purpose)

    @property
    def models(self) -> Path:
        """Where the project's own tool writes KCL models, and so where each `model` link leads."""
        return self.root / ".up/kcl/models" if self.file.name == UP_FILE else self.folder("schemas") / "kcl"

    def yaml_files(self, purpose: str) -> list[Path]:
        """Return those of a folder, at any depth. `apis` has XRDs and Compositions, and `examples` has XRs."""
        found = sorted(file for file in files_below(self.folder(purpose)) if file.suffix in (".yaml", ".yml"))
        return [file for file in map(not_dangling, found) if file.is_file()]

    def dependencies(self) -> list["ApiDependency"]:
        return self.spec.all_dependencies()

    @property
    def kubernetes(self) -> str:
        """The version of Kubernetes that it depends on, if any."""
        return next((each.kubernetes.version for each in self.dependencies() if each.kubernetes), "")

    @cached_property
    def functions(self) -> dict[str, Embedded]:
        """Return the embedded functions by the name that a step's functionRef gives."""
        top = self.folder("functions")
        if self.spec.functions:
            named = (dig(entry, source, "name") for entry in self.spec.functions for source in ("directory", "tarball"))
            folders = [top / Path(name).name for name in named if isinstance(name, str)]
        else:
            folders = sorted(folder for folder in top.glob("[!.]*") if folder.is_dir() or is_dangling(folder))
        path = split_registry(self.spec.repository)[1]
        return {dns_label(f"{path}_{folder.name}"): Embedded(folder, language_of(folder)) for folder in folders}

    def rewritten(self, image: str) -> str:
        """Return where an image is pulled from. As in Crossplane, the longest prefix wins."""
        rules = [*self.spec.image_config, *(config.spec for config in self.spec.image_configs)]
        prefixes = {
            match.prefix: rule.rewrite_image.prefix
            for rule in reversed(rules)
            for match in rule.match_images
            if rule.rewrite_image and image.startswith(match.prefix)
        }
        longest = max(prefixes, key=len, default="")
        return prefixes.get(longest, "") + image.removeprefix(longest)


def find_project(path: Path) -> Project | None:
    """Return the nearest project at or above a file or folder. Its paths are relative if the given one is."""
    folders = [path, *path.parents] if ".." not in path.parts else []
    folders += [path.resolve(), *path.resolve().parents]
    return next(filter(None, map(project_at, folders)), None)


def project_at(folder: Path) -> Project | None:
    for file in (folder / name for name in PROJECT_FILES):
        for document in yamlio.read(file) if file.is_file() else ():
            kind = text_at(document.value, "kind")
            if kind == "Project":  # People also keep a Provider in a file of that name.
                from function.workspace.projects.project_file import ProjectFile  # Its models take time to build.

                read = validate(ProjectFile, document.value, str(file))
                return Project(file, read.spec, read.metadata.annotations)
            if text_at(document.value, "apiVersion").startswith(_PROJECT_GROUPS):
                raise FunctionError(f"{file}: its kind must be Project, not {quoted(kind)}")
    return None


def is_dangling(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def not_dangling(path: Path) -> Path:
    if is_dangling(path):
        raise FunctionError(
            f"{path}: it is a link to {path.readlink()}, which is missing; restore that, or remove the link"
        )
    return path


def language_of(folder: Path) -> str:
    """Return the language of a function's or a test's folder, or nothing."""
    return next((language for pattern, language in _LANGUAGES.items() if any(folder.glob(pattern))), "")


def split_registry(image: str) -> tuple[str, str]:
    """Return the host, which is empty if none is named, and the rest."""
    host, _, path = image.partition("/")
    return (host, path) if path and (host == "localhost" or re.search("[.:]", host)) else ("", image)


def dns_label(text: str) -> str:
    """Return Crossplane's name for a package. It cuts the text first, and then drops what a name may not hold."""
    return re.sub("[^a-z0-9-]", "", re.sub("[./:]", "-", text[:63])).strip("-")
