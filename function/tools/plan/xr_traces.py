"""What one side's trace says of each XR."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from function.call.annotations import RETAINED
from function.compose.lifecycle.causes import ADOPTED, RESOURCES_READY
from function.compose.state import HELD_BACK
from function.crossplane.composite import SYSTEM_CONDITIONS
from function.crossplane.observing import CROSSPLANES_STATUS
from function.objects.kubernetes import Ref, annotations, conditions_of
from function.objects.redaction import masked
from function.objects.values import Object, dig
from function.simulator.changes import Change, deletion
from function.simulator.diagnostics import Diagnostic
from function.simulator.simulation import Simulation
from function.simulator.trace import Reconcile


@dataclass
class XrTrace:
    simulation: Simulation
    ref: Ref
    reconciles: list[Reconcile] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    blocked: Mapping[Ref | None, Diagnostic] = field(default_factory=dict)
    """What would go with its XR, if a Usage did not protect it."""

    @property
    def last(self) -> Reconcile:
        return self.reconciles[-1] if self.reconciles else Reconcile(self.ref)

    @cached_property
    def answered(self) -> Reconcile:
        """The last reconcile whose pipeline gave an answer."""
        return next((each for each in reversed(self.reconciles) if each.rendered), Reconcile(self.ref))

    @cached_property
    def xr(self) -> Object | None:
        return self.simulation.objects.get(self.ref)

    @cached_property
    def composed(self) -> dict[str, Object]:
        return self.simulation.composed(self.ref)

    @property
    def applied(self) -> dict[str, Object]:
        return self.answered.rendered.resources if self.answered.rendered else {}

    @cached_property
    def refused(self) -> dict[str | None, Change]:
        """By key, the writes that are still refused in the end."""
        return {each.key: each for each in self.answered.changes if each.refused}

    @cached_property
    def first_changes(self) -> dict[str | None, Change]:
        return {each.key: each for each in reversed(self.changes)}

    @cached_property
    def gone(self) -> dict[Ref, Change]:
        """What is deleted or abandoned on the way, or is only kept until something else has gone. It may come back."""
        retained = (deletion(key, each) for key, each in self.composed.items() if RETAINED in annotations(each))
        left = (each for each in self.changes if each.action == "delete" and not each.refused)
        abandoned = (each for each in self.changes if each.old and Ref.of(each.old).group_kind != each.ref.group_kind)
        return {Ref.of(each.old or {}): each for each in reversed([*left, *abandoned, *retained])}

    @property
    def held_back(self) -> set[str]:
        return set(map(str, self.answered.rendered.context.get(HELD_BACK) or ())) if self.answered.rendered else set()

    def diagnostics(self, *codes: str) -> list[Diagnostic]:
        return [each for each in self.answered.diagnostics if each.code in codes]

    def xr_view(self) -> Object:
        """The XR's status and connection details. Crossplane's own conditions follow from what is shown already."""
        rendered = self.answered.rendered
        xr = rendered.xr if rendered and None in self.refused else self.xr or {}
        status = {name: value for name, value in (xr.get("status") or {}).items() if name not in CROSSPLANES_STATUS}
        conditions = {
            str(each.get("type")): {name: each.get(name) for name in ("status", "reason")}
            for each in conditions_of(xr)
            if each.get("type") not in (*SYSTEM_CONDITIONS, ADOPTED, RESOURCES_READY)
        }
        xrd = self.simulation.objects.platform.xrd(xr)
        allowed = dig(xrd.document, "spec", "connectionSecretKeys") if xrd else None
        given = rendered.connection_details if rendered else {}
        details = {key: value for key, value in given.items() if not allowed or key in allowed}
        details = details and masked({"kind": "Secret", "data": details})["data"]
        return {"status": status | {"conditions": conditions}, "connectionDetails": details}


class XrTraces:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._reconciles: defaultdict[Ref, list[Reconcile]] = defaultdict(list)
        self._changes: defaultdict[Ref, list[Change]] = defaultdict(list)
        self._blocked = {each.resource: each for each in simulation.stuck() if each.code == "in-use"}
        for each in simulation.trace.reconciles:
            self._reconciles[each.ref].append(each)
        for change in simulation.trace.changes:
            if change.xr:
                self._changes[change.xr].append(change)

    def xrs(self) -> list[Ref]:
        """Return the XRs that were reconciled or deleted, or lost resources."""
        deleted = (each for each in self._simulation.trace.changes if each.action == "delete" and not each.refused)
        deleted_xrs = (each.ref for each in deleted if each.old and self._simulation.is_xr(each.old))
        return list(dict.fromkeys([*self._reconciles, *self._changes, *deleted_xrs]))

    def of(self, xr: Ref) -> XrTrace:
        ref = self._simulation.objects.platform.reconciled_as(xr)
        return XrTrace(self._simulation, ref, self._reconciles.get(xr, []), self._changes.get(xr, []), self._blocked)
