"""Runs git: with no terminal, within the time and size limits, and with secrets off its command line."""

import os
import re
import signal
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from shlex import quote

import certifi

from function.common.errors import FunctionError
from function.net import trust
from function.net.transfer import Denied, Login, Outage, refused, too_large
from function.sources.locations import Git, redacted
from function.sources.remote.fetch import Fetch

# Set when we run inside a git hook, where they would turn git on the user's own repository; and git's tracing, which
# may print the login.
_FOREIGN = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|.*OBJECT_DIRECTOR.*|.*_PATHSPECS|TRACE.*|CURL_VERBOSE)"
)
_HELPER = r'!f() { printf "username=%s\npassword=%s\n" "$KCL_SRC_USERNAME" "$KCL_SRC_PASSWORD"; }; f'
_DENIED = re.compile(r"Authentication failed|could not read (Username|Password)|error: 40[13]|Permission denied \(")
_CERTIFICATE = re.compile(rb"-----BEGIN [A-Z0-9 ]*CERTIFICATE-----[^-]*-----END [A-Z0-9 ]*-----")
_TURNED_AWAY = re.compile(r"(error:|HTTP) (30[0-9]|400)")
# git's own words hold times and paths, so they are matched rather than passed on.
_FAILURES = (
    (r"Host key verification failed", FunctionError, "the server's ssh key is not in known_hosts"),
    (r"dubious ownership", FunctionError, "the repository belongs to another user (see git's safe.directory)"),
    (r"(?i)repository .*not found|does not appear to be a git", Denied, "the git repository was not found"),
    (r"certificate", Outage, "the server's certificate is not trusted (see --source-ca-file)"),
    (r"[Tt]imed out", Outage, "timed out waiting for the git server"),
    (r"Could not resolve", Outage, "cannot connect to the git server: no such host"),
    (r"(Failed to|Couldn't) connect|Connection refused", Outage, "cannot connect to the git server"),
)


class CommandFailed(Outage):
    """git failed for a reason that has no name here."""


class GitProcess:
    def __init__(self, fetch: Fetch, environments: list[dict[str, str]], host: str, *, with_login: bool) -> None:
        """If the server denies access or redirects, the next of the environments is tried."""
        self.fetch = fetch
        self._environments = environments
        self._denied = refused(host, with_login=with_login)

    def run(self, repository: Path, *arguments: str, limit: float | None = None) -> Path:
        """Return a file with what git printed, which the next command overwrites. `limit` is in seconds."""
        output, errors = self.fetch.scratch / "git.out", self.fetch.scratch / "git.err"
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    ["git", f"--git-dir={repository}", *arguments],
                    cwd=self.fetch.scratch,
                    env=self._environments[0],
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise FunctionError("the git program is not installed") from None
        try:
            self._wait(process, [repository / "objects", output, errors], limit)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)  # Its helpers and ssh too.
                process.wait()
        if not process.returncode:
            return output
        text = errors.read_bytes()[-8192:].decode(errors="replace")
        failure = self._explain(text)
        if len(self._environments) > 1 and (isinstance(failure, Denied) or _TURNED_AWAY.search(text)):
            del self._environments[0]
            return self.run(repository, *arguments, limit=limit)
        raise failure

    def _wait(self, process: subprocess.Popen[bytes], growing: list[Path], limit: float | None) -> None:
        started, largest = time.monotonic(), self.fetch.settings.max_package_size
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            self.fetch.check()
            if limit and time.monotonic() - started > limit:
                raise Outage("timed out waiting for the git server")
            if max(map(_size, growing)) > largest:
                raise too_large(largest)

    def _explain(self, errors: str) -> FunctionError:
        if _DENIED.search(errors):
            return self._denied
        for pattern, kind, message in _FAILURES:
            if re.search(pattern, errors):
                return kind(message)
        line = re.search(r"^(?:fatal|error): (?:unable to access '.*': )?(.*)", errors, re.MULTILINE)
        words = line[1].replace(str(self.fetch.scratch), "") if line else "it gave no reason"
        return CommandFailed(f"git failed: {redacted(re.sub(r'[0-9]+ (bytes|ms)', 'some', words))}")


@contextmanager
def git_process(location: Git, fetch: Fetch) -> Iterator[GitProcess]:
    """Set git up for a repository. The user's configuration holds too, for proxies, `insteadOf`, helpers and ssh."""
    environment = {name: value for name, value in os.environ.items() if not _FOREIGN.fullmatch(name)}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "LC_ALL": "C"}
    environment["GIT_ALLOW_PROTOCOL"] = "https:http:ssh:git:file"
    scope = "/".join(location.url.split("/")[:3])
    config = [
        ("core.hooksPath", os.devnull),
        ("core.autocrlf", "false"),
        ("maintenance.auto", "false"),
        ("fetch.unpackLimit", "1"),
    ]
    if login := fetch.login():
        login = Login(login.username or "git", login.password)
        if re.search(r"[\0\r\n]", login.username + login.password):
            raise FunctionError("git cannot use a user name or password with a line break in it")
        # Unlike a header, a helper for one host is not applied to where that host redirects. The empty value
        # switches the user's helpers off for it, since they would store the password.
        config += [(f"credential.{scope}.helper", ""), (f"credential.{scope}.helper", _HELPER)]
        environment |= {"KCL_SRC_USERNAME": login.username, "KCL_SRC_PASSWORD": login.password}
    if fetch.insecure:
        environment["GIT_SSL_NO_VERIFY"] = "1"
    elif authorities := [*fetch.settings.ca_files, *trust.files_in(os.environ.get(trust.FOLDERS_VARIABLE, ""))]:
        environment["GIT_SSL_CAINFO"] = str(_bundle(fetch, environment, scope, authorities))
    with ExitStack() as stack:
        if location.ssh_key:
            key_file = stack.enter_context(tempfile.NamedTemporaryFile("w"))
            print(location.ssh_key, file=key_file, flush=True)
            ssh = environment.get("GIT_SSH_COMMAND", "ssh")
            environment["GIT_SSH_COMMAND"] = f"{ssh} -o IdentitiesOnly=yes -i {quote(key_file.name)}"
        attempts = [[*config, *_login_header(scope, login)], config] if login else [config]
        environments = [_configured(environment, attempt) for attempt in attempts]
        with_login = bool(login or location.ssh_key)
        yield GitProcess(fetch, environments, location.host or "the git server", with_login=with_login)


def _login_header(scope: str, login: Login) -> list[tuple[str, str]]:
    """Send the login at once. git waits for a 401, which a server that hides its repositories never sends.

    A header would go along with a redirect, so none is followed while it is set.
    """
    return [(f"http.{scope}.extraHeader", f"Authorization: {login.basic}"), (f"http.{scope}.followRedirects", "false")]


def _configured(environment: dict[str, str], config: list[tuple[str, str]]) -> dict[str, str]:
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    added = {"GIT_CONFIG_COUNT": str(first + len(config))}
    for number, (key, value) in enumerate(config, first):
        added |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment | added


def _bundle(fetch: Fetch, environment: dict[str, str], url: str, authorities: list[Path]) -> Path:
    """Write one file with these authorities and git's usual ones, since git takes only one."""
    usual = environment.get("GIT_SSL_CAINFO", "")
    with suppress(FunctionError):  # It is not set.
        asking = "config", "--path", "--get-urlmatch", "http.sslCAInfo", url
        git = GitProcess(fetch, [environment], "", with_login=False)
        usual = usual or os.fsdecode(git.run(fetch.scratch / "none", *asking).read_bytes()).strip()
    files = Path(usual or ssl.get_default_verify_paths().cafile or certifi.where()), *authorities
    bundle = fetch.scratch / "authorities.pem"
    found = (_CERTIFICATE.findall(file.read_bytes()) for file in files if file.is_file())
    bundle.write_bytes(b"\n".join(chain.from_iterable(found)))
    return bundle


def _size(path: Path) -> int:
    total = 0
    for file in (path, *path.glob("*/*")):
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total
