"""Every stated limit, from both sides, on one server that must go on answering."""

import contextlib
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
import grpc

from bench.soak.watching import MIB, check, every, watched
from tests.server.calls import EARLIER_STEPS, ECHO, HANG, echoed, failure, later_step
from tests.server.running import RUN_FUNCTION, request
from tests.sources.packages import mod, package, write
from tests.sources.servers import Server, running_registry

# The other limits are at their defaults.
FLAGS = ["--timeout=10s", "--fetch-timeout=10s", "--max-package-size=64Mi", "--memory-limit=512Mi"]
NOTHING = "items = []\n"
WRAP = "_wrap = lambda n: int -> any {\n    {a = _wrap(n - 1)} if n else 1\n}\n"
IGNORED = 'items = [{apiVersion = "example.org/v1", kind = "XApp", spec.a = "x" * SIZE}]'  # Only its status counts.
MARGIN = 4096


def _step(source, xr=None, **spec):
    return request(source, xr, spec=spec, **EARLIER_STEPS)


def _nested(depth):
    return {"a": _nested(depth - 1)} if depth else 1


def _item(fields):
    return f'items = [{{apiVersion = "v1", kind = "A", metadata.name = "a", {fields}}}]'


def _padded(text, size):
    return f"{text}\n#".ljust(size, "x")


def _sizes(registry, folder):
    """Give each limit's words, a size within it and one past it, and the function from a size to a request."""

    def local(name, files):
        return _step(str(write(folder / name, {"main.k": NOTHING} | files)))

    def wide(count):
        for n in range(count):
            write(folder / f"d{n}", package(f"d{n}", says="a = 1"))
        return _step(NOTHING, dependencies="\n".join(f'd{n} = {{path = "{folder}/d{n}"}}' for n in range(count)))

    def deep(count):
        for n in range(count):
            below = f'c{n + 1} = {{path = "../c{n + 1}"}}' if n + 1 < count else ""
            write(folder / f"chain{count}/c{n}", package(f"c{n}", dependencies=below, says="a = 1"))
        return _step(NOTHING, dependencies=f'c0 = {{path = "{folder}/chain{count}/c0"}}')

    def pushed(size):
        registry.push(f"team/large:{size}", package("large", says=NOTHING) | {"data": bytes(size)})
        return _step(f"oci://{registry.host}/team/large:{size}")

    def settings(size):
        return local(f"s{size}", {"kcl.mod": mod("a"), "kcl.yaml": _padded("kcl_options: []", size)})

    def around(size):
        return size - MARGIN, size + MARGIN

    return [
        ("--max-recv-message-size", *around(16 * MIB), lambda n: _step(NOTHING, {"a": "x" * n})),
        ("--max-source-size", *around(4 * MIB), lambda n: _step(_padded(NOTHING, n))),
        ("--max-output-size", *around(16 * MIB), lambda n: _step(IGNORED.replace("SIZE", str(n)))),
        ("--max-response-size", *around(4 * MIB), lambda n: _step(_item(f'a = "x" * {n}'))),
        ("--max-depth", 95, 105, lambda n: _step(NOTHING, params=_nested(n))),
        ("--max-depth", 95, 101, lambda n: _step(ECHO, _nested(n))),
        ("--max-depth", 95, 101, lambda n: _step(WRAP + _item(f"a = _wrap({n})"))),
        ("--memory-limit", 16 * MIB, 600 * MIB, lambda n: _step(_item(f'a = len("x" * {n})'))),
        ("--max-package-size", 63 * MIB, 65 * MIB, pushed),
        ("500", 499, 501, wide),
        ("50", 49, 51, deep),
        ("10000", 9_990, 10_001, lambda n: _step(NOTHING, files={f"f{each}": "" for each in range(n)})),
        ("128", *around(128 * 1024), lambda n: local(f"m{n}", {"kcl.mod": _padded(mod("a"), n)})),
        ("1 MiB", *around(MIB), settings),
    ]


def _refused(server, req, words, timeout=120):
    started = time.monotonic()
    rsp = server.run(req, timeout=timeout)
    seconds = time.monotonic() - started
    message = failure(req, rsp) if rsp.results else f"not refused ({words})"
    return check(bool(rsp.results) and words in message.replace(",", ""), f"{seconds:.2f} s: {message[-110:]}")


def _taken(server, req, words):
    results = server.run(req, timeout=120).results
    return not results or check(False, f"refused within the limit ({words}): {results[0].message[:300]}")


def _unreadable(server, data, wanted):
    try:
        server.channel.unary_unary(RUN_FUNCTION)(data, timeout=120)
    except grpc.RpcError as error:
        return check(error.code().name == wanted, f"{len(data):,} bytes that cannot be read: {error.code().name}")
    return check(False, f"{len(data):,} bytes that cannot be read were answered")


def _full_queue(server):
    req = later_step(HANG)
    calls = [server.call.future(req, timeout=30) for _ in range(1200)]
    others_answered = echoed(server.run(request(ECHO, {"n": 1}))) == {"n": 1}
    busy = Counter("--max-queue" in failure(req, call.result()) for call in calls)
    text = f"1,200 calls of a program that hangs: {busy[False]} queued, {busy[True]} refused (--max-queue)"
    return check(others_answered and 500 <= busy[False] < 510, f"{text}, and another program is answered")


def run():
    click.echo("Limits: a call within each is answered, and one past it is refused")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        registry = stack.enter_context(running_registry(folder, password=False))
        silent = stack.enter_context(contextlib.closing(Server(lambda _: None)))
        watch = stack.enter_context(watched(registry.host, *FLAGS))
        server, checks = watch.server, []
        with every(0.2, watch.sample):
            for words, within, past, make in _sizes(registry, folder):
                checks += [_taken(server, make(within), words), _refused(server, make(past), words)]
            checks += [
                _refused(server, later_step(HANG), "--timeout"),
                _refused(server, later_step(HANG), "deadline", timeout=5),
                _refused(server, later_step(f"oci://{silent.host}/team/app:1"), "timed out"),
                _unreadable(server, bytes(65 * MIB), "RESOURCE_EXHAUSTED"),
                _unreadable(server, b"\xff" * 100, "INVALID_ARGUMENT"),
                _full_queue(server),
            ]
            time.sleep(2)  # For the last deaths to be noticed.
        return watch.check_end() and all(checks)
