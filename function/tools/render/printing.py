"""Documents and comparisons go to standard output, and all else to standard error. Each action gives its exit code."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import click

from function.call.caller import Call
from function.common import yamlio
from function.common.wording import printable
from function.crossplane.composite import connection_secret
from function.crossplane.errors import PipelineError, RejectedError
from function.crossplane.rounds import Round
from function.fn import Function
from function.like.quirks import BUNDLED
from function.objects.kubernetes import type_of
from function.objects.values import Object, dig
from function.tools.render.compare import compare, on_engine
from function.workspace.definitions import describe
from function.workspace.jobs import Job, Workspace
from function.workspace.remarks import explained, remarks, stood_in
from function.workspace.runners import check_engine


def render(workspace: Workspace, function: Function, *, secret: bool, **include: bool) -> int:
    """Print no document unless every XR renders: a pipe must not take a part for the whole."""
    documents, code = [], 0
    validation = workspace.validation(function)
    try:
        jobs = _jobs(workspace)
    except RejectedError as error:
        if not validation.strict:
            raise
        say(f"Error: {error}")
        return 1
    for label, job in jobs:
        calls: list[Call] = []
        try:
            round_ = job.run(function, partial(_compared, calls))
        except PipelineError as error:
            say(f"Error: {label}{explained(job, error)}")
            code = 1
            continue
        events = [] if include["results"] else [each.message for each in round_.events if each.severity == "Warning"]
        for warning in (*events, *remarks(job, round_), *_differences(calls)):
            say(f"Warning: {label}{warning}")
        for violation in validation.of_round(job.state, round_):
            say(f"{'Error' if validation.strict else 'Warning'}: {label}{violation}")
            code = 1 if validation.strict else code
        documents += round_.documents(**include) + (_secret(workspace, job, round_, label) if secret else [])
    for gap in validation.gaps():
        say(f"Warning: {gap}")
    if not code:
        click.echo(yamlio.dump(documents).encode(), nl=False)  # UTF-8, whatever the locale.
    return code


def compare_engine(workspace: Workspace, function: Function, engine: str) -> int:
    check_engine(function, engine)
    return _compare(workspace, function, f"KCL {engine}", lambda job: (job, on_engine(job, engine)))


def compare_like(workspace: Workspace, function: Function, release: str) -> int:
    def sides(job: Job) -> tuple[Job, Job]:
        return replace(job, wiring=replace(job.wiring, like=release, plain=True)), job

    return _compare(workspace, function, f"Leaving function-kcl {release}", sides)


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def _compare(workspace: Workspace, function: Function, change: str, sides: Callable[[Job], tuple[Job, Job]]) -> int:
    report = []
    for label, job in _jobs(workspace):
        lines = compare(*sides(job), function, _pass_on_prints)
        report += [printable(label.strip()), *lines] if label and lines else lines
    click.echo("\n".join(report) or f"{change} changes nothing.")
    return 1 if report else 0


def _jobs(workspace: Workspace) -> list[tuple[str, Job]]:
    """Return each job, after its name if there are several."""
    jobs = list(workspace.jobs())
    if others := workspace.passed_over():
        say(f"Warning: not rendered, as no Composition is for their type: {describe(others)}")
    steps = {step.step for job in jobs for step in job.pipeline.steps}
    for remark in stood_in(name for name in workspace.wiring.stand_ins if name in steps):
        say(f"Warning: {remark}")
    labels = [f"{describe([each])}: " for each in workspace.subjects()] if len(jobs) > 1 else [""]
    return list(zip(labels, jobs, strict=True))


def _pass_on_prints(call: Call) -> None:
    call.on_print = lambda text: say(text.removesuffix("\n"))


def _compared(calls: list[Call], call: Call) -> None:
    _pass_on_prints(call)
    call.compare = True
    calls.append(call)


def _differences(calls: list[Call]) -> list[str]:
    lines = dict.fromkeys(line for call in calls for line in call.differences)  # A step may be called again.
    return [f"under function-kcl {BUNDLED}, {line}; --like {BUNDLED} answers as it does" for line in lines]


def _secret(workspace: Workspace, job: Job, round_: Round, label: str) -> list[Object]:
    if not job.state:
        return []
    xrd = workspace.catalogue.xrd(*type_of(job.state.xr))
    allowed = dig(xrd.document, "spec", "connectionSecretKeys") if xrd else None
    secret, is_published = connection_secret(job.state.xr, job.pipeline, round_, allowed or ())
    if not is_published or (xrd and not xrd.legacy):
        say(f"Warning: {label}Crossplane writes this Secret only for a legacy XR with a writeConnectionSecretToRef")
    return [secret]
