"""Reaps orphans and passes signals on, as the first process of a container must.

PID 1 inherits every orphan, such as the child of a killed engine process, and each stays a zombie until it is waited
for. Waiting for any child inside the server would take exit statuses that its own code is waiting for.
"""

import os
import signal

_FORWARDED = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}


def leave_pid_1() -> None:
    """As PID 1, return in a child, and stay behind to reap orphans and pass signals on. Call before any thread."""
    if os.getpid() != 1:
        return
    watched = {*_FORWARDED, signal.SIGCHLD}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    server = os.fork()
    if server == 0:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return
    while True:
        if (number := signal.sigwait(watched)) in _FORWARDED:
            os.kill(server, number)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == server:
                code = os.waitstatus_to_exitcode(ended[1])
                os._exit(code if code >= 0 else 128 - code)  # As a shell reports a signal.
