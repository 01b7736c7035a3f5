"""Recognises managed resources, and gives them the usual defaults when their CRD is not at hand."""

from function.objects.kubernetes import Ref, meta
from function.objects.values import Object, dig, merged


def looks_managed(resource: Object) -> bool:
    """Whether a provider would reconcile it. Some of Upbound's kinds are written with no `forProvider`."""
    return isinstance(dig(resource, "spec", "forProvider"), dict) or Ref.of(resource).group.endswith(".upbound.io")


def with_managed_defaults(resource: Object) -> Object:
    """Fill in the defaults that every provider's CRDs have, since a program may read them back."""
    if not looks_managed(resource):
        return resource
    spec: Object = {"managementPolicies": ["*"], "providerConfigRef": {"name": "default"}}
    if meta(resource, "namespace"):
        spec["providerConfigRef"]["kind"] = "ClusterProviderConfig"
    else:
        spec["deletionPolicy"] = "Delete"
    return resource | {"spec": merged(spec, resource.get("spec", {}))}
