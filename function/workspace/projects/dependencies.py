"""Fetches the CRDs and OpenAPI documents that a project depends on, and those that its packages depend on."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import Field

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.input_models import Entries, Foreign, validate
from function.common.wording import listed, quoted
from function.oci.names import DIGEST
from function.schemas.catalogue import Catalogue
from function.sources.downloads import Downloads
from function.workspace.projects import versions
from function.workspace.projects.layout import CROSSPLANE_FILE, UP_FILE, Project, split_registry
from function.workspace.projects.project_file import ApiDependency, PackageDependency
from function.workspace.schemas import add_text, read_schemas

_DEFAULT_REGISTRIES = {UP_FILE: "xpkg.upbound.io", CROSSPLANE_FILE: "xpkg.crossplane.io"}
_PACKAGE_META = re.compile(r"""(?m)^apiVersion: ["']?meta\.pkg\.crossplane\.io/""")
_MOST_PACKAGES = 500
_AT_ONCE = 8


class _PackageSpec(Foreign):
    depends_on: Entries[PackageDependency] = Field(default_factory=list)


def add_dependencies(catalogue: Catalogue, project: Project, downloads: Downloads) -> list[FunctionError]:
    """Add what can be had, nearest first, and return the failures: a program may not need what is missing."""
    failures = []
    level = [each for each in project.dependencies() if not each.kubernetes]  # Its kinds are built in.
    seen = {each.xpkg.repository for each in level if each.xpkg}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while level:
            fetches, level = [pool.submit(_fetch, each, project, downloads) for each in level], []
            for fetch in fetches:
                try:
                    needs = [
                        package for name, path in fetch.result().items() for package in _add(catalogue, name, path)
                    ]
                except FunctionError as error:
                    failures.append(error)
                    continue
                for package in needs:
                    if package.repository not in seen:
                        seen.add(package.repository)
                        level.append(ApiDependency(xpkg=package))
            if len(seen) > _MOST_PACKAGES:
                raise FunctionError(f"{project.file}: it depends on more than {_MOST_PACKAGES} packages")
    return failures


def _fetch(dependency: ApiDependency, project: Project, downloads: Downloads) -> dict[str, Path]:
    """Return files and folders by the names that messages give them."""
    if package := dependency.xpkg:
        reference = reference_of(package, project, downloads)
        return {reference: downloads.package_yaml(reference)}
    if git := dependency.git:
        return {git.path: downloads.git(git.repository, git.ref, git.path)}
    assert dependency.http
    path = downloads.url(dependency.http.url)
    return {path.name: path}


def reference_of(package: PackageDependency, project: Project, downloads: Downloads) -> str:
    """Return the package's image, at the project's mirror and at the highest version that its constraint allows."""
    host, path = split_registry(package.repository)
    repository = project.rewritten(f"{host or _DEFAULT_REGISTRIES[project.file.name]}/{path}")
    version = package.version.strip()
    if DIGEST.fullmatch(version):
        return f"{repository}@{version}"
    if versions.is_exact(version):
        return f"{repository}:{version}"
    tags = downloads.tags(repository)
    if tag := versions.choose_tag(version or "*", tags):
        return f"{repository}:{tag}"
    newest = listed(versions.newest_first(tags)[:5]) or "none"
    raise FunctionError(f"package {repository}: no version matches {quoted(version)}; the newest are {newest}")


def _add(catalogue: Catalogue, name: str, path: Path) -> list[PackageDependency]:
    """Add a dependency's definitions, and return the packages that it depends on."""
    if path.name != "package.yaml":
        read_schemas([path], catalogue)
        return []
    text = path.read_text(errors="replace")  # It may be larger than any file that a person would give us.
    add_text(catalogue, text, name)
    meta = next((part for part in text.split("\n---") if _PACKAGE_META.search(part)), None)
    if meta is None:
        raise FunctionError(f"package {name}: its package.yaml has no Provider, Configuration or Function")
    return validate(_PackageSpec, yamlio.parse(meta, name)[0].value.get("spec") or {}, f"package {name}").depends_on
