"""From an input to a program: its root, its entries, its options, and one flat table of dependencies."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.call.input import Spec
from function.call.program import INLINE_FILE, Program
from function.common.errors import FunctionError
from function.common.log import logger
from function.net.transfer import Denied, is_loopback
from function.settings.sources import SourceSettings
from function.sources.disk import MANIFEST, NOWHERE, Closed, Disk, RealPath, naming
from function.sources.kclmod import profile
from function.sources.kclmod.kpm import Kpm, downloaded, is_commit, is_pinned
from function.sources.kclmod.manifest import Dependency, import_name, parse_dependencies, read_manifest
from function.sources.kclmod.monorepo import select
from function.sources.kclmod.replacements import Replacements
from function.sources.locations import ARCHIVE_SUFFIXES, Git, LocalPath, Oci, PackageRef, Part, Remote, redacted
from function.sources.remote.keychain import HostAccess, Keychain
from function.sources.remote.pins import Pin, Pins, Waiter
from function.sources.store import trees
from function.sources.store.cache import Lease, PackageCache

_MOST_PACKAGES = 500
_DEEPEST = 50


@dataclass(frozen=True)
class Shared:
    """What all calls have in common."""

    settings: SourceSettings
    kpm: Kpm
    closed: Closed
    store: PackageCache
    pins: Pins
    replacements: Replacements


@dataclass(frozen=True)
class Located:
    """A package that has been found on disk."""

    place: RealPath
    is_remote: bool = False
    """Whether it came from another machine, and so has no business naming this one's repositories."""


@dataclass
class Locator:
    """Finds folders for one input: a replacement, a local path, a copy on disk, or a fetched tree."""

    shared: Shared
    disk: Disk
    here: RealPath
    """The working directory."""
    keychain: Keychain
    insecure: bool
    prefers_vendor: bool
    waiter: Waiter
    supplied: Mapping[Path, Path]
    leases: list[Lease] = field(default_factory=list)
    pins: list[tuple[Pin, str | None]] = field(default_factory=list)

    def hold(self, lease: Lease) -> RealPath:
        self.leases.append(lease)
        return RealPath.top(lease.folder)

    def source(self, reference: PackageRef, shown: str) -> Located:
        if replaced := self._replaced(reference):
            return replaced
        if reference.shorthand:
            return self._first_accessible(reference.shorthand, shown)
        return self._locate(reference, Located(self.here), shown)

    def dependency(self, dependency: Dependency, parent: Located, root: RealPath) -> Located:
        reference, shown = dependency.reference, dependency.shown
        if replaced := self._replaced(reference, dependency.key):
            return replaced
        if not isinstance(location := reference.location, Oci | Git):
            return self._locate(reference, parent, shown)
        copy, is_trusted = self._copy_on_disk(dependency, location, [root, parent.place])
        if copy and is_trusted:
            return Located(select(self.disk, copy, reference.part), parent.is_remote)
        return self._locate(reference, parent, shown, fallback=copy)

    def _replaced(self, reference: PackageRef, key: str = "") -> Located | None:
        if not (replacement := self.shared.replacements.find(reference, key)):
            return None
        path, part = replacement
        folder = self.disk.need(RealPath(path), ".")
        if part.package and self.disk.find(folder, MANIFEST):
            with suppress(FunctionError):  # A fork may go by another name.
                return Located(select(self.disk, folder, part))
            return Located(folder)
        return Located(select(self.disk, folder, part))

    def _copy_on_disk(
        self, dependency: Dependency, location: Oci | Git, packages: list[RealPath]
    ) -> tuple[RealPath | None, bool]:
        """Return a copy, and whether to use it without asking the server.

        The name of a folder under KCL_PKG_PATH says neither which registry it came from nor how old a branch is.
        """
        for package in packages:
            if copy := downloaded(self.disk, self.disk.find(package, "vendor"), dependency, location):
                return copy, self.prefers_vendor or is_pinned(location)
        try:
            home = self.disk.find(RealPath(self.shared.kpm.home), ".")
        except FunctionError:  # It lies in a secret folder, such as /dev/shm, which must not stop the fetch.
            return None, False
        copy = downloaded(self.disk, home, dependency, location)
        is_trusted = (dependency.short_form and is_pinned(location)) or is_commit(location)
        return copy and RealPath.top(copy.path), is_trusted

    def _locate(self, reference: PackageRef, parent: Located, shown: str, fallback: RealPath | None = None) -> Located:
        location, is_remote = reference.location, parent.is_remote
        if isinstance(location, LocalPath):
            top = self._supplied(parent.place, location.path) or self.disk.need(parent.place, location.path)
            if location.path.endswith(ARCHIVE_SUFFIXES) and top.path.is_file():
                top = self.hold(trees.local_archive(self.shared.store, top.path, self.shared.settings.max_package_size))
        else:
            if isinstance(location, Git) and location.is_local:
                location = replace(location, url=self._repository(location.url, parent))
            else:
                is_remote |= not is_loopback(location.host)
            top = self._fetched(self._pin(location, reference.part, shown), fallback)
        return Located(select(self.disk, top, reference.part), is_remote)

    def _supplied(self, start: RealPath, name: str) -> RealPath | None:
        if not self.supplied or start.tree or "\0" in name:
            return None
        self.disk.watch(start.path)  # It holds the link, which may be pointed elsewhere.
        tree = self.supplied.get(Path(os.path.realpath(start.path / name)))
        return RealPath.top(tree) if tree else None

    def _repository(self, path: str, parent: Located) -> str:
        if parent.is_remote:
            raise FunctionError("a fetched package may not name a repository on this machine")
        start = RealPath(Path("/")) if path.startswith("/") else parent.place
        # One that has gone still has its last good copy. Its files are not watched, as it is refreshed like any other.
        disk = Disk(self.shared.closed)
        found = disk.need(start, path) if start is NOWHERE else disk.find(start, path)
        repository = str(found.path if found else start.path / path)
        self.shared.closed.check_repository(repository)
        return repository

    def _first_accessible(self, candidates: tuple[PackageRef, ...], shown: str) -> Located:
        """Try each candidate with its host's login, then with one that names another host. A cached one is first."""
        pins = [self._pin(each.location, each.part, shown) for each in candidates if isinstance(each.location, Git)]
        if login := self.keychain.login_for_any_host():
            access = HostAccess(login, self.insecure)
            pins += [self.shared.pins.pin(pin.location, pin.part, access, shown) for pin in pins]
        for pin in sorted(dict.fromkeys(pins), key=lambda pin: not pin.tree):
            try:
                return Located(select(self.disk, self._fetched(pin), pin.part), is_remote=True)
            except Denied as error:
                denial = error
        raise denial

    def _pin(self, location: Remote, part: Part, shown: str) -> Pin:
        access = self.keychain.access(self.disk, location, insecure=self.insecure)
        return self.shared.pins.pin(location, part, access, shown)

    def _fetched(self, pin: Pin, fallback: RealPath | None = None) -> RealPath:
        lease = self.shared.pins.lease(pin, self.waiter, has_fallback=fallback is not None)
        self.pins.append((pin, lease.key if lease else None))
        place = self.hold(lease) if lease else fallback
        assert place is not None
        return place


Declared = tuple[Dependency, Located]
"""A dependency, and the package that declares it."""
Table = dict[str, tuple[str, RealPath]]
"""The key and the folder of each dependency, by its import name."""


def resolve(locator: Locator, spec: Spec, reference: PackageRef | None, common: list[Declared]) -> Program:
    """Return an input's program. `reference` is None if it is inline, and `common` is what every program depends on."""
    here = locator.here
    with naming("spec.dependencies"):
        own = [(dependency, Located(here)) for dependency in parse_dependencies(spec.dependencies)]
    by_key = {declared[0].key: declared for declared in common + own}
    extra = [by_key[key] for key in sorted(by_key)]
    if reference is None:
        root = locator.hold(trees.inline(locator.shared.store, spec.source, spec.files))
        source = Located(RealPath(root.path / INLINE_FILE, root.tree))
        return _program(locator, spec, source, root if spec.files else here, extra)
    if spec.files:
        raise FunctionError("spec.files needs an inline source, and this one is a location")
    with naming(f"source {redacted(spec.source)}"):
        source = _with_manifest(locator, locator.source(reference, redacted(spec.source)))
        # A folder that stands in for a fetched package must behave like it.
        is_local = spec.source.startswith(("/", ".")) and source.place.tree is None
        return _program(locator, spec, source, here if is_local else locator.disk.root_of(source.place), extra)


def _with_manifest(locator: Locator, source: Located) -> Located:
    tree, root = source.place.tree, locator.disk.root_of(source.place)
    if tree is None or locator.disk.find(root, MANIFEST):
        return source
    copy = locator.hold(trees.with_manifest(locator.shared.store, tree, root))
    return replace(source, place=RealPath(copy.path / source.place.path.relative_to(tree), copy.tree))


def _program(locator: Locator, spec: Spec, source: Located, cwd: RealPath, extra: list[Declared]) -> Program:
    disk = locator.disk
    root = disk.root_of(source.place)
    manifest = read_manifest(disk, root)
    own = profile.read_profile(disk, root, manifest.profile)
    settings = profile.read_settings(disk, root, spec.config.settings, [cwd, locator.here, root])

    packages: dict[str, RealPath] = {}
    for layer in own + settings:
        for name, (start, path) in layer.packages.items():
            with naming(f"package_maps: {redacted(name)}"):
                packages[name] = disk.need(start, path)
    walk = _DependencyWalk(locator, root)
    table = walk.table(extra, {})
    declared = [(dependency, replace(source, place=root)) for dependency in manifest.dependencies]
    _add(table, walk.table(declared, {root: "the source"}))
    packages |= {name: place for name, (_, place) in table.items()}

    listed = [file for layer in settings for file in layer.files] or [file for layer in own for file in layer.files]
    if listed and source.place == root:
        entries = profile.expand_entries(disk, listed, root, packages)
    else:
        entries = profile.kcl_files(disk, source.place)
    # With each folder goes its whole tree, since a monorepo's package may link to a file beside it.
    fixed = (path for place in (root, *packages.values()) if place.tree for path in (place.path, place.tree))
    return Program(
        root=root.path,
        entries=tuple(entries),
        cwd=root.path if cwd is NOWHERE else cwd.path,
        packages=tuple((name, packages[name].path) for name in sorted(packages)),
        options=profile.merge(own + settings, spec.config),
        fixed=tuple(dict.fromkeys(fixed)),
        source=source.place.path,
    )


class _DependencyWalk:
    """Visits dependencies as kpm does: depth first and in key order, and of two with one name the later wins."""

    def __init__(self, locator: Locator, root: RealPath) -> None:
        self._locator = locator
        self._root = root
        self._tables: dict[Located, Table] = {}

    def table(self, declared: list[Declared], chain: dict[RealPath, str]) -> Table:
        table: Table = {}
        for dependency, parent in declared:
            dependency = self._completed(dependency)
            with naming(f"dependency {dependency.key} ({dependency.shown})"):
                found = self._locator.dependency(dependency, parent, self._root)
                _add(table, {import_name(dependency.key): (dependency.key, found.place)})
                below = self._below(found, dependency.key, chain)
            _add(table, below)
        return table

    def _below(self, package: Located, key: str, chain: dict[RealPath, str]) -> Table:
        if package.place in chain:
            keys = list(chain.values())[list(chain).index(package.place) :]
            raise FunctionError(f"the dependencies form a cycle: {' -> '.join([*keys, key])}")
        if package not in self._tables:
            if len(chain) >= _DEEPEST or len(self._tables) >= _MOST_PACKAGES:
                raise FunctionError(f"more than {_MOST_PACKAGES} packages, or dependencies more than {_DEEPEST} deep")
            if not self._locator.disk.find(package.place, MANIFEST):
                raise FunctionError("it has no kcl.mod, which KCL needs to import a package")
            declared = [(child, package) for child in read_manifest(self._locator.disk, package.place).dependencies]
            self._tables[package] = self.table(declared, {**chain, package.place: key})
        return self._tables[package]

    def _completed(self, dependency: Dependency) -> Dependency:
        if not isinstance(dependency.reference.location, Oci):
            return dependency
        at = self._locator.shared.kpm.complete(dependency.reference.location, short_form=dependency.short_form)
        shown = f"oci://{at.host}/{at.repository}{at.tag and ':' + at.tag}{at.digest and '@' + at.digest}"
        return replace(dependency, reference=replace(dependency.reference, location=at), shown=redacted(shown))


def _add(table: Table, later: Table) -> None:
    for name, (key, place) in later.items():
        earlier_key, earlier = table.get(name, (key, place))
        if earlier_key != key:
            raise FunctionError(f"the dependencies {earlier_key} and {key} would both be imported as {name}")
        if earlier != place:
            logger().info("Two packages have one name; the one visited last is used", dependency=key)
        table[name] = key, place
