"""Finds one package among the many of a tree."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.oci.names import highest
from function.sources.disk import MANIFEST, Closed, Disk, RealPath, naming, read_text
from function.sources.kclmod.manifest import parse_toml, read_manifest, typed
from function.sources.locations import LocalPath, Part, safely_quoted


def select(disk: Disk, top: RealPath, part: Part) -> RealPath:
    """Return the folder, or the file, that a reference means."""
    if part.subdir:
        with naming(part.subdir):
            # A * stands for the folder that wraps an archive's files.
            first, *more = disk.match(top, part.subdir) or [disk.need(top, part.subdir)]
            if more:
                raise FunctionError("it matches more than one folder")
            return first
    if not part.package:
        return top
    versions: dict[str, RealPath] = {}
    others = []
    for folder, name, version in _packages(disk, top):
        if name == part.package and version == part.version != "":
            return folder
        if name == part.package:
            versions.setdefault(version, folder)
        elif name:
            others.append(name)
    if versions and not part.version:
        return versions[highest(versions) or next(iter(versions))]
    if versions:
        problem = f"has no version {safely_quoted(part.version)}, only {listed(map(quoted, versions))}"
        raise FunctionError(f"the package {safely_quoted(part.package)} {problem}")
    found = f", only {listed(map(quoted, sorted(set(others))))}" if others else ""
    raise FunctionError(f"no kcl.mod there names a package {safely_quoted(part.package)}{found}")


def needed_folders(skeleton: Path, part: Part) -> set[str]:
    """Given a tree with nothing but its kcl.mod files, name the package's folder and those of its path dependencies."""
    disk, top = Disk(Closed(skeleton)), RealPath.top(skeleton)
    start = RealPath(skeleton / part.subdir, skeleton) if part.subdir else select(disk, top, part)
    needed, waiting = {start.path}, [disk.root_of(start)]
    visited = set()
    while waiting:
        if (folder := waiting.pop()) in visited or not disk.find(folder, MANIFEST):
            continue
        visited.add(folder)
        needed.add(folder.path)
        with suppress(FunctionError):  # Resolving the package reports it, with the chain that leads there.
            for dependency in read_manifest(disk, folder).dependencies:
                if isinstance(location := dependency.reference.location, LocalPath):
                    if target := disk.find(folder, location.path):
                        waiting.append(select(disk, target, dependency.reference.part))
                    else:  # An archive, or a link.
                        needed.add(Path(os.path.normpath(folder.path / location.path)))
    return {path.relative_to(skeleton).as_posix() for path in needed}


def _packages(disk: Disk, top: RealPath) -> Iterator[tuple[RealPath, str, str]]:
    for path, folders, files in os.walk(top.path):
        folders[:] = sorted(set(folders) - {".git"})
        if MANIFEST in files:
            folder = RealPath(Path(path), top.tree)
            with suppress(FunctionError, OSError):  # Another package's broken kcl.mod is not this one's problem.
                package = typed(parse_toml(read_text(disk.need(folder, MANIFEST).path)), "package", dict)
                yield folder, typed(package, "name", str), typed(package, "version", str)
