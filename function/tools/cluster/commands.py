"""`diff`, `apply` and `delete`, for manifests and for an XR alike."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from function.common.errors import FunctionError
from function.common.units import format_duration
from function.common.wording import listed
from function.kube.client import Cluster
from function.kube.kubeconfig import NoAccessError
from function.kube.results import Action, ObjectResult, attempt
from function.objects.kubernetes import Ref, meta
from function.objects.values import Object
from function.reports.cluster import Report
from function.tools.cluster.applying import apply_all
from function.tools.cluster.deleting import (
    cascades_to,
    deletable,
    delete_all,
    in_reverse,
    prunable,
    takes_along,
    unknown_kinds,
)
from function.tools.cluster.desired import Desired
from function.tools.cluster.diffing import CrossplaneApplier, Differ, OurApplier
from function.tools.cluster.inventory import Inventory
from function.tools.cluster.ownership import NotOwnedError, Owner

if TYPE_CHECKING:
    from function.tools.cluster.composite import Composite

_PAUSE = 1.0
_SHORT_PAUSE = 0.2  # After a write, the next resources may be free to follow at once.


@dataclass
class ClusterRun:
    """One `diff`, `apply` or `delete` for one owner."""

    cluster: Cluster
    select: Callable[[Object], bool] | None
    report: Report
    owner: Owner
    source: "Desired | Composite"

    def diff(self) -> None:
        applier: OurApplier | CrossplaneApplier
        if isinstance(self.source, Desired) or not self.source.is_managed:
            desired = self._desired()
            unwanted = _present(prunable(self.cluster, self._inventory, desired.objects))
            applier = OurApplier(self.owner)
        else:
            desired, unwanted = self.source.for_crossplane()
            applier = CrossplaneApplier(self.source.uid, unwanted.keys())
        objects, doomed = self._narrowed(desired.objects, unwanted)
        self._mention_held_back(desired)
        self.report.add(Differ(self.cluster, applier).diff_all(objects))
        uids = {meta(live, "uid") for live in doomed.values()}

        def preview_deletion(ref: Ref, _: Object | None) -> ObjectResult:
            others = cascades_to(self.cluster, doomed[ref], uids)
            notes = [takes_along(others)] if others else []
            return ObjectResult(ref, Action.DELETED, applier.objections(doomed[ref]) + notes)

        self.report.add(attempt(doomed.get, ref, partial(preview_deletion, ref)) for ref in reversed(list(doomed)))

    def apply(self, *, adopt: bool, prune: bool, ask: bool, wait: float | None) -> None:
        self._refuse_if_managed()
        desired = self._apply_once(adopt)[0] if wait is None else self._apply_until_ready(adopt, wait)
        self._mention_held_back(desired)
        if not prune:
            self._mention_unwanted([ref for ref in self._inventory.refs if ref not in desired.objects])
        elif self.report.has_failed:
            # What failed may be the replacement of what would be pruned.
            self.report.warn("nothing is pruned after a failure")
        else:
            unwanted = prunable(self.cluster, self._inventory, desired.objects)
            self._delete(_present(unwanted), unwanted, adopt=False, ask=ask)

    def delete(self, *, adopt: bool, prune: bool, ask: bool) -> None:
        self._refuse_if_managed()
        applied = prunable(self.cluster, self._inventory, wanted=())
        try:
            named = self._desired().objects
        except FunctionError as error:
            # A program may need the very objects that an interrupted run has deleted.
            if adopt or not applied or isinstance(error, NoAccessError):
                raise
            self.report.warn(f"deleting what the inventory lists, since the render failed: {error}")
            named = {}
        unnamed = {ref: live for ref, live in _present(applied).items() if ref not in named}
        if isinstance(self.source, Desired) and not prune:
            self._mention_unwanted(list(unnamed))
            unnamed = {}
        named, unnamed = self._narrowed(named, unnamed)
        if isinstance(self.source, Desired):
            for failure in self.report.add(unknown_kinds(self.cluster, self._inventory, named, self.source.objects)):
                del named[failure.ref]
        self._delete([*named, *unnamed], applied, adopt=adopt, ask=ask)

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory(self.cluster, self.owner)

    def _desired(self) -> Desired:
        return self.source if isinstance(self.source, Desired) else self.source.for_owner(self._inventory)

    def _refuse_if_managed(self) -> None:
        if not isinstance(self.source, Desired) and self.source.is_managed:
            raise NotOwnedError(f"{self.source.ref}: refused: its resources belong to their controller, Crossplane")

    def _narrowed(self, *groups: Mapping[Ref, Object]) -> list[dict[Ref, Object]]:
        select = self.select or (lambda _: True)
        try:
            narrowed = [{ref: obj for ref, obj in group.items() if select(obj)} for group in groups]
        except ValueError as error:
            raise FunctionError(f"--select: {error}") from None
        if self.select and not any(narrowed):
            self.report.warn("--select matches no object")
        return narrowed

    def _mention_held_back(self, desired: Desired) -> None:
        if desired.held_back:
            self.report.note(f"Held back until what they depend on is ready: {listed(map(str, desired.held_back))}")

    def _mention_unwanted(self, unwanted: list[Ref]) -> None:
        if unwanted and not self.select:
            self.report.note(f"Applied earlier, and left alone without --prune: {listed(map(str, unwanted))}")

    def _apply_once(self, adopt: bool) -> tuple[Desired, list[ObjectResult]]:
        desired = self._desired()
        (objects,) = self._narrowed(desired.objects)
        return desired, self.report.add(apply_all(self.cluster, self._inventory, objects, desired.status, adopt=adopt))

    def _apply_until_ready(self, adopt: bool, timeout: float) -> Desired:
        deadline = time.monotonic() + timeout
        was_done = False
        while True:
            status = self._inventory.status
            desired, results = self._apply_once(adopt)
            if any(isinstance(result.error, NotOwnedError) for result in results):
                return desired
            # Readiness was judged before this reconcile's writes, so it counts only if there were none.
            unsettled = [f"{e.ref} ({e.action.value})" for e in results if e.action is not Action.UNCHANGED]
            is_done = not desired.unready and not unsettled
            # The program reads the XR's status too, so a new one gets another reconcile.
            if is_done and (was_done or desired.status == status):
                self.report.note("The XR is ready.")
                return desired
            was_done = is_done
            if is_done:
                continue
            reason = desired.unready or f"not settled: {listed(unsettled)}"
            if time.monotonic() >= deadline:
                self.report.error(f"the XR is not ready after {format_duration(timeout)}: {reason}")
                return desired
            failures = [f"{e.ref}: {e.notes[0]}" for e in results if e.action is Action.FAILED]
            self.report.waiting(f"Waiting: {listed(failures, '; ') or reason}")
            time.sleep(_SHORT_PAUSE if any(result.is_difference for result in results) else _PAUSE)
            self.report.next_reconcile()
            self.cluster.forget_kinds()

    def _delete(self, refs: Iterable[Ref], applied: Mapping[Ref, Object | None], *, adopt: bool, ask: bool) -> None:
        doomed, spared = deletable(self.cluster, self.owner, in_reverse(self._inventory, refs), adopt=adopt)
        self.report.add(spared)
        if doomed and ask and not self.report.confirm(list(doomed), self.cluster.context):
            raise FunctionError("not confirmed, so nothing was deleted")
        absent = [ref for ref, live in applied.items() if not live]
        self.report.add(delete_all(self.cluster, self._inventory, doomed, absent, adopt=adopt))


def _present(objects: Mapping[Ref, Object | None]) -> dict[Ref, Object]:
    return {ref: live for ref, live in objects.items() if live}
