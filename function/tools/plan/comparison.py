"""Reads one XR's plan off its traces on both sides: the changes, what fails, and what cannot be told."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from function.common.wording import listed, quoted
from function.crossplane.observing import claim_ref, composed_refs
from function.crossplane.pipelines import Step
from function.objects import diff
from function.objects.fieldpath import format_path, value_at
from function.objects.kubernetes import Ref, content, is_being_deleted, meta
from function.objects.redaction import holds_digest, masked, scrubbed
from function.objects.values import Object, dig
from function.schemas import apiserver, managed_fields
from function.schemas.violations import Violation
from function.schemas.xrd import MACHINERY
from function.simulator.admission import REDACTED
from function.simulator.changes import Change
from function.simulator.diagnostics import Diagnostic
from function.simulator.plans import ObjectPlan
from function.simulator.trace import Reconcile
from function.tools.plan.differences import differences, xr_difference
from function.tools.plan.reach import Reach, is_synced
from function.tools.plan.requirements import named_kinds
from function.tools.plan.sides import Side, own_spec, refusal
from function.tools.plan.xr_traces import XrTrace
from function.workspace.snapshots import Snapshot

_SHOWN_CODES = ("undecided", "duplicate", "unchecked", "pruned", "stripped", "policy")
_MANY_RECONCILES = 8  # Reconciles of one XR, in a simulation that does not converge.


@dataclass(frozen=True)
class Comparison:
    reach: Reach
    live: Object | None
    composed: Mapping[str, Object]
    """The XR's resources as they are."""
    old: XrTrace
    new: XrTrace
    required: set[str]
    """The kinds of the objects that the edit changes, and that the XR may require."""

    @property
    def is_migration(self) -> bool:
        """Whether the edit takes away the steps that are skipped."""
        return bool(self._skipped(self.old)) and not self._skipped(self.new)

    def fill(self, plan: ObjectPlan, *, saw_secret: bool, must_run: bool) -> None:
        plan.is_answered = bool(self.new.answered.rendered)
        plan.changes += self._own_changes()
        given = self.reach.new.xrs.get(self.new.ref)
        if given and self.live and not {*composed_refs(self.live)} <= {*composed_refs(given)}:
            plan.doubt("it overwrites resourceRefs, so Crossplane may lose track of its resources; leave that out")
        doubt = "; it reads a redacted value, which may be the cause" if saw_secret else ""
        if self.old.reconciles and (failure := self._failure(self.old.reconciles[0])) and is_synced(self.live):
            plan.doubt(f"the old Composition fails here, though not in the cluster: {failure}{doubt}")
            return
        plan.changes += differences(self.composed, self.old, self.new)
        if self.live:
            # Where resources come, go or are refused, the XR's readiness follows from what is shown already.
            is_steady = all(each.action == "update" and not each.refused for each in plan.changes)
            plan.changes += filter(None, [xr_difference(self.old, self.new, with_readiness=is_steady)])
        self._add_failures(plan, doubt)
        self._add_gaps(plan, must_run=must_run)
        self._add_resources_diagnostics(plan)
        self._add_old_deletions(plan)

    def add_eventual(self, plan: ObjectPlan, old: XrTrace, new: XrTrace) -> None:
        """Add what goes only once the new resources are ready. A made-up status says little, so nothing else counts."""
        known = {each.key for each in plan.changes if each.action in ("delete", "replace")}
        for each in differences(self.composed, old, new) if new.gone.keys() - self.new.gone.keys() else ():
            if each.action in ("delete", "replace") and each.key not in known:
                plan.changes.append(replace(each, notes=["once the new resources are ready", *each.notes]))

    def _own_changes(self) -> Iterator[Change]:
        """Yield what the documents do to the XR itself."""
        ref, old, new = self.new.ref, self.reach.old, self.reach.new
        before, after = old.xrs.get(ref, self.live), new.xrs.get(ref, self.live)
        if before and new.is_deleted(ref) and not is_being_deleted(before):
            left = self.new.xr
            refused = left is not None and not is_being_deleted(left) and meta(left, "uid") == meta(before, "uid")
            yield Change("delete", None, ref, notes=["a Usage protects it"] if refused else (), refused=refused)
            return
        if after and not before:
            yield Change("create", None, ref, new=after)
        if not before or not after or (ref not in new.xrs and ref.group_kind not in self.reach.edited_kinds):
            return
        served = (
            each for each in _versions_in_use(before, new.snapshot) if not old.platform.not_served(each, ref.kind)
        )
        if gone := [refusal(found) for each in served if (found := new.platform.not_served(each, ref.kind))]:
            yield Change("update", None, ref, notes=["it is written in a version that goes", *gone], refused=True)
        before, after = old.as_reconciled(before), new.as_reconciled(after)
        fields = diff.diff(*(masked(content(each) | {"apiVersion": ""}) for each in (before, after)))
        if ref not in new.xrs:  # A new default shows in what the pipeline makes of it.
            fields = [
                each for each in fields if each.new is diff.ABSENT and each.path[1:2] and each.path[1] not in MACHINERY
            ]
        if fields:
            notes = [] if ref in new.xrs else ["the XRD no longer has this, so the API server prunes it"]
            yield Change("update", None, ref, notes=notes, known_fields=fields)
        known = {(each.path, each.rule) for each in _violations(old, before)}
        if broken := [each for each in _violations(new, after) if (each.path, each.rule) not in known]:
            notes = ["the XR breaks a rule of the new XRD", *(scrubbed(refusal(each), after) for each in broken)]
            yield Change("update", None, ref, notes=notes, refused=True)

    def _add_failures(self, plan: ObjectPlan, doubt: str) -> None:
        old, new = self._failure(self.old.last), self._failure(self.new.last)
        if not self.new.xr:  # It is deleted.
            return
        # A made-up XR may be one that nobody would write.
        if old and new and (self.reach.new.snapshot.is_made_up or _cause(self.old) == _cause(self.new)):
            plan.warn(f"it fails today, and would still: {new}")
        elif new and (failure := self.new.last.failure):
            today = "it fails today, and would for another reason: " if old else ""
            plan.fail(f"{today}{new}{doubt}", location=failure.location)
        elif old and self.new.answered.rendered and not self.new.refused:
            plan.changes.append(Change("update", None, plan.ref, notes=["it fails today, and would no longer"]))
        if _never_converges(self.new) and _never_converges(self.old):
            plan.warn("its resources change in every reconcile today, and would still")
        elif _never_converges(self.new):
            plan.doubt("its resources do not converge: they change in every reconcile")

    def _add_gaps(self, plan: ObjectPlan, *, must_run: bool) -> None:
        """Say what was not judged."""
        old, new = self.old.last, self.new.last
        if new.error and (must_run or self.required or self._has_other_inputs() or self._has_other_pipeline()):
            plan.doubt(f"the edit reaches it, and its pipeline cannot be run here: {self._scrubbed(str(new.error))}")
        elif old.error and not new.error:
            why = (
                "a step of the old Composition was skipped"
                if self.is_migration
                else "the old Composition cannot be run"
            )
            plan.warn(f"{why}, so the changes are from the live resources")
        unseen = self._skipped(self.new)
        if unseen and (
            unseen != self._skipped(self.old) or self._has_other_inputs() or self._has_other_context(unseen)
        ):
            plan.doubt(f"the edit reaches what was skipped: {listed(quoted(step.step) for step in unseen)}")
        snapshot = self.reach.new.snapshot
        live = self.live and snapshot.xr(Ref.of(self.live))  # A generated XR is not in it.
        if live and any(map(snapshot.lacks_connection_secret, (live, *self.composed.values()))):
            plan.warn("the snapshot lacks a connection Secret, so its details read as empty")

    def _add_resources_diagnostics(self, plan: ObjectPlan) -> None:
        undecided: defaultdict[tuple[str | None, Ref | None], list[str]] = defaultdict(list)
        for each in _new_diagnostics(self.old, self.new):
            if each.code == "undecided":
                undecided[each.key, each.resource].append(format_path(each.path))
            elif each.code == "duplicate":
                plan.fail(each.message, each.key, each.resource)
            elif each.fault == REDACTED:
                self._add_redacted(plan, each)
            elif each.key not in self.new.refused:
                plan.warn(self._scrubbed(f"{'the XR' if each.key is None else quoted(each.key)}: {each.message}"))
        for (key, ref), paths in undecided.items():
            plan.doubt(
                f"the snapshot has no managedFields to tell whether {listed(paths)} would go; "
                "use `function-kcl snapshot`, or kubectl's --show-managed-fields",
                key,
                ref,
            )
        for key in self.new.refused.keys() & self.old.refused.keys() - {each.key for each in plan.changes}:
            plan.warn(f"the API server refuses {'its status' if key is None else quoted(key)} today, and would still")

    def _add_redacted(self, plan: ObjectPlan, rule: Diagnostic) -> None:
        """Report a rule that could not be checked on a digest, if the edit changes the field."""
        old, new = (value_at(each.applied.get(rule.key or ""), rule.path) for each in (self.old, self.new))
        if old != new and rule.key in self.composed:
            plan.doubt(rule.message, rule.key, rule.resource)
        elif old != new:
            plan.warn(f"{quoted(rule.key)}: {rule.message}")

    def _add_old_deletions(self, plan: ObjectPlan) -> None:
        """Report the live resources that the old side deletes too, a sign that it differs from the cluster."""
        first = self.old.reconciles[0] if self.old.reconciles else None
        is_snapshots = first and first.pipeline and not self.reach.old.wiring_of(first.pipeline).position
        at_once = {each.key for each in first.changes if each.action == "delete"} if first and is_snapshots else set()
        for key, resource in sorted(self.composed.items()) if self.old.gone else ():
            ref = Ref.of(resource)
            if ref not in self.old.gone or ref not in self.new.gone or is_being_deleted(resource):
                continue
            if key in at_once and is_synced(self.live) and not self.reach.old.xrs:
                message = "both Compositions delete it here, though the old one does not in the cluster"
                plan.doubt(message, key, ref)
            else:
                plan.warn(f"the old Composition, too, deletes {quoted(key)}")

    def _has_other_inputs(self) -> bool:
        """Whether a step that did not run would get anything else than today, conditions aside."""
        keys = self.composed.keys() & self.old.composed.keys() & self.new.composed.keys()

        def inputs(trace: XrTrace) -> list[object]:
            statuses = {key: (trace.composed[key].get("status") or {}) | {"conditions": None} for key in keys}
            return [
                own_spec(trace.xr),
                statuses,
                *(dig(trace.xr, "metadata", part) for part in ("labels", "annotations")),
            ]

        return inputs(self.old) != inputs(self.new)

    def _has_other_pipeline(self) -> bool:
        old, new = self.old.last, self.new.last
        return old.pipeline is not new.pipeline or str(old.error) != str(new.error)

    def _has_other_context(self, steps: list[Step]) -> bool:
        if self.required & named_kinds([step.model_dump(by_alias=True, exclude_defaults=True) for step in steps]):
            return True
        names = {step.step for step in steps}
        old, new = (
            [call.request.context for call in each.answered.steps if call.step in names]
            for each in (self.old, self.new)
        )
        return bool(new) and old != new

    def _skipped(self, trace: XrTrace) -> list[Step]:
        return self.reach.new.skipped_steps(trace.last.pipeline)

    def _failure(self, reconcile: Reconcile) -> str:
        return self._scrubbed(str(reconcile.failure)) if reconcile.failure else ""

    def _scrubbed(self, message: str) -> str:
        return scrubbed(message, self.new.xr, *self.composed.values())


def _versions_in_use(xr: Object, snapshot: Snapshot) -> list[str]:
    """Return those in which the XR or its claim is written. Crossplane itself moves on to the referenceable one."""
    claim = snapshot.get(ref) if (ref := claim_ref(xr)) else None
    managers = (*managed_fields.managers(xr), *managed_fields.managers(claim or {}))
    return sorted({xr["apiVersion"], *(each.api_version for each in managers if "crossplane" not in each.name)} - {""})


def _violations(side: Side, xr: Object) -> list[Violation]:
    """Return the rules that a stored XR breaks. The API server lets a value pass for as long as nobody touches it.

    The spec is judged as a new one, since people and Crossplane write to it. Of the status, only the conditions are
    certain to change, and a value of the wrong type stops every apply.
    """
    kind, bare = side.platform.kind(xr["apiVersion"], xr["kind"]), content(xr)
    found = [*apiserver.update(kind, bare, None, "kubectl").violations]
    if isinstance(xr.get("status"), dict):
        anew, touched = (
            apiserver.update(kind, xr, before, "kubectl", subresource="status").violations
            for before in (bare, xr | {"status": xr["status"] | {"conditions": None}})
        )
        found += (each for each in anew if each.fault == "type" or each in touched)
    return [each for each in found if not holds_digest(str(each.value))]


def _cause(trace: XrTrace) -> str:
    """Return why the XR fails, without the places, which an edit moves."""
    assert trace.last.failure
    return "".join(each for each in trace.last.failure.parts if isinstance(each, str))


def _never_converges(trace: XrTrace) -> bool:
    return not trace.simulation.trace.converged and len(trace.reconciles) > _MANY_RECONCILES


def _new_diagnostics(old: XrTrace, new: XrTrace) -> Iterator[Diagnostic]:
    """Yield the new side's diagnostics, each once, but for those of a resource that the edit leaves as it is."""
    seen = {
        (each.key, each.message)
        for each in old.diagnostics(*_SHOWN_CODES)
        if old.applied.get(each.key or "") == new.applied.get(each.key or "")
    }
    for each in (each for done in new.reconciles for each in done.diagnostics if each.code in _SHOWN_CODES):
        if (each.key, each.message) not in seen:
            seen.add((each.key, each.message))
            yield each
