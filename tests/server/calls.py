"""KCL programs that behave well or badly, and checks of their answers."""

import psutil
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.objects.structs import to_dict
from tests.server.running import eventually, request

ECHO = 'items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "echo", data = option("params").oxr.spec}]'
# Each of these reads the XR, so that its work is done in the call and not while it compiles.
CRASH = 'down = lambda n: int -> int {\n    down(n + 1) + 1\n}\nitems = [down(len(option("params").oxr))]'
GREEDY = '_big = "x" * (len(option("params").oxr) * 400000000)\nitems = [len(_big)]'
HANG = """
_range = range(30000 + len(option("params").oxr))
items = [a for a in _range for b in _range for c in _range if a < 0]
"""

EARLIER_STEPS = {
    "desired": {"resources": {"db": {"resource": {"apiVersion": "v1", "kind": "Database"}, "ready": "READY_TRUE"}}},
    "context": {"region": "eu"},
}


def later_step(source, xr=None):
    """Return a request that holds something to lose."""
    return request(source, xr, **EARLIER_STEPS)


def echoed(rsp):
    assert not rsp.results
    return to_dict(rsp.desired.resources["echo"].resource)["data"]


def failure(req, rsp):
    """Return the message of the one fatal result, having checked that it changes nothing."""
    assert [result.severity for result in rsp.results] == [pb.SEVERITY_FATAL]
    assert (rsp.meta.tag, rsp.desired, rsp.context) == (req.meta.tag, req.desired, req.context)
    return rsp.results[0].message


def ttl(rsp):
    assert rsp.meta.HasField("ttl")
    return rsp.meta.ttl.ToSeconds()


def descendants(server):
    return psutil.Process(server.pid).children(recursive=True)


def spinning(server):
    """Wait for the engine process that runs HANG, and return it."""

    def find():
        try:
            return [p for p in descendants(server) if p.status() == "running" and p.cpu_times().user > 0.7]
        except psutil.NoSuchProcess:
            return []

    return eventually(find)[0]


def ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
