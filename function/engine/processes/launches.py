"""Starts a zygote's process. A command starts one ahead, so that the engine loads while the command itself does."""

import atexit
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from function.engine.processes import variables
from function.settings.engine import EngineSettings

_START = """
import os, sys
sys.path[:] = sys.argv[1].split(os.pathsep)
from function.engine.worker.main import main
main(sys.argv[2], int(sys.argv[3]), sys.orig_argv[:-2])
"""


class Launch(NamedTuple):
    process: subprocess.Popen[bytes]
    channel: socket.socket


class _Recipe(NamedTuple):
    command: list[str]
    environment: Mapping[str, str]
    parent: int


_ahead: list[tuple[_Recipe, Launch]] = []


def ahead() -> None:
    """Start what the default settings would ask for."""
    recipe = _recipe(None, variables.for_engine(), forks=EngineSettings.forks)
    _ahead.append((recipe, _start(recipe)))
    atexit.register(_claim, None)


def take(folder: Path | None, environment: Mapping[str, str], *, forks: bool) -> Launch:
    recipe = _recipe(folder, environment, forks=forks)
    return _claim(recipe) or _start(recipe)


def _claim(wanted: _Recipe | None) -> Launch | None:
    """Return the process that was started ahead if it is the one wanted, and otherwise end it."""
    try:
        recipe, launch = _ahead.pop()
    except IndexError:
        return None
    if recipe == wanted:
        return launch
    launch.channel.close()
    if recipe.parent == os.getpid():
        launch.process.kill()
        launch.process.wait()
    return None


def _recipe(folder: Path | None, environment: Mapping[str, str], *, forks: bool) -> _Recipe:
    # An editable install may find this package through a hook, which -S leaves out.
    folders = [folder, *sys.path, Path(__file__).parents[2]]
    search_path = os.pathsep.join(os.path.abspath(each) for each in folders if each)  # noqa: PTH100
    command = [sys.executable, "-I", "-S", "-c", _START, search_path, "fork" if forks else "exec"]
    return _Recipe(command, environment, os.getpid())


def _start(recipe: _Recipe) -> Launch:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [*recipe.command, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=recipe.environment,
            # Ctrl-C and SIGTERM to the group are for the function, which then drains. Linux may schedule a session as
            # a whole, and in one of their own, programs that hang would slow every other call tenfold.
            process_group=0 if sys.platform == "linux" else None,
            start_new_session=sys.platform != "linux",
        )
    return Launch(process, ours)
