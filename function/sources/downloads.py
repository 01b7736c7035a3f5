"""What tools need from elsewhere, such as a provider's CRDs: through the package cache, and with the user's logins."""

import json
from collections.abc import Mapping
from pathlib import Path

from function.call.input import Credentials
from function.common.errors import FunctionError
from function.settings.sources import SourceSettings
from function.sources import locations
from function.sources.disk import Closed, Disk, RealPath, naming
from function.sources.kclmod.kpm import Kpm
from function.sources.kclmod.monorepo import select
from function.sources.locations import Part, Remote, Tags, Xpkg, redacted
from function.sources.remote.keychain import GivenLogin, Keychain
from function.sources.remote.pins import Pins, Waiter
from function.sources.store import trees
from function.sources.store.cache import Lease, PackageCache


class Downloads:
    """Fetches files for a tool, from any thread. Each path that it returns is safe from eviction until it is closed."""

    def __init__(self, settings: SourceSettings) -> None:
        self._store = PackageCache(settings.cache_dir, settings.cache_size)
        self._closed = Closed(self._store.folder)
        self._pins = Pins(settings, self._store, self._closed)
        self._kpm = Kpm.from_environment()
        self._leases: set[Lease] = set()

    def tags(self, repository: str) -> list[str]:
        """Return the tags of a repository, given as HOST/PATH."""
        with naming(f"package {redacted(repository)}"):
            at, _ = locations.parse_oci(repository)
            return list(json.loads(self._fetch(Tags(at.host, at.repository), Part(Tags.FILE), repository).read_bytes()))

    def package_yaml(self, reference: str) -> Path:
        """Return the definitions of a Crossplane package, given as HOST/PATH and then :TAG or @DIGEST."""
        with naming(f"package {redacted(reference)}"):
            at, _ = locations.parse_oci(reference)
            return self._fetch(Xpkg(at.host, at.repository, at.tag, at.digest), Part(Xpkg.FILE), reference)

    def git(self, repository: str, ref: str, path: str) -> Path:
        """Return a file or a folder of a repository. An empty `ref` is the default branch."""
        with naming(f"repository {redacted(repository)}"):
            return self._fetch(locations.git_location(repository, ref), locations.folder_part(path), repository)

    def url(self, url: str) -> Path:
        with naming(redacted(url)):
            location = locations.file_location(url)
            return self._fetch(location, Part(location.file_name), url)

    def made(self, files: Mapping[str, str]) -> Path:
        """Return a folder in the cache that holds these texts."""
        return self._hold(trees.of_texts(self._store, files))

    def close(self) -> None:
        self._pins.close()
        self._leases.clear()

    def _fetch(self, location: Remote, part: Part, shown: str) -> Path:
        if isinstance(location, Tags | Xpkg) and not location.host:
            raise FunctionError("it names no registry")
        disk = Disk(self._closed)
        keychain = Keychain(Credentials(), GivenLogin(), GivenLogin.from_environment(), self._kpm, location.host)
        pin = self._pins.pin(location, part, keychain.access(disk, location, insecure=False), redacted(shown))
        lease = self._pins.lease(pin, Waiter(), has_fallback=False)
        assert lease is not None
        return select(disk, RealPath.top(self._hold(lease)), part).path

    def _hold(self, lease: Lease) -> Path:
        self._leases.add(lease)
        return lease.folder
