"""Resolves an input to a program once, and after that only checks that its sources are unchanged."""

import threading
import weakref
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cachetools import LRUCache

from function.call.input import KCLInput
from function.call.options import DEFAULT_OPTIONS, CallOptions
from function.call.program import Program
from function.common.errors import FunctionError
from function.common.log import logger
from function.net.transfer import Refusal
from function.settings.sources import SourceSettings
from function.sources.disk import Closed, Disk, RealPath, naming, read_text, working_directory
from function.sources.kclmod.kpm import Kpm
from function.sources.kclmod.manifest import parse_dependencies
from function.sources.kclmod.replacements import Replacements
from function.sources.locations import LocalPath, Oci, PackageRef, check_inline, is_inline, parse_source, redacted
from function.sources.remote.keychain import GivenLogin, Keychain, unused_credentials
from function.sources.remote.pins import Pin, Pins, Waiter
from function.sources.resolver import Declared, Located, Locator, Shared, resolve
from function.sources.store.cache import PackageCache

_INSECURE = "krm.kcl.dev/allow-insecure-source"
_MOST_CREDENTIALS = 32  # For one input. Each rotation of a Secret leaves one behind.
_NOTHING_GIVEN = GivenLogin()


@dataclass(frozen=True)
class _Resolved:
    program: Program
    disk: Disk
    here: RealPath
    pins: list[tuple[Pin, str | None]]
    trees: list[tuple[str, Path]]


class Sources:
    """Finds the program of each input, for all the calls of a process. Safe to use from many threads."""

    def __init__(
        self, settings: SourceSettings, secrets: tuple[Path, ...] = (), allowed: tuple[Path, ...] = ()
    ) -> None:
        """No local path may lead into one of the `secrets`, apart from the paths in them that are `allowed`."""
        kpm = Kpm.from_environment()
        _check_authorities(settings.ca_files)
        self._common = _read_dependencies(settings.dependencies_file)
        self._environment = GivenLogin.from_environment()
        self.replacements = Replacements(settings.replacements, kpm)
        self.store = PackageCache(settings.cache_dir, settings.cache_size)
        """Holds packages fetched with other callers' credentials, so no program may read it at large."""
        closed = Closed(self.store.folder, secrets, allowed)
        self._shared = Shared(settings, kpm, closed, self.store, Pins(settings, self.store, closed), self.replacements)
        self._by_input: dict[int, tuple[weakref.ref[KCLInput], LRUCache[Hashable, _Resolved]]] = {}
        self._lock = threading.Lock()
        self._in_use = threading.local()
        self._has_resolved = False

    def program(
        self,
        input: KCLInput,
        credentials: Mapping[str, bytes] | None,
        options: CallOptions = DEFAULT_OPTIONS,
        credential_names: Iterable[str] = (),
    ) -> Program:
        """Return the input's program: the same object for the same input object, for as long as nothing changes.

        `credentials` is the data of the step credential `kcl-registry`, and `credential_names` are those of all the
        step's. The program's folders are safe from eviction until this thread calls again.
        """
        step = GivenLogin.from_secret(credentials) if credentials else _NOTHING_GIVEN
        known, key = self._known_for(input), (step, *options.supplied.items()) if options.supplied else step
        with self._lock:
            before = known.get(key)
        if before and self._still_holds(before):
            return before.program
        try:
            resolved = self._resolve(input, step, options)
        except Refusal as error:
            raise Refusal(*error.parts, unused_credentials(credential_names, step)) from None
        if before and before.program == resolved.program:
            resolved = replace(resolved, program=before.program)
        with self._lock:
            known[key] = resolved
        return resolved.program

    def stats(self) -> dict[str, float]:
        cache = {"source_cache_bytes": self.store.size, "source_cache_evictions_total": self.store.evictions}
        return {**self._shared.pins.stats(), **cache}

    def close(self) -> None:
        self._shared.pins.close()
        self._in_use = threading.local()
        unused = self.replacements.unused
        while self._has_resolved and unused:
            logger().warning("--replace matched no source and no dependency", name=unused.pop())

    def _known_for(self, input: KCLInput) -> LRUCache[Hashable, _Resolved]:
        """Return what this input object has resolved to. Hashing a long source would cost more than a warm call."""
        by_input, key = self._by_input, id(input)
        if key not in by_input:
            finalizer = weakref.ref(input, lambda _: by_input.pop(key, None))
            by_input.setdefault(key, (finalizer, LRUCache(_MOST_CREDENTIALS)))
        return by_input[key][1]

    def _still_holds(self, resolved: _Resolved) -> bool:
        if resolved.here != working_directory() or not resolved.disk.unchanged():
            return False
        if not all(pin.points_at(tree) for pin, tree in resolved.pins):
            return False
        leases = []
        for key, folder in resolved.trees:
            leases.append(lease := self.store.open(key))
            if lease is None or lease.folder != folder:
                return False
        self._in_use.leases = leases
        return True

    def _resolve(self, input: KCLInput, step: GivenLogin, options: CallOptions) -> _Resolved:
        spec, kpm = input.spec, self._shared.kpm
        reference = self._reference(spec.source)
        host = "" if reference is None or isinstance(reference.location, LocalPath) else reference.location.host
        locator = Locator(
            shared=self._shared,
            disk=Disk(self._shared.closed, self._shared.settings.on_path),
            here=working_directory(),
            keychain=Keychain(spec.credentials, step, self._environment, kpm, host),
            insecure=input.metadata.annotations.get(_INSECURE, "").lower() in ("ok", "yes", "true", "1", "on"),
            prefers_vendor=spec.config.vendor,
            waiter=Waiter(options),
            supplied=options.supplied,
        )
        self._in_use.leases = locator.leases
        program = resolve(locator, spec, reference, self._common)
        self._has_resolved = True
        self._shared.settings.on_files(program.editable())
        trees = [(lease.key, lease.folder) for lease in locator.leases]
        return _Resolved(program, locator.disk, locator.here, locator.pins, trees)

    def _reference(self, source: str) -> PackageRef | None:
        if is_inline(source):
            check_inline(source)
            return None
        with naming(f"source {redacted(source)}"):
            reference = parse_source(source)
        if isinstance(reference.location, Oci):
            return replace(reference, location=self._shared.kpm.complete(reference.location))
        return reference


def _read_dependencies(file: Path | None) -> list[Declared]:
    if file is None:
        return []
    with naming(f"--dependencies {file}"):
        beside = Located(RealPath(file.parent.resolve()))
        return [(dependency, beside) for dependency in parse_dependencies(read_text(file))]


def _check_authorities(files: tuple[Path, ...]) -> None:
    for file in files:
        import ssl

        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        except OSError:
            raise FunctionError(f"--source-ca-file {file}: not a PEM file of certificates") from None
