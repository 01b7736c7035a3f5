"""Puts the recorded request, exactly as it was, to one step."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.recording import Recording
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.builtin import BUILT_IN
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.errors import PipelineError
from function.fn import Function
from function.objects import structs
from function.objects.redaction import holds_digest
from function.outcome import Outcome
from function.settings import Settings
from function.simulator.changes import changes
from function.tools.replay.steps import ReplayedStep
from function.workspace.runners import identify, runners_for


class Replayed(NamedTuple):
    response: pb.RunFunctionResponse | None
    failure: FunctionError | None = None
    """As the server would word it."""
    located: str = ""
    """The same with places in files, and their lines."""
    outcome: Outcome | None = None


def as_recorded(
    recording: Recording, step: ReplayedStep, settings: Settings, engine: str
) -> tuple[ReplayedStep, Settings]:
    """Give the step the recorded release, engine and packages, where no others are asked for."""
    like = settings.like or recording.like
    engine = engine or ("" if like else recording.engine)  # A release names its engine.
    sources = replace(settings.sources, replacements=(*step.packages.items(), *settings.sources.replacements))
    wiring = replace(step.wiring, like=like, engine=engine)
    return replace(step, wiring=wiring), replace(settings, sources=sources)


def run_again(
    recording: Recording, step: ReplayedStep, function: Function, on_print: Callable[[str], None]
) -> Replayed:
    """Raise FunctionError if the call cannot be made, as when an engine is missing or a registry is down."""
    outcomes: list[Outcome] = []

    def on_outcome(outcome: Outcome) -> None:
        if outcome.printed:
            on_print(outcome.printed)
        outcomes.append(outcome)

    req, own = recording.as_request(), step.pipeline.steps[step.index]
    structs.fill(req.input, own.input or {})
    others = {each.step: StandIn() for each in step.pipeline.steps if each is not own}
    runners = runners_for(step.pipeline, replace(step.wiring, stand_ins=others), function, on_outcome)
    try:
        return Replayed(runners[step.index](req), outcome=outcomes[-1] if outcomes else None)
    except PipelineError as error:
        # The recorded files go by their names in the recording's folder, which may be a temporary one.
        folder = "" if step.wiring.position else f"{step.file.parent}/"
        return Replayed(None, outcomes[-1].failure, error.with_excerpt().replace(folder, ""))


def comparison(recording: Recording, replayed: Replayed) -> list[str]:
    """Say how the outcome compares with the recorded one."""
    if replayed.failure and str(replayed.failure) == recording.failure:
        return [f"The call fails as it did at {recording.time}."]
    if recording.dropped:
        desired = replayed.response.desired.resources if replayed.response else ()
        kept = [quoted(key) for key in recording.dropped if key in desired]
        if replayed.response and not kept:
            return [f"The call drops {listed(map(quoted, recording.dropped))}, as it did at {recording.time}."]
        now, then = f"keeps {listed(kept)}" if kept else "fails", f"dropped {listed(map(quoted, recording.dropped))}."
    else:
        now, then = "fails in another way" if replayed.failure else "succeeds", f"failed with: {recording.failure}"
    lines = [f"The call {now}. At {recording.time} it {then}"]
    if holds_digest(recording.request):
        lines.append("Its secret values are digests here, which matters if the program looks into one.")
    return lines


def losses(recording: Recording, step: ReplayedStep, response: pb.RunFunctionResponse) -> list[str]:
    """Say what Crossplane would delete or replace if it acted on the answer."""
    req = recording.as_request()
    observed, desired = (
        {key: structs.to_dict(each.resource) for key, each in state.resources.items()}
        for state in (req.observed, response.desired)
    )
    later = step.pipeline.steps[step.index + 1 :]
    # A recording has only its own step, and the built-in functions compose nothing.
    is_last = step.wiring.position and all(identify(each, step.wiring) in BUILT_IN for each in later)
    asked = {*response.requirements.resources, *response.requirements.extra_resources}
    if asked - {*req.required_resources, *req.extra_resources}:
        unless = ", unless it is desired once the step has the resources that it now requires"
    else:
        unless = "" if is_last else ", unless a later step desires it"
    return [
        f"Warning: Crossplane would {change.action} the resource {quoted(change.key)} "
        f"({change.ref.kind} {change.ref.full_name})".replace(" )", ")")
        + (f", which is observed and not in the answer{unless}" if change.action == "delete" else "")
        + "".join(f"; {note}" for note in change.notes)
        for change in changes(observed, desired)
        if change.action in ("delete", "replace")
    ]
