"""Compile once, fork for each call.

kcl-lib offers no compiled artifact, but it can call back into Python, and that happens after compiling. The process
stays parked in that callback as a forker, and each child returns from it with one call's options. A child hands its
output to a second callback where it can, which skips the engine's teardown: in a large program that costs many times
the evaluation. Otherwise it lets the engine finish.
"""

import ctypes
import json
import os
from pathlib import Path
from typing import NoReturn

from function.engine import protocol_pb2 as protocol
from function.engine import wire
from function.engine.worker import answer, forker, kcl, system
from function.engine.worker.guards import plugin

PACKAGE = Path(__file__).with_name("parking_package")
_NAME = "function_kcl_parking"
_RESUME, _EXIT = b"kcl_plugin.function_kcl.resume", b"kcl_plugin.function_kcl.exit"
_RESULT, _QUOTED_OUTPUT = protocol.Reply.RESULT_FIELD_NUMBER, protocol.Result.QUOTED_OUTPUT_FIELD_NUMBER
_IMPORT = f"import {_NAME} as _{_NAME}\n"


def park(channel: int, build: protocol.Build, layout: protocol.Layout) -> NoReturn:
    reply = b""  # The engine reads a callback's result after it has returned.
    resumed, guard, largest = False, plugin.Guard(build.access), build.max_output_size
    # A child copies each page of Python's that it touches, so its usual messages are made ready here.
    started = wire.frame(protocol.Reply(started=os.getpid()).SerializeToString())
    facts = protocol.Result(revealed=layout.exit != layout.STREAM, assigns_items=layout.assigns_items)
    usual = facts.SerializeToString()

    def finish(result: protocol.Result) -> NoReturn:
        result = guard.settle(result)
        # Only the plain run can tell what a blank result means, or give the user's place for an error in our files.
        result.declined |= kcl.is_blank(result) or _NAME in result.error or os.fspath(PACKAGE) in result.error
        result.assigns_items = layout.assigns_items
        answer.reply(channel, answer.within_limit(result, build))

    def call(method: bytes, arguments: bytes, keywords: bytes) -> int | None:
        nonlocal channel, reply, resumed
        try:
            if method == _RESUME:
                system.settle_heap()
                answer.send(channel, protocol.Reply(parked=True))
                channel = forker.serve(channel)
                reply, resumed = answer.receive(channel), True
                answer.write(channel, started)
                return ctypes.cast(reply, ctypes.c_void_p).value  # type: ignore[arg-type]
            if method != _EXIT:
                return guard.call(method, arguments, keywords)
            if not resumed:
                finish(protocol.Result(error="the engine did not stop where it was expected to"))
            if arguments.startswith(b'["{') and len(arguments) <= largest and not guard.refusal:
                result = usual + wire.encode_field(_QUOTED_OUTPUT, arguments)
                answer.write(channel, wire.frame(wire.encode_field(_RESULT, result)))
                os._exit(0)
            finish(_documents(*json.loads(arguments), revealed=facts.revealed))
        except BaseException as error:  # ctypes would print it and carry on.
            answer.exit_for(error)

    callback = plugin.Callback(call)
    try:
        code = _code(build, layout)
    except (OSError, ValueError) as error:
        finish(protocol.Result(error=str(error)))
    build.packages.add(name=_NAME, value=os.fspath(PACKAGE))
    # A path under ${KCL_MOD} need not exist, and leaves the program's root as it is.
    files = [f"${{KCL_MOD}}/{_NAME}_prelude.k", *kcl.entries(build), f"${{KCL_MOD}}/{_NAME}_epilogue.k"]
    finish(kcl.execute(build, files, code, ctypes.cast(callback, ctypes.c_void_p).value or 0))


def _documents(text: str, *, revealed: bool) -> protocol.Result:
    if text.startswith("{"):
        return protocol.Result(output=text.encode(), revealed=revealed)
    value = json.loads(text)
    if value and isinstance(value, list) and all(isinstance(document, dict) for document in value):
        return protocol.Result(output="\n".join(map(json.dumps, value)).encode(), revealed=revealed)
    return protocol.Result(declined=True)


def _code(build: protocol.Build, layout: protocol.Layout) -> list[str]:
    """Return the prelude, the user's files with every line where it was, and the epilogue."""
    probed = build.probe.files if layout.exit == protocol.Layout.NONE else ()
    *files, last = probed or [Path(entry).read_bytes().decode() for entry in build.entries]
    epilogue = ""
    if layout.exit == protocol.Layout.ITEMS:
        epilogue = _exit_with_items(build, layout)
    elif layout.exit != protocol.Layout.NONE:
        *before, statement = last.split("\n", layout.last_line - 1)
        if layout.exit == protocol.Layout.STREAM:
            leave = f"_{_NAME}.exit_with_stream({statement.partition('(')[2]}"
        else:
            leave = f"_{_NAME}.exit_with_expression({_output_flags(build)}, [{statement}\n])"
        # The original follows, never to be reached, so that it is type-checked as in a plain run.
        last = "\n".join([*before, leave, statement, _IMPORT])
    return [_prelude(layout), *files, last, epilogue]


def _prelude(layout: protocol.Layout) -> str:
    imports = [f"import {each.name} as _{_NAME}_{index}\n" for index, each in enumerate(layout.preloads)]
    # From 0.13 on, the engine drops an import that nothing refers to.
    uses = [f"_{_NAME}_{index}.{each.value}" for index, each in enumerate(layout.preloads)]
    return f"{''.join(imports)}{_IMPORT}assert _{_NAME}.resumed or [{', '.join(uses)}]\n"


def _exit_with_items(build: protocol.Build, layout: protocol.Layout) -> str:
    # A variable that is read while one of its name is being assigned gives the value that the output would hold.
    # Any other read is lazy, and may evaluate the variable's statement again.
    lines = [
        "(lambda {",
        f"    kind = {'kind' if layout.assigns_kind else None}",
        "    items = items",
        f"    _{_NAME}.exit_with_items({_output_flags(build)}, items, {layout.assigns_kind}, kind)",
        "})()",
    ]
    return "\n".join([_IMPORT, *lines, ""])


def _output_flags(build: protocol.Build) -> str:
    return f"{build.sort_keys}, {build.disable_none}"
