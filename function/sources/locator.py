"""Finds the folder of one source or dependency: a replacement, a local path, a copy on disk, or a fetched tree."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.common.errors import FunctionError
from function.settings.sources import SourceSettings
from function.sources import baked, trees
from function.sources.credentials import Keychain
from function.sources.environment import Kpm
from function.sources.fetch import Access
from function.sources.kclmod import Dependency
from function.sources.locations import ARCHIVE_SUFFIXES, Git, Local, Oci, Part, Reference, Remote, is_loopback
from function.sources.monorepo import select
from function.sources.places import MANIFEST, NOWHERE, Closed, Disk, Place
from function.sources.remotes import Caller, Pin, Remotes
from function.sources.replacements import Replacements
from function.sources.store import Lease, Store


@dataclass(frozen=True)
class Shared:
    """What all calls have in common."""

    settings: SourceSettings
    kpm: Kpm
    closed: Closed
    store: Store
    remotes: Remotes
    replacements: Replacements


@dataclass(frozen=True)
class Found:
    place: Place
    from_afar: bool = False
    """Whether it came from another machine, and so has no business naming this one's repositories."""


@dataclass
class Locator:
    """Serves one resolution, and notes what that rests on."""

    shared: Shared
    disk: Disk
    here: Place
    """The working directory."""
    keychain: Keychain
    insecure: bool
    prefers_vendor: bool
    caller: Caller
    leases: list[Lease] = field(default_factory=list)
    pins: list[tuple[Pin, str | None]] = field(default_factory=list)

    def hold(self, lease: Lease) -> Place:
        self.leases.append(lease)
        return Place.top(lease.folder)

    def source(self, reference: Reference, label: str) -> Found:
        return self._replaced(reference) or self._locate(reference, Found(self.here), label)

    def dependency(self, dependency: Dependency, parent: Found, root: Place) -> Found:
        reference, label = dependency.reference, dependency.label
        if replaced := self._replaced(reference, dependency.key):
            return replaced
        if not isinstance(location := reference.location, Oci | Git):
            return self._locate(reference, parent, label)
        copy, is_trusted = self._copy_on_disk(dependency, location, [root, parent.place])
        if copy and is_trusted:
            return Found(select(self.disk, copy, reference.part), parent.from_afar)
        return self._locate(reference, parent, label, stand_in=copy)

    def _replaced(self, reference: Reference, key: str = "") -> Found | None:
        if not (replacement := self.shared.replacements.find(reference, key)):
            return None
        path, part = replacement
        folder = self.disk.need(Place(path), ".")
        if part.package and self.disk.find(folder, MANIFEST):
            with suppress(FunctionError):  # A fork may go by another name.
                return Found(select(self.disk, folder, part))
            return Found(folder)
        return Found(select(self.disk, folder, part))

    def _copy_on_disk(
        self, dependency: Dependency, location: Oci | Git, packages: list[Place]
    ) -> tuple[Place | None, bool]:
        """Return a copy, and whether to use it without asking the server.

        The name of a folder under KCL_PKG_PATH says neither which registry it came from nor how old a branch is.
        """
        for package in packages:
            if copy := baked.find(self.disk, self.disk.find(package, "vendor"), dependency, location):
                return copy, self.prefers_vendor or baked.is_pinned(location)
        try:
            home = self.disk.find(Place(self.shared.kpm.home), ".")
        except FunctionError:  # It lies in a secret folder, such as /dev/shm, which must not stop the fetch.
            return None, False
        copy = baked.find(self.disk, home, dependency, location)
        is_trusted = (dependency.short_form and baked.is_pinned(location)) or baked.is_commit(location)
        return copy and Place.top(copy.path), is_trusted

    def _locate(self, reference: Reference, parent: Found, label: str, stand_in: Place | None = None) -> Found:
        location, from_afar = reference.location, parent.from_afar
        if isinstance(location, Local):
            top = self.disk.need(parent.place, location.path)
            if location.path.endswith(ARCHIVE_SUFFIXES) and top.path.is_file():
                top = self.hold(trees.local_archive(self.shared.store, top.path, self.shared.settings.max_package_size))
        else:
            if isinstance(location, Git) and location.is_local:
                location = replace(location, url=self._repository(location.url, parent))
            else:
                from_afar |= not is_loopback(location.host)
            top = self._fetched(location, reference.part, label, stand_in)
        return Found(select(self.disk, top, reference.part), from_afar)

    def _repository(self, path: str, parent: Found) -> str:
        if parent.from_afar:
            raise FunctionError("a fetched package may not name a repository on this machine")
        start = Place(Path("/")) if path.startswith("/") else parent.place
        # One that has gone still has its last good copy. Its files are not watched, as it is refreshed like any other.
        disk = Disk(self.shared.closed)
        found = disk.need(start, path) if start is NOWHERE else disk.find(start, path)
        repository = str(found.path if found else start.path / path)
        self.shared.closed.check_repository(repository)
        return repository

    def _fetched(self, location: Remote, part: Part, label: str, stand_in: Place | None) -> Place:
        remotes = self.shared.remotes
        pin = remotes.pin(location, part, self._access(location), label)
        lease = remotes.lease(pin, self.caller, has_stand_in=stand_in is not None)
        self.pins.append((pin, lease.key if lease else None))
        place = self.hold(lease) if lease else stand_in
        assert place is not None
        return place

    def _access(self, location: Remote) -> Access:
        if isinstance(location, Oci):
            identity = self.keychain.identity(self.disk, location.host, is_registry=True)
            return Access(identity, self.insecure, self.shared.kpm.is_plain_http(location.host))
        if location.login and location.login.password:
            return Access(location.login, self.insecure)
        identity = self.keychain.identity(self.disk, location.host, is_registry=False)
        return Access(identity or location.login, self.insecure)
