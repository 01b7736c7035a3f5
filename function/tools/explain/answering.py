"""Simulates as `render` does, and reads the answer to one question off the trace."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.environment.providers import make_ready
from function.environment.scenario import ControlPlane, Scenario
from function.explanation import readiness
from function.explanation.absences import why_absent
from function.explanation.explainer import Explained, Explainer
from function.explanation.locating import located
from function.fn import Function
from function.objects.fieldpath import EVERY, FieldPath, parse_paths
from function.reports import explanation as text
from function.reports.explanation_json import as_data
from function.workspace import diagnostics
from function.workspace.jobs import Workspace


class Explanation(NamedTuple):
    lines: list[str]
    data: Any
    warnings: list[str]
    is_complete: bool = True


def answer(
    workspace: Workspace, function: Function, resource: str | None, field: str | None, *, settle: bool
) -> Explanation:
    """Explain a field, a resource or the XR. `resource` is a key, after those of the nested XRs that lead to it."""
    path, subject = _field_path(field), workspace.only_subject()
    job = workspace.job(subject)
    scenario = Scenario(ControlPlane(workspace, function), job)
    if settle:
        scenario.settle(make_ready)
    else:
        scenario.reconcile()
    explainer = Explainer(scenario.simulation, subject if workspace.inputs.subject else None)
    found = [
        each
        for reconcile in scenario.latest.values()
        for each in located(scenario.simulation, reconcile, scenario.diagnostics(reconcile))
    ]
    warnings = [
        explainer.of(scenario.latest[each.xr_path]).scrub(diagnostics.describe(each))
        for each in found
        if each.code in ("not-run", "unmet", "engine-fault")
        or (workspace.inputs.validate and diagnostics.is_fault(each))
    ]
    warnings += diagnostics.stood_in(workspace.stood_in)
    if resource is None and path is None:
        cause = readiness.root_cause(tree := readiness.tree(explainer))
        data = {"rootCause": as_data(cause), "tree": as_data(tree)}
        return Explanation(list(text.of_tree(tree, cause)), data, warnings)
    explained, key = _find(explainer, resource)
    return _about(explained, key, path)._replace(warnings=warnings)


def _about(explained: Explained, key: str | None, path: FieldPath | None) -> Explanation:
    reconcile = explained.reconcile
    name = "the XR" if key is None else quoted("/".join((*reconcile.path, key)))
    data: dict[str, Any] = {"xrPath": reconcile.path, "key": key, "absence": None, "failure": None, "fields": []}
    if not reconcile.rendered:
        failure = explained.scrub(str(reconcile.failure or reconcile.error or ""))
        return Explanation(
            [f"{name} is not composed, as the pipeline fails: {failure}"], data | {"failure": failure}, []
        )
    lines: list[str] = []
    absence = why_absent(explained, key) if key is not None and key not in reconcile.rendered.resources else None
    if absence:
        fate = "is about to be deleted" if key in reconcile.rendered.deleted else "is absent"
        lines += [f"{name} {fate}.", *text.indented(text.of_absence(absence))]
    fields = explained.fields(key, path or ()) if not absence or (path and explained.resource(key)) else []
    lines += text.of_field(fields[0]) if len(fields) == 1 else text.of_fields(fields)
    is_doubted = any(write.doubt for each in fields for write in each.writes)
    is_complete = not is_doubted and not (absence and absence.reason == "unknown")
    return Explanation(lines, data | {"absence": as_data(absence), "fields": as_data(fields)}, [], is_complete)


def _find(explainer: Explainer, resource: str | None) -> tuple[Explained, str | None]:
    """Return the XR that has, or lacks, the resource. A key may itself have a `/` in it."""

    def splits(path: tuple[str, ...], rest: str) -> Iterator[tuple[tuple[str, ...], str]]:
        yield path, rest
        for nested in explainer.latest:
            if nested and nested[:-1] == path and rest.startswith(f"{nested[-1]}/"):
                yield from splits(nested, rest.removeprefix(f"{nested[-1]}/"))

    if resource is None:
        return explainer.of(explainer.latest[()]), None
    found = [(explainer.of(explainer.latest[path]), key) for path, key in splits((), resource)]
    return next((each for each in found if each[0].resource(each[1])), found[-1])


def _field_path(field: str | None) -> FieldPath | None:
    if field is None:
        return None
    try:
        paths = parse_paths(field)
    except ValueError as error:
        raise FunctionError(f"--field: {error}") from None
    if len(paths) != 1 or EVERY in paths[0]:
        raise FunctionError("--field takes one path, with no [*]; that of a map or a list lists all that is in it")
    return tuple(segment for segment in paths[0] if segment is not EVERY)
