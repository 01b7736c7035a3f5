"""The plain run: compiles a program and runs it. A small program is run so again and again in one process."""

import json
import os
import re
from pathlib import Path
from typing import NoReturn

from function.engine import protocol_pb2 as protocol
from function.engine.worker import answer, forker, kcl, system
from function.engine.worker.frontend import syntax
from function.engine.worker.guards.plugin import Guard

_WARNING = re.compile(r"^warning\[.*?(?=^error\[|\Z)", re.MULTILINE | re.DOTALL)
_PANIC = re.compile(r"panicked at .*:\n(.+)")
_MOST_GROWTH = 2 * 2**20  # Of the heap.
_MOST_CALLS = 500  # The engine leaks a few KiB in each.


def repeat(channel: int, build: protocol.Build) -> NoReturn:
    """Become a forker whose children answer many calls each, since a fork costs more than a small program's compile.

    Each call has a new compiler and evaluator, as it has in function-kcl's one process. A child still ends after a
    failure, and before what it has leaked could count against the memory limit.
    """
    answer.send(channel, protocol.Reply(parked=True))
    channel = forker.serve(channel)
    calls, most = 0, system.heap_end() + _MOST_GROWTH
    while True:
        job, calls = answer.accept(channel), calls + 1
        build.ClearField("options")
        build.options.extend(job.build.options)
        reply = answer.within_limit(run(build), build)
        # A folder that was made anew is not the one that the sandbox opened, and only a new process can tell.
        reply.result.declined = reply.result.failure == protocol.Result.COMPILE
        if not reply.result.output or reply.result.error or calls == _MOST_CALLS or system.heap_end() > most:
            answer.reply(channel, reply)
        reply.result.waits = True
        answer.send(channel, reply)


def run(build: protocol.Build) -> protocol.Result:
    guard = Guard(build.access)
    plugin = guard.address() if build.guarding == protocol.GUARDED else 0
    result = guard.settle(kcl.execute(build, kcl.entries(build), build.probe.files, plugin))
    if build.guarding == protocol.UNGUARDED:
        errors = _WARNING.sub("", result.error)  # The engine gives these only when it is told not to run.
        result.error = (
            errors if errors.strip() else "the program could not be checked against --allow-env and --allow-read"
        )
    elif kcl.is_blank(result):
        result.error = _panic(build, plugin)
    elif not result.error and not _has_items(result.output):
        candidates = [entry for entry in build.entries if b"items" in Path(entry).read_bytes()]
        result.assigns_items = "items" in syntax.variables(map(kcl.parse_file, candidates))
    return result


def _panic(build: protocol.Build, plugin: int) -> str:
    """Run again with a print, which only a run that finishes gives back. If it does not, return what Rust wrote."""
    heard, stderr = os.pipe()
    os.set_blocking(stderr, False)
    os.dup2(stderr, 2)
    files = ["${KCL_MOD}/function_kcl_probe.k", *kcl.entries(build)]
    probe = kcl.execute(build, files, ['print("finished")'], plugin)
    if probe.printed:
        return ""
    os.write(stderr, b"\n")  # So that there is something to read.
    reason = _PANIC.search(os.read(heard, 2**16).decode(errors="replace"))
    return f"the KCL engine failed on this program or its options: {reason[1] if reason else 'it gave no result'}"


def _has_items(output: bytes) -> bool:
    try:
        return output.startswith(b'{"items": [') or json.loads(output)["items"] is not None
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
