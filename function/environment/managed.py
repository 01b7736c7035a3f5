"""Recognises managed resources, and gives them the usual defaults when their CRD is not at hand."""

from function.objects.kubernetes import meta, type_of
from function.objects.values import Object, dig, merged


def is_managed(resource: Object) -> bool:
    group = type_of(resource)[0].rpartition("/")[0]
    return isinstance(dig(resource, "spec", "forProvider"), dict) or group.endswith(".upbound.io")


def with_managed_defaults(resource: Object) -> Object:
    """Fill in the defaults that every provider's CRDs have, since a program may read them back."""
    if not is_managed(resource):
        return resource
    spec: Object = {"managementPolicies": ["*"], "providerConfigRef": {"name": "default"}}
    if meta(resource, "namespace"):
        spec["providerConfigRef"]["kind"] = "ClusterProviderConfig"
    else:
        spec["deletionPolicy"] = "Delete"
    return resource | {"spec": merged(spec, resource.get("spec", {}))}
