"""What moving a pipeline's KCL steps to another engine would change."""

from collections.abc import Callable
from dataclasses import replace

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError
from function.common.wording import printable, quoted
from function.fn import Function
from function.objects import structs
from function.objects.diff import ABSENT, diff_by_key, format_changes
from function.objects.values import Object, merged
from function.render.errors import PipelineError
from function.render.job import Job
from function.render.rendered import Rendered
from function.render.runners import KCL, identify


def compare_engine(job: Job, function: Function, engine: str, on_print: Callable[[str], None] | None) -> list[str]:
    """Return the lines of a report, or none if nothing would change."""
    moved = _moved(job, engine)
    _check_installed(function, engine)
    try:
        before = _parts(job.run(function, on_print))
    except PipelineError as error:
        raise FunctionError(f"nothing to compare, since the pipeline fails as it is: {error}") from None
    try:
        after = _parts(moved.run(function, on_print))
    except PipelineError as error:
        return [printable(f"the pipeline would fail: {error}")]
    lines = []
    for name, changes in diff_by_key(before, after).items():
        if changes[0].path:
            lines += [f"{name} would change:", *format_changes(changes)]
        else:
            lines.append(f"{name} would be {'created' if changes[0].old is ABSENT else 'DELETED'}")
    return lines


def _moved(job: Job, engine: str) -> Job:
    pipeline = job.pipeline
    if not any(identify(pipeline, step) == KCL for step in pipeline.steps):
        raise FunctionError(f"{pipeline.path}: no step runs KCL, so there is no engine to compare")
    steps = tuple(
        step.model_copy(update={"input": merged(step.input, {"spec": {"engine": engine}})})
        if identify(pipeline, step) == KCL
        else step
        for step in pipeline.steps
    )
    return replace(job, pipeline=replace(pipeline, steps=steps))


def _check_installed(function: Function, engine: str) -> None:
    """A missing engine must not read as a Composition that the engine rejects."""
    req = fnv1.RunFunctionRequest()
    structs.fill(req.input, {"spec": {"engine": engine, "source": "items = []"}})
    for result in function.run(req).results:
        raise FunctionError(f"--compare-engine: {result.message}")


def _parts(rendered: Rendered) -> Object:
    details = {name: value.decode(errors="backslashreplace") for name, value in rendered.connection_details.items()}
    return {
        rendered.xr["kind"]: rendered.xr,
        "connection details": details,
        "readiness": {key: True for key in rendered.resources if key not in rendered.unready},
        **{f"resource {quoted(key)}": resource for key, resource in rendered.resources.items()},
    }
