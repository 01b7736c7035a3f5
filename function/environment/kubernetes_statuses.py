"""The statuses that Kubernetes' own controllers write for its built-in kinds."""

from function.crossplane.rendered import FIXED_TIME
from function.objects.kubernetes import Ref, with_metadata
from function.objects.values import Object, dig

STAMPS: Object = {"creationTimestamp": FIXED_TIME, "generation": 1, "resourceVersion": "1000"}
_ADDRESS = {"loadBalancer": {"ingress": [{"hostname": "lb.example.org", "ip": "203.0.113.10"}]}}


def condition(type_: str, holds: bool, reason: str) -> Object:
    return {"type": type_, "status": str(holds), "reason": reason, "lastTransitionTime": FIXED_TIME}


def as_created(resource: Object) -> Object:
    """Give a new object its first generation, and the status that a built-in kind has from the start."""
    first = statuses(resource)
    counted = with_metadata(resource, generation=1) if "spec" in resource else resource
    return {"status": first[0]} | counted if first else counted


def as_reported(resource: Object, status: Object | None) -> Object | None:
    """Complete a status that a person has written down: a workload's controller also says what it has seen."""
    usual = statuses(resource)
    is_counted = status and usual and "observedGeneration" in usual[2] and dig(resource, "metadata", "generation")
    return {"observedGeneration": 1} | status if status and is_counted else status


def statuses(resource: Object) -> tuple[Object, Object, Object] | None:
    """Return the status when it has just been made, while it is not ready, and once it is."""
    replicas = dig(resource, "spec", "replicas")
    count = replicas if isinstance(replicas, int) else 1
    counted = {"observedGeneration": 1, "replicas": count, "updatedReplicas": count}
    up = counted | {"readyReplicas": count, "availableReplicas": count}
    progressing = condition("Progressing", True, "NewReplicaSetAvailable")
    match Ref.of(resource).group_kind:
        case "apps", "Deployment" | "ReplicaSet":
            down = [condition("Available", False, "MinimumReplicasUnavailable"), progressing]
            available = [condition("Available", True, "MinimumReplicasAvailable"), progressing]
            return {}, counted | {"unavailableReplicas": count, "conditions": down}, up | {"conditions": available}
        case "apps", "StatefulSet":
            revision = {"currentReplicas": count, "currentRevision": "rev-1", "updateRevision": "rev-1"}
            return {"replicas": 0, "availableReplicas": 0}, counted | revision | {"availableReplicas": 0}, up | revision
        case "apps", "DaemonSet":
            scheduled = ("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled")
            placed = dict.fromkeys(scheduled, 2) | {"observedGeneration": 1, "numberReady": 0}
            return (
                dict.fromkeys((*scheduled[:2], "numberReady"), 0),
                placed,
                placed | {"numberReady": 2, "numberAvailable": 2},
            )
        case "batch", "Job":
            started, complete = {"startTime": FIXED_TIME}, [condition("Complete", True, "Completed")]
            done = {"succeeded": 1, "completionTime": FIXED_TIME, "conditions": complete}
            return {}, {"active": 1} | started, done | started
        case "batch", "CronJob":
            ran = {"lastScheduleTime": FIXED_TIME}
            return {}, ran, ran | {"lastSuccessfulTime": FIXED_TIME}
        case "autoscaling", "HorizontalPodAutoscaler":
            able = condition("AbleToScale", True, "ReadyForNewScale")
            sized = {"currentReplicas": 2, "desiredReplicas": 2}
            failing = [able, condition("ScalingActive", False, "FailedGetResourceMetric")]
            active = [able, condition("ScalingActive", True, "ValidMetricFound")]
            return {"desiredReplicas": 0}, sized | {"conditions": failing}, sized | {"conditions": active}
    return _others(resource)


def _others(resource: Object) -> tuple[Object, Object, Object] | None:
    empty: Object = {"loadBalancer": {}}
    match Ref.of(resource).group_kind:
        case "", "Service":
            return empty, empty, _ADDRESS if dig(resource, "spec", "type") == "LoadBalancer" else empty
        case "networking.k8s.io", "Ingress":
            return empty, empty, _ADDRESS
        case "", "PersistentVolumeClaim" | "PersistentVolume":
            return {"phase": "Pending"}, {"phase": "Pending"}, {"phase": "Bound", "capacity": {"storage": "1Gi"}}
        case "", "Pod":
            running = {"phase": "Running", "podIP": "10.0.0.10"}
            unready, ready = ({"conditions": [condition("Ready", holds, "Probed")]} for holds in (False, True))
            return {"phase": "Pending"}, running | unready, running | ready
        case "policy", "PodDisruptionBudget":
            zero = dict.fromkeys(("currentHealthy", "desiredHealthy", "disruptionsAllowed", "expectedPods"), 0)
            tight = zero | {"observedGeneration": 1, "desiredHealthy": 1, "expectedPods": 2}
            short = {"conditions": [condition("DisruptionAllowed", False, "InsufficientPods")]}
            enough = {"conditions": [condition("DisruptionAllowed", True, "SufficientPods")]}
            return zero, tight | short, tight | enough | {"currentHealthy": 2, "disruptionsAllowed": 1}
        case "", "ResourceQuota":
            hard = dig(resource, "spec", "hard")
            counted = {"hard": hard, "used": dict.fromkeys(hard, "0")} if isinstance(hard, dict) else {}
            return {}, counted, counted
        case "", "Namespace":
            return {"phase": "Active"}, {"phase": "Active"}, {"phase": "Active"}
        case "apiextensions.k8s.io", "CustomResourceDefinition":
            return {}, {}, {"conditions": [condition("Established", True, "InitialNamesAccepted")]}
    return None
