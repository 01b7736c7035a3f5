from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.common import yamlio
from function.compose.lifecycle.health import is_healthy, passes_auto_ready
from tests.compose.steps import table


def seen(type_, *true, spec=None, generation=1, **status):
    """An observed resource whose named conditions are True."""
    api_version, _, kind = type_.rpartition("/")
    status = {"observedGeneration": 1, "conditions": [{"type": name, "status": "True"} for name in true]} | status
    metadata = {"generation": generation}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec or {}, "status": status}


def ready(**condition):
    return seen("test/v1/Thing", conditions=[{"type": "Ready"} | condition])


ADDRESS = {"ingress": [{"ip": "192.0.2.1"}]}
BALANCED, ZERO, TWO = {"type": "LoadBalancer"}, {"replicas": 0}, {"replicas": 2}
UP = {"updatedReplicas": 1, "availableReplicas": 1}
STATEFUL = {"readyReplicas": 1, "currentReplicas": 1, "currentRevision": "a", "updateRevision": "a"}
DAEMONS = dict.fromkeys(("desiredNumberScheduled", "numberReady", "updatedNumberScheduled", "numberAvailable"), 2)
EARLY, LATE = "2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"

GOOD = {
    **{kind: {"apiVersion": "v1", "kind": kind} for kind in ("ConfigMap", "Secret", "Namespace", "ServiceAccount")},
    "a Ready condition": ready(status="True"),
    "Service": seen("v1/Service"),
    "load balancer": seen("v1/Service", spec=BALANCED, loadBalancer=ADDRESS),
    "claim": seen("v1/PersistentVolumeClaim", phase="Bound"),
    "finished Pod": seen("v1/Pod", phase="Succeeded"),
    "running Pod": seen("v1/Pod", "Ready", phase="Running"),
    "Deployment": seen("apps/v1/Deployment", "Available", **UP),
    "StatefulSet": seen("apps/v1/StatefulSet", **STATEFUL),
    "DaemonSet": seen("apps/v1/DaemonSet", **DAEMONS),
    "ReplicaSet": seen("apps/v1/ReplicaSet", availableReplicas=2),
    "Job": seen("batch/v1/Job", "SuccessCriteriaMet", "Complete"),
    "suspended CronJob": seen("batch/v1/CronJob", spec={"suspend": True}),
    "active CronJob": seen("batch/v1/CronJob", lastScheduleTime=LATE, active=[{}]),
    "successful CronJob": seen("batch/v1/CronJob", lastScheduleTime=EARLY, lastSuccessfulTime=LATE),
    "autoscaler": seen("autoscaling/v2/HorizontalPodAutoscaler", "AbleToScale", "ScalingActive"),
    "Ingress": seen("networking.k8s.io/v1/Ingress", loadBalancer=ADDRESS),
    "Ready after a failed check": seen("batch/v1/Job", "Ready"),
}
BAD = {
    "a new managed resource": {"apiVersion": "test/v1", "kind": "Thing"},
    "not Ready": ready(status="False"),
    "a Secret of another group": seen("test/v1/Secret"),
    "a Role of another group": seen("iam.aws.upbound.io/v1beta1/Role"),
    "a ProviderConfig that says no": ready(status="False") | {"kind": "ProviderConfig"},
    "load balancer": seen("v1/Service", spec=BALANCED, loadBalancer={}),
    "claim": seen("v1/PersistentVolumeClaim", phase="Pending"),
    "Pod": seen("v1/Pod", phase="Running"),
    "short Deployment": seen("apps/v1/Deployment", "Available", spec=TWO, **UP),
    "unavailable Deployment": seen("apps/v1/Deployment", **UP),
    "draining Deployment": seen("apps/v1/Deployment", "Available", spec=ZERO, replicas=1, **UP),
    "new Deployment of zero": seen("apps/v1/Deployment", spec=ZERO) | {"status": {}},
    "rolling StatefulSet": seen("apps/v1/StatefulSet", **STATEFUL | {"updateRevision": "b"}),
    "DaemonSet": seen("apps/v1/DaemonSet", **DAEMONS | {"numberReady": 1}),
    "DaemonSet without counts": seen("apps/v1/DaemonSet"),
    "failed ReplicaSet": seen("apps/v1/ReplicaSet", "ReplicaFailure", availableReplicas=1),
    "stale ReplicaSet": seen("apps/v1/ReplicaSet", generation=2, availableReplicas=1),
    "Job": seen("batch/v1/Job", "Failed", "Complete"),
    "new CronJob": seen("batch/v1/CronJob"),
    "failed CronJob": seen("batch/v1/CronJob", lastScheduleTime=LATE, lastSuccessfulTime=EARLY),
    "autoscaler": seen("autoscaling/v2/HorizontalPodAutoscaler", "FailedGetScale", "ScalingActive"),
    "Ingress": seen("networking.k8s.io/v1/Ingress"),
    "new CRD": seen("apiextensions.k8s.io/v1/CustomResourceDefinition"),
}


@table("resource", GOOD)
def test_healthy(resource):
    assert (is_healthy(resource), passes_auto_ready(resource)) == (True, True)


@table("resource", BAD)
def test_unhealthy(resource):
    assert (is_healthy(resource), passes_auto_ready(resource)) == (False, False)


@table(
    "resource, healthy",
    {
        "Deployment of zero": (seen("apps/v1/Deployment", "Available", spec=ZERO), True),
        "StatefulSet of zero": (seen("apps/v1/StatefulSet", spec=ZERO, replicas=0), True),
        "DaemonSet of zero": (seen("apps/v1/DaemonSet", desiredNumberScheduled=0, numberReady=0), True),
        "Role": (seen("rbac.authorization.k8s.io/v1/Role"), True),
        "ProviderConfig": (seen("aws.upbound.io/v1beta1/ProviderConfig", users=1), True),
        "CRD": (seen("apiextensions.k8s.io/v1/CustomResourceDefinition", "Established"), True),
        "volume": (seen("v1/PersistentVolume", phase="Available"), True),
        "stale Deployment": (seen("apps/v1/Deployment", "Available", generation=2, **UP), False),
        "stale StatefulSet": (seen("apps/v1/StatefulSet", generation=2, **STATEFUL), False),
        "stale DaemonSet": (seen("apps/v1/DaemonSet", generation=2, **DAEMONS), False),
        "stale status": (seen("test/v1/Thing", "Ready", generation=2), False),
        "stale condition": (ready(status="True", observedGeneration=0), False),
    },
)
def test_the_weak_spots_of_auto_ready(resource, healthy):
    assert (is_healthy(resource), passes_auto_ready(resource)) == (healthy, not healthy)


@pytest.mark.parametrize("judge", [is_healthy, passes_auto_ready])
@given(st.sampled_from(list(GOOD.values())), st.data())
def test_a_field_of_the_wrong_type_still_gets_a_verdict(judge, resource, data):
    odd = st.sampled_from([None, "a", 1, True, [], [None, "a", {"type": []}], {"a": 1}])
    status = {name: data.draw(odd | st.just(value)) for name, value in resource.get("status", {}).items()}
    resource = {name: data.draw(st.just(value) | odd) for name, value in (resource | {"status": status}).items()}
    assert isinstance(judge(resource), bool)


WRITTEN = yamlio.read(Path(__file__).with_name("statuses.yaml"))[0].value


@table(
    "resource, healthy",
    {name: (resource, verdict == "healthy") for verdict, cases in WRITTEN.items() for name, resource in cases.items()},
)
def test_what_kubernetes_really_writes(resource, healthy):
    assert is_healthy(resource) == healthy


@pytest.mark.parametrize(
    ("able", "active", "healthy"),
    [("True", "True", True), ("False", "True", False), ("True", "False", False)],
)
def test_an_autoscaler_is_judged_whatever_the_order_of_its_conditions(able, active, healthy):
    conditions = [
        {"type": "AbleToScale", "status": able, "reason": "FailedGetScale"},
        {"type": "ScalingActive", "status": active, "reason": "FailedGetResourceMetric"},
        {"type": "ScalingLimited", "status": "True"},
    ]
    for order in permutations(conditions):
        assert is_healthy(seen("autoscaling/v2/HorizontalPodAutoscaler", conditions=list(order))) == healthy
