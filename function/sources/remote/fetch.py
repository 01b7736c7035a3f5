"""What the OCI, git and HTTP fetchers are given, and what they answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from function.net.transfer import Transfer
from function.sources.disk import Closed
from function.sources.store.cache import Lease


@dataclass(frozen=True)
class Fetch(Transfer):
    closed: Closed
    known: str
    """The revision that is cached already, if any. While it is still the one, a fetcher answers None."""
    cached: Callable[[], Lease | None]
    """Opens its tree."""


@dataclass(frozen=True)
class RemoteTree:
    """What a reference points at now."""

    revision: str
    key: str
    """Names its tree in the cache. It must be one that only a caller who may read the files can arrive at."""
    fill: Callable[[Path], object]
    """Puts the files into an empty folder. Not called if the tree is cached."""
