"""The protobuf side of composing.

A response starts as a copy of the request's desired state and context. Only the entries that a step reads are turned
into Python values, and only those that it changes are written back.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf.struct_pb2 import Struct

from function.call.credentials import SHORTEST_SECRET
from function.call.input import DEFAULT_TTL, KCLInput
from function.common.checkpoints import checkpoint
from function.common.errors import FunctionError, TransientError
from function.common.units import format_size
from function.compose.aliases import NO_ALIASES, Aliases, annotation_of, unmet_condition
from function.compose.calls import Calls
from function.compose.instructions import (
    EXTRA,
    RESOURCES,
    SCHEMAS,
    ConditionEntry,
    Instructions,
    Requirement,
    Requirements,
    ResultEntry,
)
from function.compose.state import Draft, State
from function.compose.step import compose
from function.like.quirks import NO_QUIRKS, Quirks
from function.objects.structs import ANY_DEPTH, fill, to_dict, to_python
from function.objects.values import Object

_READY = {True: pb.READY_TRUE, False: pb.READY_FALSE, None: pb.READY_UNSPECIFIED}
_READINESS = {ready: value for value, ready in _READY.items()}
_STATUS = {"True": pb.STATUS_CONDITION_TRUE, "False": pb.STATUS_CONDITION_FALSE}
_SEVERITY = {"Normal": pb.SEVERITY_NORMAL, "Warning": pb.SEVERITY_WARNING}

V = TypeVar("V")


def respond(
    req: pb.RunFunctionRequest,
    input: KCLInput,
    items: list[Object],
    max_depth: int = ANY_DEPTH,
    quirks: Quirks = NO_QUIRKS,
    warnings: Sequence[str] = (),
    aliases: Aliases = NO_ALIASES,
    held: dict[str, Object] | None = None,
    max_size: int = sys.maxsize,
) -> tuple[pb.RunFunctionResponse, bool]:
    """Answer with the items applied, or raise FunctionError. The items are changed; the request and input are not.

    Also returns whether the answer holds for every request with the same `basis`. Call it within `aliases.answer`.
    `held` receives the resources that are held back, which the response does not have.
    """
    consulted: set[str] = set()
    state = _read(req, aliases, quirks, consulted)
    for warning in warnings:
        state.instructions.warn(warning)
    compose(state, input.spec, items)
    if held is not None:
        held.clear()
        held.update(state.withheld)
    rsp = _unchanged(req, input.spec.ttl)
    _write_desired(rsp.desired, state, max_depth, max_size)
    _write_fields(rsp.context, state.context, max_depth)
    _write_instructions(rsp, state.instructions, max_depth)
    _write_requirements(rsp, state.instructions.requirements)
    _write_requirements(rsp, state.calls.own)
    return rsp, not consulted and aliases is NO_ALIASES


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise FunctionError(
            f"the response would be larger than {format_size(limit)} (--max-response-size), "
            "and Crossplane refuses one over 4 MiB; compose fewer or smaller resources",
            kind="limit",
        )


def basis(req: pb.RunFunctionRequest, aliases: Aliases = NO_ALIASES) -> bytes:
    """Return a digest of all that `_read` and `_unchanged` take from a request, but its tag and what is `consulted`."""
    answered = {kind: sorted(names) for kind, names in _answers(req).items()}
    parts = [message.SerializeToString(deterministic=True) for message in (req.desired, req.context)]
    observed = req.observed.resources
    types = [(key, *_type(observed[key])) for key in sorted(observed)]
    shape = (_xr_type(req), types, answered, list(req.meta.capabilities), aliases is NO_ALIASES)
    present = (req.HasField("desired"), req.HasField("context"), len(parts[0]))
    return hashlib.sha256(b"".join([repr((shape, present)).encode(), *parts])).digest()


def fatal(req: pb.RunFunctionRequest, error: FunctionError, ttl: float = DEFAULT_TTL) -> pb.RunFunctionResponse:
    """Answer with one fatal result and no change. Crossplane caches failures too, so a passing one gets no TTL."""
    rsp = _unchanged(req, 0 if isinstance(error, TransientError) else ttl)
    message = str(error).encode(errors="backslashreplace").decode()  # Protobuf refuses half a surrogate pair.
    rsp.results.add(severity=pb.SEVERITY_FATAL, message=message, target=pb.TARGET_COMPOSITE)
    return rsp


class _Lazy(Mapping[str, V], Generic[V]):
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


def _read(req: pb.RunFunctionRequest, aliases: Aliases, quirks: Quirks, consulted: set[str]) -> State:
    """What is read of the observed state and of the answers to requirements is noted in `consulted`."""

    def read_xr() -> Object:
        consulted.add("xr")
        return _body(req.observed.composite)

    def read_unmet_condition(name: str) -> Object | None:
        consulted.add("xr")
        return unmet_condition(req.observed.composite, name)

    def read_secrets() -> list[Object]:
        consulted.add("secrets")
        return _secrets(req)

    def earlier_annotation(key: str, name: str) -> str | None:
        return annotation_of(req.desired.resources[key], name) if key in req.desired.resources else None

    def answer(found: pb.Resources | pb.Schema) -> Any:
        consulted.add("answers")
        return found.openapi_v3 if isinstance(found, pb.Schema) else [_body(item) for item in found.items]

    context, instructions = _Lazy(req.context.fields, to_python), Instructions(quirks)
    answers = {kind: _Lazy(by_name, answer) for kind, by_name in _answers(req).items()}
    return State(
        xr_type=_xr_type(req),
        read_xr=read_xr,
        read_unmet_condition=read_unmet_condition,
        read_secrets=read_secrets,
        observed=_Lazy(req.observed.resources, _body, partial(consulted.add, "resources")),
        observed_types=_Lazy(req.observed.resources, _type),
        aliases=aliases,
        desired=Draft(_Lazy(req.desired.resources, _body)),
        ready=Draft(_Lazy(req.desired.resources, _readiness)),
        xr=Draft(_Lazy(req.desired.composite.resource.fields, to_python)),
        xr_ready=None if quirks.drops_xr_readiness else _readiness(req.desired.composite),
        context=Draft(context),
        earlier_with=partial(_keys_with, req.desired.resources),
        observed_with=partial(_keys_with, req.observed.resources if aliases.has_records else {}),
        earlier_annotation=earlier_annotation,
        # No Crossplane says that it seeds requirements, but those that do all say what else they can do.
        calls=Calls(context, answers, instructions.requirements, seeded=not _is_silent(req)),
        quirks=quirks,
        instructions=instructions,
    )


def _secrets(req: pb.RunFunctionRequest) -> list[Object]:
    composed = [*req.observed.resources.values(), *req.desired.resources.values()]
    answers = (*req.required_resources.values(), *req.extra_resources.values())
    maps = [each.connection_details for each in (req.observed.composite, *composed)]
    maps += [each.credential_data.data for each in req.credentials.values()]
    # An endpoint or a user's name is no secret, and is often what a message is about.
    details = [
        value.decode(errors="replace")
        for each in maps
        for name, value in each.items()
        if len(value) >= SHORTEST_SECRET and name not in ("address", "endpoint", "host", "port", "username")
    ]
    resources = (*composed, *(item for found in answers for item in found.items))
    secrets = [_body(each) for each in resources if _type(each) == ("v1", "Secret")]
    return [*secrets, {"kind": "Secret", "stringData": dict(zip(details, details, strict=True))}]


def _xr_type(req: pb.RunFunctionRequest) -> Object:
    fields = req.observed.composite.resource.fields
    return {name: to_python(fields[name]) for name in ("apiVersion", "kind") if name in fields}


def _type(resource: pb.Resource) -> tuple[str, str]:
    fields = resource.resource.fields
    if "apiVersion" in fields and "kind" in fields:
        return fields["apiVersion"].string_value, fields["kind"].string_value
    return "", ""


def _body(resource: pb.Resource) -> Object:
    return to_dict(resource.resource)


def _readiness(resource: pb.Resource) -> bool | None:
    return _READINESS.get(resource.ready)


def _keys_with(resources: Mapping[str, pb.Resource], annotation: str) -> list[str]:
    return sorted(key for key in resources if annotation_of(resources[key], annotation) is not None)


def _is_silent(req: pb.RunFunctionRequest) -> bool:
    """Before 2.2, Crossplane does not say what it can do."""
    return pb.CAPABILITY_CAPABILITIES not in req.meta.capabilities


def _answers(req: pb.RunFunctionRequest) -> dict[str, Mapping[str, Any]]:
    answers: dict[str, Mapping[str, Any]] = {EXTRA: req.extra_resources}
    if _is_silent(req) or pb.CAPABILITY_REQUIRED_RESOURCES in req.meta.capabilities:
        answers[RESOURCES] = req.required_resources
    if _is_silent(req) or pb.CAPABILITY_REQUIRED_SCHEMAS in req.meta.capabilities:
        answers[SCHEMAS] = req.required_schemas
    return answers


def _unchanged(req: pb.RunFunctionRequest, ttl: float) -> pb.RunFunctionResponse:
    rsp = pb.RunFunctionResponse()
    rsp.meta.tag = req.meta.tag
    rsp.meta.ttl.FromNanoseconds(round(ttl * 1e9))
    if req.HasField("desired"):
        rsp.desired.CopyFrom(req.desired)
    if req.HasField("context"):
        rsp.context.CopyFrom(req.context)
    return rsp


def _write_desired(desired: pb.State, state: State, max_depth: int, max_size: int) -> None:
    size = 0
    for key, resource in state.desired.written.items():
        checkpoint()
        fill(written := desired.resources[key].resource, resource, max_depth)
        # Resources may share one long string, which each then gets a copy of.
        check_size(size := size + written.ByteSize(), max_size)
    for key in state.desired.removed:
        del desired.resources[key]
    for key, ready in state.ready.written.items():
        if key in state.desired:
            desired.resources[key].ready = _READY[ready]
    _write_fields(desired.composite.resource, state.xr, max_depth)
    if state.xr_ready != _readiness(desired.composite):
        desired.composite.ready = _READY[state.xr_ready]
    if state.instructions.connection_details:
        desired.composite.connection_details.update(state.instructions.connection_details)


def _write_fields(struct: Struct, draft: Draft[Any], max_depth: int) -> None:
    if draft.written:
        changes = Struct()
        fill(changes, draft.written, max_depth)
        for name in draft.written:
            struct.fields[name].CopyFrom(changes.fields[name])
    for name in draft.removed:
        del struct.fields[name]


def _write_requirements(rsp: pb.RunFunctionResponse, requirements: Requirements) -> None:
    """Touch `rsp.requirements` only to add one: an empty message makes Crossplane call again."""
    for name, wanted in requirements.get(EXTRA, {}).items():
        rsp.requirements.extra_resources[name].CopyFrom(_selector(wanted))
    for name, wanted in requirements.get(RESOURCES, {}).items():
        rsp.requirements.resources[name].CopyFrom(_selector(wanted))
    for name, wanted in requirements.get(SCHEMAS, {}).items():
        rsp.requirements.schemas[name].CopyFrom(pb.SchemaSelector(api_version=wanted.api_version, kind=wanted.kind))


def _write_instructions(rsp: pb.RunFunctionResponse, instructions: Instructions, max_depth: int) -> None:
    rsp.conditions.extend(map(_condition, instructions.conditions))
    rsp.results.extend(map(_result, instructions.events + instructions.remarks))
    if instructions.output is not None:
        fill(rsp.output, instructions.output, max_depth)


def _selector(selector: Requirement) -> pb.ResourceSelector:
    return pb.ResourceSelector(
        api_version=selector.api_version,
        kind=selector.kind,
        namespace=selector.namespace or None,
        match_name=selector.name or None,
        match_labels=None if selector.name else pb.MatchLabels(labels=selector.match_labels),
    )


def _condition(entry: ConditionEntry) -> pb.Condition:
    condition = entry.condition
    return pb.Condition(
        type=condition.type,
        status=_STATUS.get(condition.status, pb.STATUS_CONDITION_UNKNOWN),
        reason=condition.reason,
        message=condition.message,
        target=_target(entry.target),
    )


def _result(entry: ResultEntry) -> pb.Result:
    event = entry.event
    return pb.Result(
        severity=_SEVERITY[event.type], reason=event.reason, message=event.message, target=_target(entry.target)
    )


def _target(name: str) -> pb.Target:
    return pb.TARGET_COMPOSITE_AND_CLAIM if name == "CompositeAndClaim" else pb.TARGET_COMPOSITE
