"""Requests and their whole answers, from the YAML files in this folder.

A case has a `name`, the keyword arguments of `request`, and either `fatal` (a part of the one fatal result's message)
or `answer` (what `summary` makes of the response).
"""

import json
from dataclasses import dataclass
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf import json_format

from function.common import yamlio
from function.objects.structs import to_dict

XR_TYPE = {"apiVersion": "example.org/v1", "kind": "XShop"}
_READY = {True: "READY_TRUE", False: "READY_FALSE", None: "READY_UNSPECIFIED"}


@dataclass(frozen=True)
class Case:
    name: str
    request: pb.RunFunctionRequest
    answer: dict | None = None
    fatal: str | None = None


def load():
    cases = []
    for file in sorted(Path(__file__).parent.glob("*.yaml")):
        for case in yamlio.read(file)[0].value:
            name, answer, fatal = case.pop("name"), case.pop("answer", None), case.pop("fatal", None)
            cases.append(Case(f"{file.stem}: {name}", request(**case), answer, fatal))
    return cases


def request(spec=None, *, xr=None, observed=(), desired=(), ready=(), dxr=None, operation=False, **fields):
    """Build a request. `xr` is the observed XR's spec, `dxr` the desired XR, and `fields` are protobuf JSON."""
    body = {"meta": {"tag": "tag"}, "input": {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": spec}}
    if not operation:
        body["observed"] = {
            "composite": {"resource": {**XR_TYPE, "metadata": {"name": "shop"}, "spec": xr or {}}},
            "resources": {key: {"resource": resource} for key, resource in dict(observed).items()},
        }
    for key, resource in dict(desired).items():
        entry = {"resource": resource, "ready": _READY[dict(ready).get(key)]}
        body.setdefault("desired", {}).setdefault("resources", {})[key] = entry
    if dxr is not None:
        body.setdefault("desired", {})["composite"] = dxr
    return json_format.ParseDict(body | fields, pb.RunFunctionRequest())


def summary(rsp):
    """Return all that a response says, without what is empty or usual (the XR's type, a TTL of 60s)."""
    plain = json_format.MessageToDict(rsp)
    resources, composite = rsp.desired.resources, rsp.desired.composite
    parts = {
        "resources": {key: to_dict(resources[key].resource) for key in resources},
        "ready": {key: resources[key].ready == pb.READY_TRUE for key in resources if resources[key].ready},
        "xr": {name: value for name, value in to_dict(composite.resource).items() if XR_TYPE.get(name, ...) != value},
        "connectionDetails": {name: value.decode("latin-1") for name, value in composite.connection_details.items()},
        "context": to_dict(rsp.context),
        "conditions": [_line(each, "type", "status", "reason", "message") for each in plain.get("conditions", [])],
        "results": [_line(each, "severity", "reason", "message") for each in plain.get("results", [])],
    }
    parts = {name: part for name, part in parts.items() if part}
    if composite.ready:
        parts["xrReady"] = composite.ready == pb.READY_TRUE
    if "requirements" in plain:
        parts["requirements"] = plain["requirements"]
    if "output" in plain:
        parts["output"] = to_dict(rsp.output)
    if plain["meta"]["ttl"] != "60s":
        parts["ttl"] = plain["meta"]["ttl"]
    return parts


def assert_same(got, want):
    """Compare as JSON, in which true is not 1."""
    got, want = (json.dumps(value, sort_keys=True) for value in (got, want))
    assert got == want, f"\n got {got}\nwant {want}"


def _line(message, *fields):
    words = [message[field] for field in fields if field in message]
    words = [word.removeprefix("STATUS_CONDITION_").removeprefix("SEVERITY_") for word in words]
    return " ".join(words) + {"TARGET_COMPOSITE": "", "TARGET_COMPOSITE_AND_CLAIM": " (and claim)"}[message["target"]]
