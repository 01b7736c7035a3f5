"""Reads the documents that a plan is given. Each is of a kind that can be planned, or is an error."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.pipelines import composed_type
from function.objects.kubernetes import COMPOSITION, CRD, FUNCTION, XRD, GroupKind, Ref
from function.objects.values import Object, text_at
from function.workspace.documents import Found, read_objects
from function.workspace.folders import Folder, is_in_samples
from function.workspace.inputs import Inputs
from function.workspace.jobs import Workspace
from function.workspace.runners import Wiring
from function.workspace.snapshots import CROSSPLANE

ENVIRONMENT_CONFIG = (CROSSPLANE, "EnvironmentConfig")
WHAT_IS_PLANNED = "plan takes Compositions, XRDs, CRDs, XRs, claims, Functions, EnvironmentConfigs and ConfigMaps"


@dataclass
class Documents:
    compositions: list[tuple[Found, Wiring]] = field(default_factory=list)
    xrds: list[Found] = field(default_factory=list)
    crds: list[Found] = field(default_factory=list)
    functions: list[Found] = field(default_factory=list)
    required: list[Found] = field(default_factory=list)
    """What pipelines read."""
    others: list[Found] = field(default_factory=list)
    """These must be XRs or claims, which only the XRDs can tell."""
    removed: list[Found] = field(default_factory=list)
    """The Compositions, XRDs, XRs and claims that are deleted."""
    unchanged: dict[str, tuple[Found, Wiring]] = field(default_factory=dict)
    """By name, a repository's other Compositions. They say where the programs of the cluster's are."""

    def of_kind(self, kind: GroupKind) -> list[Found]:
        """Return the list for anything but a Composition."""
        lists = {XRD: self.xrds, CRD: self.crds, FUNCTION: self.functions}
        return self.required if kind in (ENVIRONMENT_CONFIG, ("", "ConfigMap")) else lists.get(kind, self.others)


def kind_of(definition: Object) -> GroupKind:
    """Return the kind that an XRD or a CRD defines, or that a Composition composes."""
    if Ref.of(definition).group_kind == COMPOSITION:
        return Ref.to(*composed_type(definition)).group_kind
    return text_at(definition, "spec", "group"), text_at(definition, "spec", "names", "kind")


def read_documents(paths: Sequence[Path], wiring: Wiring, *, is_old: bool) -> Documents:
    documents, seen = Documents(), set[Ref]()
    of_projects: dict[Ref, Found] = {}
    for path in paths:
        if not (objects := read_objects(path)):
            raise FunctionError(f"{path}: holds no document")
        for found in objects:
            if not (ref := found.ref).name:
                raise FunctionError(f"{found.place}: the {ref.kind} has no metadata.name; {WHAT_IS_PLANNED}")
            if ref in seen:
                raise FunctionError(f"{found.place}: a second {ref.kind} is named {quoted(ref.name)}")
            seen.add(ref)
            if ref.group_kind != COMPOSITION:
                documents.of_kind(ref.group_kind).append(found)
        if any(found.ref.group_kind == COMPOSITION for found in objects):
            # The working folder holds the new code, so the old side looks beside its Composition first.
            base = (path if path.is_dir() else path.parent) if is_old else Path()
            workspace = Workspace(Inputs(None, path, base=base))
            own = replace(wiring, base=base, project=workspace.wiring.project)
            documents.compositions += ((each, replace(own, position=each.position)) for each in workspace.compositions)
            # A project's XRDs are in the same package as its functions.
            of_projects |= {
                Ref.of(each.document): Found(each.place, each.document) for each in workspace.catalogue.xrds()
            }
    documents.xrds += (found for ref, found in of_projects.items() if ref not in seen)
    return documents


def check_subfolders(paths: Sequence[Path], others: Iterable[Path]) -> None:
    """Raise for a Composition or an XRD that a plan would pass over, unless it is a sample or is at `others`."""
    named, elsewhere = {each.resolve() for each in paths}, {each.resolve() for each in others}
    for top in filter(Path.is_dir, paths):
        folder = Folder(top)
        inside = [each for each in elsewhere if top.resolve() in each.parents]
        for found in (*folder.objects(COMPOSITION[1]), *folder.objects(XRD[1])):
            file = Path(found.file)
            is_read = file.resolve() in named or file.parent.resolve() in named
            is_no_edit = is_in_samples(file.relative_to(top)) or any(map(file.resolve().is_relative_to, inside))
            if found.ref.group == CROSSPLANE and not is_read and not is_no_edit:
                raise FunctionError(
                    f"{file}: this {found.ref.kind} would not be planned, as plan reads no subfolder of {top}; "
                    "name the file or its folder too, or name only the files that you mean"
                )
