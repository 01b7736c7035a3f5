"""Asks the API server what applying an object would change, so that its defaults and other managers are no noise."""

from collections.abc import Callable

from function.kube.client import Cluster
from function.kube.transport import ApiError
from function.objects.diff import FieldChange, diff
from function.objects.kubernetes import Ref, content
from function.objects.redaction import masked
from function.objects.values import Object, dig
from function.schemas.managed_fields import appliers

_ATTEMPTS = 3


def preview(
    cluster: Cluster, desired: Object, live: Object, manager: str, view: Callable[[Object], Object] = lambda obj: obj
) -> tuple[list[FieldChange], list[str]]:
    """Return the changes to the view of the live object, and a note for each field taken from another manager."""
    for _ in range(_ATTEMPTS):
        after, notes = _dry_run(cluster, desired, manager)
        if after["metadata"].get("resourceVersion") == live["metadata"].get("resourceVersion"):
            break
        live = cluster.get(Ref.of(live)) or live  # Someone wrote to it meanwhile, which is no change of ours.
    # The server shows any object in the version that we ask for. Only this tells that we now apply another.
    version = next((each.api_version for each in appliers(live) if each.name == manager), live["apiVersion"])
    before = live | {"apiVersion": version}
    return changes(view(before), view(after)), notes


def changes(before: Object, after: Object) -> list[FieldChange]:
    return diff(masked(content(before)), masked(content(after)))


def _dry_run(cluster: Cluster, desired: Object, manager: str) -> tuple[Object, list[str]]:
    try:
        return cluster.apply(desired, manager, force=False, dry_run=True), []
    except ApiError as error:
        causes = dig(error.status, "details", "causes") or ()
        conflicts = [cause for cause in causes if cause.get("reason") == "FieldManagerConflict"]
        if not conflicts:
            raise
    notes = [f"takes over {cause['field'].lstrip('.')} from {_manager(cause)}" for cause in conflicts]
    return cluster.apply(desired, manager, force=True, dry_run=True), sorted(notes)


def _manager(conflict: Object) -> str:
    """Return the other manager, from a message like `conflict with "kubectl-edit" using v1`."""
    return str(conflict["message"]).removeprefix("conflict with ").partition(" using ")[0]
