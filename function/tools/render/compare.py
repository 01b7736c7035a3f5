"""What answering with another engine, or as function-kcl does, would change in a reconcile."""

from collections.abc import Callable
from dataclasses import replace

import click

from function.common.errors import FunctionError
from function.common.wording import printable, quoted
from function.crossplane.errors import PipelineError
from function.crossplane.rendered import Rendered
from function.fn import Function
from function.objects.diff import ABSENT, diff_by_key
from function.objects.redaction import masked
from function.objects.values import Object, merged
from function.reports.differences import format_changes
from function.tools.render.printing import labelled_jobs, pass_on_prints
from function.workspace.diagnostics import explained
from function.workspace.jobs import Job, Workspace
from function.workspace.runners import KCL, check_engine, identify


def compare_engine(workspace: Workspace, function: Function, engine: str) -> int:
    check_engine(function, engine)
    return _compare(workspace, function, f"KCL {engine}", lambda job: (job, _on_engine(job, engine)))


def compare_like(workspace: Workspace, function: Function, release: str) -> int:
    change = f"Leaving function-kcl {release}"
    return _compare(workspace, function, change, lambda job: (job.with_wiring(like=release, plain=True), job))


def _compare(workspace: Workspace, function: Function, change: str, sides: Callable[[Job], tuple[Job, Job]]) -> int:
    report = []
    for label, job in labelled_jobs(workspace):
        lines = _differences(*sides(job), function)
        report += [printable(label.strip()), *lines] if label and lines else lines
    click.echo("\n".join(report) or f"{change} changes nothing.")
    return 1 if report else 0


def _on_engine(job: Job, engine: str) -> Job:
    """Return the job with every KCL step on this engine, also one that names its own."""
    steps = tuple(
        step.model_copy(update={"input": merged(step.input, {"spec": {"engine": engine}})})
        if identify(step, job.wiring) == KCL
        else step
        for step in job.pipeline.steps
    )
    return replace(job, pipeline=replace(job.pipeline, steps=steps))


def _differences(before: Job, after: Job, function: Function) -> list[str]:
    """Return the lines of a report, or none if nothing would change."""
    if not any(identify(step, before.wiring) == KCL for step in before.pipeline.steps):
        raise FunctionError("no step runs KCL, so there is nothing to compare")
    # A server that a Function names, such as a real function-kcl, is only the old side. As both, it could never differ.
    after = after.with_wiring(kcl_here=True)
    old, new = (_attempt(job, function) for job in (before, after))
    if isinstance(old, str) and isinstance(new, str):
        raise FunctionError(f"nothing to compare, since the pipeline fails both ways: {old}")
    if isinstance(new, str):
        return [f"the pipeline would fail: {new}"]
    lines = []
    if isinstance(old, str):  # A failure changes nothing, so what is observed is what there is.
        lines = [f"the pipeline would no longer fail: {old}"]
        observed = before.state.composed if before.state else {}
        old = {_name(key): new.get(_name(key)) for key in observed} | {
            name: value for name, value in new.items() if not name.startswith("resource ")
        }
    for name, changes in diff_by_key(old, new).items():
        if changes[0].path:
            lines += [f"{name} would change:", *format_changes(changes)]
        else:
            lines.append(f"{name} would be {'created' if changes[0].old is ABSENT else 'DELETED'}")
    return lines


def _attempt(job: Job, function: Function) -> Object | str:
    try:
        return _parts(job.run(function, pass_on_prints))
    except PipelineError as error:
        return printable(explained(job, error))


def _parts(rendered: Rendered) -> Object:
    details = {name: value.decode(errors="backslashreplace") for name, value in rendered.connection_details.items()}
    return {
        rendered.xr["kind"]: rendered.xr,
        "connection details": masked({"kind": "Secret", "data": details})["data"],
        "readiness": {key: True for key in rendered.resources if key not in rendered.unready},
        **{_name(key): masked(resource) for key, resource in rendered.resources.items()},
    }


def _name(key: str) -> str:
    return f"resource {quoted(key)}"
