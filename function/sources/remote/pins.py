"""Pins each remote reference to a cached tree, and keeps the pins fresh off the request's path.

Fetches run in threads of their own. Callers of one reference share one, and it goes on when they give up, so a package
that takes longer than a call may wait is there for the next call.
"""

import hashlib
import json
import threading
import time
from collections import Counter
from dataclasses import astuple, dataclass, field

from function.call.options import DEFAULT_OPTIONS, CallOptions
from function.common.errors import FunctionError
from function.common.log import logger
from function.net.transfer import Outage, Refusal, timed_out
from function.settings.sources import SourceSettings
from function.sources.disk import Closed
from function.sources.locations import Git, Http, Oci, Part, Remote
from function.sources.remote.fetch import Fetch, RemoteTree
from function.sources.remote.keychain import HostAccess, obtain
from function.sources.store.cache import Lease, PackageCache

PATIENCE = 5.0
"""How long a call that has an old copy to fall back on waits for servers to say whether it is still current."""
_FORGET_AFTER = 6 * 3600.0
_GRACE = 1.0  # For a fetch to notice that its time is up, and say what it was waiting for.


@dataclass(frozen=True)
class Waiter:
    """How long one call waits for fetches."""

    options: CallOptions = DEFAULT_OPTIONS
    patience: float = field(default_factory=lambda: time.monotonic() + PATIENCE)

    def wait(self, event: threading.Event, until: float) -> bool:
        until = min(until, self.options.deadline)
        while not event.wait(min(0.25, until - time.monotonic())):
            if not self.options.wanted():
                raise Outage("the call was cancelled while this was being fetched")
            if time.monotonic() >= until:
                return False
        return True


@dataclass
class _Lookup:
    deadline: float
    answered: threading.Event = field(default_factory=threading.Event)
    """Set once the server has said what the reference points at, or has failed to."""
    done: threading.Event = field(default_factory=threading.Event)
    lease: Lease | None = None
    """Stays None if nothing has changed."""
    failure: Exception | None = None


@dataclass(eq=False)
class Pin:
    location: Remote
    part: Part
    access: HostAccess
    shown: str
    name: str
    """Of its record in the cache."""
    tree: str | None = None
    revision: str = ""
    checked: float = 0.0
    """When the server was last asked, by the wall clock, since it outlives the process."""
    used: float = field(default_factory=time.monotonic)
    settled: bool = False
    """Whether calls can take it as it is."""
    has_fallback: bool = False
    stale: bool = False
    forgotten: bool = False
    lookup: _Lookup | None = None

    def points_at(self, tree: str | None) -> bool:
        self.used = time.monotonic()
        return self.tree == tree and not self.forgotten


class Pins:
    def __init__(self, settings: SourceSettings, store: PackageCache, closed: Closed) -> None:
        self._settings = settings
        self._store = store
        self._closed = closed
        self._pins: dict[tuple[Remote, Part, HostAccess], Pin] = {}
        self._counts = Counter(lookups=0, downloads=0, failures=0)
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._timer = threading.Thread(target=self._refresh_for_ever, name="source-refresh", daemon=True)

    def pin(self, location: Remote, part: Part, access: HostAccess, shown: str) -> Pin:
        key = location, part, access
        if known := self._pins.get(key):
            known.used = time.monotonic()
            return known
        pin = Pin(location, part, access, shown, _record_name(location, part, access))
        if record := self._store.read_ref(pin.name):
            pin.tree, pin.revision, pin.checked = record
            pin.settled = _is_immutable(pin) or 0 <= time.time() - pin.checked < self._settings.refresh_interval
        with self._lock:
            if self._timer.ident is None:
                self._timer.start()
            return self._pins.setdefault(key, pin)

    def lease(self, pin: Pin, waiter: Waiter, *, has_fallback: bool) -> Lease | None:
        """Return the pin's tree. If the caller has a fallback, return None rather than fail."""
        held = self._store.open(pin.tree) if pin.tree else None
        if pin.tree and not held:
            pin.tree, pin.settled = None, False
        pin.has_fallback |= has_fallback
        can_do_without = bool(held or has_fallback)
        if can_do_without and pin.settled:
            return held
        lookup = self._start(pin)
        if can_do_without and not waiter.wait(lookup.answered, waiter.patience):
            pin.settled = True
            logger().warning("Using the last good copy: the server is slow to answer", source=pin.shown)
            return held
        try:
            # If the lookup was a refresh that found no change in a tree that has since gone, another one is needed.
            return self._wait(lookup, waiter) or held or self.lease(pin, waiter, has_fallback=has_fallback)
        except FunctionError as error:
            if held and not isinstance(error, Refusal):
                return held
            if has_fallback:
                return None
            raise

    def stats(self) -> dict[str, float]:
        with self._lock:
            counts = {f"source_{name}_total": count for name, count in self._counts.items()}
            return {**counts, "sources_stale": sum(pin.stale for pin in self._pins.values())}

    def close(self) -> None:
        self._stopped.set()
        for pin in list(self._pins.values()):
            if (lookup := pin.lookup) and isinstance(pin.location, Git):
                lookup.done.wait(_GRACE)  # It must kill its git. A lookup that only waits on a socket can be left.

    def _wait(self, lookup: _Lookup, waiter: Waiter) -> Lease | None:
        if not waiter.wait(lookup.done, lookup.deadline + _GRACE):
            if waiter.options.deadline < lookup.deadline:
                raise Outage("the call timed out while this was being fetched")
            raise timed_out(self._settings)
        if lookup.failure:
            raise lookup.failure
        return lookup.lease

    def _start(self, pin: Pin) -> _Lookup:
        with self._lock:
            if pin.lookup is None or time.monotonic() > pin.lookup.deadline + _GRACE:
                self._counts["lookups"] += 1
                pin.lookup = _Lookup(time.monotonic() + self._settings.fetch_timeout)
                threading.Thread(target=self._run, args=(pin, pin.lookup), name="source-fetch", daemon=True).start()
            return pin.lookup

    def _run(self, pin: Pin, lookup: _Lookup) -> None:
        try:
            lookup.lease = self._update(pin, lookup)
        except Exception as error:
            lookup.failure = error
            self._note_failure(pin, error)
        finally:
            with self._lock:
                pin.checked, pin.settled, pin.stale = time.time(), True, bool(lookup.failure and pin.tree)
                self._counts["failures"] += bool(lookup.failure)
                if pin.lookup is lookup:
                    pin.lookup = None
            lookup.answered.set()
            lookup.done.set()

    def _update(self, pin: Pin, lookup: _Lookup) -> Lease | None:
        tree, revision, lease = pin.tree, pin.revision, None
        with self._store.scratch() as scratch:
            fetch = Fetch(
                settings=self._settings,
                closed=self._closed,
                login_within=lambda seconds: obtain(pin.access.identity, seconds),
                insecure=pin.access.insecure,
                plain_http=pin.access.plain_http,
                scratch=scratch,
                deadline=lookup.deadline,
                stopped=self._stopped,
                known=revision if tree else "",
                cached=lambda: self._store.open(pin.tree) if pin.tree else None,
            )
            found = _look_up(pin, fetch)
            lookup.answered.set()
            if found:
                is_new = not self._store.has(found.key)
                lease = self._store.ensure(found.key, found.fill, fetch.check)
                if is_new:
                    with self._lock:
                        self._counts["downloads"] += 1
                    logger().info("Fetched", source=pin.shown, revision=found.revision)
                pin.tree, pin.revision = tree, revision = found.key, found.revision
        if tree:
            self._store.write_ref(pin.name, tree, revision)
        return lease

    def _note_failure(self, pin: Pin, error: Exception) -> None:
        """Log a failed lookup. Only a clear no, such as a revoked login, ends the use of the last good copy."""
        is_final = isinstance(error, Refusal)
        if (pin.tree or pin.has_fallback) and not self._stopped.is_set():
            what = "Dropping the cached copy" if pin.tree and is_final else "Using the last good copy"
            reason = str(error) if isinstance(error, FunctionError) else type(error).__name__
            logger().warning(what, source=pin.shown, reason=reason)
        if is_final:
            pin.tree = None
            self._store.delete_ref(pin.name)

    def _refresh_for_ever(self) -> None:
        interval = self._settings.refresh_interval
        while not self._stopped.wait(min(max(interval / 4, 0.01), 30) if interval else 30):
            for key, pin in list(self._pins.items()):
                is_evicted = pin.tree and not self._store.has(pin.tree)
                if not pin.lookup and (is_evicted or time.monotonic() - pin.used > _FORGET_AFTER):
                    with self._lock:
                        self._pins.pop(key).forgotten = True
                elif interval and self._is_due(pin) and not self._stopped.is_set():
                    self._start(pin).answered.wait(0.2)  # Spreads them out, but a slow server holds up no other.

    def _is_due(self, pin: Pin) -> bool:
        can_change = not _is_immutable(pin) if pin.tree else pin.has_fallback
        return can_change and not pin.lookup and not 0 <= time.time() - pin.checked < self._settings.refresh_interval


def _look_up(pin: Pin, fetch: Fetch) -> RemoteTree | None:
    # Imported here, since most processes fetch nothing and httpx is slow to load.
    match pin.location:
        case Oci():
            from function.sources.remote import oci

            return oci.look_up(pin.location, fetch)
        case Git():
            from function.sources.remote import git

            return git.look_up(pin.location, pin.part, fetch, pin.name)
        case Http():
            from function.sources.remote import http

            return http.look_up(pin.location, fetch)


def _is_immutable(pin: Pin) -> bool:
    match pin.location:
        case Oci(digest=digest):
            return bool(digest)
        case Git(ref=ref):
            return ref.lower() == pin.revision
        case Http(checksum=checksum):
            return bool(checksum) and not checksum.startswith("file:")


def _record_name(location: Remote, part: Part, access: HostAccess) -> str:
    """Return a pin's name in the cache. It is slow to compute, so that the password in it is slow to guess."""
    text = json.dumps([type(location).__name__, astuple(location), astuple(part), astuple(access)])
    rounds = 20_000 if access.identity else 1
    return hashlib.pbkdf2_hmac("sha256", text.encode(), b"function-kcl", rounds).hex()
