"""One exchange with a server: its limits, its login, and the ways in which it fails."""

import base64
import ipaddress
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from function.common.errors import FunctionError, Kind, SourceLocation, TransientError
from function.common.units import format_duration, format_size
from function.settings.sources import SourceSettings

IDENTITY_TOKEN = "<token>"  # Docker's user name for a password that is an OAuth refresh token.
DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")
_LONGEST_SILENCE = 15.0


class Outage(TransientError):
    """The fault of a server, the network or this machine, which says nothing about the Composition."""

    def __init__(self, *parts: str | SourceLocation, kind: Kind = "outage") -> None:
        super().__init__(*parts, kind=kind)


class Refusal(FunctionError):
    """The server's clear no: access is denied, or what was asked for is not there. It ends the use of a cached copy."""


class Denied(Refusal):
    """The server does not even say whether the repository exists, so another login may do better."""


@dataclass(frozen=True)
class Login:
    username: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def basic(self) -> str:
        return "Basic " + base64.b64encode(f"{self.username}:{self.password}".encode(errors="surrogateescape")).decode()


@dataclass(frozen=True)
class Transfer:
    settings: SourceSettings
    scratch: Path
    deadline: float
    stopped: threading.Event
    login_within: Callable[[float], Login | None]
    """Returns a current login in so many seconds. It may run a program or call a cloud."""
    insecure: bool
    """Skip the check of certificates, and let a registry speak plain HTTP."""
    plain_http: bool

    @property
    def silence(self) -> float:
        """How long a server may say nothing."""
        return min(_LONGEST_SILENCE, self.settings.fetch_timeout)

    def login(self) -> Login | None:
        return self.login_within(self.silence)

    def check(self) -> None:
        if self.stopped.is_set():
            raise Outage("the function is shutting down")
        if time.monotonic() > self.deadline:
            raise timed_out(self.settings)


def is_loopback(host: str) -> bool:
    name = re.sub(":[0-9]+$", "", host).strip("[]")
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def host_of(url: str) -> str:
    """Return the host and port of a URL, which may lack its scheme, in one spelling."""
    host = re.split("[/?#]", url.strip().lower().rpartition("://")[2])[0].rpartition("@")[2]
    host = re.sub(":(443|80)$", "", host)
    return DOCKER_HUB[0] if host in DOCKER_HUB else host


def timed_out(settings: SourceSettings) -> Outage:
    return Outage(f"timed out after {format_duration(settings.fetch_timeout)} (--fetch-timeout)")


def too_large(limit: int) -> FunctionError:
    return FunctionError(f"the package is larger than {format_size(limit)} (--max-package-size)")


def refused(host: str, *, with_login: bool) -> Denied:
    if with_login:
        return Denied(f"{host} refused the login: the credentials are wrong, or give no access to this")
    return Denied(f"{host} denied access: this is private or does not exist, and no credentials are for {host}")
