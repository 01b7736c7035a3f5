"""Calls a pipeline's steps in order, and each one again until its requirements are answered."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.call.input import OWN_PREFIX
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.errors import PipelineError, UnansweredError
from function.crossplane.pipelines import Pipeline, Step
from function.crossplane.rendered import Event
from function.crossplane.world import AnsweredRequirement, Selector, World, read_secret
from function.objects import structs
from function.objects.kubernetes import meta
from function.objects.values import Object

Runner = Callable[[fnv1.RunFunctionRequest], fnv1.RunFunctionResponse]
"""Calls one step's function. One that knows more of a fatal result than its text raises that as a PipelineError."""

_MOST_REPEATS = 5  # Crossplane's MaxRequirementsIterations.
_CAPABILITIES = (
    fnv1.CAPABILITY_CAPABILITIES,
    fnv1.CAPABILITY_REQUIRED_RESOURCES,
    fnv1.CAPABILITY_CREDENTIALS,
    fnv1.CAPABILITY_CONDITIONS,
    fnv1.CAPABILITY_REQUIRED_SCHEMAS,
)


@dataclass
class PipelineResult:
    """What the steps said, before Crossplane acts on it."""

    desired: fnv1.State = field(default_factory=fnv1.State)
    context: Object = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    conditions: list[fnv1.Condition] = field(default_factory=list)
    outputs: dict[str, Object] = field(default_factory=dict)
    requirements: list[AnsweredRequirement] = field(default_factory=list)


def run_steps(
    pipeline: Pipeline, runners: Sequence[Runner], world: World, observed: fnv1.State | None, context: Object
) -> PipelineResult:
    answers = PipelineResult(context=context)
    default_reason = "RunPipelineStep" if observed is None else "ComposeResources"
    for step, runner in zip(pipeline.steps, runners, strict=True):
        fetcher, name = _Fetcher(step, world), f"pipeline step {quoted(step.step)}"
        try:
            rsp = _settle(runner, _first_request(fetcher, observed, answers), fetcher)
        except PipelineError as cause:
            error = PipelineError(f"{name} ", *cause.parts, kind=cause.kind, excerpt=cause.excerpt, key=cause.key)
            error.step, error.requirements = step.step, [*answers.requirements, *fetcher.fetched.values()]
            error.result = cause.result
            raise error from None
        except FunctionError as cause:
            same = UnansweredError if isinstance(cause, UnansweredError) else FunctionError
            raise same(f"{name}: ", *cause.parts, kind=cause.kind) from None
        for result in rsp.results:
            severity = "Normal" if result.severity == fnv1.SEVERITY_NORMAL else "Warning"
            message = f"Pipeline step {quoted(step.step)}: {result.message}"
            answers.events.append(Event(severity, result.reason or default_reason, message))
        answers.desired, answers.context = rsp.desired, structs.to_dict(rsp.context)
        answers.conditions += rsp.conditions
        answers.requirements += fetcher.fetched.values()
        if rsp.HasField("output"):
            answers.outputs[step.step] = structs.to_dict(rsp.output)
    return answers


@dataclass
class _Fetcher:
    step: Step
    world: World
    fetched: dict[str, AnsweredRequirement] = field(default_factory=dict)

    def resources(self, answer: fnv1.Resources, name: str, selector: Selector) -> None:
        found = sorted(self.world.select(selector), key=lambda each: f"{meta(each, 'namespace')}/{meta(each, 'name')}")
        self.fetched[name] = AnsweredRequirement(self.step.step, name, selector, found)
        answer.Clear()
        for match in found:
            structs.fill(answer.items.add().resource, match)

    def schema(self, answer: fnv1.Schema, api_version: str, kind: str) -> None:
        answer.Clear()
        if (schema := self.world.schema(api_version, kind)) is not None:
            structs.fill(answer.openapi_v3, schema)


def _first_request(fetcher: _Fetcher, observed: fnv1.State | None, so_far: PipelineResult) -> fnv1.RunFunctionRequest:
    step = fetcher.step
    req = fnv1.RunFunctionRequest(observed=observed, desired=so_far.desired)
    structs.fill(req.context, so_far.context)
    if step.input is not None:
        structs.fill(req.input, step.input)
    for credential in step.credentials:
        if credential.source == "Secret" and (secret := credential.secret_ref):
            data = read_secret(fetcher.world, secret.namespace, secret.name)
            if data is None:
                raise UnansweredError(
                    f"the credential {quoted(credential.name)} needs the Secret {secret.namespace}/{secret.name}, "
                    "which was not found"
                )
            req.credentials[credential.name].credential_data.CopyFrom(fnv1.CredentialData(data=data))
    for wanted in step.requirements.required_resources:
        selector = Selector(wanted.api_version, wanted.kind, wanted.namespace, wanted.name, wanted.match_labels)
        fetcher.resources(req.required_resources[wanted.requirement_name], wanted.requirement_name, selector)
    for kind in step.requirements.required_schemas:
        fetcher.schema(req.required_schemas[kind.requirement_name], kind.api_version, kind.kind)
    req.meta.tag = secrets.token_hex(32)  # Crossplane's is a hash of the request. It promises only that others differ.
    req.meta.capabilities.extend(_CAPABILITIES)
    return req


def _settle(runner: Runner, first: fnv1.RunFunctionRequest, fetcher: _Fetcher) -> fnv1.RunFunctionResponse:
    req, previous, bootstrap = first, fnv1.Requirements(), dict(fetcher.fetched)
    for _ in range(_MOST_REPEATS + 1):
        rsp = _call(runner, req)
        if rsp.requirements == previous:
            return rsp
        previous, fetcher.fetched = rsp.requirements, dict(bootstrap)
        sent, req = req, fnv1.RunFunctionRequest()
        req.CopyFrom(first)
        for name, selector in sorted(previous.extra_resources.items()):
            fetcher.resources(req.extra_resources[name], name, _selector(selector))
        for name, selector in sorted(previous.resources.items()):
            with _optional_if_internal(name):
                fetcher.resources(req.required_resources[name], name, _selector(selector))
        for name, kind in previous.schemas.items():
            with _optional_if_internal(name):
                fetcher.schema(req.required_schemas[name], kind.api_version, kind.kind)
        if sent is first and req == first:  # The step's own requirements had answered everything.
            return rsp
        req.context.CopyFrom(rsp.context)
    raise PipelineError(
        f"failed: requirements didn't stabilize after the maximum number of iterations ({_MOST_REPEATS})",
        kind="unsettled",
    )


def _optional_if_internal(name: str) -> AbstractContextManager[None]:
    """Make internal requirements optional. They only ask for schemas, and for what is still being deleted."""
    return suppress(UnansweredError) if name.startswith(OWN_PREFIX) else nullcontext()


def _call(runner: Runner, req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
    try:
        rsp = runner(req)
        for result in rsp.results:
            if result.severity == fnv1.SEVERITY_FATAL:
                raise PipelineError(result.message)
    except PipelineError as cause:
        error = PipelineError(
            "returned a fatal result: ", *cause.parts, kind=cause.kind, excerpt=cause.excerpt, key=cause.key
        )
        error.result = str(cause)
        raise error from None
    return rsp


def _selector(wanted: fnv1.ResourceSelector) -> Selector:
    name = wanted.match_name if wanted.HasField("match_name") else None
    return Selector(wanted.api_version, wanted.kind, wanted.namespace, name, dict(wanted.match_labels.labels))
