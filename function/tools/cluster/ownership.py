"""Marks and recognises an owner's objects. The marks are a stored format (docs/reference/formats.md)."""

import hashlib
import re
from dataclasses import dataclass

from function.common.errors import FunctionError
from function.objects.kubernetes import Ref, annotations, controller_of, labels, owner_references, with_metadata
from function.objects.values import Object
from function.schemas import field_sets, managed_fields

FIELD_MANAGER = "function-kcl"
OWNER = "cluster.krm.kcl.dev/owner"
# Controllers and people copy annotations from one object to another. This one tells the original from a copy.
OBJECT = "cluster.krm.kcl.dev/object"
INVENTORY_LABEL = "cluster.krm.kcl.dev/inventory"


class NotOwnedError(FunctionError):
    """The object is not ours, and waiting will not change that."""


@dataclass(frozen=True)
class Owner:
    """Whom objects are applied for. The same name in another namespace is another owner."""

    namespace: str
    name: str

    @property
    def home(self) -> Ref:
        return Ref.to("v1", "Namespace", name=self.namespace)

    @property
    def inventory(self) -> Ref:
        readable = "-".join(re.findall("[a-z0-9]+", self.name.lower()[:100]))
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:10]
        return Ref.to("v1", "ConfigMap", self.namespace, f"function-kcl-{readable}-{digest}")

    def mark(self, obj: Object) -> Object:
        return with_metadata(obj, annotations=annotations(obj) | {OWNER: str(self), OBJECT: _identity(obj)})

    def has_marked(self, live: Object) -> bool:
        return _marked_by(live) == str(self)

    def check(self, live: Object, *, adopt: bool = False) -> None:
        """Raise unless we may change or delete the object."""
        if INVENTORY_LABEL in labels(live):
            raise NotOwnedError("refused: it is an owner's inventory")
        if controller := foreign_controller(live):
            raise NotOwnedError(f"refused: it belongs to its controller, {controller['kind']} {controller['name']}")
        if self.has_marked(live):
            return
        if other := _marked_by(live):
            raise NotOwnedError(f"refused: it belongs to the owner {other}, not to {self}")
        if references := owner_references(live):
            raise NotOwnedError(f"refused: it belongs to {references[0]['kind']} {references[0]['name']}")
        if not adopt:
            raise NotOwnedError("refused: it exists and has no owner; pass --adopt to take it over")

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def unmarked(obj: Object) -> Object:
    return with_metadata(obj, annotations={k: v for k, v in annotations(obj).items() if k not in (OWNER, OBJECT)})


def foreign_controller(live: Object) -> Object | None:
    """Return the object's controller reference, unless it came from our own manifest."""
    controller, fields = controller_of(live), managed_fields.applied_fields(live, FIELD_MANAGER)
    ours = owner_references(field_sets.extracted(live, fields)) if fields else []
    return controller if controller and all(each.get("uid") != controller["uid"] for each in ours) else None


def without_sharing(applied: Object) -> list[Object]:
    """Return the object's `managedFields`, with us as the only manager of the fields that we set.

    A field goes away only when its last manager stops setting it, and whoever made an adopted object never will.
    """
    ours = field_sets.parsed(managed_fields.applied_fields(applied, FIELD_MANAGER))
    return managed_fields.entries(
        each
        if each.identity[:3] == (FIELD_MANAGER, "Apply", "")
        else each._replace(fields=field_sets.difference(each.fields, ours))
        for each in managed_fields.managers(applied)
    )


def _marked_by(live: Object) -> str | None:
    marks = annotations(live)
    return marks.get(OWNER) if marks.get(OBJECT) == _identity(live) else None


def _identity(obj: Object) -> str:
    ref = Ref.of(obj)
    return f"{ref.kind}/{ref.full_name}"  # No group, since a few kinds are served by two.
