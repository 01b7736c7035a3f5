"""Turns the difference between a git revision and the working tree into the documents of a plan."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.pipelines import composed_type, has_pipeline
from function.objects.kubernetes import COMPOSITION, CRD, FUNCTION, XRD, GroupKind, Ref
from function.objects.values import Object, text_at
from function.schemas.catalogue import Catalogue
from function.schemas.xrd import Xrd
from function.simulator.plans import ObjectPlan
from function.tools.plan.documents import ENVIRONMENT_CONFIG, Documents, kind_of
from function.tools.plan.reach import Reach
from function.tools.plan.repository import DocumentVersions, GitRepository
from function.workspace.definitions import Installed
from function.workspace.documents import Found
from function.workspace.folders import kind_line
from function.workspace.runners import Wiring
from function.workspace.schemas import add_text
from function.workspace.snapshots import Snapshot


@dataclass
class EditedDocuments:
    """What a plan compares, beside the XRs."""

    old: Documents = field(default_factory=Documents)
    new: Documents = field(default_factory=Documents)
    definitions: list[Object] = field(default_factory=list)
    """What a cluster has that runs the revision."""
    kinds: set[GroupKind] = field(default_factory=set)
    """The kinds of XR that it may change."""


@dataclass(frozen=True)
class Against:
    repository: GitRepository
    wirings: tuple[Wiring, Wiring]
    """The old side's, and the new one's."""
    replacements: tuple[Mapping[str, Path], Mapping[str, Path]]
    every_composition: bool = False
    """Whether all count as touched, since the sides have different engines."""

    @cached_property
    def xrs(self) -> list[DocumentVersions]:
        """The XRs and claims, of any XRD that either side has."""
        xrds = (Xrd.of(one.found.value, "") for each in self._of_kind(XRD) for one in each if one)
        kinds = {(xrd.group, kind) for xrd in xrds for kind in (xrd.kind, xrd.claim_kind) if kind}
        kinds |= {kind_of(each.latest.found.value) for each in self._of_kind(COMPOSITION)}
        return [pair for pairs in self.repository.pairs(kinds).values() for pair in pairs]

    def edits(self) -> Iterator[EditedDocuments]:
        """Yield one edit, or more if several files that differ define the same thing, as variants of it do."""
        touched = {ref: list(filter(self._is_touched, pairs)) for ref, pairs in self._pairs.items()}
        for index in range(max([1, *map(len, touched.values())])):
            edit = EditedDocuments()
            for ref, pairs in self._pairs.items():
                if index < len(touched[ref]):
                    self._add_touched(edit, touched[ref][index])
                else:
                    self._add_untouched(edit, pairs)
            yield edit

    def crds(self) -> Catalogue:
        """Return the working tree's CRDs, but for those in a file with XRDs, which have two versions."""
        catalogue, new, has_crd = Catalogue(), self.repository.new, kind_line([CRD[1]])
        for file, text in self.repository.texts(new):
            if has_crd.search(text) and XRD[1] not in text:
                with suppress(FunctionError):  # It may be a template.
                    add_text(catalogue, text, str(new.path(file)))
        return catalogue

    def add_xrs(self, edit: EditedDocuments, cluster: Snapshot) -> None:
        """Add the XRs whose files differ. A sample counts only if the cluster has it."""
        chosen: dict[Ref, DocumentVersions] = {}
        for pair in (each for each in self.xrs if each.differs):
            ref = pair.latest.found.ref
            if not pair.latest.is_sample or cluster.get(ref):
                chosen.setdefault(ref, pair)
        edit.new.others += (each.new.found for each in chosen.values() if each.new)
        edit.new.removed += (each.latest.found for each in chosen.values() if not each.new)

    def own_xrs(self, edit: EditedDocuments, reach: Reach) -> list[DocumentVersions]:
        """Return the XRs to plan, each with the edit of its file. A sample is only there to try the other edits on."""
        found = []
        for pair in self.xrs:
            value = pair.latest.found.value
            xrd = reach.new.platform.xrd(value)
            is_reached = ((xrd.group, xrd.kind) if xrd else Ref.of(value).group_kind) in edit.kinds
            if not pair.latest.is_sample and (is_reached or pair.differs):
                found.append(pair)
            elif is_reached and pair.old:
                found.append(DocumentVersions(pair.old, pair.old))
            elif is_reached and not reach.old.platform.xrd(value):  # It is all that a new API can be tried on.
                found.append(pair)
        return found

    def warnings(self) -> Iterator[str]:
        for each in self._of_kind(FUNCTION):
            packages = {text_at(one.found.value, "spec", "package") for one in each if one}
            if len(packages) > 1 and not each.latest.is_sample:
                name = quoted(each.latest.found.ref.name)
                yield f"the Function {name} has another package, and what that changes is not planned"

    @cached_property
    def _pairs(self) -> dict[Ref, list[DocumentVersions]]:
        return self.repository.pairs((COMPOSITION, XRD, ENVIRONMENT_CONFIG, FUNCTION))

    def _of_kind(self, kind: GroupKind) -> Iterator[DocumentVersions]:
        return (each for ref, pairs in self._pairs.items() if ref.group_kind == kind for each in pairs)

    def _is_touched(self, pair: DocumentVersions) -> bool:
        kind, repository = pair.latest.found.ref.group_kind, self.repository
        if kind == FUNCTION:
            return not pair.old and not pair.latest.is_sample
        if kind == COMPOSITION and self.every_composition:
            return True
        if kind != COMPOSITION or pair.differs:
            return pair.differs and (kind != ENVIRONMENT_CONFIG or not pair.latest.is_sample)
        sides = zip(pair, (repository.old, repository.new), self.wirings, self.replacements, strict=True)
        old, new = (one and side.program_paths(one.found, wiring, replaced) for one, side, wiring, replaced in sides)
        return old != new or not repository.changed_paths.isdisjoint(new or ())

    def _add_touched(self, edit: EditedDocuments, pair: DocumentVersions) -> None:
        value, kind = pair.latest.found.value, pair.latest.found.ref.group_kind
        checkouts = self.repository.old, self.repository.new
        for documents, one, checkout, wiring in zip((edit.old, edit.new), pair, checkouts, self.wirings, strict=True):
            if one and kind == COMPOSITION:
                documents.compositions.append((one.found, checkout.wiring(one.found, wiring)))
            elif one:
                documents.of_kind(kind).append(one.found)
        edit.definitions += [pair.old.found.value] if pair.old else []
        if kind in (COMPOSITION, XRD):
            edit.new.removed += [] if pair.new else [pair.latest.found]
            edit.kinds.add(kind_of(value))
        if kind == XRD:
            edit.kinds |= self._kinds_whose_programs_name(kind_of(value)[1])
        if kind == ENVIRONMENT_CONFIG:
            edit.kinds |= self._kinds_whose_programs_name("environmentconfigs.fn.crossplane.io")

    def _add_untouched(self, edit: EditedDocuments, pairs: Sequence[DocumentVersions]) -> None:
        """Add a document that both sides have. Of several, one that is no sample and is nearest to the root counts."""
        found = min((each.latest for each in pairs), key=lambda each: (each.is_sample, len(each.file.parts))).found
        if (kind := found.ref.group_kind) != FUNCTION:
            edit.definitions.append(found.value)
        if kind == COMPOSITION:
            own = self.repository.new.wiring(found, self.wirings[1])
            for documents in (edit.old, edit.new):
                documents.unchanged[found.ref.name] = found, replace(own, as_deployed=True)

    def _kinds_whose_programs_name(self, word: str) -> set[GroupKind]:
        """Return the kinds of XR whose Composition or program has a word, as a parent has its child's kind."""
        found = (each.new.found for each in self._of_kind(COMPOSITION) if each.new)
        return {kind_of(each.value) for each in found if word in str(each.value) or self._names(each, word)}

    def _names(self, composition: Found, word: str) -> bool:
        new = self.repository.new
        folders = new.program_paths(composition, self.wirings[1], self.replacements[1])
        files = (file for file in new.files if file.suffix == ".k" and not folders.isdisjoint(file.parents))
        return bool(folders) and any(word.encode() in (new.top / file).read_bytes() for file in files)


def functions_of(repository: GitRepository) -> dict[str, Installed]:
    """Return the Functions with only their packages: a file that was written for `render` may name a server."""
    found = (each.latest.found for pairs in repository.pairs([FUNCTION]).values() for each in pairs)
    return {each.ref.name: Installed(text_at(each.value, "spec", "package")) for each in found}


def edited_compositions(reach: Reach) -> list[str]:
    """Return the old side's Compositions for which XRs can be generated, and which the edit or its XRDs touch."""
    names, new = [], reach.new
    for name, definition in reach.old.history.compositions.items():
        is_touched = name in new.given or name in new.removed or kind_of(definition) in reach.edited_kinds
        xr_type = composed_type(definition)
        is_generable = reach.old.platform.kind(*xr_type).is_known and has_pipeline(definition)
        names += [name] if is_touched and is_generable and kind_of(definition) not in new.deleted_kinds else []
    return names


def doubt_untried(reach: Reach, xrs: Sequence[ObjectPlan]) -> None:
    """Mark as unknown each Composition that no XR got through, since no cluster says that it is unused."""
    tried = {each.composition for each in xrs if each.is_answered or each.errors}
    for plan in reach.new.documents:
        name, is_composition = plan.ref.name, plan.ref.group_kind == COMPOSITION
        if is_composition and name in reach.old.given and name not in tried and not plan.has_effects:
            failures = (warning for each in xrs if each.composition == name for warning in each.warnings)
            why = next(failures, "found neither an XR nor an XRD for it; name a folder that holds them too")
            plan.doubt(f"no XR got through its pipeline: {why}")
