"""The fields of Kubernetes' common kinds that cannot change once the object exists."""

from collections.abc import Iterator

from function.objects.diff import ABSENT
from function.objects.values import Object, dig
from function.schemas.native.rules import amount
from function.schemas.violations import Violation, forbidden

_IMMUTABLE = {
    **dict.fromkeys(("Deployment", "DaemonSet", "ReplicaSet"), "spec.selector"),
    "StatefulSet": "spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates",
    "Job": "spec.selector spec.completionMode spec.template",
    "PersistentVolumeClaim": "spec.accessModes spec.volumeMode spec.selector",
    "Secret": "type",
    "RoleBinding": "roleRef",
    "ClusterRoleBinding": "roleRef",
    "StorageClass": "provisioner parameters reclaimPolicy volumeBindingMode",
}
_ONCE_SET = {
    "Service": "spec.clusterIP",
    "PersistentVolumeClaim": "spec.storageClassName spec.volumeName",
}
_SEALED = "immutable data binaryData"


def violations(kind: str, obj: Object, old: Object) -> Iterator[Violation]:
    fields = _IMMUTABLE.get(kind, "").split()
    fields += (each for each in _ONCE_SET.get(kind, "").split() if dig(old, *each.split(".")) is not None)
    if kind == "Job" and dig(old, "spec", "suspend"):  # Where its pods are to run may still change.
        fields.remove("spec.template")
    if kind == "Job" and dig(old, "spec", "completionMode") != "Indexed":
        fields.append("spec.completions")
    if kind == "Service" and "ExternalName" in (dig(obj, "spec", "type"), dig(old, "spec", "type")):
        return
    for field in fields:
        path = tuple(field.split("."))
        if (now := dig(obj, *path)) != dig(old, *path):
            yield Violation(path, now if isinstance(now, str) else ABSENT, "field is immutable", "transition")
    if kind in ("ConfigMap", "Secret") and old.get("immutable"):
        for field in _SEALED.split():
            if obj.get(field) != old.get(field):
                yield forbidden((field,), "field is immutable when `immutable` is set", "transition")
    path = ("spec", "resources", "requests", "storage")
    if kind == "PersistentVolumeClaim" and amount(dig(obj, *path)) < amount(dig(old, "status", "capacity", "storage")):
        yield forbidden(path, "field can not be less than status.capacity", "transition")
