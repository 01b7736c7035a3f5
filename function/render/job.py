"""Everything that one render needs, loaded once. `dataclasses.replace` makes the next round's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.fn import Function
from function.objects.values import Object
from function.render.composite import render_xr
from function.render.definitions import Pipeline, check_match, is_operation, load_composition, load_operation, load_xr
from function.render.objects import Origin, read_objects, read_one
from function.render.operation import render_operation, watching
from function.render.rendered import Rendered
from function.render.schemas import read_openapi
from function.render.world import FileWorld, World, by_key
from function.render.xrd import load_xrd


@dataclass(frozen=True)
class Job:
    pipeline: Pipeline
    xr: Object | None
    """None for an Operation."""
    world: World
    context: Object = field(default_factory=dict)
    legacy: bool = False

    def run(self, function: Function, on_print: Callable[[str], None] | None = None) -> Rendered:
        if self.xr is None:
            return render_operation(self.pipeline, self.world, function, self.context, on_print)
        return render_xr(self.xr, self.pipeline, self.world, function, self.context, self.legacy, on_print)


@dataclass(frozen=True)
class Inputs:
    """What the user gave for one render, on the command line or in a test."""

    subject: Origin
    """The XR or the Operation."""
    composition: Path | None = None
    functions: Path | None = None
    xrd: Path | None = None
    annotations: Mapping[str, str] = field(default_factory=dict)
    context: Object = field(default_factory=dict)
    context_files: Mapping[str, Path] = field(default_factory=dict)
    credentials: Sequence[Origin] = ()
    observed: Sequence[Origin] = ()
    required: Sequence[Origin] = ()
    schemas: Sequence[Path] = ()
    watched: Origin | None = None
    base: Path = Path()
    """Where to look first for a source that is a relative path."""

    def paths(self) -> list[Path]:
        single = (self.subject, self.composition, self.functions, self.xrd, self.watched)
        many = (*self.context_files.values(), *self.credentials, *self.observed, *self.required, *self.schemas)
        return [path for path in (*single, *many) if isinstance(path, Path)]


def load_job(inputs: Inputs) -> Job:
    """Read and check every file. The job's world holds the resources in them."""
    subject = load_xr(inputs.subject)
    others = [resource for path in (*inputs.required, *inputs.credentials) for _, resource in read_objects(path)]
    openapi = [document for path in inputs.schemas for document in read_openapi(path)]
    if is_operation(subject):
        job = _operation_job(inputs, FileWorld({}, others, openapi))
    else:
        job = _xr_job(inputs, subject, FileWorld({}, others, openapi))
    from_files = {
        key: yamlio.parse_one(yamlio.read_text(file), str(file)) for key, file in inputs.context_files.items()
    }
    pipeline = replace(job.pipeline, annotations=inputs.annotations, base=inputs.base)
    return replace(job, pipeline=pipeline, context=from_files | inputs.context)


def _xr_job(inputs: Inputs, xr: Object, world: FileWorld) -> Job:
    if not inputs.composition:
        raise FunctionError(f"{inputs.subject}: an XR needs its Composition as the next argument")
    if inputs.watched:
        raise FunctionError(f"{inputs.subject}: this is an XR, and only an Operation has a watched resource")
    composition = load_composition(inputs.composition, inputs.functions)
    check_match(xr, composition, inputs.subject)
    xrd = load_xrd(inputs.xrd, xr) if inputs.xrd else None
    if xrd:
        xr = xrd.admit(xr, inputs.subject)
    observed = by_key(xr, (found for path in inputs.observed for found in read_objects(path)))
    world = replace(world, composed=observed, others=[xr, *world.others])
    return Job(composition, xr, world, legacy=bool(xrd and xrd.legacy))


def _operation_job(inputs: Inputs, world: FileWorld) -> Job:
    if not isinstance(inputs.subject, Path):
        raise FunctionError(f"{inputs.subject}: an Operation must be in a file of its own")
    if (inputs.composition and inputs.functions) or inputs.observed or inputs.xrd:
        raise FunctionError(f"{inputs.subject}: an Operation takes no Composition, XRD or observed resources")
    # On the command line, an Operation's FUNCTIONS stand where an XR's COMPOSITION does.
    operation = load_operation(inputs.subject, inputs.functions or inputs.composition)
    if not inputs.watched:
        return Job(operation, None, world)
    watched = read_one(inputs.watched)
    return Job(watching(operation, watched), None, replace(world, others=[*world.others, watched]))
