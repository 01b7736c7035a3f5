"""The definitions of Kubernetes' built-in kinds, which come with this program and so need no download."""

import re
from functools import cache

from function.objects.values import Object
from function.schemas.native import bundle
from function.schemas.openapi import schemas_of

PACKAGE = "io.k8s."
# The groups that the usual tools make models of, each in v1.
_USUAL = re.compile(r"io\.k8s\.api\.(core|apps|autoscaling|batch|networking|policy|rbac|storage)\.v1\.\w+")
# The usual tools read documents that have defaults, and projects' tests assert them. The bundled ones have none.
_DEFAULTS: dict[str, Object] = {
    "core.v1.Container": {"resources": {}},
    "core.v1.ContainerPort": {"protocol": "TCP"},
    "core.v1.EphemeralContainer": {"resources": {}},
    "core.v1.GRPCAction": {"service": ""},
    "core.v1.PersistentVolumeClaimSpec": {"resources": {}},
    "core.v1.ServicePort": {"protocol": "TCP"},
    "core.v1.ServiceStatus": {"loadBalancer": {}},
    "apps.v1.DaemonSetSpec": {"updateStrategy": {}},
    "apps.v1.DeploymentSpec": {"strategy": {}},
    "apps.v1.ReplicaSetSpec": {"template": {}},
    "apps.v1.StatefulSetSpec": {"serviceName": "", "updateStrategy": {}},
    "networking.v1.IngressServiceBackend": {"port": {}},
    "networking.v1.IngressStatus": {"loadBalancer": {}},
    "networking.v1.NetworkPolicySpec": {"podSelector": {}},
    "rbac.v1.RoleRef": {"apiGroup": ""},
}


def is_usual(definition: str) -> bool:
    return bool(_USUAL.fullmatch(definition))


@cache
def document(version: str) -> tuple[str, Object]:
    """Return the name and the OpenAPI document of a release, with the defaults that the usual tools have."""
    place, found = bundle.read(version)
    for name, definition in schemas_of(found).items():
        defaults = _DEFAULTS.get(name.removeprefix(f"{PACKAGE}api."), {})
        for key, field in (definition.get("properties") or {}).items():
            if key in defaults or (key in ("metadata", "spec", "status") and "$ref" in field):
                field["default"] = defaults.get(key, {})
    return place, found
