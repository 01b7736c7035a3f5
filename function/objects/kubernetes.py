"""Kubernetes objects as plain data: what identifies one, and the parts that all have."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

from function.objects.fieldpath import FieldPath
from function.objects.values import Object, dig, merged, non_empty, text_at

GroupKind = tuple[str, str]

KEY_ANNOTATION = "crossplane.io/composition-resource-name"

NAMESPACE = ("", "Namespace")
POLICY = ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy")
BINDING = ("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding")
SECRET = ("", "Secret")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
XRD = ("apiextensions.crossplane.io", "CompositeResourceDefinition")
COMPOSITION = ("apiextensions.crossplane.io", "Composition")
COMPOSITION_REVISION = ("apiextensions.crossplane.io", "CompositionRevision")
FUNCTION = ("pkg.crossplane.io", "Function")

_SET_BY_SERVER = (
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
)


@dataclass(frozen=True)
class Ref:
    """Names one object. Two that differ only in their version are equal, as they are the same object."""

    group: str
    version: str = field(compare=False)
    kind: str
    namespace: str
    name: str

    @classmethod
    @lru_cache(4096)  # A simulation names the same few objects over and over.
    def to(cls, api_version: str, kind: str, namespace: str = "", name: str = "") -> Self:
        group, _, version = api_version.rpartition("/")
        return cls(group, version, kind, namespace, name)

    @classmethod
    def of(cls, obj: Object) -> Self:
        return cls.to(*type_of(obj), meta(obj, "namespace"), meta(obj, "name"))

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def group_kind(self) -> GroupKind:
        return self.group, self.kind

    @property
    def full_kind(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    def as_json(self) -> Object:
        return {"apiVersion": self.api_version, "kind": self.kind, "namespace": self.namespace, "name": self.name}

    def __str__(self) -> str:
        return f"{self.full_kind} {self.full_name}"


def type_of(obj: Any) -> tuple[str, str]:
    if isinstance(obj, dict) and type(version := obj.get("apiVersion")) is type(kind := obj.get("kind")) is str:
        return version, kind  # The usual case, without two more calls.
    return text_at(obj, "apiVersion"), text_at(obj, "kind")


def same_kind(one: Object, other: Object) -> bool:
    """Whether two objects have the same group and kind, in whatever version."""
    return Ref.of(one).group_kind == Ref.of(other).group_kind


def is_secret(obj: Any) -> bool:
    """Whether values must be hidden as a Secret's. The group is not asked, since a misspelt one holds the same."""
    return text_at(obj, "kind") == "Secret"


def meta(obj: Any, name: str) -> str:
    metadata = obj.get("metadata") if isinstance(obj, dict) else None
    value = metadata.get(name) if isinstance(metadata, dict) else None
    return value if isinstance(value, str) else ""


def opened(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yield the value, or if it is a List, as `kubectl get -o yaml` makes, its items. Each comes with the way to it."""
    kind = text_at(value, "kind")
    if kind.endswith("List") and isinstance(items := value.get("items", None if kind == "List" else ""), list | None):
        for index, item in enumerate(items or ()):
            yield from opened(item, (*path, "items", index))
    else:
        yield path, value


def content(obj: Object) -> Object:
    """Return the object without its status and the server's bookkeeping."""
    metadata = {key: value for key, value in (obj.get("metadata") or {}).items() if key not in _SET_BY_SERVER}
    return {key: value for key, value in obj.items() if key != "status"} | {"metadata": metadata}


def with_metadata(obj: Object, **fields: Any) -> Object:
    """Return the object with these fields of its metadata replaced, or removed where the value is empty."""
    kept = {key: value for key, value in obj["metadata"].items() if key not in fields}
    return obj | {"metadata": kept | non_empty(fields)}


def annotations(obj: Object) -> dict[str, str]:
    return dig(obj, "metadata", "annotations") or {}


def labels(obj: Object) -> dict[str, str]:
    return dig(obj, "metadata", "labels") or {}


def annotation(obj: Any, name: str) -> str:
    return text_at(obj, "metadata", "annotations", name)


def not_text(obj: Object, field: str) -> list[str]:
    """Return the `labels` or `annotations` that are no strings. For one such, Crossplane silently drops them all."""
    entries = dig(obj, "metadata", field) or {}
    return [name for name, value in entries.items() if not isinstance(value, str | None)]


def selects(selector: Object | None, labels: Object) -> bool:
    """Whether a label selector, with `matchLabels` and `matchExpressions`, matches. An empty one matches anything."""

    def holds(term: Object) -> bool:
        key = term.get("key", "")
        is_found = labels.get(key) in (term.get("values") or ()) if term["operator"].endswith("In") else key in labels
        return is_found == (term["operator"] in ("In", "Exists"))

    is_equal = (dig(selector, "matchLabels") or {}).items() <= labels.items()
    return is_equal and all(map(holds, dig(selector, "matchExpressions") or ()))


def owner_references(obj: Object) -> list[Object]:
    return dig(obj, "metadata", "ownerReferences") or []


def controller_of(obj: Object) -> Object | None:
    return next((owner for owner in owner_references(obj) if dig(owner, "controller")), None)


def conditions_of(obj: Any) -> list[Object]:
    conditions = dig(obj, "status", "conditions")
    return [entry for entry in conditions if isinstance(entry, dict)] if isinstance(conditions, list) else []


def condition_of(obj: Any, type_: str) -> Object:
    """Return the object's condition of a type, or an empty map."""
    return next((entry for entry in conditions_of(obj) if entry.get("type") == type_), {})


def with_conditions(obj: Object, *conditions: Object) -> Object:
    """Set conditions by type. One that is already there keeps its position."""
    by_type = {str(entry.get("type")): entry for entry in (*conditions_of(obj), *conditions)}
    updated: Object = merged(obj, {"status": {"conditions": list(by_type.values())}})
    return updated


def without_owner(obj: Object, uid: str) -> Object:
    return with_metadata(obj, ownerReferences=[owner for owner in owner_references(obj) if owner.get("uid") != uid])


def is_being_deleted(obj: Object) -> bool:
    return bool(meta(obj, "deletionTimestamp"))
