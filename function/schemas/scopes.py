"""The kinds that are known to have no namespace, for when no schema says so."""

_CLUSTER_SCOPED = {
    "": "ComponentStatus Namespace Node PersistentVolume",
    "admissionregistration.k8s.io": "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding "
    "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
    "ValidatingWebhookConfiguration",
    "apiextensions.k8s.io": "CustomResourceDefinition",
    "apiregistration.k8s.io": "APIService",
    "authentication.k8s.io": "SelfSubjectReview TokenReview",
    "authorization.k8s.io": "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
    "certificates.k8s.io": "CertificateSigningRequest ClusterTrustBundle",
    "flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
    "networking.k8s.io": "IPAddress IngressClass ServiceCIDR",
    "node.k8s.io": "RuntimeClass",
    "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
    "resource.k8s.io": "DeviceClass DeviceTaintRule ResourceSlice",
    "scheduling.k8s.io": "PriorityClass",
    "storage.k8s.io": "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
    "apiextensions.crossplane.io": "CompositeResourceDefinition Composition CompositionRevision EnvironmentConfig "
    "ManagedResourceActivationPolicy ManagedResourceDefinition Usage",
    "ops.crossplane.io": "CronOperation Operation WatchOperation",
    "pkg.crossplane.io": "Configuration ConfigurationRevision ControllerConfig DeploymentRuntimeConfig Function "
    "FunctionRevision ImageConfig Lock Provider ProviderRevision",
    "protection.crossplane.io": "ClusterUsage",
}
_NAMESPACED_GROUPS = (
    "apps",
    "autoscaling",
    "batch",
    "policy",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
)


def is_native(group: str) -> bool:
    """Whether the group is built into Kubernetes. Others under k8s.io, such as the Gateway API's, are CRDs."""
    return known_scope(group, "") is not None and not group.endswith(".crossplane.io")


def known_scope(group: str, kind: str) -> bool | None:
    """Return whether one of Kubernetes' or Crossplane's own kinds is namespaced, and None for any other."""
    if group in _CLUSTER_SCOPED:
        return kind not in _CLUSTER_SCOPED[group].split()
    return True if group in _NAMESPACED_GROUPS else None
