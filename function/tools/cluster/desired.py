"""What an owner wants in the cluster: read from what `-f` names, made ready to send, and put in order."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.units import format_size
from function.common.wording import listed
from function.kube.client import Cluster, path_segment
from function.objects.kubernetes import CRD, GroupKind, Ref, content, with_metadata
from function.objects.redaction import with_string_data_encoded
from function.objects.values import Object, dig
from function.workspace.documents import Found, parse_objects, read_objects

# Each tier holds what the later ones live in or refer to.
_TIERS = (
    ("Namespace",),
    ("CustomResourceDefinition",),
    ("ResourceQuota", "LimitRange", "NetworkPolicy", "PriorityClass", "RuntimeClass", "StorageClass", "IngressClass"),
    ("ServiceAccount", "PersistentVolume"),
    ("Secret", "ConfigMap", "PersistentVolumeClaim", "Role", "ClusterRole"),
    ("RoleBinding", "ClusterRoleBinding", "Service"),
)
# These send requests to a workload, so they would block the other objects until it runs.
_LAST = ("APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_RANKS = {kind: rank for rank, kinds in enumerate((*_TIERS, (), _LAST)) for kind in kinds}

STDIN = "-"
_STDIN_NAME = "standard input"
_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Desired:
    """The objects that an owner wants, and for an XR its status and readiness."""

    objects: Mapping[Ref, Object]
    status: Object = field(default_factory=dict)
    """An XR's next status."""
    unready: str = ""
    """Why an XR is not ready, or nothing if it is."""
    held_back: Sequence[str] = ()
    """The keys of an XR's resources that wait for others."""


def prepare(cluster: Cluster, found: Sequence[Found], namespace: str) -> dict[Ref, Object]:
    """Return the objects as they are sent. Raise one error for all that cannot be told apart or sent."""
    # A CRD that comes with the objects knows their scope before the cluster does.
    scopes: dict[GroupKind, bool] = {
        kind.group_kind: dig(each.value, "spec", "scope") == "Namespaced"
        for each in found
        if each.ref.group_kind == CRD
        for kind in defined_kinds(each.value)
    }

    def is_namespaced(ref: Ref) -> bool:
        if ref.group_kind not in scopes:
            kind = cluster.served(ref)
            scopes[ref.group_kind] = kind.namespaced if kind else True
        return scopes[ref.group_kind]

    objects: dict[Ref, Object] = {}
    places: dict[Ref, str] = {}
    faults = []
    for place, given, _ in found:
        try:
            obj = _sendable(given)
        except FunctionError as error:
            faults.append(f"{place}: {error}")
            continue
        ref = Ref.of(obj)
        obj = with_metadata(obj, namespace=is_namespaced(ref) and (ref.namespace or namespace))
        ref = Ref.of(obj)
        if ref in places:
            faults.append(f"{place}: {ref} is given twice, also at {places[ref]}")
        objects[ref], places[ref] = obj, place
    if faults:
        raise FunctionError(listed(faults, "; "))
    return objects


def _sendable(given: Object) -> Object:
    if not dig(given, "metadata", "name"):
        raise FunctionError(f"the {given['kind']} has no metadata.name")
    ref = Ref.of(given)
    for part in (*ref.api_version.split("/", 1), ref.kind, ref.namespace or "-", ref.name):
        path_segment(part)
    obj = with_string_data_encoded(content(given))
    # Templates and KCL write null for what they leave unset. Applied, it would clear what others have set there.
    obj = with_metadata(obj, **{key: None for key, value in obj["metadata"].items() if value is None})
    if _is_built_in(ref) and isinstance(spec := obj.get("spec"), dict):
        obj["spec"] = {key: value for key, value in spec.items() if value is not None or key != "replicas"}
    return obj


def batches(refs: Iterable[Ref]) -> list[list[Ref]]:
    """Return the order of applying: one batch a kind, by rank and then as given."""
    by_kind: dict[GroupKind, list[Ref]] = {}
    for ref in refs:
        by_kind.setdefault(ref.group_kind, []).append(ref)
    return sorted(by_kind.values(), key=lambda batch: _rank(batch[0]))


def _rank(ref: Ref) -> int:
    return _RANKS.get(ref.kind, len(_TIERS)) if _is_built_in(ref) else len(_TIERS)


def _is_built_in(ref: Ref) -> bool:
    return "." not in ref.group or ref.group.endswith(".k8s.io")


def defined_kinds(definition: Object) -> list[Ref]:
    """Return a nameless reference for each kind and served version of a CRD or an XRD."""
    try:
        spec = definition["spec"]
        return [
            Ref(str(spec["group"]), str(version["name"]), str(spec[names]["kind"]), "", "")
            for names in ("names", "claimNames")
            for version in spec["versions"]
            if names in spec and version["served"]
        ]
    except (KeyError, TypeError):  # The API server will say what is wrong with it.
        return []


def read_manifests(paths: Sequence[str], *, recursive: bool) -> list[Found]:
    found = []
    for path in dict.fromkeys(paths):
        # A generator that failed, or a wrong folder, must not read as "the owner wants nothing".
        if not (objects := _read(path, recursive)):
            hint = "; pass -R to read its subfolders" if Path(path).is_dir() and not recursive else ""
            raise FunctionError(f"{_STDIN_NAME if path == STDIN else path}: holds no objects{hint}")
        found += objects
    return found


def _read(path: str, recursive: bool) -> list[Found]:
    if path == STDIN:
        if len(data := sys.stdin.buffer.read(yamlio.MAX_FILE_SIZE + 1)) > yamlio.MAX_FILE_SIZE:
            raise FunctionError(f"{_STDIN_NAME}: larger than {format_size(yamlio.MAX_FILE_SIZE)}")
        return list(parse_objects(yamlio.decode(data, _STDIN_NAME), _STDIN_NAME))
    files = _files_in(Path(path), recursive) if Path(path).is_dir() else [Path(path)]
    return [found for file in files for found in read_objects(file)]


def _files_in(folder: Path, recursive: bool) -> list[Path]:
    """List the manifests. Unlike a glob, this fails on an unreadable folder, whose objects would be pruned."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
        files = [entry for entry in entries if entry.suffix.lower() in _SUFFIXES and not entry.is_dir()]
        subfolders = [entry for entry in entries if recursive and entry.is_dir() and not _leads_back(entry)]
    except OSError as error:
        raise FunctionError(f"{folder}: cannot read it: {error.strerror}") from None
    return files + [file for subfolder in subfolders for file in _files_in(subfolder, recursive)]


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.samefile(parent) for parent in folder.absolute().parents)
