"""What Go code demands of single fields of the common kinds, and their defaults, written as OpenAPI's keywords.

A path goes through lists as if they were not there. `needed` makes a field required, and a field that has any keyword
here counts as missing when it is zero or empty, unless `zero` says that Go tells the two apart.
"""

from function.objects.values import Object
from function.schemas.checks import names

Fields = dict[str, Object]


def _under(prefixes: str, fields: Fields) -> Fields:
    return {f"{prefix}.{path}": keywords for prefix in prefixes.split() for path, keywords in fields.items()}


def _one_of(options: str, default: str = "") -> Object:
    return {"enum": options.split()} | ({"default": default} if default else {})


def _count(default: int | None = None) -> Object:
    return {"minimum": 0, "zero": True} | ({} if default is None else {"default": default})


def _named(check: names.NameCheck) -> Object:
    return {"x-name": check}


_NEEDED: Object = {"needed": True}
_EMPTY: Object = {"default": {}}
_PORT = {"minimum": 1, "maximum": 65535}
_ANY_PORT = _PORT | _named(names.port_name)
_PROTOCOL = _one_of("SCTP TCP UDP", "TCP")
_LABEL = _NEEDED | _named(names.dns_label)
_FILE_MODE = {"default": 0o644, "minimum": 0, "maximum": 0o777, "zero": True}

_HANDLER: Fields = {
    "httpGet.port": _NEEDED | _ANY_PORT,
    "httpGet.path": {"default": "/"},
    "httpGet.scheme": _one_of("HTTP HTTPS", "HTTP"),
    "exec.command": _NEEDED,
}
_PROBE: Fields = _HANDLER | {
    "tcpSocket.port": _NEEDED | _ANY_PORT,
    "grpc.port": _NEEDED | _PORT,
    "initialDelaySeconds": {"minimum": 0},
    "timeoutSeconds": {"minimum": 0, "default": 1},
    "periodSeconds": {"minimum": 0, "default": 10},
    "successThreshold": {"minimum": 0, "default": 1},
    "failureThreshold": {"minimum": 0, "default": 3},
}
_KEY_REFERENCE: Fields = {"name": _NEEDED | _named(names.dns_subdomain), "key": _NEEDED | _named(names.data_key)}
_CONTAINER: Fields = {
    "name": _LABEL,
    "image": _NEEDED,
    "imagePullPolicy": _one_of("Always IfNotPresent Never"),
    "resources": _EMPTY,
    "terminationMessagePath": {"default": "/dev/termination-log"},
    "terminationMessagePolicy": _one_of("FallbackToLogsOnError File", "File"),
    "ports.containerPort": _NEEDED | _PORT,
    "ports.hostPort": _PORT,
    "ports.name": _named(names.port_name),
    "ports.protocol": _PROTOCOL,
    "env.name": _NEEDED,
    "env.value": {},
    "env.valueFrom.fieldRef.apiVersion": {"default": "v1"},
    "env.valueFrom.fieldRef.fieldPath": _NEEDED,
    **_under("env.valueFrom.secretKeyRef env.valueFrom.configMapKeyRef", _KEY_REFERENCE),
    **_under("envFrom.secretRef envFrom.configMapRef", {"name": _NEEDED}),
    **_under("volumeMounts", {"name": _NEEDED, "mountPath": _NEEDED, "readOnly": {}}),
    **_under("livenessProbe readinessProbe startupProbe", _PROBE),
    **_under("livenessProbe startupProbe", {"successThreshold": {"enum": [1], "default": 1}}),
    **_under("lifecycle.postStart lifecycle.preStop", _HANDLER),
    **_under("securityContext", {"runAsUser": _count(), "runAsGroup": _count()}),
}
_POD = {
    "containers": _NEEDED,
    **_under("containers initContainers", _CONTAINER),
    "restartPolicy": _one_of("Always Never OnFailure", "Always"),
    "dnsPolicy": _one_of("ClusterFirst ClusterFirstWithHostNet Default None", "ClusterFirst"),
    "schedulerName": {"default": "default-scheduler"},
    "serviceAccountName": _named(names.dns_subdomain),
    "securityContext": _EMPTY,
    **_under("securityContext", {"runAsUser": _count(), "runAsGroup": _count(), "fsGroup": _count()}),
    "terminationGracePeriodSeconds": {"default": 30, "zero": True},
    "tolerations.operator": _one_of("Equal Exists Gt Lt"),
    "tolerations.effect": _one_of("NoExecute NoSchedule PreferNoSchedule"),
    "topologySpreadConstraints.whenUnsatisfiable": _one_of("DoNotSchedule ScheduleAnyway"),
    "volumes.name": _LABEL,
    "volumes.configMap.name": _NEEDED,
    "volumes.secret.secretName": _NEEDED,
    "volumes.persistentVolumeClaim.claimName": _NEEDED,
    "volumes.hostPath.path": _NEEDED,
    "volumes.hostPath.type": {"default": "", "zero": True},
    **_under("volumes.configMap volumes.secret volumes.projected volumes.downwardAPI", {"defaultMode": _FILE_MODE}),
}
_TEMPLATE = {"template": _NEEDED, "template.spec": _NEEDED, **_under("template.spec", _POD)}
_WORKLOAD = _TEMPLATE | {
    "selector": _NEEDED,
    "minReadySeconds": {"minimum": 0},
    "template.spec.restartPolicy": _one_of("Always", "Always"),
}
_JOB = _TEMPLATE | {
    "template.spec.restartPolicy": _NEEDED | _one_of("Never OnFailure"),
    "completionMode": _one_of("Indexed NonIndexed"),
    **dict.fromkeys(("backoffLimit", "completions", "parallelism", "ttlSecondsAfterFinished"), _count()),
}
_CLAIM_DEFAULTS = {"volumeMode": _one_of("Block Filesystem", "Filesystem")}
_CLAIM = _CLAIM_DEFAULTS | {
    "accessModes": _NEEDED | _one_of("ReadOnlyMany ReadWriteMany ReadWriteOnce ReadWriteOncePod"),
    "resources": _NEEDED,
    "resources.requests": _NEEDED,
    "resources.requests.storage": _NEEDED,
    "storageClassName": _named(names.dns_subdomain) | {"zero": True},
}
_BACKEND = {"service.name": _LABEL, "service.port": _NEEDED, "service.port.number": _PORT}
_BINDING = {
    "roleRef": _NEEDED,
    "roleRef.apiGroup": _one_of("rbac.authorization.k8s.io", "rbac.authorization.k8s.io"),
    "roleRef.kind": _NEEDED | _one_of("ClusterRole Role"),
    "roleRef.name": _NEEDED,
    "subjects.kind": _NEEDED | _one_of("Group ServiceAccount User"),
    "subjects.name": _NEEDED,
    "subjects.apiGroup": {},
}
_ROLLING = _one_of("OnDelete RollingUpdate", "RollingUpdate")


def _spec(fields: Fields) -> Fields:
    return {"spec": _NEEDED} | _under("spec", fields)


FIELDS: dict[str, Fields] = {
    "Pod": _spec(_POD),
    "ReplicaSet.apps": _spec(_WORKLOAD | {"replicas": _count(1)}),
    "Deployment.apps": _spec(
        _WORKLOAD
        | {
            "replicas": _count(1),
            "revisionHistoryLimit": _count(10),
            "progressDeadlineSeconds": _count(600),
            "strategy": _EMPTY,
            "strategy.type": _one_of("Recreate RollingUpdate", "RollingUpdate"),
        }
    ),
    "StatefulSet.apps": _spec(
        _WORKLOAD
        | {
            "replicas": _count(1),
            "revisionHistoryLimit": {"default": 10, "zero": True},
            "serviceName": _named(names.dns_label),
            "podManagementPolicy": _one_of("OrderedReady Parallel", "OrderedReady"),
            "updateStrategy": _EMPTY,
            "updateStrategy.type": _ROLLING,
            "persistentVolumeClaimRetentionPolicy": _EMPTY,
            "persistentVolumeClaimRetentionPolicy.whenDeleted": _one_of("Delete Retain", "Retain"),
            "persistentVolumeClaimRetentionPolicy.whenScaled": _one_of("Delete Retain", "Retain"),
            "volumeClaimTemplates.status": _EMPTY,
            "volumeClaimTemplates.status.phase": {"default": "Pending"},
            "volumeClaimTemplates.metadata": _EMPTY,
            **_under("volumeClaimTemplates", _spec(_CLAIM)),
        }
    ),
    "DaemonSet.apps": _spec(
        _WORKLOAD | {"revisionHistoryLimit": _count(10), "updateStrategy": _EMPTY, "updateStrategy.type": _ROLLING}
    ),
    "Job.batch": _spec(_JOB | {"completionMode": _one_of("Indexed NonIndexed", "NonIndexed")}),
    "CronJob.batch": _spec(
        {
            "schedule": _NEEDED | _named(names.schedule),
            "concurrencyPolicy": _one_of("Allow Forbid Replace", "Allow"),
            "suspend": {"default": False, "zero": True},
            "successfulJobsHistoryLimit": _count(3),
            "failedJobsHistoryLimit": _count(1),
            **_under("jobTemplate", _spec(_JOB)),
        }
    ),
    "Service": _spec(
        {
            "type": _one_of("ClusterIP ExternalName LoadBalancer NodePort", "ClusterIP"),
            "clusterIP": _named(names.cluster_ip),
            "sessionAffinity": _one_of("ClientIP None", "None"),
            "externalTrafficPolicy": _one_of("Cluster Local"),
            "internalTrafficPolicy": _one_of("Cluster Local"),
            "ports.name": _named(names.dns_label),
            "ports.port": _NEEDED | _PORT,
            "ports.targetPort": _ANY_PORT,
            "ports.nodePort": _PORT,
            "ports.protocol": _PROTOCOL,
        }
    )
    | {"spec": _EMPTY},
    "Secret": {"type": {"default": "Opaque"}},
    "PersistentVolumeClaim": _spec(_CLAIM),
    "StorageClass.storage.k8s.io": {
        "provisioner": _NEEDED,
        "reclaimPolicy": _one_of("Delete Retain", "Delete"),
        "volumeBindingMode": _one_of("Immediate WaitForFirstConsumer", "Immediate"),
    },
    "Ingress.networking.k8s.io": _spec(
        {
            "ingressClassName": _named(names.dns_subdomain),
            "rules.host": _named(names.host),
            "rules.http.paths": _NEEDED,
            "rules.http.paths.pathType": _NEEDED | _one_of("Exact ImplementationSpecific Prefix"),
            "tls.hosts": _named(names.host),
            "tls.secretName": _named(names.dns_subdomain),
            **_under("defaultBackend rules.http.paths.backend", _BACKEND),
        }
    ),
    "NetworkPolicy.networking.k8s.io": {
        "spec.podSelector": _EMPTY,
        "spec.policyTypes": _one_of("Egress Ingress"),
        **_under("spec.ingress.ports spec.egress.ports", {"port": _ANY_PORT | {"zero": True}, "protocol": _PROTOCOL}),
        **_under("spec.ingress.from spec.egress.to", {"ipBlock.cidr": _NEEDED | {"format": "cidr"}}),
        "spec.ingress.from": {"minProperties": 1},
        "spec.egress.to": {"minProperties": 1},
    },
    "HorizontalPodAutoscaler.autoscaling": _spec(
        {
            "minReplicas": _count(1),
            "maxReplicas": _NEEDED | {"minimum": 1},
            "scaleTargetRef.kind": _NEEDED,
            "scaleTargetRef.name": _NEEDED,
            "metrics.type": _one_of("ContainerResource External Object Pods Resource"),
            "metrics.resource.target.type": _one_of("AverageValue Utilization Value"),
            "metrics.resource.target.averageUtilization": {"minimum": 1, "zero": True},
        }
    ),
    "PodDisruptionBudget.policy": _under(
        "spec", dict.fromkeys(("minAvailable", "maxUnavailable"), _count() | {"pattern": "^(100|[0-9]?[0-9])%$"})
    ),
    "Role.rbac.authorization.k8s.io": _under("rules", dict.fromkeys(("verbs", "apiGroups", "resources"), _NEEDED)),
    "ClusterRole.rbac.authorization.k8s.io": {"rules.verbs": _NEEDED},
    "RoleBinding.rbac.authorization.k8s.io": _BINDING,
    "ClusterRoleBinding.rbac.authorization.k8s.io": _BINDING | {"roleRef.kind": _NEEDED | _one_of("ClusterRole")},
}
