"""Chooses the credentials for a host, from the input, the environment, Docker's config or the cloud."""

import base64
import json
import netrc
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from function.call.credentials import REGISTRY_CREDENTIAL
from function.call.input import Credentials
from function.common.errors import FunctionError
from function.common.log import logger
from function.common.wording import listed, quoted
from function.net.transfer import DOCKER_HUB, IDENTITY_TOKEN, Login, Outage, host_of, is_loopback
from function.objects.redaction import holds_digest
from function.sources.disk import Disk, naming
from function.sources.kclmod.kpm import Kpm, in_home, read_json
from function.sources.kclmod.manifest import typed
from function.sources.locations import SHORTHAND_HOSTS, Http, Oci, Remote
from function.sources.remote import cloud

_PULL_SECRET_KEYS = (".dockerconfigjson", ".dockercfg", "config.json")
_FIELDS = ("url", "username", "password")


@dataclass(frozen=True)
class Helper:
    """A Docker credential helper."""

    name: str
    server: str


@dataclass(frozen=True)
class Cloud:
    """The pod's cloud identity."""

    provider: str
    host: str


Identity = Login | Helper | Cloud
"""Who a caller is. It stays the same while the tokens that a helper or a cloud hands out change."""


@dataclass(frozen=True)
class HostAccess:
    """How one caller reaches one host. Callers that differ in this never share what they fetched."""

    identity: Identity | None = None
    insecure: bool = False
    plain_http: bool = False


@dataclass(frozen=True)
class GivenLogin:
    """The credentials as one place gives them: the input, the step's Secret or the environment."""

    url: str = ""
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    docker_config: bytes = field(default=b"", repr=False)
    """A pull secret's file."""

    @classmethod
    def from_environment(cls) -> "GivenLogin":
        url, username, password = (os.environ.get(f"KCL_SRC_{name.upper()}", "") for name in _FIELDS)
        return cls(url, username, password)

    @classmethod
    def from_secret(cls, data: Mapping[str, bytes]) -> "GivenLogin":
        if any(holds_digest(value.decode(errors="replace")) for value in data.values()):
            return cls()  # From a snapshot or a recording. This machine's own logins take its place.
        # A Secret made with `echo` ends with a newline.
        login = data if "password" in data else {}
        url, user, password = (login.get(name, b"").decode(errors="surrogateescape").rstrip("\r\n") for name in _FIELDS)
        return cls(url, user, password, next((data[name] for name in _PULL_SECRET_KEYS if name in data), b""))

    def pull_secret(self) -> dict[str, Login]:
        """Return the logins by registry. Its credential helpers are not heeded, as an input may run no program."""
        try:
            config = dict(json.loads(self.docker_config or "{}"))
        except (ValueError, TypeError, RecursionError):
            raise FunctionError("not a JSON object") from None
        auths = typed(config, "auths", dict) or config  # .dockercfg has the bare table.
        logins = {name: _saved_login(entry) for name, entry in auths.items() if isinstance(entry, dict)}
        return {name: login for name, login in logins.items() if login}


def unused_credentials(names: Iterable[str], step: GivenLogin) -> str:
    """Return the end of a refusal's message, which says what the step was given in vain."""
    names = sorted(names)
    if REGISTRY_CREDENTIAL not in names:
        unused = f"; the step's credential {listed(map(quoted, names))} was not used: name it {REGISTRY_CREDENTIAL}"
        return unused if names else ""
    try:
        if step.password:
            return ""
        if hosts := sorted(set(map(host_of, step.pull_secret()))):
            return f"; the step's credential {REGISTRY_CREDENTIAL} has logins only for {listed(map(quoted, hosts))}"
        problem = "it has no key password, and no login under the key .dockerconfigjson"
    except FunctionError as error:
        problem = f"its .dockerconfigjson: {error}"
    return f"; the step's credential {REGISTRY_CREDENTIAL} was not used: {problem}"


class Keychain:
    """The credentials of one call."""

    def __init__(
        self, spec: Credentials, step: GivenLogin, environment: GivenLogin, kpm: Kpm, source_host: str
    ) -> None:
        self._provider = spec.provider
        self._kpm = kpm
        self._step = step
        self._operators_host = host_of(environment.url)
        self._named_host = host_of(step.url or spec.url)
        # Where a login without a url belongs. The operator's is not for whichever host an input gets its source from.
        source_host = host_of(source_host)
        self._inputs_hosts = {self._named_host or source_host, self._operators_host}
        operators = {self._named_host} if self._named_host else {source_host}.intersection(SHORTHAND_HOSTS)
        self._layers = [
            (given, {host_of(given.url)} if given.url else hosts)
            for given, hosts in (
                (GivenLogin(spec.url, spec.username, spec.password), self._inputs_hosts),
                (step, self._inputs_hosts),
                (environment, operators),
            )
        ]

    def access(self, disk: Disk, location: Remote, *, insecure: bool) -> HostAccess:
        if isinstance(location, Oci):
            identity = self.identity(disk, location.host, is_registry=True, path=location.repository)
            return HostAccess(identity, insecure, self._kpm.is_plain_http(location.host))
        if location.login and location.login.password:
            return HostAccess(location.login, insecure)
        identity = self.identity(disk, location.host, is_registry=False) or location.login
        if not identity and isinstance(location, Http):  # git reads the file itself.
            identity = _netrc_login(disk, location.host)
        return HostAccess(identity, insecure)

    def login_for_any_host(self) -> Login | None:
        """Return the login that function-kcl gives to a git source in shorthand, where it takes no notice of `url`."""
        return _joined(given for given, _ in self._layers)

    def identity(self, disk: Disk, host: str, *, is_registry: bool, path: str = "") -> Identity | None:
        host = host_of(host)
        if not host:
            return None
        if is_registry and self._provider != "basic" and self._is_for_cloud(host):
            return Cloud(self._provider, host)
        layers = [given for given, hosts in self._layers if host in hosts]
        if login := _joined(layers) or _pull_secret_login(self._step, host, path):
            return login
        docker = Path(os.environ.get("DOCKER_CONFIG") or in_home(".docker"))
        for file in (self._kpm.home / ".kpm/config/config.json", docker / "config.json"):
            with naming("Docker's config.json"):
                if disk.watch(file) and (saved := _saved_identity(file, host, is_registry)):
                    return saved
        return None

    def _is_for_cloud(self, host: str) -> bool:
        """Whether the host may get the pod's token, which opens more than a registry."""
        if cloud.is_registry_of(self._provider, host):
            return self._named_host in ("", host)
        if host in self._inputs_hosts and (is_loopback(host) or host == self._operators_host):
            return True
        if host == self._named_host:
            raise FunctionError(f"the provider {self._provider} serves only its own cloud's registries, not {host}")
        return False


def obtain(identity: Identity | None, timeout: float) -> Login | None:
    """Return a current login. This may run a program or call a cloud."""
    if isinstance(identity, Helper):
        return _ask_helper(identity, timeout)
    if isinstance(identity, Cloud):
        return cloud.login(identity.provider, identity.host, timeout)
    return identity


def _joined(layers: Iterable[GivenLogin]) -> Login | None:
    username = password = ""
    for given in layers:
        username, password = given.username or username, given.password or password
    return Login(username, password) if password else None


def _pull_secret_login(step: GivenLogin, host: str, path: str) -> Login | None:
    """Return the login of the longest entry that fits. As for the kubelet, one may have a path, and * in its host."""
    fitting = []
    with suppress(FunctionError):  # Public packages need none. A refusal tells what is wrong with it.
        for name, login in step.pull_secret().items():
            prefix = re.sub(r"^/v[12](/|$)", "/", "/" + name.rpartition("://")[2].partition("/")[2]).rstrip("/")
            pattern = host_of(name)
            if pattern.count(".") == host.count(".") and (pattern == host or fnmatchcase(host, pattern)):
                fitting.append(((f"/{path}/".startswith(f"{prefix}/"), len(prefix), pattern == host), login))
    return max(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _netrc_login(disk: Disk, host: str) -> Login | None:
    file = Path(os.environ.get("NETRC") or in_home(".netrc"))
    try:
        entries = netrc.netrc(file).hosts if disk.watch(file) and file.is_file() else {}
    except (OSError, ValueError, netrc.NetrcParseError):  # Its message may quote a password.
        logger().warning("Skipping a .netrc file that cannot be read", file=str(file))
        return None
    # function-kcl looks a host up with its port, and curl and git without.
    entry = entries.get(host) or entries.get(re.sub(":[0-9]+$", "", host)) or entries.get("default")
    return Login(entry[0], entry[2]) if entry else None


def _saved_identity(file: Path, host: str, is_registry: bool) -> Identity | None:
    config = read_json(file)
    helpers, auths = typed(config, "credHelpers", dict), typed(config, "auths", dict)
    server = "https://index.docker.io/v1/" if host == DOCKER_HUB[0] else host
    for name in helpers:
        if host_of(name) == host and typed(helpers, name, str):
            return Helper(helpers[name], server)
    for name in auths:
        if host_of(name) == host and (login := _saved_login(typed(auths, name, dict))):
            return login
    store = typed(config, "credsStore", str)
    return Helper(store, server) if store and is_registry else None


def _saved_login(entry: dict[str, object]) -> Login | None:
    if token := typed(entry, "identitytoken", str):
        return Login(IDENTITY_TOKEN, token)
    try:
        username, _, password = base64.b64decode(typed(entry, "auth", str)).decode().partition(":")
    except ValueError:
        raise FunctionError("auth is not user:password in base64") from None
    password = password or typed(entry, "password", str)
    return Login(username or typed(entry, "username", str), password) if password else None


def _ask_helper(helper: Helper, timeout: float) -> Login | None:
    name = f"docker-credential-{helper.name}"
    program = shutil.which(name)
    if program is None:  # A config copied from a desktop; public packages must still work.
        logger().warning("Docker's credential helper is not installed", helper=name)
        return None
    try:
        done = subprocess.run([program, "get"], input=helper.server.encode(), capture_output=True, timeout=timeout)
        if done.returncode and b"credentials not found" in (done.stdout + done.stderr).lower():
            return None
        done.check_returncode()
        answer = json.loads(done.stdout)
        return Login(str(answer["Username"]), str(answer["Secret"])) if answer["Secret"] else None
    except (OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError):
        # What it printed may be a secret.
        raise Outage(f"{name} gave no login for {helper.server}") from None
