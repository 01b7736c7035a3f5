"""Plans one XR, and the XRs that it composes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.crossplane.pipelines import Step, composed_type, machinery
from function.crossplane.rounds import XrState
from function.crossplane.world import Store
from function.fn import Function
from function.objects.diff import Change
from function.objects.fieldpath import format_path
from function.objects.kubernetes import Ref, annotations, conditions_of, is_being_deleted, type_of
from function.objects.redaction import holds_digest, with_other_digests
from function.objects.values import Object, dig, merge_patch
from function.schemas.shaping import defaulted
from function.schemas.validation import admit_applied
from function.tools.plan.effects import XR, Effect, Future, differences, effects, removal
from function.tools.plan.futures import Reading, play
from function.tools.plan.sides import (
    NoCompositionError,
    NoPipelineError,
    Published,
    Side,
    Wired,
    skipped_steps,
    why_pinned,
)
from function.workspace.jobs import Job
from function.workspace.runners import KCL, identify, source_candidates
from function.workspace.snapshots import Snapshot

UNKNOWN = "(unknown: it depends on a redacted value)"
_DEEPEST = 16  # An XR that composes its own kind without end would otherwise be planned for ever.


@dataclass
class XrPlan:
    xr: Ref
    composition: str
    effects: list[Effect] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: str = ""
    """Why the edit does not reach it."""


@dataclass(frozen=True)
class Planner:
    snapshot: Snapshot
    fixtures: Store
    published: Published
    old: Side
    new: Side
    functions: tuple[Function, Function]
    """The old side's, and the new one's."""
    everything: bool
    """Whether the sides differ for every Composition, as with another engine."""

    def plan(self, live: Object | None, wanted: Object | None, depth: int = 0) -> Iterator[XrPlan]:
        """`wanted` is the XR once its parent has been reconciled. Without it, it is deleted; without `live`, new."""
        xr = wanted or live or {}
        try:
            if depth > _DEEPEST:
                raise FunctionError(f"XRs are nested more than {_DEEPEST} deep")
            plan, children = self._deletion(xr) if wanted is None else self._edit(live, wanted)
        except FunctionError as error:
            raise FunctionError(f"{Ref.of(xr)}: ", *error.parts, kind=error.kind) from None
        if plan:
            yield plan
        for child, child_wanted in children:
            yield from self.plan(child, child_wanted, depth + 1)

    def _deletion(self, live: Object) -> "_Planned":
        observed = dict(self.snapshot.state(live).composed)
        removals = [
            removal(key, each, "it goes with its XR, which is deleted") for key, each in sorted(observed.items())
        ]
        plan = XrPlan(Ref.of(live), str(machinery(live, "compositionRef", "name") or ""), removals)
        return plan, [(each, None) for each in observed.values() if self._is_xr(each)]

    def _edit(self, live: Object | None, wanted: Object) -> "_Planned":
        wanted = _with_defaults(wanted, self.new)
        self.snapshot.unread_secrets.clear()
        observed = dict(self.snapshot.state(live).composed) if live else {}
        is_same = live is not None and _with_defaults(live, self.old) == wanted
        plan = XrPlan(Ref.of(wanted), "")
        try:
            plan.composition = self.published.name_for(wanted, self.new)
            edited = self.new.given.get(plan.composition)
            pinned = why_pinned(wanted, edited[0]) if edited else ""
            if (not edited or pinned) and is_same and not self._runs_anew(wanted, plan.composition):
                plan.skipped = pinned
            elif annotations(wanted).get("crossplane.io/paused") == "true" or is_being_deleted(wanted):
                plan.skipped = "it is paused, or being deleted"
            else:
                return plan, self._compare(plan, live, wanted, observed)
        except NoPipelineError as error:
            plan.effects = [] if is_same else [Effect("unknown", XR, "", notes=[f"its spec changes, and {error}"])]
        except NoCompositionError:
            if not live or _is_synced(live):  # Then the cluster has what the snapshot lacks.
                raise
            of_type = (composed_type(each.definition) == type_of(wanted) for each, _ in self.new.given.values())
            plan.skipped = "it has no Composition" if self.everything or any(of_type) else ""
        untouched: list[_Child] = [(each, each) for each in observed.values() if self._is_xr(each)]
        return plan if plan.skipped or plan.effects else None, untouched

    def _compare(self, plan: XrPlan, live: Object | None, wanted: Object, observed: Object) -> list["_Child"]:
        old, new, saw_secret = self._futures(live, wanted, observed)
        plan.effects = [self._judged(each, observed, old, new) for each in effects(observed, old, new)]
        saw_secret = saw_secret or any(map(holds_digest, observed.values()))
        if saw_secret and plan.effects:
            plan.effects = _with_unknowns(plan.effects, self._rekeyed(live, wanted, observed))
        _add_failures(plan, live, old, new, saw_secret=saw_secret)
        if new.doubt:
            plan.effects.append(Effect("unknown", XR, "", notes=[new.doubt]))
        if old.doubt:
            plan.warnings.append(f"{old.doubt}, so the changes are from the live resources")
        if self.snapshot.unread_secrets:
            plan.warnings.append("the snapshot lacks a connection Secret, so its details read as empty")
        plan.warnings += (f"the old Composition, too, deletes {quoted(key)}" for key in sorted(old.deleted))
        return list(self._children(observed, old, new, plan))

    def _runs_anew(self, xr: Object, name: str) -> bool:
        if not self.everything:
            return False
        pipeline, wiring = self.published.wired(xr, name, self.new)
        return any(identify(step, wiring) == KCL for step in pipeline.steps)

    def _futures(
        self, live: Object | None, wanted: Object, observed: Object, *, rekeyed: bool = False
    ) -> tuple[Future, Future, bool]:
        """Also return whether the new side has read a secret."""
        read = [Reading(self.snapshot, self.fixtures, rekeyed) for _ in range(2)]
        after = self.published.wired(wanted, self.published.name_for(wanted, self.new), self.new)
        new = self._play(after, wanted, observed, read[1], self.new)
        old, skipped = self._today(live, observed, read[0], after) if live else (Future(), [])
        is_same = live is not None and _with_defaults(live, self.old).get("spec") == wanted.get("spec")
        if (unseen := skipped_steps(after)) and (unseen != skipped or not is_same):
            new.doubt = f"the edit reaches what was skipped: {listed(quoted(step.step) for step in unseen)}"
        old.resources = {
            key: answer
            for key, answer in old.resources.items()
            if answer == new.resources.get(key) or not self._is_stuck(answer, observed.get(key))
        }
        return old, new, read[1].saw_secret

    def _today(self, live: Object, observed: Object, world: Reading, after: Wired) -> tuple[Future, list[Step]]:
        """Return the old side's future, and the steps that it lacks."""
        try:
            before = self.published.wired(live, self.published.name_for(live, self.old), self.old)
        except NoPipelineError:
            return Future(doubt="the old Composition has no pipeline"), []
        except NoCompositionError:
            if _is_synced(live):
                raise
            return Future(failure="it has no Composition"), []
        skipped = skipped_steps(before)
        if skipped and not skipped_steps(after):
            # What those steps compose would pass for deleted on both sides, and so a real deletion for no change.
            return Future(doubt="a step of the old Composition was skipped"), skipped
        _check_old_program(before, after, self.functions[0])
        return self._play(before, _with_defaults(live, self.old), observed, world, self.old), skipped

    def _is_stuck(self, answer: Object, live: Object | None) -> bool:
        """Whether the API server refuses the old answer today. An edit then starts from what is live, not from that."""
        kind = self.old.kind(answer) if not live or differences(None, answer, live) else None
        return bool(kind and any(not holds_digest(str(v.value)) for v in admit_applied(kind, answer, live).violations))

    def _play(self, wired: Wired, xr: Object, observed: Object, world: Reading, side: Side) -> Future:
        xrd = side.xrd(xr)
        legacy = xrd.legacy if xrd else dig(xr, "spec", "crossplane") is None
        state = XrState(xr, observed, legacy, foreign=observed)
        return play(Job(*wired, state, world), state, world, self.functions[side is self.new])

    def _rekeyed(self, live: Object | None, wanted: Object, observed: Object) -> list[Effect]:
        observed = with_other_digests(observed)
        old, new, _ = self._futures(live, wanted, observed, rekeyed=True)
        return effects(observed, old, new)

    def _judged(self, effect: Effect, observed: Object, old: Future, new: Future) -> Effect:
        """Mark a change that the API server would refuse, unless it refuses the old answer for the same reason."""
        after = new.resources.get(effect.key)
        if effect.action not in ("update", "create") or not after:
            return effect
        if not (kind := self.new.kind(after)):
            return effect
        live, before = observed.get(effect.key), old.resources.get(effect.key)
        found = admit_applied(kind, after, live).violations
        known = admit_applied(kind, before, live).violations if found and before else []
        faults = [each for each in found if each not in known and not holds_digest(str(each.value))]
        # Without the values, so that equal refusals are grouped.
        notes = [
            f"{'an oldSelf rule refuses it' if each.fault == 'transition' else 'the API server refuses it'}: "
            f"{format_path(each.path)}: {each.rule}"
            for each in faults
        ]
        return effect._replace(notes=[*effect.notes, *notes], refused=bool(faults))

    def _children(self, observed: Object, old: Future, new: Future, plan: XrPlan) -> Iterator["_Child"]:
        by_key = {effect.key: effect for effect in plan.effects}
        for key in sorted({*observed, *by_key} - {XR}):
            live, effect = observed.get(key), by_key.get(key)
            after = new.resources.get(new.successors.get(key, key))
            is_deleted = bool(effect) and key in new.deleted
            if live and self._is_xr(live) and is_deleted:
                yield live, None
            elif live and self._is_xr(live):
                is_applied = effect and effect.action == "update" and not effect.refused
                yield live, merge_patch(live, _patch(old.resources.get(key), after)) if is_applied else live
            if effect and after and self._is_xr(after) and (is_deleted or not live) and not effect.refused:
                yield None, after

    def _is_xr(self, resource: Object) -> bool:
        xrd = self.new.xrd(resource)
        return xrd.kind == resource["kind"] if xrd else machinery(resource, "compositionRef") is not None


_Child = tuple[Object | None, Object | None]
_Planned = tuple[XrPlan | None, list[_Child]]


def _with_defaults(xr: Object, side: Side) -> Object:
    """The API server fills in an XRD's new defaults whenever an XR is read."""
    kind = side.kind(xr)
    return defaulted(kind.root, xr) if kind else xr


def _patch(before: Any, after: Any) -> Any:
    """Return the merge patch that applying `after` amounts to, for the manager that had applied `before`."""
    if not isinstance(before, dict) or not isinstance(after, dict):
        return after
    return dict.fromkeys(before) | {key: _patch(before.get(key), value) for key, value in after.items()}


def _is_synced(xr: Object | None) -> bool:
    return any((each.get("type"), each.get("status")) == ("Synced", "True") for each in conditions_of(xr))


def _check_old_program(before: Wired, after: Wired, function: Function) -> None:
    """The snapshot names a program on disk but does not hold it, and today's file would show no change."""
    if before[1].position or not after[1].position:
        return
    for step in before[0].steps:
        is_local = step.step not in before[1].stand_ins and source_candidates(step, after[1])
        if is_local and (dig(step.input, "spec", "source") or not function.replacement(step.function_ref.name)):
            raise FunctionError(
                f"the step {quoted(step.step)} runs a program that is not in the snapshot; "
                "name the old Composition, in a checkout of the old code, with --base"
            )


def _with_unknowns(found: list[Effect], rekeyed: list[Effect]) -> list[Effect]:
    others = {(effect.key, change.path): change for effect in rekeyed for change in effect.changes}
    actions = {(effect.action, effect.key) for effect in rekeyed}

    def shown(key: str, change: Change) -> Change:
        other = others.get((key, change.path), Change(change.path, UNKNOWN, UNKNOWN))
        old, new = (
            UNKNOWN if a != b or holds_digest(str(a)) else a for a, b in zip(change[1:], other[1:], strict=True)
        )
        return Change(change.path, old, new)

    return [
        effect._replace(
            changes=[shown(effect.key, change) for change in effect.changes],
            notes=[*effect.notes, *([] if (effect.action, effect.key) in actions else [UNKNOWN.strip("()")])],
        )
        for effect in found
    ]


def _add_failures(plan: XrPlan, live: Object | None, old: Future, new: Future, *, saw_secret: bool) -> None:
    doubt = ["it reads a redacted value, which may be the cause"] if saw_secret else []
    if old.failure and _is_synced(live):
        reason = f"the old Composition fails here, though not in the cluster: {old.failure}"
        plan.effects = [Effect("unknown", XR, "", notes=[reason, *doubt])]
    elif old.failure and new.failure:
        plan.warnings.append(f"it fails today, and would still: {new.failure}")
    elif new.failure:
        plan.effects.append(Effect("fail", XR, "", notes=[new.failure, *doubt]))
    elif old.failure:
        plan.effects.append(Effect("update", XR, "", notes=["it fails today, and would no longer"]))
