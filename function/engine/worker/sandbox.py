"""Confines an engine process, since KCL's `file` module reaches whatever its process can."""

import contextlib
import functools
import os
import resource
import sys
from collections.abc import Iterator
from pathlib import Path

from function.engine import protocol_pb2 as protocol
from function.engine.worker import system

if sys.platform == "linux":
    import landlock

_OOM_FIRST = "1000"


def prepare() -> None:
    """Set, once, what every later process inherits."""
    system.adopt_orphans()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # KCL 0.13 keeps `file` inside the package by itself, which would defeat --allow-read.
    os.environ["KCL_FILE_SCOPE"] = "off"
    with contextlib.suppress(OSError):  # When the container runs out of memory, the server should be the last to go.
        Path("/proc/self/oom_score_adj").write_text(_OOM_FIRST)


def forbid_connections() -> str:
    """Cut every later process off from the network, and return what this system cannot confine, if anything."""
    gaps = [] if has_landlock() else ["there is no Landlock, so the function itself checks the paths that programs use"]
    if not system.forbid_sockets():
        gaps.append("there is no seccomp filter, so programs can look up host names")
    return "; ".join(gaps)


def confine(build: protocol.Build) -> None:
    os.chdir(build.cwd)
    for variable in build.access.environment:
        with contextlib.suppress(ValueError, OSError):  # No process can have a variable of that name.
            os.putenv(variable.name, variable.value)
    if build.memory_limit:
        _limit_memory(build.memory_limit)
    if sys.platform == "linux" and has_landlock():
        ruleset = landlock.Ruleset()
        for path, whole in grants(build.access):
            files = landlock.FSAccess.READ_FILE if whole else landlock.FSAccess(0)
            names = landlock.FSAccess.READ_DIR if path.is_dir() else landlock.FSAccess(0)
            with contextlib.suppress(FileNotFoundError, PermissionError, NotADirectoryError):
                ruleset.allow(path, rules=files | names)
        ruleset.apply()
        os.close(ruleset._fd)


def grants(access: protocol.Access) -> Iterator[tuple[Path, bool]]:
    """Yield each path that can be read, with False for a folder that can only be listed because it holds a secret."""
    secrets = [_real(path) for path in access.secret]
    for path in map(_real, access.requested):
        if not any(_is_within(path, secret) for secret in secrets):
            yield from _around(path, secrets)
    for path in map(_real, access.trusted):
        yield from _around(path, [secret for secret in secrets if secret != path])


def _around(path: Path, secrets: list[Path]) -> Iterator[tuple[Path, bool]]:
    # Landlock has no rule that denies, so a folder above a secret is granted child by child.
    inside = [secret for secret in secrets if _is_within(secret, path)]
    if not inside:
        yield path, True
    elif path not in inside and path.is_dir():
        yield path, False
        with contextlib.suppress(OSError):
            for child in list(path.iterdir()):
                if not child.is_symlink():  # A rule on a link would open its target.
                    yield from _around(child, inside)


def _is_within(path: Path, folder: Path) -> bool:
    """Like `Path.is_relative_to`, which would take longer than a small program's whole run."""
    return path.parts[: len(folder.parts)] == folder.parts


def _real(path: str) -> Path:
    return Path(os.path.realpath(path))


def _limit_memory(limit: int) -> None:
    in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    with contextlib.suppress(ValueError):  # An inherited limit is lower still.
        resource.setrlimit(resource.RLIMIT_AS, (in_use + limit, in_use + limit))


@functools.cache
def has_landlock() -> bool:
    try:
        return sys.platform == "linux" and bool(landlock.landlock_abi_version() > 0)
    except (OSError, ValueError):
        return False
