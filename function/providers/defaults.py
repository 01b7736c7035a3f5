"""What the API server fills in when it stores a resource, and what a program may therefore read back from it."""

from typing import Any

from function.objects.kubernetes import meta, type_of
from function.objects.values import Object, dig, merged
from function.providers.statuses import is_managed
from function.schemas.catalogue import Catalogue
from function.schemas.shaping import defaulted

_CLUSTER_IP, _FIRST_NODE_PORT = "10.96.0.10", 30080


def with_defaults(resource: Object, catalogue: Catalogue) -> Object:
    """The status is left to the provider."""
    status = {name: value for name, value in resource.items() if name == "status"}
    rest = {name: value for name, value in resource.items() if name != "status"}
    kind = catalogue.find(*type_of(resource))
    filled: Object = defaulted(kind.root, rest) if kind and not kind.is_native else _without_schema(rest)
    return {name: value for name, value in filled.items() if name != "status"} | status


def _without_schema(resource: Object) -> Object:
    match type_of(resource):
        case "apps/v1", "Deployment" | "ReplicaSet" | "StatefulSet":
            return _with_spec(resource, {"replicas": 1})
        case "v1", "Secret":
            return {"type": "Opaque"} | resource
        case "v1", "Service" if isinstance(resource.get("spec"), dict):
            return resource | {"spec": _service(resource["spec"])}
    if not is_managed(resource):
        return resource
    spec: Object = {"managementPolicies": ["*"], "providerConfigRef": {"name": "default"}}
    if meta(resource, "namespace"):
        spec["providerConfigRef"]["kind"] = "ClusterProviderConfig"
    else:
        spec["deletionPolicy"] = "Delete"
    return _with_spec(resource, spec)


def _with_spec(resource: Object, defaults: Object) -> Object:
    return resource | {"spec": merged(defaults, resource.get("spec", {}))}


def _service(spec: Object) -> Object:
    def filled(index: int, port: Any) -> Any:
        node_port = {"nodePort": _FIRST_NODE_PORT + index} if spec["type"] in ("NodePort", "LoadBalancer") else {}
        defaults = {"protocol": "TCP", "targetPort": dig(port, "port")} | node_port
        return defaults | port if isinstance(port, dict) else port

    spec = {"type": "ClusterIP"} | spec
    if spec["type"] != "ExternalName":
        address = spec.get("clusterIP") or _CLUSTER_IP
        spec = {"clusterIPs": [address]} | spec | {"clusterIP": address}
    ports = spec.get("ports")
    return spec | {"ports": [filled(*each) for each in enumerate(ports)]} if isinstance(ports, list) else spec
