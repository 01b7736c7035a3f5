"""One side of a plan: the snapshot's platform, once some documents have been applied to it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.claims import xr_for
from function.crossplane.composite import uid_of
from function.crossplane.observing import claim_ref, composed_refs
from function.crossplane.pipelines import Pipeline, Step, parse_pipeline
from function.crossplane.revisions import Compositions, Revision
from function.objects.kubernetes import COMPOSITION, CRD, XRD, GroupKind, Ref, content, meta, type_of, with_metadata
from function.objects.redaction import scrubbed
from function.objects.values import Object, dig, merge_patch, text_at
from function.schemas import apiserver
from function.schemas.catalogue import Catalogue
from function.schemas.definitions import composition_violations, xrd_violations
from function.schemas.policies import Policies
from function.schemas.violations import Verdict, Violation
from function.schemas.xrd import MACHINERY, Xrd, versions_of
from function.simulator.admission import is_part_of
from function.simulator.changes import Change
from function.simulator.diagnostics import without_value
from function.simulator.plans import ObjectPlan
from function.simulator.platform import Platform
from function.tools.plan import kubectl
from function.tools.plan.documents import WHAT_IS_PLANNED, Documents, kind_of
from function.workspace.documents import Found
from function.workspace.revisions import Revisions
from function.workspace.runners import Wiring
from function.workspace.snapshots import Snapshot


@dataclass
class Side:
    snapshot: Snapshot
    history: Revisions
    wiring: Wiring
    """For the snapshot's Compositions."""
    policies: Policies | None
    is_old: bool
    """The old side's documents are taken to be in the cluster already, so none is refused."""
    platform: Platform = field(init=False)
    documents: list[ObjectPlan] = field(default_factory=list)
    given: dict[str, Revision] = field(default_factory=dict)
    """By name, the Compositions from files."""
    definitions: dict[GroupKind, Object] = field(default_factory=dict)
    """The XRDs and CRDs from files that differ from the snapshot's, by the kind that they define."""
    xrs: dict[Ref, Object] = field(default_factory=dict)
    """The XRs from files, as they would be stored."""
    required: dict[Ref, Object] = field(default_factory=dict)
    deleted: set[Ref] = field(default_factory=set)
    """The XRs whose files are removed."""
    deleted_kinds: set[GroupKind] = field(default_factory=set)
    """Those whose XRD is removed."""
    removed: set[str] = field(default_factory=set)
    """The names of the Compositions that are removed."""
    given_functions: set[str] = field(default_factory=set)
    """The names of the snapshot's Functions, and of those from files."""
    has_cluster: bool = True
    """Whether the snapshot is a cluster's. Then its XRs decide whether a narrower XRD does harm."""
    _wirings: dict[int, Wiring] = field(default_factory=dict)
    _unchanged: Mapping[str, tuple[Found, Wiring]] = field(default_factory=dict)

    def apply(self, documents: Documents, schemas: Catalogue) -> None:
        catalogue = Catalogue()
        for found in (*filter(self._takes_xrd, documents.xrds), *filter(self._accepted, documents.crds)):
            live = self.snapshot.get(found.ref) or {}
            if live.get("spec") != found.value.get("spec"):
                catalogue.add(found.place, found.value)
                self.definitions[kind_of(found.value)] = found.value
        for found, wiring in documents.compositions:
            self._add_composition(found, wiring)
        self._unchanged = documents.unchanged
        self.removed = {each.ref.name for each in documents.removed if each.ref.kind == "Composition"}
        compositions = self.history.compositions | {name: each.definition for name, each in self.given.items()}
        self.platform = Platform(
            [catalogue, schemas, self.snapshot.catalogue],
            Compositions(
                (each for name, each in compositions.items() if name not in self.removed),
                (each for each in self.revisions if each.composition not in self.removed),
            ),
            is_whole=True,
            policies=self.policies,
            installed=self._installed(documents),
        )
        for found in documents.required:
            self._add_required(found)
        for found in documents.others:
            self._add_xr(found)
        for found in documents.removed:
            self._remove(found)

    @property
    def revisions(self) -> list[Revision]:
        return [*self.history.revisions, *self.given.values()]

    def with_xr(self, snapshot: Snapshot, old: Found | None, new: Found | None) -> "Side":
        """Return this side in another cluster, with one XR's file added, edited or removed."""
        side = copy(self)
        side.snapshot, side.documents, side.xrs, side.deleted, side.is_old = snapshot, [], {}, set(), False
        if new:
            side._add_xr(new)
        elif old:
            side._remove(old)
        return side

    def is_xr_or_claim(self, document: Object) -> bool:
        known = self.platform.xrd(document) or self.platform.compositions.has_any_for(document)
        return bool(known or self.snapshot.xr(Ref.of(document)))

    def is_deleted(self, xr: Ref) -> bool:
        return xr in self.deleted or xr.group_kind in self.deleted_kinds

    def as_reconciled(self, xr: Object) -> Object:
        """Return an XR as Crossplane reads it: in the referenceable version, pruned and defaulted by its XRD."""
        ref = self.platform.reconciled_as(Ref.of(xr))
        return apiserver.read(self.platform.kind(ref.api_version, ref.kind), xr)

    def wiring_of(self, pipeline: Pipeline) -> Wiring:
        """Return how to run a pipeline. One --skip-step serves many Compositions, and not each has that step."""
        found, wiring = self._unchanged.get(pipeline.name, (None, self.wiring))
        is_same = found and dig(found.value, "spec", "pipeline") == dig(pipeline.definition, "spec", "pipeline")
        wiring = self._wirings.get(id(pipeline), wiring if is_same else self.wiring)
        own = {step.step: wiring.stand_ins[step.step] for step in pipeline.steps if step.step in wiring.stand_ins}
        return wiring if len(own) == len(wiring.stand_ins) else replace(wiring, stand_ins=own)

    def skipped_steps(self, pipeline: Pipeline | None) -> list[Step]:
        return [step for step in pipeline.steps if step.step in self.wiring.stand_ins] if pipeline else []

    def _accepted(self, found: Found, violations: Sequence[Violation] = (), *, exists: bool = True) -> bool:
        self.documents.append(plan := ObjectPlan(found.ref, location=found.location))
        if not violations and plan.ref.group_kind in (XRD, COMPOSITION):
            violations = [each for each in self._against_crd(found.value) if each.fault == "unknown"]
        if violations and not self.is_old:
            notes = [scrubbed(refusal(each), found.value) for each in violations]
            plan.changes.append(Change("update" if exists else "create", None, plan.ref, notes=notes, refused=True))
        return not plan.changes

    def _against_crd(self, document: Object) -> list[Violation]:
        """Validate by the cluster's CRD, since each release of Crossplane has fields and rules of its own."""
        kind = None if self.is_old else self.snapshot.catalogue.find(*type_of(document))
        verdict = kind and apiserver.apply(kind, content(document), None, "kubectl")
        return list(verdict.violations) if verdict else []

    def _takes_xrd(self, found: Found) -> bool:
        xrds = self.snapshot.catalogue.xrds()
        old = next((each for each in xrds if meta(each.document, "name") == found.ref.name), None)
        if self.is_old or (old and old.document.get("spec") == found.value.get("spec")):
            return self._accepted(found)
        if not old:
            return self._accepted(found, xrd_violations(found.value), exists=False)
        crd = self.snapshot.get(Ref(CRD[0], "v1", CRD[1], "", meta(old.document, "name")))
        stored = dig(crd, "status", "storedVersions")
        violations = xrd_violations(found.value, old.document, stored if isinstance(stored, list) else ())
        known = xrd_violations(old.document) if violations and (not crd or _is_made_from(crd, old)) else ()
        if is_taken := self._accepted(found, _unless_known(violations, known)):
            self._add_incompatibilities(self.documents[-1], old, Xrd.of(found.value, found.place))
        return is_taken

    def _add_incompatibilities(self, plan: ObjectPlan, old: Xrd, new: Xrd) -> None:
        from function.tools.plan.compatibility import incompatibilities  # It loads Hypothesis.

        with suppress(FunctionError):  # The old schema is broken, and so took no XR.
            for each in incompatibilities(old, new):
                if self.has_cluster:
                    plan.warn(each.message)
                else:
                    plan.changes.append(Change("update", None, plan.ref, notes=each.notes, refused=each.breaks))

    def _remove(self, found: Found) -> None:
        ref = found.ref
        if ref.group_kind == XRD:
            self.deleted_kinds.add(kind_of(found.value))
            note = f"every {kind_of(found.value)[1]} goes with it"
            self.documents.append(ObjectPlan(ref, changes=[Change("delete", None, ref, notes=[note])]))
        elif ref.kind != "Composition":
            placed, xrd = Ref.of(self._placed(found.value)), self.platform.xrd(found.value)
            is_claim = xrd and xrd.kind != ref.kind
            if xr := self.snapshot.claimed.get(placed) if is_claim else placed:
                self.deleted.add(xr)

    def _add_composition(self, found: Found, wiring: Wiring) -> None:
        live = self.history.compositions.get(name := found.ref.name)
        pipeline = parse_pipeline(found.value, found.place)
        violations = composition_violations(found.value, live) or self._against_crd(found.value)
        known = [*composition_violations(live), *self._against_crd(live)] if live and violations else ()
        if self._accepted(found, _unless_known(violations, known), exists=bool(live)):
            self.given[name] = kubectl.apply_composition(self.history, found.value, pipeline)
            self._wirings[id(pipeline)] = wiring

    def _installed(self, documents: Documents) -> set[str] | None:
        """Return the Functions' names, if they are known. A project's functions come with its Compositions."""
        for found in filter(self._accepted, documents.functions):
            package = text_at(found.value, "spec", "package")
            if (live := self.snapshot.functions.get(found.ref.name)) and live.package != package:
                self.documents[-1].doubt(
                    f"its package changes to {quoted(package)}, which cannot be run here; "
                    "for an upgrade of KCL or of function-kcl, plan with --use-engine or --like"
                )
        wirings = (wiring for _, wiring in (*documents.compositions, *documents.unchanged.values()))
        embedded = (name for wiring in wirings if wiring.project for name in wiring.project.functions)
        self.given_functions = {*self.wiring.functions, *embedded, *(each.ref.name for each in documents.functions)}
        return self.given_functions if self.snapshot.functions else None

    def _add_required(self, found: Found) -> None:
        document = self._placed(found.value)
        live = self.snapshot.get(ref := Ref.of(document))
        verdict = kubectl.apply(self.platform, document, live)
        if self._accepted(found, verdict.violations, exists=bool(live)):
            self.required[ref] = verdict.value

    def _add_xr(self, found: Found) -> None:
        xrd = self.platform.xrd(found.value)
        if not self.is_xr_or_claim(found.value):
            what = f"{' '.join(type_of(found.value))} {quoted(meta(found.value, 'name'))}"
            raise FunctionError(f"{found.place}: cannot plan the {what}, which no XRD defines; {WHAT_IS_PLANNED}")
        document = self._placed(found.value)
        if unserved := self.platform.not_served(*type_of(document)):
            self._accepted(found, [unserved])
        elif xrd and xrd.kind != document["kind"]:
            self._add_claim(found, document, xrd)
        else:
            live = self._as_read(Ref.of(document))
            self._keep_xr(found, kubectl.apply(self.platform, document, live), live)

    def _add_claim(self, found: Found, claim: Object, xrd: Xrd) -> None:
        live, bound = self._as_read(Ref.of(claim)), self.snapshot.claimed.get(Ref.of(claim))
        verdict = kubectl.apply(self.platform, claim, live)
        if verdict.violations:
            self._accepted(found, verdict.violations, exists=bool(live or bound))
            return
        stored = verdict.value | {"apiVersion": self.platform.reconciled_as(Ref.of(claim)).api_version}
        if bound and not self._names_another_xr(stored, bound):
            stored = merge_patch(stored, {"spec": {"resourceRef": {"name": bound.name}}})
        xr = xr_for(stored, xrd.kind)
        live_xr = self._as_read(ref := Ref.of(xr))
        if (other_claim := claim_ref(live_xr or {})) and other_claim != Ref.of(claim):
            self._accepted(found)
            self.documents[-1].fail(f"its resourceRef names {ref}, which is bound to the claim {other_claim.full_name}")
            return
        self._keep_xr(found, kubectl.sync_claim(self.platform, xr, live_xr, is_whole=bool(live)), live_xr)
        if bound and bound != ref and ref in self.xrs:
            note = f"its resourceRef names another XR, so {bound} keeps running with its resources, and has no claim"
            self.documents[-1].changes.append(Change("replace", None, Ref.of(claim), fate="orphaned", notes=[note]))

    def _names_another_xr(self, claim: Object, bound: Ref) -> bool:
        """Whether a claim leaves its XR. With no cluster a generated name is made up, and any may be the real one."""
        generated = meta(xr_for(claim | {"spec": {}}, bound.kind), "name")
        is_name_known = not self.snapshot.is_made_up or bound.name != generated
        return is_name_known and text_at(claim, "spec", "resourceRef", "name") not in ("", bound.name)

    def _keep_xr(self, found: Found, verdict: Verdict, live: Object | None) -> None:
        if self._accepted(found, verdict.violations, exists=bool(live)):
            xr = self.as_reconciled(verdict.value)
            self.xrs[self.platform.reconciled_as(Ref.of(verdict.value))] = with_metadata(xr, uid=uid_of(xr))
            for each in set(composed_refs(xr)).difference(composed_refs(live or {})):
                if not self.snapshot.get(each):
                    self.documents[-1].doubt(f"it refers to {each}, and Crossplane fails if that kind is not served")

    def _as_read(self, ref: Ref) -> Object | None:
        stored = self.snapshot.get(ref)
        return stored and apiserver.read(self.platform.kind(ref.api_version, ref.kind), stored)

    def _placed(self, document: Object) -> Object:
        """Return a document in its namespace. As for kubectl, that is `default` if it names none."""
        known = self.platform.kind(*type_of(document)).namespaced
        is_namespaced = self.snapshot.namespaced(*type_of(document)) if known is None else known
        return with_metadata(document, namespace=is_namespaced and (meta(document, "namespace") or "default"))


def own_spec(xr: Object | None) -> Object:
    """Return an XR's spec without Crossplane's fields."""
    return {name: value for name, value in (dig(xr, "spec") or {}).items() if name not in MACHINERY}


def _unless_known(violations: Sequence[Violation], of_live: Sequence[Violation]) -> list[Violation]:
    """Leave out what the cluster has taken once already: its Crossplane may have other rules than the latest."""
    return [each for each in violations if each not in of_live]


def _is_made_from(crd: Object, xrd: Xrd) -> bool:
    """Whether a CRD is this XRD's. If the API server refused that, the one before it is still there."""
    for name, own in xrd.versions.items():
        made = dig(versions_of(crd).get(name), "schema", "openAPIV3Schema")
        for path in (("properties", part, "properties") for part in ("spec", "status")):
            if not is_part_of(dig(own, *path) or {}, dig(made, *path)):
                return False
    return True


def refusal(violation: Violation) -> str:
    """Word a refusal without the value, so that equal ones are grouped."""
    who = "an oldSelf rule" if violation.fault == "transition" else "the API server"
    return f"{who} refuses it: {without_value(violation)}"
