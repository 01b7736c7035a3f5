"""The rules across fields that people meet most in Kubernetes' common kinds. The object has no wrong types."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.kubernetes import is_secret, selects
from function.objects.values import Object, dig, non_empty
from function.schemas.checks import metadata, names, parsing
from function.schemas.native.decoding import POD_TEMPLATES
from function.schemas.violations import Violation, duplicate, forbidden, required, unsupported

_Faults = Iterator[Violation]

_DATA_SIZE = 2**20
_CONTAINER_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_OPERATORS = ("DoesNotExist", "Exists", "In", "NotIn")
_SECRET_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}


def violations(kind: str, obj: Object) -> _Faults:
    if kind in POD_TEMPLATES and (template := dig(obj, *POD_TEMPLATES[kind])):
        if path := POD_TEMPLATES[kind]:
            own = {part: dig(template, "metadata", part) or {} for part in ("labels", "annotations")}
            yield from metadata.violations(own, names.path_segment, (*path, "metadata"))
        yield from _pod(template.get("spec", {}), (*path, "spec"), obj)
    if kind in _RULES:
        yield from _RULES[kind](obj)


def _items(parent: Any, path: FieldPath, *keys: str) -> Iterator[tuple[Any, FieldPath]]:
    for key in keys:
        yield from ((item, (*path, key, index)) for index, item in enumerate(dig(parent, key) or ()))


def _unique_names(items: Iterator[tuple[Object, FieldPath]]) -> _Faults:
    seen: Counter[str] = Counter()
    for item, path in items:
        seen[name := item.get("name", "")] += 1
        if name and seen[name] > 1:
            yield duplicate((*path, "name"), name)


def _exactly_one(value: Object, path: FieldPath, *options: str) -> _Faults:
    if not (given := [each for each in options if each in value]):
        yield required(path, f"must specify one of: {', '.join(options)}")
    elif len(given) > 1:
        yield forbidden((*path, given[1]), f"may not be specified together with {given[0]}")


def _pod(spec: Object, path: FieldPath, obj: Object) -> _Faults:
    volumes = {volume.get("name") for volume, _ in _items(spec, path, "volumes")}
    volumes |= {dig(claim, "metadata", "name") for claim, _ in _items(obj["spec"], (), "volumeClaimTemplates")}
    for volume, at in _items(spec, path, "volumes"):
        yield from _exactly_one(volume, at, *(key for key in volume if key != "name"))
    for toleration, at in _items(spec, path, "tolerations"):
        if not toleration.get("key") and toleration.get("operator") != "Exists":
            yield required((*at, "key"), "operator must be Exists when `key` is empty")
    yield from _labels(spec.get("nodeSelector", {}), (*path, "nodeSelector"))
    yield from _unique_names(_items(spec, path, "containers", "initContainers"))
    for container, at in _items(spec, path, "containers", "initContainers"):
        yield from _container(container, at)
        for mount, where in _items(container, at, "volumeMounts"):
            if mount.get("name") not in volumes:
                yield Violation((*where, "name"), ABSENT, f'Not found: "{mount.get("name", "")}"')


def _container(container: Object, path: FieldPath) -> _Faults:
    yield from _unique_names(_items(container, path, "ports"))
    for variable, at in _items(container, path, "env"):
        if "valueFrom" in variable and "value" in variable:
            yield forbidden((*at, "valueFrom"), "may not be specified when `value` is not empty")
        elif variable.get("valueFrom") == {}:
            yield required((*at, "valueFrom"), "must specify a source, such as secretKeyRef")
    for source, at in _items(container, path, "envFrom"):
        yield from _exactly_one(source, at, "configMapRef", "secretRef")
    for probe in ("livenessProbe", "readinessProbe", "startupProbe"):
        if probe in container:
            yield from _exactly_one(container[probe], (*path, probe), "exec", "httpGet", "tcpSocket", "grpc")
    limits, requests = (dig(container, "resources", part) or {} for part in ("limits", "requests"))
    for part, amounts in (("limits", limits), ("requests", requests)):
        for name, text in amounts.items():
            at = (*path, "resources", part, name)
            if "/" not in name and not name.startswith("hugepages-") and name not in _CONTAINER_RESOURCES:
                yield Violation(at, ABSENT, "must be a standard resource type or fully qualified")
            elif amount(text) < 0:
                yield Violation(at, text, "must be greater than or equal to 0")
            elif name in limits and amount(text) > amount(limits[name]):
                yield Violation(at, text, f"must be less than or equal to {name} limit of {limits[name]}")


def amount(quantity: Any) -> Any:
    try:
        return parsing.quantity(str(quantity).strip())[0]
    except ValueError:  # It is missing, or has been reported.
        return 0


def _labels(labels: Object, path: FieldPath) -> _Faults:
    for key, value in labels.items():
        if rule := names.qualified_name(key):
            yield Violation((*path, key), ABSENT, f"the key {rule}")
        elif rule := names.label_value(value):
            yield Violation((*path, key), value, rule)


def _selector(selector: Object, path: FieldPath) -> _Faults:
    yield from _labels(selector.get("matchLabels", {}), (*path, "matchLabels"))
    for term, at in _items(selector, path, "matchExpressions"):
        if term.get("operator") not in _OPERATORS:
            yield unsupported((*at, "operator"), term.get("operator", ""), _OPERATORS)
        elif ("values" in term) != term["operator"].endswith("In"):
            yield forbidden((*at, "values"), "must be specified when, and only when, `operator` is 'In' or 'NotIn'")


def _workload(obj: Object) -> _Faults:
    selector, labels = dig(obj, "spec", "selector"), dig(obj, "spec", "template", "metadata", "labels") or {}
    if selector == {}:
        yield Violation(("spec", "selector"), selector, f"empty selector is invalid for {obj['kind'].lower()}")
    elif faults := list(_selector(selector or {}, ("spec", "selector"))):
        yield from faults
    elif selector and not selects(selector, labels):
        path = ("spec", "template", "metadata", "labels")
        yield Violation(path, labels, "`selector` does not match template `labels`")
    for key in ("strategy", "updateStrategy"):
        strategy = dig(obj, "spec", key) or {}
        if "rollingUpdate" in strategy and strategy["type"] != "RollingUpdate" and obj["kind"] != "DaemonSet":
            why = f"may not be specified when strategy `type` is '{strategy['type']}'"
            yield forbidden(("spec", key, "rollingUpdate"), why)


def _service(obj: Object) -> _Faults:
    spec = obj.get("spec", {})
    ports, type_, is_headless = spec.get("ports", []), spec.get("type"), spec.get("clusterIP") == "None"
    if type_ == "ExternalName" and not spec.get("externalName"):
        yield required(("spec", "externalName"))
    elif type_ != "ExternalName" and not ports and not is_headless:
        yield required(("spec", "ports"))
    if is_headless and type_ in ("NodePort", "LoadBalancer"):
        yield Violation(("spec", "clusterIP"), "None", f"may not be set to 'None' for {type_} services")
    yield from _labels(spec.get("selector", {}), ("spec", "selector"))
    yield from _unique_names(_items(spec, ("spec",), "ports"))
    for port, at in _items(spec, ("spec",), "ports"):
        if len(ports) > 1 and "name" not in port:
            yield required((*at, "name"), "a Service with several ports must name each")
        if "nodePort" in port and type_ == "ClusterIP":
            yield forbidden((*at, "nodePort"), "may not be used when `type` is 'ClusterIP'")


def _data(obj: Object) -> _Faults:
    size = 0
    for field in ("data", "binaryData"):
        is_encoded = field == "binaryData" or is_secret(obj)
        for key, value in obj.get(field, {}).items():
            size += len(value.rstrip("=")) * 3 // 4 if is_encoded else len(value.encode(errors="replace"))
            if rule := names.data_key(key):
                yield Violation((field, key), ABSENT, f"the key {rule}")
    if size > _DATA_SIZE:
        yield Violation(("data",), ABSENT, f"Too long: may not be more than {_DATA_SIZE} bytes", "too-long")
    for key in _SECRET_KEYS.get(obj.get("type", ""), ()):
        if key not in obj.get("data", ()):
            yield required(("data", key))


def _ingress(obj: Object) -> _Faults:
    spec = obj.get("spec", {})
    if "rules" not in spec and "defaultBackend" not in spec:
        yield required(("spec",), "either `defaultBackend` or `rules` must be specified")
    for rule, at in _items(spec, ("spec",), "rules"):
        for entry, where in _items(rule.get("http"), (*at, "http"), "paths"):
            text = entry.get("path", "")
            if not text.startswith("/") and (text or entry.get("pathType") != "ImplementationSpecific"):
                yield Violation((*where, "path"), text, "must be an absolute path")
            yield from _exactly_one(entry.get("backend", {}), (*where, "backend"), "service", "resource")
            if (port := dig(entry, "backend", "service", "port")) is not None:
                yield from _exactly_one(non_empty(port), (*where, "backend", "service", "port"), "name", "number")


def _autoscaler(obj: Object) -> _Faults:
    spec = obj.get("spec", {})
    for metric, at in _items(spec, ("spec",), "metrics"):
        source = metric.get("type", "")[:1].lower() + metric.get("type", "")[1:]
        if source and source not in metric:
            yield required((*at, source), "must populate information for the given metric source")
    if 0 < spec.get("maxReplicas", 0) < spec.get("minReplicas", 0):
        rule = "must be greater than or equal to `minReplicas`"
        yield Violation(("spec", "maxReplicas"), spec["maxReplicas"], rule)


def _budget(obj: Object) -> _Faults:
    spec = obj.get("spec", {})
    if "minAvailable" in spec and "maxUnavailable" in spec:
        yield forbidden(("spec",), "minAvailable and maxUnavailable cannot be both set")
    yield from _selector(spec.get("selector", {}), ("spec", "selector"))


def _binding(obj: Object) -> _Faults:
    for subject, at in _items(obj, (), "subjects"):
        group = "" if subject.get("kind") == "ServiceAccount" else "rbac.authorization.k8s.io"
        if subject.get("apiGroup", group) != group:
            yield unsupported((*at, "apiGroup"), subject["apiGroup"], [group])
        if not group and obj.get("kind") == "ClusterRoleBinding" and not subject.get("namespace"):
            yield required((*at, "namespace"))


_RULES: dict[str, Callable[[Object], _Faults]] = {
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"), _workload),
    "Service": _service,
    "ConfigMap": _data,
    "Secret": _data,
    "Ingress": _ingress,
    "HorizontalPodAutoscaler": _autoscaler,
    "PodDisruptionBudget": _budget,
    "RoleBinding": _binding,
    "ClusterRoleBinding": _binding,
}
