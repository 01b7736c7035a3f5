"""Calls a pipeline's steps in order, and each one again until its requirements are answered."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.objects import structs
from function.objects.values import Object
from function.render.definitions import Pipeline, Step
from function.render.errors import PipelineError
from function.render.excerpt import locate_failure
from function.render.objects import meta
from function.render.runners import Runner
from function.render.world import Selector, World, read_secret

_MOST_REPEATS = 5  # Crossplane's MaxRequirementsIterations.
_CAPABILITIES = (
    fnv1.CAPABILITY_CAPABILITIES,
    fnv1.CAPABILITY_REQUIRED_RESOURCES,
    fnv1.CAPABILITY_CREDENTIALS,
    fnv1.CAPABILITY_CONDITIONS,
    fnv1.CAPABILITY_REQUIRED_SCHEMAS,
)


class Event(NamedTuple):
    severity: str
    """Normal or Warning."""
    reason: str
    message: str


@dataclass
class Outcome:
    """What the steps said, before Crossplane acts on it."""

    desired: fnv1.State = field(default_factory=fnv1.State)
    context: Object = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    conditions: list[fnv1.Condition] = field(default_factory=list)
    outputs: dict[str, Object] = field(default_factory=dict)


def run_pipeline(
    pipeline: Pipeline, runners: Sequence[Runner], world: World, observed: fnv1.State | None, context: Object
) -> Outcome:
    outcome = Outcome(context=context)
    default_reason = "RunPipelineStep" if observed is None else "ComposeResources"
    for index, (step, runner) in enumerate(zip(pipeline.steps, runners, strict=True)):
        name = f"pipeline step {quoted(step.step)}"
        try:
            rsp = _settle(runner, _first_request(step, world, observed, outcome), world)
        except FunctionError as error:
            raise type(error)(f"{pipeline.path}: {name}: {error}") from None
        for result in rsp.results:
            if result.severity == fnv1.SEVERITY_FATAL:
                message, excerpt = locate_failure(result.message, pipeline, index)
                raise PipelineError(f"{name} returned a fatal result: {message}", excerpt)
            severity = "Normal" if result.severity == fnv1.SEVERITY_NORMAL else "Warning"
            message = f"Pipeline step {quoted(step.step)}: {result.message}"
            outcome.events.append(Event(severity, result.reason or default_reason, message))
        outcome.desired, outcome.context = rsp.desired, structs.to_dict(rsp.context)
        outcome.conditions += rsp.conditions
        if rsp.HasField("output"):
            outcome.outputs[step.step] = structs.to_dict(rsp.output)
    return outcome


def _first_request(step: Step, world: World, observed: fnv1.State | None, so_far: Outcome) -> fnv1.RunFunctionRequest:
    req = fnv1.RunFunctionRequest(observed=observed, desired=so_far.desired)
    structs.fill(req.context, so_far.context)
    if step.input is not None:
        structs.fill(req.input, step.input)
    for credential in step.credentials:
        if credential.source == "Secret" and (secret := credential.secret_ref):
            data = read_secret(world, secret.namespace, secret.name)
            if data is None:
                raise FunctionError(
                    f"the credential {quoted(credential.name)} needs the Secret {secret.namespace}/{secret.name}, "
                    "which was not found"
                )
            req.credentials[credential.name].credential_data.CopyFrom(fnv1.CredentialData(data=data))
    for wanted in step.requirements.required_resources:
        selector = Selector(wanted.api_version, wanted.kind, wanted.namespace, wanted.name, wanted.match_labels)
        _answer_resources(req.required_resources[wanted.requirement_name], world, selector)
    for kind in step.requirements.required_schemas:
        _answer_schema(req.required_schemas[kind.requirement_name], world, kind.api_version, kind.kind)
    req.meta.tag = hashlib.sha256(req.SerializeToString(deterministic=True)).hexdigest()
    req.meta.capabilities.extend(_CAPABILITIES)
    return req


def _settle(runner: Runner, first: fnv1.RunFunctionRequest, world: World) -> fnv1.RunFunctionResponse:
    req, previous = first, fnv1.Requirements()
    for _ in range(_MOST_REPEATS + 1):
        rsp = runner(req)
        if rsp.requirements == previous or any(result.severity == fnv1.SEVERITY_FATAL for result in rsp.results):
            return rsp
        previous = rsp.requirements
        req = fnv1.RunFunctionRequest()
        req.CopyFrom(first)
        req.context.CopyFrom(rsp.context)
        for name, selector in previous.extra_resources.items():
            _answer_resources(req.extra_resources[name], world, _selector(selector))
        for name, selector in previous.resources.items():
            _answer_resources(req.required_resources[name], world, _selector(selector))
        for name, kind in previous.schemas.items():
            _answer_schema(req.required_schemas[name], world, kind.api_version, kind.kind)
    raise PipelineError(f"requirements didn't stabilize after the maximum number of iterations ({_MOST_REPEATS})")


def _selector(wanted: fnv1.ResourceSelector) -> Selector:
    name = wanted.match_name if wanted.HasField("match_name") else None
    return Selector(wanted.api_version, wanted.kind, wanted.namespace, name, dict(wanted.match_labels.labels))


def _answer_resources(answer: fnv1.Resources, world: World, selector: Selector) -> None:
    answer.Clear()
    for match in sorted(world.select(selector), key=lambda match: f"{meta(match, 'namespace')}/{meta(match, 'name')}"):
        structs.fill(answer.items.add().resource, match)


def _answer_schema(answer: fnv1.Schema, world: World, api_version: str, kind: str) -> None:
    answer.Clear()
    if (schema := world.schema(api_version, kind)) is not None:
        structs.fill(answer.openapi_v3, schema)
