"""The entry point of an engine process."""

import gc
import os
import sys
from typing import NoReturn

from function.engine import protocol_pb2 as protocol
from function.engine.worker import answer, forker, sandbox, system

# A chain of `+` or `elif` nests KCL's syntax tree once for each term, and a traced call takes about ten frames.
_RECURSION_LIMIT = 5000


def main(mode: str, channel: int, command: list[str]) -> NoReturn:
    """Be a forker (`fork`), a forker whose children start afresh with `command` (`exec`), or such a child (`job`)."""
    try:
        from function.engine.worker import dispatch
    except Exception as error:  # The folder given to --engine may hold anything.
        answer.send(channel, protocol.Reply(ready=protocol.Ready(error=f"{type(error).__name__}: {error}")))
        sys.exit(1)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    if mode != "job":
        system.leave_terminal()
        sandbox.prepare()
        dispatch.warm_up()
        # A collection would write to every object, and so copy the pages that children share.
        gc.collect()
        gc.disable()
        answer.send(channel, protocol.Reply(ready=protocol.Ready(unconfined=sandbox.forbid_connections())))
        channel = forker.serve(channel)
    if mode == "exec":
        os.set_inheritable(channel, True)
        os.execv(command[0], [*command, "job", str(channel)])
    dispatch.do(channel)
