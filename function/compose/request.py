"""Reads the parts of a request that a step needs, without converting the rest from protobuf."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.credentials import SHORTEST_SECRET
from function.common.checkpoints import checkpoint
from function.compose.instructions import EXTRA, RESOURCES, SCHEMAS
from function.objects.structs import fields_at, to_dict, to_python
from function.objects.values import Object

_READINESS = {pb.READY_TRUE: True, pb.READY_FALSE: False}

V = TypeVar("V")


class Lazy(Mapping[str, V]):
    """A protobuf map whose values are converted once, when first read."""

    def __init__(
        self, source: Mapping[str, Any], convert: Callable[[Any], V], on_read: Callable[[], None] = lambda: None
    ) -> None:
        self._map = source
        self._convert = convert
        self._on_read = on_read
        self._converted: dict[str, V] = {}

    @property
    def _source(self) -> Mapping[str, Any]:
        self._on_read()
        return self._map

    def __contains__(self, key: object) -> bool:
        return key in self._source

    def __getitem__(self, key: str) -> V:
        if key not in self._converted:
            if key not in self._source:  # Indexing a protobuf map would add the key to the request.
                raise KeyError(key)
            checkpoint()
            self._converted[key] = self._convert(self._source[key])
        return self._converted[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._source)

    def __len__(self) -> int:
        return len(self._source)


def digest(req: pb.RunFunctionRequest) -> bytes:
    """Return a digest of all that a response takes from a request, but its tag and what `State.consulted` notes."""
    answered = {kind: sorted(names) for kind, names in answers(req).items()}
    parts = [message.SerializeToString(deterministic=True) for message in (req.desired, req.context)]
    observed = req.observed.resources
    types = [(key, *type_of(observed[key])) for key in sorted(observed)]
    shape = (xr_type(req), types, answered, list(req.meta.capabilities))
    present = (req.HasField("desired"), req.HasField("context"), len(parts[0]))
    return hashlib.sha256(b"".join([repr((shape, present)).encode(), *parts])).digest()


def xr_type(req: pb.RunFunctionRequest) -> Object:
    fields = req.observed.composite.resource.fields
    return {name: to_python(fields[name]) for name in ("apiVersion", "kind") if name in fields}


def tells_capabilities(req: pb.RunFunctionRequest) -> bool:
    """Whether Crossplane says what it can do, as it does from 2.2 on."""
    return pb.CAPABILITY_CAPABILITIES in req.meta.capabilities


def answers(req: pb.RunFunctionRequest) -> dict[str, Mapping[str, Any]]:
    """Return the answers to requirements, for each kind of requirement that this Crossplane may answer."""
    found: dict[str, Mapping[str, Any]] = {EXTRA: req.extra_resources}
    if not tells_capabilities(req) or pb.CAPABILITY_REQUIRED_RESOURCES in req.meta.capabilities:
        found[RESOURCES] = req.required_resources
    if not tells_capabilities(req) or pb.CAPABILITY_REQUIRED_SCHEMAS in req.meta.capabilities:
        found[SCHEMAS] = req.required_schemas
    return found


def secrets(req: pb.RunFunctionRequest) -> list[Object]:
    """Return the request's Secrets, connection details and credentials, all as Secrets."""
    composed = [*req.observed.resources.values(), *req.desired.resources.values()]
    required = (*req.required_resources.values(), *req.extra_resources.values())
    maps = [each.connection_details for each in (req.observed.composite, *composed)]
    maps += [each.credential_data.data for each in req.credentials.values()]
    # An endpoint or a user's name is no secret, and is often what a message is about.
    details = [
        value.decode(errors="replace")
        for each in maps
        for name, value in each.items()
        if len(value) >= SHORTEST_SECRET and name not in ("address", "endpoint", "host", "port", "username")
    ]
    resources = (*composed, *(item for answer in required for item in answer.items))
    found = [body(each) for each in resources if type_of(each) == ("v1", "Secret")]
    return [*found, {"kind": "Secret", "stringData": dict(zip(details, details, strict=True))}]


def body(resource: pb.Resource) -> Object:
    return to_dict(resource.resource)


def type_of(resource: pb.Resource) -> tuple[str, str]:
    fields = resource.resource.fields
    if "apiVersion" in fields and "kind" in fields:
        return fields["apiVersion"].string_value, fields["kind"].string_value
    return "", ""


def readiness(resource: pb.Resource) -> bool | None:
    return _READINESS.get(resource.ready)


def annotated(resources: Mapping[str, pb.Resource], name: str) -> dict[str, str]:
    """Return the value of an annotation by the key of each resource that has it."""
    found = ((key, fields_at(resources[key].resource, "metadata", "annotations")) for key in resources)
    return dict(sorted((key, fields[name].string_value) for key, fields in found if name in fields))


def unmet_condition(resource: pb.Resource, name: str) -> Object | None:
    """Return the condition of this type, unless it is True."""
    status = fields_at(resource.resource, "status")
    for each in status["conditions"].list_value.values if "conditions" in status else ():
        fields = each.struct_value.fields
        if "type" in fields and fields["type"].string_value == name:
            condition = to_dict(each.struct_value)
            return None if condition.get("status") == "True" else condition
    return None
