"""What a person should know of a round, or of its failure, beside the documents that it gives."""

from collections.abc import Iterable, Iterator

from function.call.input import OWN_PREFIX
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.composite import misplacement
from function.crossplane.errors import PipelineError
from function.crossplane.rounds import Round
from function.crossplane.world import Requirement, Selector, Store
from function.objects.kubernetes import Ref, labels, meta
from function.objects.values import Object
from function.workspace.jobs import Job


def stood_in(steps: Iterable[str]) -> list[str]:
    return [f"the step {quoted(name)} was stood in for: its function did not run" for name in steps]


def remarks(job: Job, round_: Round) -> Iterator[str]:
    yield from _unmet(job, round_.requirements)
    for key in round_.misplaced:
        yield f"Crossplane would fail: {misplacement(key, round_.resources[key])}"
    for key, field, culprits in round_.stripped:
        yield f"Crossplane would drop all {field} of {quoted(key)}, since {listed(culprits)} is not a string"
    for key, resource in round_.abandoned.items():
        yield f"{quoted(key)} changes its kind, and Crossplane would leave the old {resource['kind']} behind"
    for key, resource in round_.deleted.items():
        name = f"{resource['kind']} {Ref.of(resource).full_name}".rstrip()
        yield f"Crossplane would delete the resource {quoted(key)} ({name}), which is observed and no longer desired"


def explained(job: Job | None, error: FunctionError) -> str:
    """Return the message, the program's lines that it names, and the requirements that had found nothing."""
    details = [*error.excerpt, *_unmet(job, error.requirements)] if job and isinstance(error, PipelineError) else []
    return "\n  ".join([str(error), *details])


def _unmet(job: Job, requirements: Iterable[Requirement]) -> Iterator[str]:
    """Say, for each requirement that found nothing, what was asked for and how the nearest fixture differs."""
    for step, name, selector, found in requirements:
        if found or name.startswith(OWN_PREFIX):  # Those are the function's own questions.
            continue
        asked = f"pipeline step {quoted(step)} requires {quoted(name)}, {_wanted(selector)}, and there is none"
        fixtures = job.world.objects() if isinstance(job.world, Store) else []
        near = [(list(_differences(selector, each)), each) for each in fixtures if _is_near(selector, each)]
        if not near:
            yield f"{asked}; no {selector.kind} was given"
            continue
        differences, nearest = min(near, key=lambda pair: len(pair[0]))
        yield f"{asked}; the nearest is {nearest['kind']} {Ref.of(nearest).full_name}, {listed(differences, ' and ')}"


def _wanted(selector: Selector) -> str:
    labelled = listed(f"{key}={value}" for key, value in sorted(selector.labels.items()))
    which = f" named {quoted(selector.name)}" if selector.name is not None else labelled and f" labelled {labelled}"
    where = selector.namespace and f" in the namespace {selector.namespace}"
    return f"a {selector.api_version} {selector.kind}{which}{where}"


def _is_near(selector: Selector, fixture: Object) -> bool:
    return fixture["kind"].lower() == selector.kind.lower() or meta(fixture, "name") == selector.name


def _differences(selector: Selector, fixture: Object) -> Iterator[str]:
    for field, wanted in (("apiVersion", selector.api_version), ("kind", selector.kind)):
        if fixture[field] != wanted:
            yield f"whose {field} is {fixture[field]}"
    namespace = meta(fixture, "namespace")
    if namespace != selector.namespace and (selector.namespace or selector.name is not None):
        yield f"which is in the namespace {namespace}" if namespace else "which has no namespace"
    if selector.name is not None:
        if meta(fixture, "name") != selector.name:
            yield "which has another name"
        return
    for key, wanted in sorted(selector.labels.items()):
        if (value := labels(fixture).get(key)) != wanted:
            yield f"which lacks the label {key}" if value is None else f"whose label {key} is {quoted(value)}"
