"""Which XRs an edit reaches by itself. The others are reconciled only if the simulation changes something of theirs."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from function.common.errors import FunctionError
from function.crossplane.observing import composed_refs
from function.crossplane.pipelines import composed_type, machinery
from function.crossplane.revisions import NoCompositionError, Revision
from function.objects.kubernetes import GroupKind, Ref, condition_of, content, type_of
from function.objects.values import Object, dig
from function.tools.plan.requirements import is_inline, named_kinds
from function.tools.plan.sides import Side
from function.workspace.runners import KCL, identify


class Reached(NamedTuple):
    composition: str
    old: Revision | FunctionError
    new: Revision | FunctionError
    is_planned: bool
    must_run: bool
    """Its own pipeline is what was edited, so if that cannot run there is no plan."""
    skipped: str
    """Why it is left alone, although its Composition is edited."""
    required: set[str]
    """The kinds of the objects that the edit changes, and that it may require."""


@dataclass(frozen=True)
class Reach:
    old: Side
    new: Side
    other_engine: bool
    """Whether the sides differ for every step that runs KCL."""
    _named: dict[Revision, set[str]] = field(default_factory=dict)

    @cached_property
    def edited_kinds(self) -> set[GroupKind]:
        old, new = (
            {kind: each.get("spec") for kind, each in side.definitions.items()} for side in (self.old, self.new)
        )
        return {kind for kind in {*old, *new} if old.get(kind) != new.get(kind)}

    @cached_property
    def edited_required(self) -> set[str]:
        """The kinds of the documents that change, and that pipelines read."""

        def seen(side: Side, ref: Ref) -> Object:
            return content(side.required.get(ref) or side.snapshot.get(ref) or {})

        refs = {*self.old.required, *self.new.required}
        return {ref.kind for ref in refs if seen(self.old, ref) != seen(self.new, ref)}

    @cached_property
    def required_kinds(self) -> set[str]:
        """The kinds that any pipeline may require, as far as that shows without running it."""
        return self.new.snapshot.listed_kinds.union(["Namespace"], *map(self._named_kinds, self.new.revisions))

    def may_require(self, revision: Revision | FunctionError, kinds: set[str], *, in_doubt: set[str]) -> set[str]:
        """Return which of the kinds a pipeline names. One whose programs are elsewhere may require those `in_doubt`."""
        if not kinds or isinstance(revision, FunctionError):
            return set()
        is_told = is_inline(dig(revision.definition, "spec", "pipeline"))
        return kinds & (self._named_kinds(revision) | (set() if is_told else in_doubt))

    def _named_kinds(self, revision: Revision) -> set[str]:
        if revision not in self._named:
            self._named[revision] = named_kinds(dig(revision.definition, "spec", "pipeline"))
        return self._named[revision]

    def of(self, xr: Object) -> Reached:
        ref = Ref.of(xr)
        (_, old), (name, new) = (self._revision(side, xr) for side in (self.old, self.new))
        is_other = old is not new and (isinstance(old, Revision) or isinstance(new, Revision) or str(old) != str(new))
        runs_anew = self.other_engine and self._may_run_kcl(xr, new)
        required = self.may_require(new, self.edited_required, in_doubt=self.edited_required)
        is_planned = (
            is_other
            or runs_anew
            or bool(required)
            or ref in self.new.xrs
            or self.new.is_deleted(ref)
            or self.old.platform.installed != self.new.platform.installed
            or any(each.group_kind in self.edited_kinds for each in (ref, *composed_refs(xr)) if self.edited_kinds)
        )
        must_run = runs_anew or (is_other and (new is self.new.given.get(name) or old is self.old.given.get(name)))
        skipped = "" if is_planned else self._why_not(xr, name, new)
        return Reached(name, old, new, is_planned, must_run, skipped, required)

    def _revision(self, side: Side, live: Object) -> tuple[str, Revision | FunctionError]:
        ref = side.platform.reconciled_as(Ref.of(live))
        xr, name = side.xrs.get(ref, live), ""
        if ref.group_kind in self.edited_kinds:
            xr = side.as_reconciled(xr)
        compositions, xrd = side.platform.compositions, side.platform.xrd(xr)
        try:
            name = compositions.name_for(xr, xrd)
            return name, compositions.select(xr, xrd).revision
        except FunctionError as error:
            return name, error

    def _may_run_kcl(self, xr: Object, revision: Revision | FunctionError) -> bool:
        if isinstance(revision, FunctionError):
            return is_synced(xr)  # Then the cluster has what the snapshot lacks.
        with suppress(FunctionError):  # It has no pipeline.
            wiring = self.new.wiring_of(revision.pipeline)
            return any(identify(step, wiring) == KCL for step in revision.pipeline.steps)
        return False

    def _why_not(self, xr: Object, name: str, revision: Revision | FunctionError) -> str:
        if name in self.new.given and machinery(xr, "compositionUpdatePolicy") == "Manual":
            return "its compositionUpdatePolicy is Manual"
        if name in self.new.given and machinery(xr, "compositionRevisionSelector"):
            return "its compositionRevisionSelector does not match the Composition's labels"
        of_its_type = any(composed_type(each.definition) == type_of(xr) for each in self.new.given.values())
        is_concerned = self.other_engine or of_its_type or name in self.new.given
        if isinstance(revision, FunctionError) and is_concerned:
            return "it has no Composition" if isinstance(revision, NoCompositionError) else str(revision)
        return ""


def is_synced(xr: Object | None) -> bool:
    return condition_of(xr, "Synced").get("status") == "True"
