"""The tree of an XR's resources through nested XRs, with their readiness, and the root cause of a wait."""

from collections.abc import Iterator
from dataclasses import replace

from function.call.annotations import READY, READY_WHEN
from function.compose.lifecycle.causes import complaint, why_not_ready
from function.explanation.absences import dependencies, why_absent
from function.explanation.answers import TreeNode
from function.explanation.explainer import Explained, Explainer
from function.objects.kubernetes import Ref
from function.objects.values import Object

_REFUSALS = ("refused", "misplaced")


def tree(explainer: Explainer, xr_path: tuple[str, ...] = ()) -> TreeNode:
    """Return an XR as its last reconcile found it. Only a resource that is not ready has its step retraced."""
    explained = explainer.of(reconcile := explainer.latest[xr_path])
    if not (rendered := reconcile.rendered):
        reason = "its pipeline fails" if reconcile.failure else "its pipeline cannot be run here"
        message = explained.scrub(str(reconcile.failure or reconcile.error))
        return TreeNode(xr_path, reconcile.ref, "unready", reason, message)
    resources = {**explained.held, **rendered.deleted, **rendered.resources}
    children = [_child(explained, key, resources[key]) for key in sorted(resources)]
    xr = TreeNode(xr_path, reconcile.ref, "ready" if rendered.ready else "unready", children=children)
    if rendered.ready or rendered.unready or any(each.state == "waiting" for each in children):
        return xr
    return _marked_unready(explained, None, xr) or replace(xr, reason="a step marks it as not ready")


def root_cause(xr: TreeNode) -> TreeNode | None:
    """Return the deepest resource that keeps the XR from being ready. One that only waits for another comes last."""

    def ends(node: TreeNode) -> Iterator[TreeNode]:
        unready = [each for each in node.children if each.state in ("unready", "waiting")]
        yield from (end for each in unready for end in ends(each)) if unready else [node]

    found = ends(xr) if xr.state != "ready" else ()
    return max(found, key=lambda each: (each.state != "waiting", len(each.keys), bool(each.message)), default=None)


def _child(explained: Explained, key: str, resource: Object) -> TreeNode:
    reconcile, keys = explained.reconcile, (*explained.reconcile.path, key)
    assert reconcile.rendered
    needs = sorted({need for step in explained.steps for need in dependencies(step, key)})
    node = TreeNode(keys, Ref.of(resource), "ready", depends_on=needs)
    if key not in reconcile.rendered.resources:
        absence = why_absent(explained, key)
        state = "deleting" if key in reconcile.rendered.deleted else "waiting"
        return replace(node, state=state, reason=absence.message, line=absence.line)  # type: ignore[arg-type]
    last = explained.explainer.latest.get(keys)
    nested = tree(explained.explainer, keys) if last and last.ref.kind == node.ref.kind else None
    node = replace(node, children=nested.children) if nested else node
    if key not in reconcile.rendered.unready:
        return node
    node = replace(node, state="unready")
    for found in reconcile.diagnostics:
        if found.key == key and found.code in _REFUSALS:
            line = explained.line_of(key, tuple(each for each in found.path if isinstance(each, str | int)))
            return replace(node, reason="it is refused", message=explained.scrub(found.message), line=line)
    if nested and nested.state != "ready" and last and not last.error:
        return replace(node, reason=nested.reason, message=nested.message, line=nested.line)
    observed = explained.observed.get(key)
    if observed and not complaint(observed) and (marked := _marked_unready(explained, key, node)):
        return marked
    cause = why_not_ready(observed, _stated(explained, key, READY_WHEN))
    is_by_annotation = cause != why_not_ready(observed)
    line = explained.annotation_line(key, READY_WHEN) if is_by_annotation else None
    return replace(node, reason=explained.scrub(cause.rule), message=explained.scrub(cause.message), line=line)


def _stated(explained: Explained, key: str | None, name: str) -> str:
    items = filter(None, (step.annotated(key, name) for step in reversed(explained.steps)))
    return next((str(each.annotation(name)) for each in items), "")


def _marked_unready(explained: Explained, key: str | None, node: TreeNode) -> TreeNode | None:
    if _stated(explained, key, READY) != "False":
        return None
    return replace(node, reason=f'the annotation {READY} is "False"', line=explained.annotation_line(key, READY))
