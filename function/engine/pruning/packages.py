"""Finds the packages that a program imports, as the engine's loader does. Whatever is unusual there is uncertain."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from function.engine import protocol_pb2 as protocol
from function.engine.pruning.blocks import IMPORT, STATEMENT, Block, UncertainError
from function.engine.pruning.index import File, Index, package_files

MANIFEST = "kcl.mod"
OWN = ""  # In place of a dependency's name.

_BUILT_IN = frozenset(
    "base32 base64 collection crypto datetime file json manifests math net regex runtime template units yaml".split()  # noqa: SIM905
)


@dataclass(eq=False)
class Package:
    dependency: str
    files: list[File]
    imports: dict[tuple[File, Block], "Package | str"] = field(default_factory=dict)
    """What each import stands for: a package, or the name of a built-in one."""
    imports_active: bool = False
    """Whether loading what it imports may run a statement."""

    def is_active(self) -> bool:
        return self.imports_active or any(block.kind == STATEMENT for file in self.files for block in file.blocks)


class Loader:
    def __init__(self, job: protocol.Job) -> None:
        self._build, self.index = job.build, Index(Path(job.indexes))
        dependencies = {each.name: Path(each.value) for each in job.build.packages}
        self.roots = {name: folder.resolve() for name, folder in dependencies.items()}
        self.packages: list[Package] = []
        self.unusual: set[str] = set()
        """The dependencies of which a copy would behave differently."""
        self._consulted: set[Path] = {*dependencies.values()}
        self._found: dict[tuple[str, tuple[str, ...]], Package | None] = {}
        self._owners: dict[Path, str] = {}

    def load(self) -> None:
        entries = list(map(Path, self._build.entries))
        self.roots[OWN] = _root(Path(self._build.root), entries)
        self._consulted |= {self.roots[OWN], *(entry.parent for entry in entries)}
        self._load(OWN, [entry.resolve() for entry in entries])

    def watch(self) -> set[str]:
        """Return the paths whose change may change what is found."""
        return {*self._build.entries, *map(str, self._consulted)}

    def files(self) -> list[str]:
        return [str(file.path) for package in self.packages for file in package.files]

    def size(self) -> int:
        return sum(file.size for package in self.packages for file in package.files)

    def _load(self, dependency: str, paths: list[Path]) -> Package:
        self._consulted.update(paths)
        for path in paths:
            if (real := path.resolve() if path.is_symlink() else path) in self._owners:
                self.unusual |= {dependency, self._owners[real]}  # The engine shares one syntax tree between the two.
            if real != path:
                raise UncertainError("a package's file is a link")
            self._owners[real] = dependency
        package = Package(dependency, self.index.files(paths))
        for file in package.files:
            for block in file.blocks:
                if block.kind == IMPORT:
                    package.imports[file, block] = self._import(dependency, file, block.path)
        imported = set(package.imports.values())
        if "file" in imported:  # It can ask where it is, and read the files beside it.
            self.unusual.add(dependency)
        package.imports_active = any(isinstance(each, Package) and each.is_active() for each in imported)
        self.packages.append(package)
        return package

    def _import(self, dependency: str, file: File, path: str) -> Package | str:
        parts = _absolute(path, file.path.parent, self.roots[dependency])
        if len(parts) == 1 and parts[0] in _BUILT_IN:
            return parts[0]
        if (dependency, parts) in self._found:
            return self._package(dependency, parts)
        is_inside = self._locate(dependency, parts) is not None
        if is_inside == (parts[0] in self.roots):
            raise UncertainError(f"the import of {path} has no one meaning")
        return self._package(dependency, parts) if is_inside else self._package(parts[0], parts[1:])

    def _package(self, dependency: str, parts: tuple[str, ...]) -> Package:
        if (key := (dependency, parts)) not in self._found:
            self._found[key] = None
            place = self._locate(dependency, parts)
            paths = package_files(place) if place and place.is_dir() else [place] if place else []
            if not paths or paths[0].parent != paths[0].parent.resolve():
                raise UncertainError(f"the package {'.'.join(parts) or dependency} is missing, or is a link")
            self._found[key] = self._load(dependency, paths)
        if not (package := self._found[key]):
            raise UncertainError("its imports form a cycle")
        return package

    def _locate(self, dependency: str, parts: tuple[str, ...]) -> Path | None:
        root = self.roots[dependency]
        self._consulted.update(root.joinpath(*parts[:count]) for count in range(len(parts) + 1))
        return next(
            (place for place in (root.joinpath(*parts), Path(f"{root.joinpath(*parts)}.k")) if place.exists()), None
        )


def _root(given: Path, entries: Sequence[Path]) -> Path:
    """Return where the program's own imports start: at the nearest kcl.mod, or else beside its files."""
    folders = {entry.resolve().parent for entry in entries}
    roots = {next((each for each in (at, *at.parents) if (each / MANIFEST).is_file()), at) for at in folders}
    if len(roots) != 1 or not (roots == {given.resolve()} or all((root / MANIFEST).is_file() for root in roots)):
        raise UncertainError("its files do not share one root")
    return roots.pop()


def _absolute(path: str, folder: Path, root: Path) -> tuple[str, ...]:
    parts = tuple(path.lstrip(".").split("."))
    if not (dots := len(path) - len(path.lstrip("."))):
        return parts
    above = folder.relative_to(root).parts
    if dots - 1 > len(above) or any("." in name for name in above):
        raise UncertainError(f"the import of {path} has no one meaning")
    return (*above[: len(above) - dots + 1], *parts)
