"""`--replace`: local folders that stand in for sources and dependencies."""

from dataclasses import replace
from pathlib import Path

from function.common.errors import FunctionError
from function.sources.disk import naming
from function.sources.kclmod.kpm import Kpm
from function.sources.kclmod.manifest import import_name
from function.sources.locations import Git, Http, LocalPath, Oci, PackageRef, Part, is_inline, parse_source, redacted


class Replacements:
    def __init__(self, replacements: tuple[tuple[str, Path], ...], kpm: Kpm) -> None:
        self._folders: dict[tuple[str, str], tuple[str, Path]] = {}
        for name, folder in replacements:
            with naming(f"--replace {redacted(name)}"):
                keys = [("", import_name(name))] if is_inline(name) else map(_key, _unversioned(name, kpm))
                self._folders |= dict.fromkeys(keys, (redacted(name), folder.absolute()))
        self.unused = {name for name, _ in self._folders.values()}

    def named(self, name: str) -> Path | None:
        """Return the folder that is given for a bare name, which then counts as used."""
        shown, folder = self._folders.get(("", import_name(name)), ("", None))
        self.unused.discard(shown)
        return folder

    def find(self, reference: PackageRef, dependency: str = "") -> tuple[Path, Part] | None:
        """Return the folder that stands in, and what is left to select in it. Its version does not matter."""
        if not self._folders:
            return None
        by_name = Part(package=reference.part.package)
        choices: dict[tuple[str, str], Part] = {}
        for address, subdir in map(_key, reference.shorthand or [reference]):
            choices |= {(address, ""): replace(by_name, subdir=subdir), (address, subdir): by_name}
        choices["", import_name(dependency)] = by_name
        for key in reversed(choices):
            if key in self._folders:
                name, folder = self._folders[key]
                self.unused.discard(name)
                return folder, choices[key]
        return None


def _unversioned(name: str, kpm: Kpm) -> tuple[PackageRef, ...]:
    reference = parse_source(name)
    match reference.location:
        case Oci(tag="", digest="") as location:
            return (PackageRef(kpm.complete(location)),)
        case LocalPath() | Git(ref="") | Http():
            return reference.shorthand or (reference,)
    raise FunctionError("name the source without its tag, digest or ref")


def _key(reference: PackageRef) -> tuple[str, str]:
    match reference.location:
        case Oci(host=host, repository=repository):
            address = f"oci://{host}/{repository}"
        case Git(url=url):
            address = "git::" + url.rstrip("/").removesuffix(".git")
        case Http(url=url):
            address = url.partition("?")[0]
        case LocalPath(path=path):
            address = str(Path(path))
    return address, reference.part.subdir
