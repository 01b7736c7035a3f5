"""Packages that `kcl mod` left on disk: in a package's vendor folder, or under KCL_PKG_PATH."""

import re

from function.sources.kclmod import Dependency
from function.sources.locations import Git, Oci
from function.sources.places import MANIFEST, Disk, Place
from function.sources.versions import highest


def find(disk: Disk, folder: Place | None, dependency: Dependency, location: Oci | Git) -> Place | None:
    """Return the dependency's folder, which kpm names `<name>_<tag or ref>`, if the given folder has it."""
    present = disk.names(folder) if folder else []
    if not folder or not present or (isinstance(location, Oci) and location.digest):
        return None
    part = dependency.reference.part
    address, ref = (location.repository, location.tag) if isinstance(location, Oci) else (location.url, location.ref)
    repository = re.split("[/:]", address.rstrip("/"))[-1].removesuffix(".git")
    for name in filter(None, (repository, part.package, dependency.key)):
        suffixes = [child.removeprefix(f"{name}_") for child in present if child.startswith(f"{name}_")]
        for suffix in (ref, part.version) if ref or part.version else _unpinned(suffixes):
            found = suffix and suffix in suffixes and disk.find(folder, f"{name}_{suffix}")
            if found and (part.package or disk.find(found, MANIFEST)):
                return found
    return None


def is_pinned(location: Oci | Git) -> bool:
    return bool(location.tag) if isinstance(location, Oci) else bool(location.ref) and not location.is_branch


def is_commit(location: Oci | Git) -> bool:
    return isinstance(location, Git) and is_pinned(location) and bool(re.fullmatch("[0-9a-f]{7,40}", location.ref))


def _unpinned(suffixes: list[str]) -> list[str]:
    """For a dependency with no version, kpm wrote the highest one, or the default branch's commit."""
    commits = [suffix for suffix in suffixes if re.fullmatch("[0-9a-f]{7,40}", suffix)]
    return commits if len(commits) == 1 else [highest(set(suffixes) - set(commits)) or ""]
