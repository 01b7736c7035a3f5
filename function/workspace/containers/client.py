"""The `docker` or `podman` command, which take nearly the same arguments."""

import functools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.workspace.containers.spec import ContainerSpec

VARIABLE = "FUNCTION_KCL_CONTAINERS"
PORT = 9443
_PROGRAMS = ("docker", "podman")  # Docker first: `crossplane render` has left its images there.
_ANSWER_TIME = 60.0
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "NO_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Client:
    path: str
    is_podman: bool

    def run(self, *arguments: str, timeout: float | None = _ANSWER_TIME) -> str:
        """Return all that the command printed."""
        return _run(self.path, *arguments, timeout=timeout, merged=True)

    def inspect(self, kind: str, name: str) -> dict[str, Any] | None:
        """Return the description of an image or a container, or None if there is none of that name."""
        try:
            found: dict[str, Any] = json.loads(_run(self.path, kind, "inspect", name))[0]
        except FunctionError:
            return None
        return found

    def starting(self, spec: ContainerSpec, name: str) -> list[str]:
        """Return the command that starts a new container, with no file, variable or privilege of this machine."""
        host = f"[{spec.publish_address}]" if ":" in spec.publish_address else spec.publish_address
        # Both would pass on the user's proxies, with their passwords.
        bare = ["--http-proxy=false"] if self.is_podman else [f"--env={each}=" for each in _spellings(_PROXIES)]
        return [
            self.path,
            *("run", "--detach", f"--name={name}", "--pull=never", "--label=dev.kcl.krm.started-by=function-kcl"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", *bare),
            f"--network={spec.network}" if spec.network else f"--publish={host}::{PORT}",
            *(f"--env={pair}" for pair in spec.variables),
            *(spec.image, "--insecure"),
        ]


def find_client() -> Client:
    """Return the first program that works, or the one that the user has chosen."""
    chosen = os.environ.get(VARIABLE, "").strip()
    if chosen == "none":
        raise FunctionError(f"{VARIABLE} is none")
    if chosen not in ("", *_PROGRAMS):
        raise FunctionError(f"{VARIABLE} must be docker, podman or none, not {quoted(chosen)}")
    problems = []
    for path in filter(None, map(shutil.which, [chosen] if chosen else _PROGRAMS)):
        try:
            return _working(path)
        except FunctionError as error:
            problems.append(str(error))
    absent = f"{chosen} is not installed" if chosen else "neither Docker nor podman is installed"
    raise FunctionError("; ".join(problems) or absent)


@functools.cache
def _working(path: str) -> Client:
    _run(path, "version")  # Docker's client fails here without its daemon.
    return Client(path, is_podman=_run(path, "--version").startswith("podman"))  # It may be installed as `docker`.


def _spellings(names: tuple[str, ...]) -> list[str]:
    return [*names, *map(str.lower, names)]


def _run(path: str, *arguments: str, timeout: float | None = _ANSWER_TIME, merged: bool = False) -> str:
    command = f"{path.rpartition('/')[2]} {arguments[0]}"
    try:
        done = subprocess.run(
            [path, *arguments], stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise FunctionError(f"`{command}` did not answer") from None
    if done.returncode:
        raise FunctionError(f"`{command}` failed: {last_lines(done.stderr, 1)}")
    return done.stdout + (done.stderr if merged else "")


def last_lines(text: str, count: int) -> str:
    """Return the end of a program's output as one line, without Docker's advice to read its help."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and "--help'" not in line]
    return " / ".join(lines[-count:]).removeprefix("Error: ").rstrip(".")[-600:]
