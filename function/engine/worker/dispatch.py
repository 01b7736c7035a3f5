"""Does the one job of an engine process."""

import contextlib
import os
from pathlib import Path
from typing import NoReturn

from function.engine import protocol_pb2 as protocol
from function.engine.pruning import reach
from function.engine.pruning.blocks import UncertainError
from function.engine.pruning.index import Index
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
        if job.HasField("park"):
            job.park.build.access.trusted.append(os.fspath(parking.PACKAGE))
            sandbox.confine(job.park.build)
            parking.park(channel, job.park)
        if job.HasField("repeat"):
            sandbox.confine(job.repeat)
            running.repeat(channel, job.repeat)
        if job.HasField("prune"):
            answer.reply(channel, protocol.Reply(pruned=_prune(job.prune)))
        if job.HasField("inspect"):
            answer.reply(channel, protocol.Reply(outline=_inspect(job.inspect)))
        if job.HasField("rewrite"):
            answer.reply(channel, protocol.Reply(rewritten=_rewrite(job.rewrite)))
        if job.HasField("trace"):
            from function.engine.worker.tracing import questions  # Only a tool's process loads it.

            questions.serve(channel, job.trace)
        sandbox.confine(job.run)
        answer.reply(channel, answer.within_limit(running.run(job.run), job.run))


def _rewrite(job: protocol.Rewrite) -> protocol.Rewritten:
    job.build.access.trusted.append(job.indexes)
    sandbox.confine(job.build)
    return rewrite.rewrite(job, Index(Path(job.indexes)))


def _prune(job: protocol.Prune) -> protocol.Pruned:
    build, index = job.build, Index(Path(job.indexes))
    if outline.ruled_out(kcl.version(), build):
        return protocol.Pruned()
    build.access.trusted.append(job.indexes)
    sandbox.confine(build)
    loader, files = Loader({each.name: Path(each.value) for each in build.packages}, index), {}
    with contextlib.suppress(*_UNCERTAIN):
        loader.load(Path(build.root), list(map(Path, build.entries)))
        if not closed_files((file.path for package in loader.packages for file in package.files), build.access):
            files = reach.pruned(loader)
    watch = {*build.entries, *map(str, loader.watch)}
    return protocol.Pruned(files=files, watch=watch, indexes=index.made, whole_size=loader.size())


def _inspect(build: protocol.Build) -> protocol.Outline:
    granted = [os.fspath(path) for path, _ in sandbox.grants(build.access)]
    sandbox.confine(build)
    try:
        found = outline.inspect(build)
    except (LookupError, OSError, TypeError, ValueError, RecursionError) as error:
        return protocol.Outline(obstacle=f"its syntax tree was not understood ({type(error).__name__}: {error})")
    if found.impurity:
        # A grant holds for the file that was there, so a parked program could not read one that replaced it.
        found.watch.extend([*granted, *build.access.trusted])
    return found
