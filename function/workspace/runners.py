"""Decides how each step runs: in our own engine, built in, over gRPC, in a container, or stood in for."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.call.options import CallOptions
from function.common.errors import FunctionError
from function.common.wording import listed, nearest, quoted
from function.crossplane.builtin import BUILT_IN
from function.crossplane.builtin.stand_in import StandIn
from function.crossplane.pipelines import Pipeline, Step
from function.crossplane.steps import Runner
from function.fn import Function
from function.objects import structs
from function.objects.kubernetes import type_of
from function.objects.values import dig, merged
from function.outcome import Outcome
from function.parity import differences, engine_faults
from function.workspace.containers.images import image_of
from function.workspace.definitions import Installed
from function.workspace.documents import Position
from function.workspace.projects import layout
from function.workspace.projects.base import base_of
from function.workspace.projects.schemas import ProjectSchemas, schemas_for
from function.workspace.projects.stale import check_models
from function.workspace.source_map import SourceMap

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


@dataclass(frozen=True)
class Wiring:
    """What runs a pipeline's steps here, where a cluster would have its installed functions."""

    position: Position | None = None
    """Where the pipeline is written."""
    functions: Mapping[str, Installed] = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    """Set on every Function."""
    base: Path = Path()
    """Where to look first for a source that is a relative path."""
    programs: Mapping[str, Path] = field(default_factory=dict)
    """By a Function's name, the KCL program inside its image."""
    project: layout.Project | None = None
    """Whose embedded functions the steps may call."""
    schemas: Sequence[Path] = ()
    """More CRDs to make the project's models from."""
    models: ProjectSchemas | None = None
    """Where those models have been made already, by another process or function."""
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)
    """By a step's name."""
    like: str | None = None
    """The function-kcl release to answer as, in place of the settings'."""
    engine: str = ""
    """The KCL version for the steps that name none."""
    plain: bool = False
    as_deployed: bool = False
    """Run on models that were written earlier even if they are stale, as a cluster does."""
    kcl_here: bool = False
    """Run KCL in our own engine, also where its Function names a server."""
    audit: bool = False
    """Under `--like`, find where function-kcl's answer is wrong."""
    compare: bool = False
    """Without `--like`, find where function-kcl's answer would differ."""


def runners_for(
    pipeline: Pipeline, wiring: Wiring, function: Function, on_outcome: Callable[[Outcome], None]
) -> list[Runner]:
    """Return a runner for each step, or fail before any has run. `on_outcome` sees how each call of KCL went."""
    names = [step.step for step in pipeline.steps]
    for name in wiring.stand_ins.keys() - names:
        raise FunctionError(f"there is no step {quoted(name)} to stand in for; the nearest is {nearest(name, names)}")
    if wiring.engine or wiring.like or function.settings.like:
        check_engine(function, wiring.engine, wiring.like)
    called = {step.function_ref.name for step in pipeline.steps if _has_no_program(step)}
    replaced = {name: folder for name in called if (folder := function.executor.replacement(name))}
    wiring = replace(wiring, programs={**wiring.programs, **replaced})
    _check_default_source(pipeline, wiring, function)
    return [_runner(pipeline, index, wiring, function, on_outcome) for index in range(len(names))]


def check_engine(function: Function, engine: str, like: str | None = None) -> None:
    """Raise now if an engine is missing, which must not read as a Composition that fails."""
    req = fnv1.RunFunctionRequest()
    structs.fill(req.input, {"spec": {"engine": engine, "manifests": "{kind: List, items: []}"}})
    if failure := function.run(req, CallOptions(like=like)).failure:
        raise FunctionError(*failure.parts)


def may_be_embedded(step: Step, wiring: Wiring) -> bool:
    return _has_no_program(step) and identify(step, wiring) in (None, KCL)


def identify(step: Step, wiring: Wiring) -> str | None:
    """Return which of the functions that we can run this step calls: by its input, its package, or else its name."""
    if _program(step, wiring):
        return KCL
    if _embedded(step, wiring):
        return None
    api_version, kind = type_of(step.input or {})
    if kind in ("KCLInput", "KCLRun"):
        return KCL
    if known := _INPUT_GROUPS.get(api_version.partition("/")[0]):
        return known
    package = _installed(step, wiring).package
    # A mirror or a fork keeps the last part of the repository.
    if by_package := _named(re.split("[:@]", package.rpartition("/")[2])[0]):
        return by_package
    if api_version or kind:
        return None
    by_name = _named(step.function_ref.name)
    # An image with a KCL program inside is named after that program, so it does not contradict the name.
    return by_name if by_name == KCL or not package else None


def source_candidates(step: Step, wiring: Wiring) -> list[Path]:
    """Return where to look for a source that is a path.

    In a cluster it is relative to the server's folder. Here there is no server, and its usual stand-ins are the
    working folder, the Composition's folder, and the root of the repository somewhere above that.
    """
    if _has_no_program(step) and (program := _program(step, wiring)):
        return [program]
    source = dig(step.input, "spec", "source")
    if not isinstance(source, str) or not source.startswith(("/", ".")):
        return []
    folders = (wiring.position.path.parent, *wiring.position.path.absolute().parents) if wiring.position else ()
    return [folder / source for folder in (wiring.base, *folders)]


def _installed(step: Step, wiring: Wiring) -> Installed:
    return wiring.functions.get(step.function_ref.name, Installed())


def _embedded(step: Step, wiring: Wiring) -> layout.Embedded | None:
    return wiring.project.functions.get(step.function_ref.name) if wiring.project else None


def _program(step: Step, wiring: Wiring) -> Path | None:
    """Return the KCL program inside the step's image."""
    embedded = _embedded(step, wiring)
    own = embedded.folder if embedded and embedded.language == layout.KCL else None
    return wiring.programs.get(step.function_ref.name, own)


def _named(name: str) -> str | None:
    match = _NAME.search(name)
    return match[1] if match else None


def _has_no_program(step: Step) -> bool:
    return not dig(step.input, "spec", "source") and not dig(step.input, "spec", "manifests")


def _target(step: Step, wiring: Wiring) -> str | None:
    """Return the address of the step's function, if it is to be called over gRPC."""
    annotations = {**_installed(step, wiring).annotations, **wiring.annotations}
    runtime, target, known = annotations.get(_RUNTIME), annotations.get(_TARGET), identify(step, wiring)
    if known == KCL:
        is_remote = bool(target) and runtime != "Docker" and not wiring.kcl_here
    else:
        is_remote = runtime == "Development" and (bool(target) or not known)
    return str(target or _DEFAULT_TARGET) if is_remote else None


def _check_default_source(pipeline: Pipeline, wiring: Wiring, function: Function) -> None:
    """Refuse several images that each have a default source, as this process has one for them all."""
    images = {
        _installed(step, wiring).package or step.function_ref.name: step.function_ref.name
        for step in pipeline.steps
        if step.step not in wiring.stand_ins and not _program(step, wiring)
        if identify(step, wiring) == KCL and _has_no_program(step) and not _target(step, wiring)
    }
    if len(images) > 1 and function.settings.default_source:
        raise FunctionError(
            f"the functions {listed(map(quoted, images.values()))} each bring their own program, and "
            "FUNCTION_KCL_DEFAULT_SOURCE can be only one; give each its folder with --replace FUNCTION=DIR"
        )


def _runner(
    pipeline: Pipeline, index: int, wiring: Wiring, function: Function, on_outcome: Callable[[Outcome], None]
) -> Runner:
    step = pipeline.steps[index]
    if stand_in := wiring.stand_ins.get(step.step):
        return stand_in
    if target := _target(step, wiring):
        from function.workspace.remote import call_remote  # gRPC is slow to import.

        return partial(call_remote, target, function.settings.engine.timeout)
    known = identify(step, wiring)
    if known == KCL:
        return _kcl_runner(pipeline, index, wiring, function, on_outcome)
    if known:
        return BUILT_IN[known]
    clue = _clue(step, wiring)
    try:
        if runner := in_container(step, wiring, function):
            return runner
        why = "" if _embedded(step, wiring) else ", and no Function names its package"
    except FunctionError as error:
        why = f", and cannot run in a container: {error}"
    raise FunctionError(
        f"pipeline step {quoted(step.step)} calls {quoted(step.function_ref.name)}{clue and f' ({clue})'}, "
        f"which is not built in{why}. "
        "Leave it out with --skip-step, or stand in for it under `steps:` in a test file; "
        f"or start it with --insecure, and give its Function in FUNCTIONS the annotation {_RUNTIME}: Development "
        f"(and {_TARGET}, unless it listens on {_DEFAULT_TARGET})"
    )


def in_container(step: Step, wiring: Wiring, function: Function) -> Runner | None:
    """Start the image of the step's function, unless this command has already. Return None if no image is named."""
    installed = _installed(step, wiring)
    installed = installed._replace(annotations={**installed.annotations, **wiring.annotations})
    if not (image := image_of(step.function_ref.name, installed, wiring.project, function.settings.sources)):
        return None
    if (runtime := installed.annotations.get(_RUNTIME) or "Docker") != "Docker":
        raise FunctionError(f"{_RUNTIME} must be Docker or Development, not {quoted(runtime)}")
    from function.workspace.containers.runtime import container_runner  # Most pipelines need no container.
    from function.workspace.containers.spec import container_spec

    return container_runner(container_spec(image, installed.annotations), function.settings.engine.timeout)


def _clue(step: Step, wiring: Wiring) -> str:
    if embedded := _embedded(step, wiring):
        layout.not_dangling(embedded.folder)
        if not embedded.language and any(embedded.folder.glob("*.k")):
            raise FunctionError(f"{embedded.folder}: a function in KCL needs a kcl.mod; `kcl mod init` writes one")
        return f"{embedded.folder}, written in {embedded.language or 'something other than KCL'}"
    if package := _installed(step, wiring).package:
        return f"package {quoted(package)}"
    if input_type := " ".join(type_of(step.input)).strip():
        return f"input {quoted(input_type)}"
    if wiring.project and wiring.project.functions:
        return f"the functions of {wiring.project.file} are named {listed(wiring.project.functions)}"
    return ""


def _kcl_runner(
    pipeline: Pipeline, index: int, wiring: Wiring, function: Function, on_outcome: Callable[[Outcome], None]
) -> Runner:
    step = pipeline.steps[index]
    source = next(filter(os.path.exists, source_candidates(step, wiring)), None)
    fields = {"source": str(source.absolute())} if source else {}
    if wiring.engine and not dig(step.input, "spec", "engine"):
        fields["engine"] = wiring.engine
    like, base = wiring.like, None
    if wiring.project and _embedded(step, wiring):
        base = base_of(wiring.project, (function.settings.like or None) if like is None else like)
        like = base.like
    supplied = {}
    if source and wiring.project:
        supplied = (wiring.models or schemas_for(function, wiring.project, wiring.schemas)).supplied(source)
    options = CallOptions(plain=wiring.plain, like=like, supplied=supplied)
    source_map = SourceMap(pipeline, index, wiring.position)

    def run(req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
        if fields:
            structs.fill(req.input, merged(step.input, {"spec": fields}))
        outcome = base.run(function, req, options) if base else function.run(req, options)
        outcome = replace(outcome, source_map=source_map)
        if wiring.audit and (fault := engine_faults.find(function, outcome)):
            outcome = replace(outcome, engine_fault=source_map.located(fault))
        if wiring.compare:
            outcome = replace(outcome, differences=differences.find(function, outcome))
        on_outcome(outcome)
        if (program := outcome.execution.program) and not wiring.as_deployed:
            check_models(function, program, wiring.schemas)
        if failure := outcome.failure:
            # An outage says nothing of the Composition.
            raise failure if failure.kind == "outage" else source_map.located(failure)
        return outcome.response

    return run
