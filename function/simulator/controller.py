"""Crossplane's controller of XRs: one reconcile, with its reads and writes in Crossplane's own order."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane import composite, observing
from function.crossplane.composed import CLAIM_LABELS, COMPOSITE_LABEL
from function.crossplane.errors import PipelineError
from function.crossplane.operation import operate
from function.crossplane.pipelines import Pipeline, as_machinery, machinery
from function.crossplane.rendered import Observed, Rendered, condition
from function.crossplane.world import Selector
from function.objects.kubernetes import KEY_ANNOTATION, Ref, annotations, controller_of, meta, with_conditions
from function.objects.values import Object, dig, merged
from function.schemas import managed_fields
from function.simulator import applying
from function.simulator.calls import RecordingWorld, recorded
from function.simulator.changes import Change, change, deletion
from function.simulator.collector import GarbageCollector
from function.simulator.diagnostics import Diagnostic, of_error
from function.simulator.platform import Functions
from function.simulator.store import ObjectStore
from function.simulator.trace import Reconcile
from function.simulator.usages import is_usage

_MANAGER = "crossplane"


class Given(NamedTuple):
    """An XR from a file, of which a person has said what Crossplane would otherwise find out."""

    legacy: bool
    pipeline: Pipeline
    composed: Mapping[str, Ref] | None
    """By key, until the XR has references of its own."""


class _Inputs(NamedTuple):
    """What a reconcile went by. Crossplane watches all of it."""

    xr: Object | None
    composed: Mapping[str, Object]
    reads: list[tuple[Selector, object]]
    writes: int | None
    """Set if a deletion was refused. Then any write may be the one that lets it through."""


class Controller:
    def __init__(
        self, objects: ObjectStore, functions: Functions, collector: GarbageCollector, context: Object
    ) -> None:
        self.given: dict[Ref, Given] = {}
        self._objects, self._functions, self._collector, self._context = objects, functions, collector, context
        self._inputs: dict[Ref, _Inputs] = {}
        self._references: dict[Ref, tuple[object, list[Ref]]] = {}
        self._observed: dict[Ref, tuple[int, tuple[dict[str, Ref], dict[str, Object]]]] = {}

    def fork(self, objects: ObjectStore, collector: GarbageCollector) -> Self:
        other = copy(self)
        other._objects, other._collector = objects, collector
        other.given, other._inputs, other._observed = dict(self.given), dict(self._inputs), dict(self._observed)
        return other

    def refs(self, ref: Ref) -> dict[str, Ref]:
        """Return by key what the XR refers to, as far as it exists and nothing else controls it."""
        return self._observe(ref)[0]

    def composed(self, ref: Ref) -> dict[str, Object]:
        return self._observe(ref)[1]

    def is_due(self, ref: Ref) -> bool:
        """Whether anything that the XR goes by has changed. Before its first reconcile: since the start."""
        objects = self._objects
        if (last := self._inputs.get(ref)) is None:
            return any(map(objects.is_written, (ref, *self._referred(ref, objects.get(ref) or {}))))
        return (
            last.writes not in (None, objects.writes)
            or last.xr != objects.get(ref)
            or last.composed != self.composed(ref)
            or any(objects.select(selector) != found for selector, found in last.reads)
        )

    def reconcile(self, ref: Ref, path: tuple[str, ...]) -> Reconcile:
        done, watch = Reconcile(ref, path), RecordingWorld(self._objects)
        composed, seen = self.composed(ref), None
        try:
            xr = self._prepare(done, composed)
            seen = self._objects.get(ref)
            assert done.observed and done.pipeline
            runners = recorded(self._functions, done.pipeline, done.steps)
            done.rendered = composite.reconcile(done.observed, done.pipeline, runners, watch, self._context)
            self._write(done, xr, done.rendered, composed)
        except PipelineError as failure:
            done.failure = failure
            done.diagnostics.append(of_error("failed", failure, ref))
            applying.mark_failed(self._objects, ref, str(failure), is_fatal=bool(failure.step))
        except FunctionError as error:
            done.error = error
            done.diagnostics.append(of_error("not-run", error, ref))
        if done.failure or done.error:
            seen = self._objects.get(ref)
        is_blocked = any(each.code == "in-use" for each in done.diagnostics)
        self._inputs[ref] = _Inputs(seen, composed, list(watch.reads), self._objects.writes if is_blocked else None)
        done.diagnostics = [replace(each, xr_path=path) for each in done.diagnostics] if path else done.diagnostics
        return done

    def operate(self, operation: Pipeline) -> Reconcile:
        done = Reconcile(Ref.of(operation.definition), pipeline=operation)
        try:
            runners = recorded(self._functions, operation, done.steps)
            done.rendered = operate(operation, runners, self._objects, self._context)
        except PipelineError as failure:
            done.failure = failure
            done.diagnostics.append(of_error("failed", failure, done.ref))
        for key, resource in done.rendered.resources.items() if done.rendered else ():
            applying.apply_operation(self._objects, done, key, resource)
        return done

    def _observe(self, ref: Ref) -> tuple[dict[str, Ref], dict[str, Object]]:
        """Return the XR's references and resources by key. The answer is shared until the next write."""
        objects, given = self._objects, self.given.get(ref)
        if (known := self._observed.get(ref)) and known[0] == objects.writes:
            return known[1]
        refs, composed, xr = {}, {}, objects.get(ref) or {}
        named = given.composed if given else None
        for key, each in named.items() if named is not None else ((None, one) for one in self._referred(ref, xr)):
            live = objects.get(each)
            if live and (dig(controller_of(live), "uid") in (None, meta(xr, "uid")) or each in objects.from_files):
                name = str(annotations(live).get(KEY_ANNOTATION) or "") if key is None else key
                refs[name], composed[name] = each, live
        self._observed[ref] = objects.writes, (refs, composed)
        return refs, composed

    def _referred(self, ref: Ref, xr: Object) -> list[Ref]:
        """Return the XR's resourceRefs. They are cached, since each pass asks several times and they seldom change."""
        entries = machinery(xr, "resourceRefs")
        if not (known := self._references.get(ref)) or known[0] is not entries:
            known = self._references[ref] = entries, list(map(self._objects.scoped, observing.composed_refs(xr)))
        return known[1]

    def _prepare(self, done: Reconcile, composed: Mapping[str, Object]) -> Object:
        """Choose the revision, write that into the XR, and see that the pipeline can run. Return the XR as stored."""
        objects, platform, given = self._objects, self._objects.platform, self.given.get(done.ref)
        xr = objects.get(done.ref) or {}
        xrd = platform.xrd(xr)
        legacy = given.legacy if given else xrd.legacy if xrd else _has_legacy_layout(xr)
        done.observed = Observed(xr, composed, legacy)
        name = machinery(xr, "compositionRef", "name")
        if given and (done.ref not in self._inputs or name in (None, given.pipeline.name)):
            pipeline, chosen = given.pipeline, {}
        else:
            revision, fields = platform.compositions.select(xr, xrd)
            pipeline, chosen = revision.pipeline, as_machinery(fields, legacy) if fields else {}
        done.pipeline, done.observed = pipeline, Observed(merged(xr, chosen), composed, legacy)
        applying.update_xr(objects, done.ref, merged(composite.configuration(xr, pipeline, legacy), chosen), _MANAGER)
        for step in pipeline.steps:
            if platform.installed is not None and step.function_ref.name not in platform.installed:
                raise PipelineError(
                    f"the step {quoted(step.step)} calls the Function {quoted(step.function_ref.name)}, "
                    "which is not installed"
                )
        if platform.enforce and not (given and given.composed is not None):
            self._check_observable(xr, composed)
        return objects.get(done.ref) or {}

    def _check_observable(self, xr: Object, composed: Mapping[str, Object]) -> None:
        platform = self._objects.platform
        for ref in (own := Ref.of(xr), *self._referred(own, xr)):
            if unserved := platform.not_served(ref.api_version, ref.kind):
                raise PipelineError(f"Crossplane cannot read {ref}: {unserved.rule}")
            is_namespaced = platform.is_whole and platform.kind(ref.api_version, ref.kind).namespaced
            if is_namespaced and not ref.namespace and ref is not own:
                raise PipelineError(f"Crossplane cannot read {ref}, which the XR refers to without a namespace")
        if "" in composed:
            raise PipelineError(f"the composed resource {Ref.of(composed[''])} has no annotation {KEY_ANNOTATION}")

    def _write(self, done: Reconcile, xr: Object, rendered: Rendered, observed: Mapping[str, Object]) -> None:
        objects = self._objects
        duplicates = list(applying.duplicates(rendered, observed))
        done.diagnostics += [*applying.crossplane_faults(rendered), *duplicates, *applying.held_back(objects, done, xr)]
        if objects.platform.enforce:
            composite.check_scopes(rendered)
        applying.check_mappable(objects, done, observed)
        refs = self.refs(done.ref)
        if blocked := self._collect(done, {key: refs[key] for key in rendered.deleted}):
            applying.mark_failed(objects, done.ref, f"cannot delete {listed(map(quoted, blocked))}", is_fatal=False)
            return
        self._update_references(done, rendered, refs)
        skipped, manager = {each.key for each in duplicates}, managed_fields.composed_manager(xr)
        verdicts = {
            key: applying.apply_composed(objects, done, xr, key, resource, manager)
            for key, resource in rendered.resources.items()
            if key not in skipped
        }
        refused = [key for key, verdict in verdicts.items() if objects.platform.refuses(verdict)]
        status, message = rendered.xr, f"Unsynced resources: {', '.join(refused)}"
        if refused:
            status = with_conditions(status, condition("Synced", "False", "ReconcileError", message))
        # Crossplane stops at a malformed resource. It applies in random order, so in time it reaches all the others.
        if any(verdicts[key].is_malformed for key in refused):
            applying.mark_failed(objects, done.ref, message, is_fatal=False)
        elif applying.apply_status(objects, done, status["status"]):
            self._publish(done, xr, rendered)
        else:
            done.changes.append(Change("update", None, done.ref, refused=True, xr=done.ref))
            applying.mark_failed(objects, done.ref, "cannot apply composite resource status", is_fatal=False)

    def _collect(self, done: Reconcile, undesired: Mapping[str, Ref]) -> list[str]:
        """Delete what is no longer desired. Return the keys for which that is refused, which ends the reconcile."""
        blocked = []
        # Crossplane's order is random, and it tries again. This one gets there at once.
        for key, ref in sorted(undesired.items(), key=lambda each: not is_usage(each[1])):
            live = self._objects.get(ref) or {}
            if not controller_of(live) and ref not in self._objects.from_files:
                message = "it has no controller reference, so Crossplane forgets it and does not delete it"
                done.diagnostics.append(Diagnostic("uncontrolled", "warning", message, ref, key))
                done.changes.append(replace(deletion(key, live), fate="orphaned", notes=[message], xr=done.ref))
                continue
            self._objects.patch(
                ref, {"metadata": {"labels": dict.fromkeys((COMPOSITE_LABEL, *CLAIM_LABELS))}}, _MANAGER
            )
            refusal = self._collector.refusal(ref, key)
            done.diagnostics += [refusal] if refusal else []
            if refusal and self._objects.platform.enforce:
                done.changes.append(replace(deletion(key, live), notes=[refusal.message], refused=True, xr=done.ref))
                blocked.append(key)
            else:
                done.changes += self._collector.delete(ref, done.ref, key, foreground=True)
        return blocked

    def _update_references(self, done: Reconcile, rendered: Rendered, before: Mapping[str, Ref]) -> None:
        objects, after = self._objects, {key: Ref.of(each) for key, each in rendered.resources.items()}
        if (given := self.given.get(done.ref)) and given.composed is not None:
            self.given[done.ref] = given._replace(composed=None)
            self._observed.pop(done.ref, None)
            for key in (before.keys() & after.keys()) - rendered.abandoned.keys():
                if before[key] != after[key]:  # Its file gave it no name.
                    objects.put(objects.get(before[key]) or {}, after[key])
                    objects.remove(before[key])
        self._collector.track(done.ref, (*before.values(), *after.values()))
        referred = self._referred(done.ref, objects.get(done.ref) or {})
        if not referred or _with_versions(referred) != _with_versions(after.values()):
            applying.update_xr(objects, done.ref, {"spec": rendered.xr["spec"]}, managed_fields.COMPOSITE)
        for key, old in rendered.abandoned.items():
            if found := change(key, old, rendered.resources[key]):
                done.changes.append(replace(found, xr=done.ref))

    def _publish(self, done: Reconcile, xr: Object, rendered: Rendered) -> None:
        """Write the connection Secret, from which a parent reads the XR's details. Only a legacy XR has one."""
        if not (done.observed and done.observed.legacy and done.pipeline and rendered.connection_details):
            return
        xrd = self._objects.platform.xrd(xr)
        allowed = dig(xrd.document, "spec", "connectionSecretKeys") if xrd else None
        secret, is_named = composite.connection_secret(xr, done.pipeline, rendered, allowed or ())
        if is_named and (published := merged(live := self._objects.get(Ref.of(secret)) or {}, secret)) != live:
            self._objects.put(published)


def _with_versions(refs: Iterable[Ref]) -> set[tuple[Ref, str]]:
    return {(each, each.version) for each in refs}


def _has_legacy_layout(xr: Object) -> bool:
    return dig(xr, "spec", "crossplane") is None and machinery(xr, "compositionRef") is not None
