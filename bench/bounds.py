"""Small requests that ask for much work outside the engine. Each must end in bounded time and memory.

Each runs at a usual size and at ten times it, on a server of its own with default flags.
"""

import sys
import time

import psutil
from crossplane.function.proto.v1 import run_function_pb2 as pb

from bench import family
from bench.calls import serving
from tests.server.running import request

_DEADLINE = 10  # Seconds that the caller waits.
_HEAD = """\
_thing = lambda key: str, notes: {str:} -> {str:} {
    {
        apiVersion = "example.org/v1"
        kind = "Thing"
        metadata = {name = key, annotations = {"krm.kcl.dev/${name}" = value for name, value in notes}}
    }
}
"""
_POD = '{kind = "Deployment", spec.template = {}}'
_MAP = '{"k${i}" = "v" for i in range(N)}'
# By name: the usual N, the items, the rest of the input's spec, and the keys that exist and that earlier steps desire.
CASES = {
    "Usages of a glob": (
        300,
        '[_thing("a${i}", {}) for i in range(N)] + [_thing("b${i}", {"depends-on" = "a*"}) for i in range(N)]',
        {"usages": True},
        ("a", "b"),
    ),
    "A glob of its own in each depends-on": (
        300,
        '[_thing("a${i}-", {}) for i in range(N)] + [_thing("b${i}", {"depends-on" = "a${i}-*"}) for i in range(N)]',
        {},
        (),
    ),
    "N patches that each select N resources": (
        300,
        '[_thing("", {select = "kind"}) | {spec = {"k${i}" = "v"}} for i in range(N)]',
        {"target": "PatchDesired"},
        ("a",),
    ),
    "N patches that each search N resources": (
        300,
        """[_thing("", {select = "metadata.name == 'a${i}'"}) | {spec.k = "v"} for i in range(N)]""",
        {"target": "PatchDesired"},
        ("a",),
    ),
    "One large patch for N resources": (
        300,
        f'[_thing("", {{select = "kind"}}) | {{spec = {_MAP}}}]',
        {"target": "PatchDesired"},
        ("a",),
    ),
    "One long string for N resources": (
        300,
        '[_thing("", {select = "kind"}) | {spec.text = "x" * 100 * N}]',
        {"target": "PatchDesired"},
        ("a",),
    ),
    "N workloads that restart on one large resource": (
        300,
        f'[_thing("c", {{}}) | {{data = {_MAP}}}]'
        f' + [_thing("w${{i}}", {{"restart-on" = "c"}}) | {_POD} for i in range(N)]',
        {},
        (),
    ),
    "N costly ready-when": (
        300,
        '[_thing("a${i}", {"ready-when" = "[@, @] | " * 12 + "@"}) for i in range(N)]',
        {},
        ("a",),
    ),
    "N keys to remove that are not there": (
        300,
        '[{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "Remove", keys = ["b${i}" for i in range(N)]}]',
        {},
        ("a",),
    ),
    "N patterns that protect N dropped resources": (300, "[]", {"protect": ["z*"]}, ("d",)),
    "N names that may be misspelt annotations": (
        3000,
        '[_thing("a", {}) | {metadata.annotations = {"example.org/name-${i}" = "v" for i in range(N)}}]',
        {},
        (),
    ),
}


def request_for(size, items, spec, prefixes):
    def things(prefixes):
        keys = (f"{prefix}{index}" for prefix in prefixes for index in range(size))
        kind = {"apiVersion": "example.org/v1", "kind": "Thing"}
        return {key: {"resource": kind | {"metadata": {"name": key}}} for key in keys}

    if "protect" in spec:
        spec = {"protect": [f"z{index}*" for index in range(size)]}
    earlier = things(prefixes if "target" in spec or "Remove" in items else ())
    req = request(f"N = {size}\n{_HEAD}items = {items}", spec=spec, desired={"resources": earlier})
    req.observed.MergeFrom(request("", observed={"resources": things(prefixes)}).observed)
    return req


def _measure(req):
    with serving() as (server, _), family.watching(server, every=0.05) as sizes:
        own = psutil.Process(server.pid)
        started, cpu = time.monotonic(), sum(own.cpu_times()[:2])
        results = server.run(req, timeout=_DEADLINE).results
        seconds, cpu = time.monotonic() - started, sum(own.cpu_times()[:2]) - cpu
    fatal = [each.message[:70] for each in results if each.severity == pb.SEVERITY_FATAL]
    return (
        f"{req.ByteSize() >> 10} | {seconds:.1f} | {cpu:.1f} | {max(sizes):.0f} | {fatal[0] if fatal else 'answered'}"
    )


def main():
    print("| Request | N | KiB | Seconds | CPU of the server's own process | Peak MiB | Result |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name, (usual, *case) in CASES.items():
        for size in (usual, 10 * usual) if all(word in name for word in sys.argv[1:]) else ():
            print(f"| {name} | {size} | {_measure(request_for(size, *case))} |", flush=True)


if __name__ == "__main__":
    main()
