"""Whether an observed resource is healthy.

`passes_auto_ready` is function-auto-ready's verdict, weak spots included, for `render` to stand in for that function.
`is_healthy` mends those spots, and is what `autoReady` and `depends-on` go by.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from function.objects.kubernetes import CRD, Ref, condition_of, conditions_of, is_being_deleted, type_of
from function.objects.values import Object, dig, text_at

# Kinds that never get a Ready condition, by API group. "No status yet" cannot stand in for this list, since a
# managed resource has none just after it is created.
_READY_ON_SIGHT = {
    "": {"Endpoints", "LimitRange", "PodTemplate", "ResourceQuota"},
    "admissionregistration.k8s.io": {
        "MutatingAdmissionPolicy",
        "MutatingAdmissionPolicyBinding",
        "MutatingWebhookConfiguration",
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
        "ValidatingWebhookConfiguration",
    },
    "apiextensions.crossplane.io": {"Composition", "EnvironmentConfig"},
    "argoproj.io": {"AppProject"},
    "coordination.k8s.io": {"Lease"},
    "discovery.k8s.io": {"EndpointSlice"},
    "gateway.networking.k8s.io": {"ReferenceGrant"},
    "monitoring.coreos.com": {"PodMonitor", "PrometheusRule", "ServiceMonitor"},
    "networking.k8s.io": {"IngressClass", "NetworkPolicy"},
    "node.k8s.io": {"RuntimeClass"},
    "pkg.crossplane.io": {"DeploymentRuntimeConfig", "ImageConfig"},
    "policy": {"PodDisruptionBudget"},
    "rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
    "scheduling.k8s.io": {"PriorityClass"},
    "storage.k8s.io": {"CSIDriver", "StorageClass"},
}
_PROVIDER_CONFIGS = ("ProviderConfig", "ClusterProviderConfig")  # Each provider has them in a group of its own.
_WORKLOADS = {("apps/v1", kind) for kind in ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")}
_V1_CONDITIONS = ("metadata", "annotations", "autoscaling.alpha.kubernetes.io/conditions")
_SCALING = ("ScalingActive", "ScalingLimited")
_SCALING_FAILURES = ("FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector")
_POD_COUNTS = ("replicas", "readyReplicas", "availableReplicas", "currentNumberScheduled", "numberReady")


def is_healthy(resource: Object) -> bool:
    if is_stale(resource) or is_being_deleted(resource):
        return False
    check = _CORRECTED_CHECKS.get(type_of(resource), passes_auto_ready)
    return (
        check(resource) or _is_true(resource, "Ready") or _is_scaled_to_zero(resource) or _needs_no_condition(resource)
    )


def passes_auto_ready(resource: Object) -> bool:
    check = _CHECKS.get(type_of(resource))
    return bool(check and check(resource)) or _is_true(resource, "Ready")


def is_stale(resource: Object) -> bool:
    """Whether the status describes an earlier spec. A workload's controller always says which one it saw."""
    seen = [_status(resource, "observedGeneration")]
    seen += [each.get("observedGeneration") for each in conditions_of(resource) if each.get("type") == "Ready"]
    if type_of(resource) in _WORKLOADS:
        seen[0] = _number(seen[0])
    generation = _number(dig(resource, "metadata", "generation"))
    return any(_number(each, generation) < generation for each in seen)


def _is_scaled_to_zero(resource: Object) -> bool:
    """Whether a workload wants no pods and has none. Kubernetes leaves out counts of zero, as if they were to come."""
    if type_of(resource) not in _WORKLOADS or not dig(resource, "status"):
        return False
    wanted = _status(resource, "desiredNumberScheduled") if resource["kind"] == "DaemonSet" else _replicas(resource)
    return wanted == 0 and not any(_status(resource, count) for count in _POD_COUNTS)


def _needs_no_condition(resource: Object) -> bool:
    group, kind = Ref.of(resource).group_kind
    if (group, kind) == CRD:
        return _is_true(resource, "Established")
    if (group, kind) == ("", "PersistentVolume"):
        return _status(resource, "phase") in ("Available", "Bound")
    listed = kind in _PROVIDER_CONFIGS or kind in _READY_ON_SIGHT.get(group, ())
    return listed and not condition_of(resource, "Ready")


def _exists(_resource: Object) -> bool:
    return True


def _has_address(resource: Object) -> bool:
    return bool(dig(resource, "status", "loadBalancer", "ingress"))


def _service(resource: Object) -> bool:
    return dig(resource, "spec", "type") != "LoadBalancer" or _has_address(resource)


def _claim(resource: Object) -> bool:
    return text_at(resource, "status", "phase") == "Bound"


def _pod(resource: Object) -> bool:
    # A running pod is judged by its Ready condition, like any other kind.
    return text_at(resource, "status", "phase") == "Succeeded"


def _deployment(resource: Object) -> bool:
    counted = _all_equal(resource, _replicas(resource), "updatedReplicas", "availableReplicas")
    return counted and _is_true(resource, "Available")


def _stateful_set(resource: Object) -> bool:
    counted = _all_equal(resource, _replicas(resource), "readyReplicas", "currentReplicas")
    return counted and _all_equal(resource, _status(resource, "updateRevision"), "currentRevision")


def _daemon_set(resource: Object) -> bool:
    wanted = _status(resource, "desiredNumberScheduled")
    return _all_equal(resource, wanted, "numberReady", "updatedNumberScheduled", "numberAvailable")


def _replica_set(resource: Object) -> bool:
    counted = _number(_status(resource, "availableReplicas")) >= _replicas(resource)
    return counted and not is_stale(resource) and not _is_true(resource, "ReplicaFailure")


def _job(resource: Object) -> bool:
    return _first_true(resource, "Failed", "Suspended", "Complete") == "Complete"


def _cron_job(resource: Object) -> bool:
    if dig(resource, "spec", "suspend") is True:
        return True
    # Kubernetes writes times in UTC and in one format, so they sort as text.
    scheduled, succeeded = (text_at(resource, "status", name) for name in ("lastScheduleTime", "lastSuccessfulTime"))
    return bool(scheduled) and (bool(_status(resource, "active")) or succeeded >= scheduled)


def _autoscaler(resource: Object) -> bool:
    return _first_true(resource, *_SCALING, *_SCALING_FAILURES) in _SCALING


_CHECKS: dict[tuple[str, str], Callable[[Object], bool]] = {
    ("v1", "ConfigMap"): _exists,
    ("v1", "Namespace"): _exists,
    ("v1", "PersistentVolumeClaim"): _claim,
    ("v1", "Pod"): _pod,
    ("v1", "Secret"): _exists,
    ("v1", "Service"): _service,
    ("v1", "ServiceAccount"): _exists,
    ("apps/v1", "DaemonSet"): _daemon_set,
    ("apps/v1", "Deployment"): _deployment,
    ("apps/v1", "ReplicaSet"): _replica_set,
    ("apps/v1", "StatefulSet"): _stateful_set,
    ("autoscaling/v2", "HorizontalPodAutoscaler"): _autoscaler,
    ("batch/v1", "CronJob"): _cron_job,
    ("batch/v1", "Job"): _job,
    ("networking.k8s.io/v1", "Ingress"): _has_address,
}


def _rolled_out(resource: Object) -> bool:
    """Whether a Deployment is available with no old pod left, since that may be the one that is available."""
    return _deployment(resource) and _number(_status(resource, "replicas")) <= _replicas(resource)


def _stateful_set_rolled_out(resource: Object) -> bool:
    """Whether its pods are ready and updated, but for those that a partition or OnDelete keeps at the old revision."""
    wanted, strategy = _replicas(resource), dig(resource, "spec", "updateStrategy")
    partition = _number(dig(strategy, "rollingUpdate", "partition"))
    if _number(_status(resource, "availableReplicas"), wanted) < wanted:  # Behind `readyReplicas` by minReadySeconds.
        return False
    if dig(strategy, "type") != "OnDelete" and not partition:
        return _stateful_set(resource)
    updated = not partition or _number(_status(resource, "updatedReplicas")) >= wanted - partition
    return updated and _all_equal(resource, wanted, "readyReplicas")


def _daemon_set_rolled_out(resource: Object) -> bool:
    if dig(resource, "spec", "updateStrategy", "type") != "OnDelete":
        return _daemon_set(resource)
    return _all_equal(resource, _status(resource, "desiredNumberScheduled"), "numberReady", "numberAvailable")


def _completed(resource: Object) -> bool:
    return _is_true(resource, "Complete") and not _is_true(resource, "Failed")


def _scaling(resource: Object) -> bool:
    """Whether an autoscaler works. While `AbleToScale` or `ScalingActive` is False, its other conditions are stale."""
    if type_of(resource)[0] == "autoscaling/v1":
        with suppress(ValueError):
            resource = {"status": {"conditions": json.loads(text_at(resource, *_V1_CONDITIONS))}}
    failing = [each for each in conditions_of(resource) if each.get("type") in ("AbleToScale", "ScalingActive")]
    # `ScalingDisabled` means that the target was scaled to zero.
    if reasons := [each.get("reason") for each in failing if each.get("status") == "False"]:
        return reasons == ["ScalingDisabled"]
    return bool(_first_true(resource, *_SCALING)) and not _first_true(resource, *_SCALING_FAILURES)


_CORRECTED_CHECKS: dict[tuple[str, str], Callable[[Object], bool]] = {
    ("v1", "ReplicationController"): _replica_set,
    ("apps/v1", "DaemonSet"): _daemon_set_rolled_out,
    ("apps/v1", "Deployment"): _rolled_out,
    ("apps/v1", "StatefulSet"): _stateful_set_rolled_out,
    ("autoscaling/v1", "HorizontalPodAutoscaler"): _scaling,
    ("autoscaling/v2", "HorizontalPodAutoscaler"): _scaling,
    ("batch/v1", "Job"): _completed,
}


def _status(resource: Object, name: str) -> Any:
    return dig(resource, "status", name)


def _number(value: Any, default: float = 0) -> float:
    return value if isinstance(value, int | float) else default


def _replicas(resource: Object) -> float:
    return _number(dig(resource, "spec", "replicas"), 1)


def _all_equal(resource: Object, wanted: Any, *names: str) -> bool:
    return wanted is not None and all(_status(resource, name) == wanted for name in names)


def _first_true(resource: Object, *types: str) -> str | None:
    true = (each.get("type") for each in conditions_of(resource) if each.get("status") == "True")
    return next((name for name in true if name in types), None)


def _is_true(resource: Object, condition: str) -> bool:
    return _first_true(resource, condition) is not None
