"""Reads and writes `metadata.managedFields`, where the API server records who set each field of an object."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from function.objects.kubernetes import Ref
from function.objects.values import Object, dig, non_empty, text_at, without
from function.schemas import field_sets
from function.schemas.field_sets import FieldSet

COMPOSED = "apiextensions.crossplane.io/composed"
"""How the name starts under which Crossplane applies an XR's composed resources."""
COMPOSITE = "apiextensions.crossplane.io/composite"
"""The name under which Crossplane applies an XR's references and status."""


class Manager(NamedTuple):
    name: str
    operation: str
    """Apply or Update."""
    subresource: str
    fields: FieldSet
    api_version: str = ""
    time: str = ""

    @property
    def identity(self) -> tuple[str, ...]:
        """What tells entries apart. An updater has one for each version that it has used, and an applier only one."""
        return self.name, self.operation, self.subresource, "" if self.operation == "Apply" else self.api_version


def composed_manager(xr: Object) -> str:
    ref = Ref.of(xr)
    return f"{COMPOSED}/{sha256(f'{ref.name}{ref.full_kind}'.encode()).hexdigest()}"


def is_tracked(obj: Object) -> bool:
    """Whether the object says who set its fields. kubectl leaves that out unless it is asked for."""
    return bool(_entries(obj))


def managers(obj: Object) -> list[Manager]:
    return [
        Manager(
            text_at(entry, "manager"),
            text_at(entry, "operation") or "Apply",
            text_at(entry, "subresource"),
            field_sets.parsed(entry["fieldsV1"]),
            text_at(entry, "apiVersion"),
            text_at(entry, "time"),
        )
        for entry in _entries(obj)
    ]


def entries(owners: Iterable[Manager]) -> list[Object]:
    return [_entry(each) for each in sorted(owners, key=lambda each: each.operation) if each.fields]


def with_managers(obj: Object, owners: Iterable[Manager]) -> Object:
    """Return the object with these managers, but for those that own nothing."""
    written, metadata = entries(owners), obj.get("metadata")
    kept = without(metadata, "managedFields") if type(metadata) is dict else {}
    return obj | {"metadata": kept | {"managedFields": written} if written else kept}


def all_owned(obj: Object) -> list[FieldSet]:
    """Return each manager's fields, as the object has them."""
    return [entry["fieldsV1"] for entry in _entries(obj)]


def applier(obj: Object, prefix: str, subresource: str = "") -> str:
    """Return the name of the first manager that has applied to the object and whose name starts so, if any."""
    return next((name for name, _ in _applies(obj, subresource) if name.startswith(prefix)), "")


def applied_fields(obj: Object, manager: str, subresource: str = "") -> FieldSet:
    """Return the fields that a manager applied last, as the object has them."""
    return next((fields for name, fields in _applies(obj, subresource) if name == manager), {})


def appliers(obj: Object) -> list[Manager]:
    """Return those that have applied to the object itself, and not to its status."""
    return [each for each in managers(obj) if each.operation == "Apply" and not each.subresource]


def applied_by(obj: Object, prefix: str) -> Object | None:
    """Return the object cut down to what `applier` owns. Its type and name belong to nobody."""
    name = applier(obj, prefix)
    return field_sets.extracted(obj, applied_fields(obj, name)) if name else None


def owned(obj: Object, manager: Manager) -> Object:
    """Return the object cut down to the fields of one of its managers."""
    return field_sets.extracted(obj, manager.fields) if manager.fields else {}


def _entries(obj: Object) -> list[Object]:
    found = dig(obj, "metadata", "managedFields")
    return [each for each in found if isinstance(dig(each, "fieldsV1"), dict)] if isinstance(found, list) else []


def _applies(obj: Object, subresource: str) -> Iterable[tuple[str, FieldSet]]:
    for entry in _entries(obj):
        if entry.get("operation") != "Update" and text_at(entry, "subresource") == subresource:
            yield text_at(entry, "manager"), entry["fieldsV1"]


def _entry(manager: Manager) -> Object:
    entry = {
        "apiVersion": manager.api_version,
        "fieldsType": "FieldsV1",
        "fieldsV1": manager.fields,
        "manager": manager.name,
        "operation": manager.operation,
        "subresource": manager.subresource,
        "time": manager.time,
    }
    return non_empty(entry)
