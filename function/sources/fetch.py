"""What the OCI, git and HTTP fetchers are given, and what they answer."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from function.common.errors import FunctionError, TransientError
from function.common.units import format_duration, format_size
from function.settings.sources import SourceSettings
from function.sources.credentials import Identity
from function.sources.places import Closed
from function.sources.store import Lease

_LONGEST_SILENCE = 15.0


class Refusal(FunctionError):
    """The server's clear no: access is denied, or what was asked for is not there. It ends the use of a cached copy."""


@dataclass(frozen=True)
class Access:
    """How one caller reaches one host. Callers that differ in this never share what they fetched."""

    identity: Identity | None = None
    insecure: bool = False
    """Skip the check of certificates, and let a registry speak plain HTTP."""
    plain_http: bool = False


@dataclass(frozen=True)
class Fetch:
    settings: SourceSettings
    closed: Closed
    access: Access
    scratch: Path
    deadline: float
    stopped: threading.Event
    known: str
    """The revision that is cached already, if any."""
    cached: Callable[[], Lease | None]
    """Opens its tree."""

    @property
    def silence(self) -> float:
        """How long a server may say nothing."""
        return min(_LONGEST_SILENCE, self.settings.fetch_timeout)

    def check(self) -> None:
        if self.stopped.is_set():
            raise TransientError("the function is shutting down")
        if time.monotonic() > self.deadline:
            raise timed_out(self.settings)


@dataclass(frozen=True)
class Release:
    """What a reference points at now."""

    revision: str
    key: str
    """Names its tree in the cache. It must be one that only a caller who may read the files can arrive at."""
    fill: Callable[[Path], None]
    """Puts the files into an empty folder. Not called if the tree is cached."""


def timed_out(settings: SourceSettings) -> TransientError:
    return TransientError(f"timed out after {format_duration(settings.fetch_timeout)} (--fetch-timeout)")


def too_large(limit: int) -> FunctionError:
    return FunctionError(f"the package is larger than {format_size(limit)} (--max-package-size)")


def refused(host: str, *, with_login: bool) -> Refusal:
    if with_login:
        return Refusal(f"{host} refused the login: the credentials are wrong, or give no access to this")
    return Refusal(f"{host} denied access: this is private or does not exist, and no credentials are for {host}")
