"""The calls of the long run, and what must come back. Answers are worked out here, and never taken from the server."""

import itertools
import random

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as pb

from bench.workloads import buckets
from function.engine.programs.analysis import SMALL
from tests.server.calls import CRASH, EARLIER_STEPS, GREEDY, HANG
from tests.server.running import request
from tests.sources.packages import package

INLINE, TYPED = 30, 10
ZONES = "abcdef"
USUAL = 30  # Observed resources, which make a request of 82 KiB.
_GLOBS = """
_notes = lambda i: int -> {str:} {
    {"krm.kcl.dev/depends-on" = "a*"} if i >= 600 else {}
}
_keys = [prefix + str(i) for prefix in ["a", "b"] for i in range(600)]
items = [{kind = "A", metadata = {name = key, annotations = _notes(i)}} for i, key in _keys]
"""
BROKEN = {
    "crashes": (CRASH, "crashed"),
    "is greedy": (GREEDY, "--memory-limit"),
    "hangs": (HANG, "--timeout"),
    "asks too much": (_GLOBS, "dependencies in all"),
}
# Of 10,000 calls. The others are of inline programs.
SHARES = {
    "typed": 2000,
    "moving tag": 1000,
    "new tag": 50,
    "new program": 20,
    "crashes": 10,
    "is greedy": 5,
    "hangs": 1,
    "asks too much": 2,
}
CAUSES = {
    "kills": ("killed", "did not start"),
    "registry down": ("source oci://", "dependency models"),
    "disk full": ("No space left on device",),
}

_SCHEMA = """
schema Subnet:
    zone: str
    index: int
    network: str
    cidr: str = "10.${network}.${index}.0/24"
    check:
        0 <= index < 256
"""
# Its output of a few KiB fills the result cache early in a run.
_PROGRAM = """
_xr = option("params").oxr
_id = _xr.spec.id
_subnet = lambda subnet: models.Subnet -> {str:} {
    {
        apiVersion = "ec2.example.org/v1"
        kind = "Subnet"
        metadata.name = subnet.zone
        spec = {cidrBlock = subnet.cidr, policy = "allow xr-${_id};" * 100}
    }
}
_ids = [each.Resource.status.atProvider.id for _, each in option("params").ocds]
items = [_subnet(models.Subnet {zone = z, index = i, network = "NETWORK"}) for i, z in _xr.spec.zones] + [
    {THE_XR, status.ids = _ids}
]
"""


def _program_for(network):
    """Half of the programs copy the XR whole, which the result cache treats in a way of its own."""
    xr = "**_xr" if int(network[1:]) % 2 else "apiVersion = _xr.apiVersion, kind = _xr.kind"
    return _PROGRAM.replace("NETWORK", network).replace("THE_XR", xr)


def _untyped(network):
    """Two in three are too large to be compiled for each call, and so are forked."""
    padding = "#" * SMALL * bool(int(network[1:]) % 3)
    return _SCHEMA + _program_for(network).replace("models.", "") + padding


def _typed(network):
    return "import models\n" + _program_for(network)


def _observed(count):
    state = pb.State()
    for key, resource in buckets(count, 0)[1].items():
        state.resources[key].resource.update(resource)
    return state


class Workload:
    """`registry` is pushed to, and `host` is where the server finds it."""

    def __init__(self, registry, host):
        self._registry, self._host = registry, host
        self._observed = {count: _observed(count) for count in (0, USUAL, 10 * USUAL)}
        self._numbers = itertools.count()
        self.pushed = -1
        self.newest_answered = 0
        """The moving tag must never go back behind this revision."""
        unused = "".join(_SCHEMA.replace("Subnet", f"Unused{n}") for n in range(1000))
        registry.push("kcl-lang/models:1.0.0", package("models", says=_SCHEMA + unused))
        self.publish()

    def publish(self):
        revision = self.pushed + 1
        self._registry.push(f"team/app:moving,r{revision}", package("app", says=_untyped(f"r{revision}")))
        self.pushed = revision

    def call(self, send, kind=None, observed=None):
        """Make one call. Return its kind, and "right", a failure's cause, or a fault that starts with `WRONG`."""
        choose = random.Random(number := next(self._numbers))
        kind = kind or choose.choices([*SHARES, "inline"], [*SHARES.values(), 10_000 - sum(SHARES.values())])[0]
        observed = observed or choose.choices(list(self._observed), [89, 10, 1])[0]
        source, spec, network = self._program(kind, number, choose)
        # Some XRs return, for the result cache, and with a new id observed, which must get past it.
        xr = choose.randrange(5) if choose.random() < 0.3 else number
        req = request(source, {"id": xr, "zones": list(ZONES[: xr % len(ZONES) + 1])}, spec=spec, **EARLIER_STEPS)
        req.meta.tag = f"call-{number}"
        req.observed.composite.resource["metadata"]["resourceVersion"] = str(number)
        req.observed.MergeFrom(self._observed[observed])
        if observed:
            changed = req.observed.resources[f"bucket-{choose.randrange(3)}"].resource
            changed["status"]["atProvider"]["id"] = f"new-{choose.randrange(2)}"
        oldest = self.newest_answered
        try:
            outcome = self._judge(req, send(req), kind, network, oldest)
        except grpc.RpcError as error:
            outcome = f"WRONG: gRPC error {error.code().name}: {error.details()}"
        return ("ten times the size" if observed > USUAL and kind not in BROKEN else kind), outcome

    def _program(self, kind, number, choose):
        match kind:
            case "inline":
                return _untyped(network := f"i{choose.randrange(INLINE)}"), {}, network
            case "typed":
                return _typed(network := f"t{choose.randrange(TYPED)}"), {"dependencies": 'models = "1.0.0"'}, network
            case "new program":
                return _untyped(network := f"n{number}"), {}, network
            case "new tag":
                return f"oci://{self._host}/team/app:{(network := f'r{self.pushed}')}", {}, network
            case "moving tag":
                return f"oci://{self._host}/team/app:moving", {}, None
        return BROKEN[kind][0], {}, None

    def _judge(self, req, rsp, kind, network, oldest):
        if rsp.meta.tag != req.meta.tag or rsp.context != req.context:
            return "WRONG: another call's tag or context"
        if rsp.results:
            return _judge_failure(req, rsp, kind)
        if kind == "moving tag":
            # One more than was pushed, since a push may be under way.
            revisions = (n for n in range(oldest, self.pushed + 2) if _is_answer(req, rsp, f"r{n}"))
            if (revision := next(revisions, None)) is None:
                return "WRONG: not the answer of the tag's last known revision, or of a later one"
            self.newest_answered = max(self.newest_answered, revision)
            return "right"
        return "right" if network and _is_answer(req, rsp, network) else "WRONG: answer"


def _is_answer(req, rsp, network):
    want = pb.State(resources=req.desired.resources)
    xr = req.observed.composite.resource["spec"]
    for index, zone in enumerate(xr["zones"]):
        spec = {"cidrBlock": f"10.{network}.{index}.0/24", "policy": f"allow xr-{xr['id']:.0f};" * 100}
        subnet = {"apiVersion": "ec2.example.org/v1", "kind": "Subnet", "metadata": {"name": zone}, "spec": spec}
        want.resources[zone].resource.update(subnet)
    observed = req.observed.resources
    ids = [observed[key].resource["status"]["atProvider"]["id"] for key in sorted(observed)]
    want.composite.resource.update({"apiVersion": "example.org/v1", "kind": "XApp", "status": {"ids": ids}})
    return rsp.desired == want


def _judge_failure(req, rsp, kind):
    if [result.severity for result in rsp.results] != [pb.SEVERITY_FATAL] or rsp.desired != req.desired:
        return "WRONG: a failure that is not one fatal result over the same desired state"
    message = rsp.results[0].message
    if kind in BROKEN and BROKEN[kind][1] in message:
        return "right"
    if rsp.meta.ttl.ToSeconds() == 0:
        for cause, words in [("time", ("timed out", "deadline")), *reversed(CAUSES.items())]:
            if any(word in message for word in words):
                return cause
    return f"WRONG: {message}"
