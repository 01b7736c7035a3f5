"""Decides how each step runs: in our own engine, built in, or over gRPC. No step is skipped."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.call.caller import Call
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.fn import Function
from function.objects.values import dig
from function.render.builtin import BUILT_IN
from function.render.definitions import Installed, Pipeline, Step
from function.render.objects import type_of

Runner = Callable[[fnv1.RunFunctionRequest], fnv1.RunFunctionResponse]

KCL = "kcl"
_RUNTIME = "render.crossplane.io/runtime"
_TARGET = "render.crossplane.io/runtime-development-target"
_DEFAULT_TARGET = "localhost:9443"
_INPUT_GROUPS = {
    "krm.kcl.dev": KCL,
    "autoready.fn.crossplane.io": "auto-ready",
    "extra-resources.fn.crossplane.io": "extra-resources",
    "environmentconfigs.fn.crossplane.io": "environment-configs",
}
# Crossplane names a dependency after its whole repository, as in crossplane-contrib-function-auto-ready.
_NAME = re.compile(rf"(?:^|function-|crossplane-)({'|'.join(_INPUT_GROUPS.values())})(?:-py|-function)?$")


def runners_for(pipeline: Pipeline, function: Function, on_print: Callable[[str], None] | None) -> list[Runner]:
    """Return a runner for each step, or fail before any has run."""
    return [_runner(pipeline, step, function, on_print) for step in pipeline.steps]


def identify(pipeline: Pipeline, step: Step) -> str | None:
    """Return which of the functions that we can run this step calls: by its input, its package, or else its name."""
    api_version, kind = type_of(step.input or {})
    if kind in ("KCLInput", "KCLRun"):
        return KCL
    if known := _INPUT_GROUPS.get(api_version.partition("/")[0]):
        return known
    package = pipeline.functions.get(step.function_ref.name, Installed()).package
    # A mirror or a fork keeps the last part of the repository.
    if by_package := _named(re.split("[:@]", package.rpartition("/")[2])[0]):
        return by_package
    if api_version or kind:
        return None
    by_name = _named(step.function_ref.name)
    # An image with a KCL program inside is named after that program, so it does not contradict the name.
    return by_name if by_name == KCL or not package else None


def source_candidates(pipeline: Pipeline, step: Step) -> list[Path]:
    """Return where to look for a source that is a path.

    In a cluster it is relative to the server's folder. Here there is no server, and its usual stand-ins are the
    working folder, the Composition's folder, and the root of the repository somewhere above that.
    """
    source = dig(step.input, "spec", "source")
    if not isinstance(source, str) or not source.startswith(("/", ".")):
        return []
    return [folder / source for folder in (pipeline.base, pipeline.path.parent, *pipeline.path.absolute().parents)]


def local_source(pipeline: Pipeline, step: Step) -> Path | None:
    try:
        return next(filter(Path.exists, source_candidates(pipeline, step)), None)
    except OSError:
        return None


def _named(name: str) -> str | None:
    match = _NAME.search(name)
    return match[1] if match else None


def _runner(pipeline: Pipeline, step: Step, function: Function, on_print: Callable[[str], None] | None) -> Runner:
    name = step.function_ref.name
    installed = pipeline.functions.get(name, Installed())
    annotations = {**installed.annotations, **pipeline.annotations}
    runtime, target = annotations.get(_RUNTIME), annotations.get(_TARGET)
    known = identify(pipeline, step)
    if known == KCL and not (target and runtime != "Docker"):
        return partial(_run_kcl, function, local_source(pipeline, step), on_print)
    if known in BUILT_IN and not (target and runtime == "Development"):
        return BUILT_IN[known]
    if known == KCL or runtime == "Development":
        from function.render.remote import call_remote  # gRPC is slow to import.

        return partial(call_remote, str(target or _DEFAULT_TARGET), function.settings.engine.timeout)
    input_type = " ".join(type_of(step.input or {})).strip()
    clue = f"package {quoted(installed.package)}" if installed.package else input_type and f"input {quoted(input_type)}"
    raise FunctionError(
        f"{pipeline.path}: pipeline step {quoted(step.step)} calls {quoted(name)}{clue and f' ({clue})'}, "
        "which is not built in: start it with --insecure, "
        f"and give its Function in FUNCTIONS the annotation {_RUNTIME}: Development "
        f"(and {_TARGET}, unless it listens on {_DEFAULT_TARGET})"
    )


def _run_kcl(
    function: Function, source: Path | None, on_print: Callable[[str], None] | None, req: fnv1.RunFunctionRequest
) -> fnv1.RunFunctionResponse:
    if source:
        req.input.fields["spec"].struct_value["source"] = str(source.absolute())
    return function.run(req, Call(on_print=on_print))
