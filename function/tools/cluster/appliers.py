"""Who would do the applying that `diff` foretells: we, for an owner, or Crossplane, for an XR that it manages."""

from collections.abc import Collection
from dataclasses import dataclass

from function.common.errors import FunctionError
from function.objects.kubernetes import KEY_ANNOTATION, Ref, without_owner
from function.objects.values import Object, dig
from function.tools.cluster.applying import check_applicable
from function.tools.cluster.ownership import FIELD_MANAGER, Owner, appliers, unmarked

_COMPOSED = "apiextensions.crossplane.io/composed"


@dataclass(frozen=True)
class Ourselves:
    owner: Owner

    def request(self, desired: Object, live: Object | None) -> tuple[Object, str]:
        return self.owner.mark(desired), FIELD_MANAGER

    def view(self, obj: Object) -> Object:
        return unmarked(obj)

    def objections(self, live: Object) -> list[str]:
        try:
            check_applicable(self.owner, live, adopt=False)
        except FunctionError as error:
            return [f"apply would be {error}"]
        return []

    def recreates(self, ref: Ref) -> bool:
        return False


@dataclass(frozen=True)
class Crossplane:
    xr_uid: str
    deletes: Collection[Ref]

    def request(self, desired: Object, live: Object | None) -> tuple[Object, str]:
        """Only under Crossplane's own name does a dry run remove the fields that the Composition stops setting."""
        entries = appliers(live) if live else []
        managers = [entry["manager"] for entry in entries if entry["manager"].startswith(_COMPOSED) or _sets_key(entry)]
        return desired, next(iter(managers), _COMPOSED)

    def view(self, obj: Object) -> Object:
        return without_owner(obj, self.xr_uid)

    def objections(self, live: Object) -> list[str]:
        return []

    def recreates(self, ref: Ref) -> bool:
        """Crossplane goes by key. An object whose key changes is deleted, although its name is still wanted."""
        return ref in self.deletes


def _sets_key(entry: Object) -> bool:
    return dig(entry, "fieldsV1", "f:metadata", "f:annotations", f"f:{KEY_ANNOTATION}") is not None
