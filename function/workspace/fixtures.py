"""Assigns the observed resources that a user gives to their XRs and keys."""

from collections.abc import Iterable, Sequence

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.composed import COMPOSITE_LABEL
from function.crossplane.rendered import RENDER_API
from function.crossplane.world import Kinds
from function.objects.kubernetes import KEY_ANNOTATION, annotations, controller_of, labels, meta, type_of
from function.objects.values import Object
from function.workspace.documents import Found


def observed_by_key(xr: Object, observed: Iterable[Found], others: Sequence[Object], kinds: Kinds) -> Object:
    """Key the XR's observed resources, and refuse those that Crossplane would not see.

    A render's own output is accepted. `others` are the XRs beside this one, whose resources are left to them.
    """
    keyed = {}
    for place, resource, _ in observed:
        if type_of(resource)[0] == RENDER_API or any(_is_same(resource, each) for each in (xr, *others)):
            continue
        subject = f"{place}: the observed {resource['kind']} {quoted(meta(resource, 'name'))}"
        if not (key := annotations(resource).get(KEY_ANNOTATION)):
            raise FunctionError(f"{subject} has no annotation {KEY_ANNOTATION} to give its key")
        if others and not _names(resource, xr):
            if any(_names(resource, each) for each in others):
                continue
            raise FunctionError(f"{subject} must say which of the XRs it belongs to, by the label {COMPOSITE_LABEL}")
        if _is_elsewhere(resource, xr) and kinds.namespaced(*type_of(resource)):
            raise FunctionError(f"{subject} is not in the XR's namespace, {meta(xr, 'namespace')}")
        if _has_other_controller(resource, xr):
            raise FunctionError(f"{subject} is controlled by something other than the XR (metadata.ownerReferences)")
        keyed[str(key)] = resource
    return keyed


def _is_same(resource: Object, xr: Object) -> bool:
    return type_of(resource) == type_of(xr) and meta(resource, "name") == meta(xr, "name")


def _is_elsewhere(resource: Object, xr: Object) -> bool:
    return bool(meta(xr, "namespace")) and meta(resource, "namespace") not in ("", meta(xr, "namespace"))


def _names(resource: Object, xr: Object) -> bool:
    if _is_elsewhere(resource, xr):
        return False
    if controller := controller_of(resource):
        return (controller.get("kind"), controller.get("name")) == (xr["kind"], meta(xr, "name"))
    return labels(resource).get(COMPOSITE_LABEL) == meta(xr, "name")


def _has_other_controller(resource: Object, xr: Object) -> bool:
    """Older CLIs wrote `uid: ""`, and a copy from a cluster has a uid that the XR's file lacks."""
    controller = controller_of(resource)
    if not controller or not controller.get("uid"):
        return False
    if meta(xr, "uid"):
        return bool(controller["uid"] != meta(xr, "uid"))
    return (controller.get("kind"), controller.get("name")) != (xr["kind"], meta(xr, "name"))
