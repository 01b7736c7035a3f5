"""One run of an Operation: no XR, no observed state, and resources that are applied as they stand."""

from collections.abc import Sequence
from dataclasses import replace

from function.common.wording import quoted
from function.crossplane.composed import check_desired
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import Pipeline, RequiredResource, Step, template_path
from function.crossplane.rendered import Rendered, condition
from function.crossplane.steps import Runner, run_steps
from function.crossplane.world import World
from function.objects import structs
from function.objects.kubernetes import meta, type_of
from function.objects.values import Object, dig, merged, non_empty

_WATCHED = "ops.crossplane.io/watched-resource"


def operate(operation: Pipeline, runners: Sequence[Runner], world: World, context: Object) -> Rendered:
    answers = run_steps(operation, runners, world, None, context)
    resources = {key: structs.to_dict(wanted.resource) for key, wanted in sorted(answers.desired.resources.items())}
    references = {}
    for key, resource in resources.items():
        check_desired(key, resource)
        (api_version, kind), namespace, name = type_of(resource), meta(resource, "namespace"), meta(resource, "name")
        if not name:
            raise PipelineError(f"the desired resource {quoted(key)} has no metadata.name; an Operation adds none")
        fields = {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name}
        references["".join(fields.values())] = non_empty(fields)
    status = {
        "appliedResourceRefs": [references[order] for order in sorted(references)],
        "pipeline": [{"step": step, "output": output} for step, output in answers.outputs.items()],
        "conditions": [
            condition("Succeeded", "True", "PipelineSuccess"),
            condition("ValidPipeline", "True", "ValidPipeline"),
            condition("Synced", "True", "ReconcileSuccess"),
        ],
    }
    template = dig(operation.definition, *template_path(operation.definition))
    identity = {
        "apiVersion": operation.definition["apiVersion"],
        "kind": "Operation",
        "metadata": merged(template.get("metadata"), {"name": operation.name}),
    }
    updated = identity | {"status": non_empty(status)}
    return Rendered(template, updated, resources, answers.events, answers.context, answers.requirements)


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
