"""How an engine's process is started. One started ahead serves only the settings that it was started for."""

import os
import subprocess
import sys

import pytest

from function.engine.processes import launches
from tests.engine.calls import function, giving, run
from tests.programs import ROOT


def _ahead():
    launches.ahead()
    return launches._ahead[0][1].process


def test_it_is_used_and_ends_with_the_function():
    process = _ahead()
    with function() as fn:
        assert run(fn, giving("1")).value == 1
        assert not launches._ahead
        assert process.poll() is None
    assert process.poll() == 0


def test_it_is_ended_when_the_engines_variables_differ(monkeypatch):
    process = _ahead()
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    with function() as fn:
        assert run(fn, giving("1")).value == 1
        assert process.poll() is not None


_ON_A_TERMINAL = """
import os, sys, psutil
from tests.engine.calls import function, giving, run
os.login_tty(int(sys.argv[1]))
with function() as fn:
    run(fn, giving("1"))
    engines = psutil.Process().children(recursive=True)
    found = {(os.getsid(each.pid), os.getpgid(each.pid) == os.getpgrp(), each.terminal()) for each in engines}
sys.exit(not psutil.Process().terminal() or found != {(os.getsid(0), False, None)})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it has a session of its own")
def test_it_shares_the_session_but_neither_the_group_nor_the_terminal():
    ours, theirs = os.openpty()
    try:
        subprocess.run([sys.executable, "-c", _ON_A_TERMINAL, str(theirs)], pass_fds=[theirs], cwd=ROOT, check=True)
    finally:
        os.close(ours)
        os.close(theirs)
