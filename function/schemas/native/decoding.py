"""What becomes of a built-in kind's object in Go's types, and the defaults that depend on its other fields."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from function.objects.values import Object, dig, merged, without
from function.schemas.checks import parsing
from function.schemas.structure import SchemaNode

POD_TEMPLATES: dict[str, tuple[str, ...]] = {
    "Pod": (),
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"), ("spec", "template")),
    "CronJob": ("spec", "jobTemplate", "spec", "template"),
}
"""Where each kind has the metadata and the spec of a pod."""

CLUSTER_IP, FIRST_NODE_PORT = "10.96.0.10", 30080  # They stand for what a cluster allocates.
_OUTSIDE = ("NodePort", "LoadBalancer")
_OF_A_CLUSTER_IP: tuple[str, ...] = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy")
_CLAIM_TYPE = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_DECIMAL = ("n", "u", "m", "", "k", "M", "G", "T", "P", "E")


def decoded(node: SchemaNode | None, value: Any, known: Any = None) -> Any:
    """Return a value as Go's types keep it: without nulls or what is empty, and with quantities in one form."""
    if node is None or (value is known and value is not None):
        return value
    if node.keywords.get("x-decoded-as") == "quantity":
        return "0" if value is None else _canonical(value)
    if node.keywords.get("x-decoded-as") == "base64" and isinstance(value, str | list):
        with suppress(ValueError):
            return base64.b64encode(_bytes(value)).decode()
    if value is None:
        return {"string": "", "object": {}}.get(node.types[0]) if node.types else None
    if isinstance(value, list):
        return [decoded(node.items, item) for item in value]
    if not isinstance(value, dict) or node.keeps_unknown:
        return value
    past, result = known if isinstance(known, dict) else {}, {}
    for key, entry in value.items():
        child = node.field(key)
        if entry or child is None or child is node.others or not _is_left_out(child, entry):
            result[key] = decoded(child, entry, past.get(key))
    return result


def _bytes(value: str | list[Any]) -> bytes:
    """Go reads bytes from base64, or from a list of their numbers, in which a null is 0."""
    if isinstance(value, str):
        return base64.b64decode(value, validate=True)
    numbers = [0 if each is None else each for each in value]
    if any(isinstance(each, bool) or each not in range(256) for each in numbers):
        raise ValueError("not a list of bytes")
    return bytes(map(int, numbers))


def _is_left_out(node: SchemaNode, empty: Any) -> bool:
    if isinstance(empty, dict | list):
        return bool(node.others if isinstance(empty, dict) else node.items)
    is_zero = {str: "string", int: "integer", bool: "boolean"}.get(type(empty)) in node.types
    return empty is None or (is_zero and "x-omits-zero" in node.keywords)


def _canonical(quantity: Any) -> Any:
    text = str(int(quantity) if isinstance(quantity, float) and quantity.is_integer() else quantity).strip()
    with suppress(ValueError):
        amount = parsing.quantity(text)[0]
        if "e" in text.lower()[:-1]:
            return text
        if text.endswith("i") and amount.denominator == 1 and abs(amount) >= 1024:
            base, suffixes = 1024, list(_BINARY)
        else:
            base, suffixes, amount = 1000, list(_DECIMAL), amount * 10**9
        while amount and amount % base == 0 and len(suffixes) > 1:
            amount, suffixes = amount / base, suffixes[1:]
        return f"{amount}{suffixes[0]}" if amount else "0"
    return quantity


def completed(kind: str, obj: Object, live: Object | None) -> Object:
    """Add the defaults that a schema cannot state, to an object that has its schema's own."""
    if kind == "Service":
        obj = _edited(obj, ("spec",), lambda spec: _service(_reallocated(spec, dig(live, "spec"))))
    if kind in POD_TEMPLATES:
        obj = _edited(obj, (*POD_TEMPLATES[kind], "spec"), _pod)
    return _edited(obj, *_COMPLETIONS[kind]) if kind in _COMPLETIONS else obj


def _edited(value: Any, path: tuple[str, ...], edit: Callable[[Object], Object]) -> Any:
    if not isinstance(value, dict) or (path and path[0] not in value):
        return value
    return value | {path[0]: _edited(value[path[0]], path[1:], edit)} if path else edit(value)


def _each(parent: Object, key: str, edit: Callable[[Object], Object]) -> Object:
    items = parent.get(key)
    return parent | {key: [_edited(item, (), edit) for item in items]} if isinstance(items, list) else parent


def _pod(spec: Object) -> Object:
    spec = _each(_each(spec, "containers", _container), "initContainers", _container)
    if "serviceAccount" in spec:  # Its old name, which follows the new one.
        name = spec.get("serviceAccountName") or spec["serviceAccount"]
        spec = spec | {"serviceAccount": name, "serviceAccountName": name}
    return _each(spec, "volumes", lambda volume: volume if len(volume) > 1 else volume | {"emptyDir": {}})


def _container(container: Object) -> Object:
    name, _, digest = str(container.get("image")).partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return {"imagePullPolicy": "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent"} | container


def _rolling(**defaults: Any) -> Callable[[Object], Object]:
    return lambda own: merged({"rollingUpdate": defaults}, own) if own.get("type") == "RollingUpdate" else own


def _reallocated(spec: Object, old: Any) -> Object:
    """Keep what was allocated to a Service while its type needs that, and drop the rest."""
    if not isinstance(old, dict):
        return spec
    type_, was = spec.get("type"), old.get("type")
    unneeded = _OF_A_CLUSTER_IP if type_ == "ExternalName" != was else ()
    if was == "LoadBalancer" != type_:
        unneeded += ("allocateLoadBalancerNodePorts", "loadBalancerClass", "healthCheckNodePort")
    if type_ not in _OUTSIDE and was in _OUTSIDE:
        unneeded += ("externalTrafficPolicy",)
        allocated = [dig(port, "nodePort") for port in old["ports"]] if isinstance(old.get("ports"), list) else []
        spec = _each(
            spec, "ports", lambda port: without(port, "nodePort") if port.get("nodePort") in allocated else port
        )
    kept = {key: old[key] for key in ("clusterIP", "clusterIPs") if key in old and type_ != "ExternalName"}
    return kept | without(spec, *(key for key in unneeded if spec.get(key) == old.get(key)))


def _service(spec: Object) -> Object:
    ports = spec.get("ports")
    taken = [dig(port, "nodePort") for port in ports] if isinstance(ports, list) else []
    free: Iterator[int] = (number for number in count(FIRST_NODE_PORT) if number not in taken)
    is_outside = spec.get("type") in _OUTSIDE
    allocates = is_outside and spec.get("allocateLoadBalancerNodePorts") is not False

    def port(own: Object) -> Object:
        node_port = {"nodePort": next(free)} if allocates and "nodePort" not in own else {}
        return ({"targetPort": own["port"]} if "port" in own else {}) | node_port | own

    defaults: Object = {"externalTrafficPolicy": "Cluster"} if is_outside else {}
    if spec.get("type") != "ExternalName":
        address = spec.get("clusterIP") or CLUSTER_IP
        defaults |= {"clusterIP": address, "clusterIPs": [address], "internalTrafficPolicy": "Cluster"}
    return defaults | _each(spec, "ports", port)


def _job(spec: Object) -> Object:
    return spec if "parallelism" in spec else {"parallelism": 1, "completions": 1} | spec


def _secret(secret: Object) -> Object:
    texts, data = secret.get("stringData"), secret.get("data", {})
    if not (isinstance(texts, dict) and isinstance(data, dict) and all(isinstance(x, str) for x in texts.values())):
        return secret
    encoded = {key: base64.b64encode(text.encode(errors="replace")).decode() for key, text in texts.items()}
    return without(secret, "stringData") | {"data": data | encoded}


def _binding(binding: Object) -> Object:
    group = {"apiGroup": "rbac.authorization.k8s.io"}
    return _each(binding, "subjects", lambda own: group | own if own.get("kind") in ("User", "Group") else own)


def _policy(spec: Object) -> Object:
    return {"policyTypes": ["Ingress", "Egress"] if spec.get("egress") else ["Ingress"]} | spec


_COMPLETIONS: dict[str, tuple[tuple[str, ...], Callable[[Object], Object]]] = {
    "Deployment": (("spec", "strategy"), _rolling(maxSurge="25%", maxUnavailable="25%")),
    "DaemonSet": (("spec", "updateStrategy"), _rolling(maxSurge=0, maxUnavailable=1)),
    "StatefulSet": (("spec",), lambda spec: _each(spec, "volumeClaimTemplates", lambda claim: claim | _CLAIM_TYPE)),
    "Job": (("spec",), _job),
    "Secret": ((), _secret),
    "RoleBinding": ((), _binding),
    "ClusterRoleBinding": ((), _binding),
    "NetworkPolicy": (("spec",), _policy),
}
