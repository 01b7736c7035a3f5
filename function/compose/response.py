"""Writes what a step composed, or its failure, as a response.

A response starts as a copy of the request's desired state and context. Only the entries that a step changes are written
back.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf.struct_pb2 import Struct

from function.call.input import DEFAULT_TTL, Spec
from function.common.checkpoints import checkpoint
from function.common.errors import FunctionError, TransientError
from function.common.units import format_size
from function.compose.instructions import (
    EXTRA,
    RESOURCES,
    SCHEMAS,
    ConditionEntry,
    Requirement,
    Requirements,
    ResultEntry,
)
from function.compose.request import readiness
from function.compose.state import Draft, State
from function.compose.step import compose
from function.objects.structs import fill
from function.objects.values import Object
from function.settings import Settings

_READY = {True: pb.READY_TRUE, False: pb.READY_FALSE, None: pb.READY_UNSPECIFIED}
_STATUS = {"True": pb.STATUS_CONDITION_TRUE, "False": pb.STATUS_CONDITION_FALSE}
_SEVERITY = {"Normal": pb.SEVERITY_NORMAL, "Warning": pb.SEVERITY_WARNING}


class StepResult(NamedTuple):
    response: pb.RunFunctionResponse
    held: Mapping[str, Object] = {}
    """The resources that are held back, which the response does not have."""
    is_repeatable: bool = True
    """Whether the response holds for every request with the same digest and no aliases."""


def respond(state: State, spec: Spec, items: list[Object], settings: Settings) -> StepResult:
    """Answer with the items applied, or raise FunctionError. The state and the items are changed."""
    compose(state, spec, items)
    rsp = _unchanged(state.req, spec.ttl)
    _write_desired(rsp.desired, state, settings.max_depth, settings.max_response_size)
    _write_fields(rsp.context, state.context, settings.max_depth)
    rsp.conditions.extend(map(_condition, state.instructions.conditions))
    rsp.results.extend(map(_result, state.instructions.events + state.instructions.results))
    if state.instructions.output is not None:
        fill(rsp.output, state.instructions.output, settings.max_depth)
    _write_requirements(rsp, state.instructions.requirements)
    _write_requirements(rsp, state.calls.own)
    return StepResult(rsp, state.withheld, not state.consulted)


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise FunctionError(
            f"the response would be larger than {format_size(limit)} (--max-response-size), "
            "and Crossplane refuses one over 4 MiB; compose fewer or smaller resources",
            kind="limit",
        )


def fatal(req: pb.RunFunctionRequest, error: FunctionError, ttl: float = DEFAULT_TTL) -> pb.RunFunctionResponse:
    """Answer with one fatal result and no change. Crossplane caches failures too, so a passing one gets no TTL."""
    rsp = _unchanged(req, 0 if isinstance(error, TransientError) else ttl)
    message = str(error).encode(errors="backslashreplace").decode()  # Protobuf refuses half a surrogate pair.
    rsp.results.add(severity=pb.SEVERITY_FATAL, message=message, target=pb.TARGET_COMPOSITE)
    return rsp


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
    if state.xr_ready != readiness(desired.composite):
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
    """Add the requirements. With none, leave the field unset: an empty message makes Crossplane call again."""
    for name, wanted in requirements.get(EXTRA, {}).items():
        rsp.requirements.extra_resources[name].CopyFrom(_selector(wanted))
    for name, wanted in requirements.get(RESOURCES, {}).items():
        rsp.requirements.resources[name].CopyFrom(_selector(wanted))
    for name, wanted in requirements.get(SCHEMAS, {}).items():
        rsp.requirements.schemas[name].CopyFrom(pb.SchemaSelector(api_version=wanted.api_version, kind=wanted.kind))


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
