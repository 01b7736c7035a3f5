"""Does the one job of an engine process."""

import contextlib
import os
from typing import NoReturn

from function.engine import protocol_pb2 as protocol
from function.engine.pruning import reach
from function.engine.pruning.blocks import UncertainError
from function.engine.pruning.packages import Loader
from function.engine.worker import answer, kcl, parking, running, sandbox
from function.engine.worker.analysis import outline
from function.engine.worker.corrections import rewrite
from function.engine.worker.guards.paths import closed_files

_UNCERTAIN = (UncertainError, OSError, ValueError, RecursionError)


def warm_up() -> None:
    """Have the engine build its tables once, and not in every child."""
    root = os.fspath(parking.PACKAGE)
    kcl.execute(protocol.Build(root=root), [f"{root}/main.k"], ["items = [{a = str(option('a'))}]"])


def do(channel: int) -> NoReturn:
    with answer.exit_on_error():
        job = answer.accept(channel)
        build = job.build
        if job.kind == job.PARK:
            build.access.trusted.append(os.fspath(parking.PACKAGE))
        elif job.kind in (job.PRUNE, job.REWRITE, job.TRACE):
            build.access.trusted.append(job.indexes)
        if job.kind == job.TRACE:  # Only a tool's process loads it, and a confined one could not.
            from function.engine.worker.tracing import questions
        granted = [os.fspath(path) for path, _ in sandbox.grants(build.access)] if job.kind == job.INSPECT else []
        sandbox.confine(build)
        match job.kind:
            case job.PARK:
                parking.park(channel, build, job.layout)
            case job.REPEAT:
                running.repeat(channel, build)
            case job.TRACE:
                questions.serve(channel, job)
            case job.PRUNE:
                reply = protocol.Reply(pruned=_prune(job))
            case job.REWRITE:
                reply = protocol.Reply(rewritten=rewrite.rewrite(job))
            case job.INSPECT:
                reply = protocol.Reply(outline=_inspect(build, granted))
            case _:
                reply = answer.within_limit(running.run(build), build)
        answer.reply(channel, reply)


def _prune(job: protocol.Job) -> protocol.Pruned:
    if outline.ruled_out(kcl.version(), job.build):
        return protocol.Pruned()
    loader, files = Loader(job), {}
    with contextlib.suppress(*_UNCERTAIN):
        loader.load()
        if not closed_files(loader.files(), job.build.access):
            files = reach.pruned(loader)
    return protocol.Pruned(files=files, watch=loader.watch(), indexes=loader.index.made, whole_size=loader.size())


def _inspect(build: protocol.Build, granted: list[str]) -> protocol.Outline:
    try:
        found = outline.inspect(build)
    except (LookupError, OSError, TypeError, ValueError, RecursionError) as error:
        return protocol.Outline(obstacle=f"its syntax tree was not understood ({type(error).__name__}: {error})")
    if found.impurity:
        # A grant holds for the file that was there, so a parked program could not read one that replaced it.
        found.watch.extend([*granted, *build.access.trusted])
    return found
