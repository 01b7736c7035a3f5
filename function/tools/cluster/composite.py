"""Renders an XR against a cluster, where it may exist or not, and Crossplane may manage it or not."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.compose.state import HELD_BACK
from function.crossplane.composite import uid_of
from function.crossplane.errors import PipelineError
from function.crossplane.observing import by_key, composed_refs, observed
from function.crossplane.pipelines import machinery
from function.crossplane.rendered import Observed, Rendered
from function.fn import Function
from function.kube.client import Cluster, each
from function.kube.transport import ApiError
from function.objects.kubernetes import (
    Ref,
    conditions_of,
    content,
    with_metadata,
    without_owner,
)
from function.objects.values import Object, dig, merged
from function.outcome import Outcome
from function.reports.cluster import Report
from function.schemas.xrd import MACHINERY
from function.tools.cluster.desired import Desired, prepare
from function.tools.cluster.inventory import Inventory
from function.tools.cluster.ownership import FIELD_MANAGER, Owner, foreign_controller
from function.tools.live_world import LiveWorld
from function.workspace.diagnostics import explained
from function.workspace.documents import Found
from function.workspace.jobs import Job

_FINALIZER = "composite.apiextensions.crossplane.io"


class Composite:
    """An XR whose pipeline reads from a live cluster, as the source of the desired objects."""

    def __init__(
        self, cluster: Cluster, job: Job, function: Function, report: Report, *, namespace: str, has_xrd: bool
    ) -> None:
        if job.state is None:
            raise FunctionError(
                f"the Operation {quoted(job.pipeline.name)} owns nothing; render it and pass the result to -f"
            )
        self._cluster, self._job, self._function, self._report = cluster, job, function, report
        given = Ref.of(job.state.xr)
        kind = cluster.served(given)
        self._given = job.state.xr
        if kind:
            self._given = with_metadata(job.state.xr, namespace=kind.namespaced and (given.namespace or namespace))
        self._legacy = job.state.legacy
        self._needs_defaults = kind is not None and not has_xrd
        self.ref = Ref.of(self._given)
        self.owner = Owner(self.ref.namespace or namespace, f"{self.ref.full_kind}/{self.ref.name}")
        self._live = cluster.get(self.ref)
        self.uid = uid_of(self._live or self._given)
        if kind and not self._live:
            # With the wrong context or namespace, a diff would otherwise just show no deletions.
            report.note(f"{self.ref} is not in the cluster, so it has no resources of Crossplane's.")

    @property
    def is_managed(self) -> bool:
        """Whether Crossplane reconciles the live XR."""
        finalizers = dig(self._live, "metadata", "finalizers") or []
        return machinery(self._live, "resourceRefs") is not None or _FINALIZER in finalizers

    def for_owner(self, inventory: Inventory) -> Desired:
        """Render for our own applying, with what we applied before as the observed resources."""
        ours = by_key(live for live in inventory.objects().values() if live and not foreign_controller(live))
        xr = self._xr | {"status": (self._xr.get("status") or {}) | inventory.status}
        rendered = self._render(xr, ours, any_scope=True)
        for kind in dict.fromkeys(rendered.resources[key]["kind"] for key in rendered.misplaced):
            self._report.warn(f"{kind} is cluster-scoped, so Crossplane would not let a namespaced XR compose it")
        # The garbage collector deletes an object whose owner does not exist, and the XR need not.
        resources = {key: without_owner(resource, self.uid) for key, resource in rendered.resources.items()}
        return self._desired(replace(rendered, resources=resources))

    def for_crossplane(self) -> tuple[Desired, dict[Ref, Object]]:
        """Return what Crossplane would apply, and the live objects that it would delete."""
        found = filter(None, each(self._cluster.get, composed_refs(self._live or {})))
        rendered = self._render(self._xr, observed(self._live or {}, found), any_scope=False)
        return self._desired(rendered), {Ref.of(live): live for live in rendered.deleted.values()}

    def _render(self, xr: Object, composed: Mapping[str, Object], *, any_scope: bool) -> Rendered:
        state = Observed(xr, composed, self._legacy or dig(self._live, "spec", "resourceRefs") is not None)
        job = replace(self._job, state=state, world=LiveWorld(self._cluster, self._job.world), any_scope=any_scope)
        try:
            rendered = job.run(self._function, self._pass_on_prints)
        except PipelineError as error:
            raise PipelineError(explained(job, error)) from None
        for event in rendered.events:
            if event.severity == "Warning":
                self._report.warn(event.message)
        return rendered

    def _pass_on_prints(self, outcome: Outcome) -> None:
        if outcome.printed:
            self._report.note(outcome.printed)

    def _desired(self, rendered: Rendered) -> Desired:
        placed = [Found(f"the composed resource {quoted(key)}", obj) for key, obj in rendered.resources.items()]
        objects = prepare(self._cluster, placed, self.owner.namespace)
        return Desired(objects, rendered.xr["status"], _unready(rendered), rendered.context.get(HELD_BACK) or ())

    @cached_property
    def _xr(self) -> Object:
        """The XR as it would be if its file were applied. The API server checks its spec and fills in the defaults."""
        xr = _over(self._live, self._given) if self._live else self._given
        if not self._needs_defaults:
            return xr
        try:
            if self._live:
                admitted = self._cluster.set_fields(self.ref, {"/spec": xr["spec"]}, FIELD_MANAGER, dry_run=True)
            else:
                admitted = self._cluster.create(content(xr), FIELD_MANAGER, dry_run=True)
        except ApiError as error:
            if error.code == 404:  # Its namespace may be one that does not exist yet.
                self._report.warn(f"{self.ref} is rendered without its defaults: {error}")
                return xr
            hint = "" if error.is_invalid else "; with --xrd it is checked here instead"
            raise FunctionError(f"{self.ref}: {error}{hint}") from None
        return xr | {"spec": admitted["spec"]} if "spec" in admitted else xr


def _over(live: Object, xr: Object) -> Object:
    """Return the live XR with the file's spec, labels and annotations. Crossplane's own part of spec stays."""
    machinery = {key: value for key, value in (live.get("spec") or {}).items() if key in MACHINERY}
    given = {key: xr["metadata"][key] for key in ("labels", "annotations") if xr["metadata"].get(key)}
    return live | {"metadata": merged(live["metadata"], given), "spec": merged(machinery, xr.get("spec") or {})}


def _unready(rendered: Rendered) -> str:
    if rendered.ready:
        return ""
    failing = [entry for entry in conditions_of(rendered.xr) if entry.get("type") in ("Ready", "DependenciesReady")]
    reasons = [
        entry["message"] for entry in reversed(failing) if entry.get("status") == "False" and entry.get("message")
    ]
    return "; ".join(reasons) or "the pipeline says that the XR is not ready"
