"""Adds the diagnostics that concern a user's own files to a reconcile's, and words them all."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from function.call.input import OWN_PREFIX
from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.errors import PipelineError
from function.crossplane.rendered import Rendered
from function.crossplane.world import AnsweredRequirement, Selector, Store, World
from function.like.quirks import BUNDLED
from function.objects.kubernetes import Ref, labels, meta
from function.objects.values import Object
from function.outcome import Outcome
from function.schemas.xrd import Xrd
from function.simulator.diagnostics import Diagnostic, of_error
from function.simulator.trace import Reconcile
from function.workspace.jobs import Job

FAULTS = ("refused", "pruned", "misplaced", "stripped", "no-key", "duplicate")
"""The codes for output that a cluster would refuse or damage."""


def of_reconcile(reconcile: Reconcile, world: World) -> list[Diagnostic]:
    """Return the simulator's diagnostics, with those that are about the user's own files."""
    unmet = list(_unmet(world, reconcile.failure.requirements)) if reconcile.failure else []
    found = [
        replace(each, excerpt=(*each.excerpt, *unmet)) if each.code == "failed" else each
        for each in reconcile.diagnostics
    ]
    found += of_rendered(reconcile.rendered, world) if reconcile.rendered else []
    outcomes = [step.outcome for step in reconcile.steps if step.outcome]
    found += engine_faults(outcomes)
    for line in dict.fromkeys(line for each in outcomes for line in each.differences):  # A step may be called again.
        message = f"under function-kcl {BUNDLED}, {line}; --like {BUNDLED} answers as it does"
        found.append(Diagnostic("differs", "warning", message))
    return [replace(each, xr_path=reconcile.path) for each in found] if reconcile.path else found


def of_rendered(rendered: Rendered, world: World) -> list[Diagnostic]:
    """Return the requirements that found nothing, and the observed resources that would be deleted."""
    deleted = "Crossplane would delete it, as it is observed and no longer desired"
    return [
        *(Diagnostic("unmet", "warning", message) for message in _unmet(world, rendered.requirements)),
        *(Diagnostic("deleted", "warning", deleted, Ref.of(each), key) for key, each in rendered.deleted.items()),
    ]


def engine_faults(outcomes: Iterable[Outcome | None]) -> list[Diagnostic]:
    """Return where function-kcl's answer, which `--like` asked for, is wrong. Only an audited call tells."""
    faults = {str(fault): fault for each in outcomes if each and (fault := each.engine_fault)}
    return [replace(of_error("engine-fault", fault, None), severity="warning") for fault in faults.values()]


def warning_events(reconcile: Reconcile) -> list[Diagnostic]:
    events = reconcile.rendered.events if reconcile.rendered else []
    return [
        Diagnostic("event", "warning", each.message, xr_path=reconcile.path)
        for each in events
        if each.severity == "Warning"
    ]


def refusals_of(xrd: Xrd) -> list[str]:
    from function.schemas.definitions import xrd_violations  # A render with no XRD does not load it.

    return [f"{xrd.place}: a cluster would refuse the XRD: {each}" for each in xrd_violations(xrd.document)]


def is_fault(found: Diagnostic) -> bool:
    """Whether validation fails on it."""
    return found.code in FAULTS or found.code == "failed"


def describe(found: Diagnostic) -> str:
    nested = f"in the nested XR {quoted('/'.join(found.xr_path))}: " if found.xr_path else ""
    if found.code == "not-run":
        return f"{nested}it is not reconciled here: {found.message}"
    subject = f"{found.subject}: " if found.resource and found.code != "failed" else ""
    held = " (once it is no longer held back)" if found.held else ""
    return "\n  ".join([f"{nested}{subject}{found.message}{held}", *found.excerpt])


def stood_in(steps: Iterable[str]) -> list[str]:
    return [f"the step {quoted(name)} was stood in for: its function did not run" for name in steps]


def explained(job: Job, error: FunctionError) -> str:
    """Return the message, the program's lines that it names, and the requirements that had found nothing."""
    details = [*error.excerpt, *_unmet(job.world, error.requirements)] if isinstance(error, PipelineError) else []
    return "\n  ".join([str(error), *details])


def _unmet(world: World, requirements: Iterable[AnsweredRequirement]) -> Iterator[str]:
    """Say, for each requirement that found nothing, what was asked for and how the nearest fixture differs."""
    for step, name, selector, found in requirements:
        if found or name.startswith(OWN_PREFIX):  # Those are the function's own questions.
            continue
        asked = f"pipeline step {quoted(step)} requires {quoted(name)}, {_wanted(selector)}, and there is none"
        fixtures = world.objects() if isinstance(world, Store) else []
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
