"""What a provider may do to the external resource behind a managed resource, by crossplane-runtime's rules.

Every managed resource has `managementPolicies`. The cluster-scoped ones have `deletionPolicy` too, which also works
where the provider has management policies switched off.
"""

from function.objects.kubernetes import condition_of, is_being_deleted
from function.objects.values import Object, dig, text_at

OBSERVE_ONLY = ["Observe"]
_ALL_BUT_DELETE = ["Observe", "Create", "Update", "LateInitialize"]


def is_managed(resource: Object) -> bool:
    """Whether it is a managed resource. An XR may have a `forProvider` too, but has Crossplane's fields beside it."""
    spec = resource.get("spec")
    has_parameters = isinstance(spec, dict) and isinstance(spec.get("forProvider"), dict)
    return has_parameters and dig(spec, "crossplane") is None and dig(spec, "compositionRef") is None


def policies_of(resource: Object | None) -> list[str] | None:
    policies = dig(resource, "spec", "managementPolicies")
    return policies if isinstance(policies, list) else None


def deletes_external_resource(resource: Object) -> bool:
    """Whether deleting it does so. A listed Delete beats the deletion policy."""
    policies = policies_of(resource)
    policies = ["*"] if policies is None else policies
    return "Delete" in policies or ("*" in policies and text_at(resource, "spec", "deletionPolicy") != "Orphan")


def orphaning(policies: list[str] | None, *, has_deletion_policy: bool) -> Object:
    """Return the fields of a spec that allow what these policies do, except deletion. Providers support each result."""
    fields: Object = {"deletionPolicy": "Orphan"} if has_deletion_policy else {}
    if policies and "Delete" in policies:
        fields["managementPolicies"] = [each for each in policies if each != "Delete"]
    elif not has_deletion_policy and (policies is None or "*" in policies):
        fields["managementPolicies"] = list(_ALL_BUT_DELETE)
    return fields


def is_found(resource: Object) -> bool:
    """Whether it only observes, and its external resource exists. Its provider reports an error otherwise."""
    synced = condition_of(resource, "Synced")
    generation = dig(resource, "metadata", "generation")
    is_current = not generation or synced.get("observedGeneration") in (None, generation)
    observes = policies_of(resource) == OBSERVE_ONLY and not is_being_deleted(resource)
    return observes and synced.get("status") == "True" and is_current
