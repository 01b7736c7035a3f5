"""Assigns the observed resources that a user gives to their XRs and keys."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.crossplane.composed import COMPOSITE_LABEL
from function.crossplane.rendered import RENDER_API
from function.crossplane.world import Kinds
from function.objects.kubernetes import (
    KEY_ANNOTATION,
    GroupKind,
    Ref,
    annotations,
    controller_of,
    labels,
    meta,
    type_of,
)
from function.objects.values import Object, text_at
from function.workspace.documents import Found


class ObservedResources:
    """The observed resources of the XRs of one file. A render's own output is accepted."""

    def __init__(self, observed: Iterable[Found], xrs: Sequence[Object], kinds: Kinds) -> None:
        own = set(map(_identity, xrs))
        self._kinds, self._is_shared = kinds, len(xrs) > 1
        self._all = [
            each for each in observed if each.value["apiVersion"] != RENDER_API and _identity(each.value) not in own
        ]
        self._by_owner: defaultdict[tuple[str, str | None], list[int]] = defaultdict(list)
        """Positions by the XR's name, and by the resource's namespace or None for any."""
        for index, each in enumerate(self._all):
            if not annotations(each.value).get(KEY_ANNOTATION):
                raise FunctionError(f"{_subject(each)} has no annotation {KEY_ANNOTATION} to give its key")
            for namespace in (meta(each.value, "namespace"), None):
                self._by_owner[_owner(each.value), namespace].append(index)
        claimed = {index for xr in xrs for index in self._positions(xr)}
        if stray := next((each for index, each in enumerate(self._all) if index not in claimed), None):
            raise FunctionError(
                f"{_subject(stray)} must say which of the XRs it belongs to, by the label {COMPOSITE_LABEL}"
            )

    def of(self, xr: Object) -> Object:
        """Return an XR's resources by key, and refuse those that Crossplane would not see."""
        keyed = {}
        for found in (self._all[index] for index in self._positions(xr)):
            resource = found.value
            if _is_elsewhere(resource, xr) and self._kinds.namespaced(*type_of(resource)):
                raise FunctionError(f"{_subject(found)} is not in the XR's namespace, {meta(xr, 'namespace')}")
            if _has_other_controller(resource, xr):
                raise FunctionError(
                    f"{_subject(found)} is controlled by something other than the XR (metadata.ownerReferences)"
                )
            keyed[str(annotations(resource)[KEY_ANNOTATION])] = resource
        return keyed

    def _positions(self, xr: Object) -> Sequence[int]:
        if not self._is_shared:
            return range(len(self._all))
        namespaces = (meta(xr, "namespace"), "") if meta(xr, "namespace") else (None,)
        named = sorted(index for each in namespaces for index in self._by_owner[meta(xr, "name"), each])
        return [index for index in named if (controller_of(self._all[index].value) or xr).get("kind") == xr["kind"]]


def _identity(resource: Object) -> tuple[GroupKind, str]:
    return Ref.of(resource).group_kind, meta(resource, "name")


def _subject(found: Found) -> str:
    return f"{found.place}: the observed {found.value['kind']} {quoted(meta(found.value, 'name'))}"


def _owner(resource: Object) -> str:
    controller = controller_of(resource)
    return text_at(controller, "name") if controller else text_at(labels(resource), COMPOSITE_LABEL)


def _is_elsewhere(resource: Object, xr: Object) -> bool:
    return bool(meta(xr, "namespace")) and meta(resource, "namespace") not in ("", meta(xr, "namespace"))


def _has_other_controller(resource: Object, xr: Object) -> bool:
    """Whether another XR controls it. Older CLIs wrote `uid: ""`, and an XR's file lacks its uid in a cluster."""
    controller = controller_of(resource)
    if not controller or not controller.get("uid"):
        return False
    if meta(xr, "uid"):
        return bool(controller["uid"] != meta(xr, "uid"))
    return (controller.get("kind"), controller.get("name")) != (xr["kind"], meta(xr, "name"))
