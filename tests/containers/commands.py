"""`function-kcl` as a process of its own, since containers last as long as the command does."""

import os
import subprocess

from tests.programs import FUNCTION_KCL


def command(*arguments, code=0, **env):
    done = subprocess.run([FUNCTION_KCL, *arguments], capture_output=True, text=True, env=os.environ | env)
    assert done.returncode == code, done.stdout + done.stderr
    return done
