"""Runs the real program on a pseudo-terminal."""

import os
import pty
import subprocess
from contextlib import suppress

from tests.programs import FUNCTION_KCL


def on_a_terminal(*arguments, answer=""):
    """Return the exit code and all that was shown."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    command = [FUNCTION_KCL, "cluster", *arguments]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        os.write(ours, f"{answer}\n".encode())
        screen = b""
        with suppress(OSError):  # Linux's way to say that the other end is closed.
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    return process.returncode, screen.decode()
