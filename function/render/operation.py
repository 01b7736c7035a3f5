"""One run of an Operation: no XR, no observed state, and resources that are applied as they stand."""

from collections.abc import Callable
from dataclasses import replace

from function.common.wording import quoted
from function.fn import Function
from function.objects import structs
from function.objects.values import Object, dig, merged
from function.render.composed import check_desired
from function.render.definitions import Pipeline, RequiredResource, Step
from function.render.errors import PipelineError
from function.render.objects import meta, type_of
from function.render.pipeline import run_pipeline
from function.render.rendered import Rendered, condition
from function.render.runners import runners_for
from function.render.world import World

_WATCHED = "ops.crossplane.io/watched-resource"


def render_operation(
    operation: Pipeline, world: World, function: Function, context: Object, on_print: Callable[[str], None] | None
) -> Rendered:
    outcome = run_pipeline(operation, runners_for(operation, function, on_print), world, None, context)
    resources = {key: structs.to_dict(wanted.resource) for key, wanted in sorted(outcome.desired.resources.items())}
    references = {}
    for key, resource in resources.items():
        check_desired(key, resource)
        (api_version, kind), namespace, name = type_of(resource), meta(resource, "namespace"), meta(resource, "name")
        if not name:
            raise PipelineError(f"the desired resource {quoted(key)} has no metadata.name; an Operation adds none")
        fields = {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name}
        references["".join(fields.values())] = {field: value for field, value in fields.items() if value}
    status = {
        "appliedResourceRefs": [references[order] for order in sorted(references)],
        "pipeline": [{"step": step, "output": output} for step, output in outcome.outputs.items()],
        "conditions": [
            condition("Succeeded", "True", "PipelineSuccess"),
            condition("ValidPipeline", "True", "ValidPipeline"),
            condition("Synced", "True", "ReconcileSuccess"),
        ],
    }
    template = dig(operation.definition, *operation.spec_path[:-1])
    identity = {
        "apiVersion": operation.definition["apiVersion"],
        "kind": "Operation",
        "metadata": merged(template.get("metadata"), {"name": meta(operation.definition, "name")}),
    }
    updated = identity | {"status": {field: value for field, value in status.items() if value}}
    return Rendered(template, updated, resources, outcome.events, outcome.context)


def watching(operation: Pipeline, watched: Object) -> Pipeline:
    """Make every step require the resource whose change started a WatchOperation."""
    wanted = RequiredResource.model_validate(
        {
            "requirementName": _WATCHED,
            "apiVersion": watched["apiVersion"],
            "kind": watched["kind"],
            "namespace": meta(watched, "namespace"),
            "name": meta(watched, "name"),
        }
    )

    def requiring(step: Step) -> Step:
        required = {"required_resources": [*step.requirements.required_resources, wanted]}
        return step.model_copy(update={"requirements": step.requirements.model_copy(update=required)})

    return replace(operation, steps=tuple(map(requiring, operation.steps)))
