"""What a pipeline can read. Files answer here, and a live cluster in `function.tools.cluster`."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.objects.values import Object, dig
from function.render.objects import KEY_ANNOTATION, controller_of, meta, type_of
from function.render.schemas import find_schema


@dataclass(frozen=True)
class Selector:
    api_version: str
    kind: str
    namespace: str = ""
    """With labels, empty means every namespace."""
    name: str | None = None
    """When set, the labels do not count."""
    labels: Mapping[str, str] = field(default_factory=dict)

    def matches(self, resource: Object) -> bool:
        if type_of(resource) != (self.api_version, self.kind):
            return False
        if self.name is not None:
            return (meta(resource, "namespace"), meta(resource, "name")) == (self.namespace, self.name)
        return self.namespace in ("", meta(resource, "namespace")) and all(
            dig(resource, "metadata", "labels", key) == value for key, value in self.labels.items()
        )


class World(Protocol):
    def observed(self) -> Mapping[str, Object]:
        """Return the XR's composed resources that exist, by key."""

    def select(self, selector: Selector) -> Sequence[Object]:
        """Return the matches in any order. Credentials and connection details are read this way too, as Secrets."""

    def schema(self, api_version: str, kind: str) -> Object | None:
        """Return the kind's OpenAPI schema, with references inlined."""

    def namespaced(self, api_version: str, kind: str) -> bool:
        """Say whether objects of this kind live in a namespace."""


@dataclass(frozen=True)
class FileWorld:
    composed: Mapping[str, Object] = field(default_factory=dict)
    others: Sequence[Object] = ()
    openapi: Sequence[Object] = ()

    def observed(self) -> Mapping[str, Object]:
        return self.composed

    def select(self, selector: Selector) -> Sequence[Object]:
        matches = filter(selector.matches, (*self.composed.values(), *self.others))
        return list({(meta(match, "namespace"), meta(match, "name")): match for match in matches}.values())

    def schema(self, api_version: str, kind: str) -> Object | None:
        return find_schema(self.openapi, api_version, kind)

    def namespaced(self, api_version: str, kind: str) -> bool:
        return True  # Files do not say, and Crossplane's CLI assumes the same.


def by_key(xr: Object, observed: Iterable[tuple[str, Object]]) -> dict[str, Object]:
    """Key observed resources, and refuse those that Crossplane would not see. A render's own output is accepted."""
    keyed = {}
    for place, resource in observed:
        key = dig(resource, "metadata", "annotations", KEY_ANNOTATION)
        is_xr = type_of(resource) == type_of(xr) and meta(resource, "name") == meta(xr, "name")
        if is_xr or type_of(resource)[0].startswith("render.crossplane.io/"):
            continue
        subject = f"{place}: the observed {resource['kind']} {quoted(meta(resource, 'name'))}"
        if not key:
            raise FunctionError(f"{subject} has no annotation {KEY_ANNOTATION} to give its key")
        if meta(xr, "namespace") and meta(resource, "namespace") not in ("", meta(xr, "namespace")):
            raise FunctionError(f"{subject} is not in the XR's namespace, {meta(xr, 'namespace')}")
        if _has_other_controller(resource, xr):
            raise FunctionError(f"{subject} is controlled by something other than the XR (metadata.ownerReferences)")
        keyed[str(key)] = resource
    return keyed


def _has_other_controller(resource: Object, xr: Object) -> bool:
    """Older CLIs wrote `uid: ""`, and a copy from a cluster has a uid that the XR's file lacks."""
    controller = controller_of(resource)
    if not controller or not controller.get("uid"):
        return False
    if meta(xr, "uid"):
        return bool(controller["uid"] != meta(xr, "uid"))
    return (controller.get("kind"), controller.get("name")) != (xr["kind"], meta(xr, "name"))


def read_secret(world: World, namespace: str, name: str) -> dict[str, bytes] | None:
    """Return a Secret's data, with `stringData` on top as the API server would put it."""
    secret = next(iter(world.select(Selector("v1", "Secret", namespace, name))), None)
    if secret is None:
        return None
    try:
        data = {
            key: base64.b64decode("".join((value or "").split()), validate=True)
            for key, value in (secret.get("data") or {}).items()
        }
        return data | {key: (value or "").encode() for key, value in (secret.get("stringData") or {}).items()}
    except (ValueError, AttributeError):
        raise FunctionError(
            f"the Secret {namespace}/{name} must hold base64 strings under data, and plain strings under stringData"
        ) from None
