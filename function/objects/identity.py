"""A managed resource's identity at its provider: which external resource it stands for.

A provider creates, updates and deletes whatever the identity names. So a resource whose identity changes abandons its
external resource, and of two resources with one identity, deleting either deletes what the other manages.
"""

from dataclasses import dataclass

from function.objects.kubernetes import GroupKind, Ref, annotation, meta
from function.objects.values import Object, dig, text_at

EXTERNAL_NAME = "crossplane.io/external-name"
MANIFEST = ("spec", "forProvider", "manifest")
"""Where provider-kubernetes' Object has the object that it wraps."""

_OBJECTS = (("kubernetes.crossplane.io", "Object"), ("kubernetes.m.crossplane.io", "Object"))
_RELEASES = (("helm.crossplane.io", "Release"), ("helm.m.crossplane.io", "Release"))
_HELM_RELEASE = ("helm.sh", "Release")


@dataclass(frozen=True)
class ExternalIdentity:
    name: str
    namespace: str = ""
    wrapped_kind: GroupKind | None = None
    """The kind of what an Object or a Release wraps. None for a resource that is known by its external name."""

    def __str__(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        return f"{self.wrapped_kind[1] if self.wrapped_kind else 'external name'} {name}"


def external_name(resource: Object | None) -> str:
    return annotation(resource, EXTERNAL_NAME)


def external_identity(resource: Object) -> ExternalIdentity | None:
    """Return what the resource stands for, or None if it does not say, or the name is still to be generated.

    It is unique only within the account or cluster that the resource's ProviderConfig leads to.
    """
    ref = Ref.of(resource)
    if ref.group_kind in _OBJECTS:
        identity = _of_wrapped_object(resource)
    elif ref.group_kind in _RELEASES:
        namespace = text_at(resource, "spec", "forProvider", "namespace") or ref.namespace
        identity = ExternalIdentity(external_name(resource) or ref.name, namespace, _HELM_RELEASE)
    else:
        identity = ExternalIdentity(external_name(resource))
    return identity if identity.name else None


def may_share_external_resource(one: Object, other: Object) -> bool:
    """Whether the two could manage the same thing. What is not certain to differ counts as the same.

    That includes ProviderConfigs, since two of them may lead to one account or cluster.
    """
    first, second = external_identity(one), external_identity(other)
    if first and second:
        return _may_be_equal(first, second)
    known, rest = (first, other) if first else (second, one)
    if not known:
        return False
    # With no external name a provider takes metadata.name, and an object may be the very one that the other wraps.
    ref = Ref.of(rest)
    if known.wrapped_kind:
        return _may_be_equal(known, ExternalIdentity(ref.name, ref.namespace, ref.group_kind))
    return known.name == ref.name and one.get("kind") == other.get("kind")


def _of_wrapped_object(resource: Object) -> ExternalIdentity:
    wrapped, live = Ref.of(dig(resource, *MANIFEST)), Ref.of(dig(resource, "status", "atProvider", "manifest"))
    # The API server ignores a namespace on a kind that has none.
    is_cluster_scoped = live.name and live.group_kind == wrapped.group_kind and not live.namespace
    namespace = "" if is_cluster_scoped else wrapped.namespace
    return ExternalIdentity(wrapped.name or meta(resource, "name"), namespace, wrapped.group_kind)


def _may_be_equal(one: ExternalIdentity, other: ExternalIdentity) -> bool:
    same_namespace = one.namespace == other.namespace or not (one.namespace and other.namespace)
    return same_namespace and (one.name, one.wrapped_kind) == (other.name, other.wrapped_kind)
