"""The programs and states that the benchmark sends."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.server.running import request

_DEPLOYMENT = """\
import k8s.api.apps.v1 as apps
import k8s.api.core.v1 as core

_xr = option("params").oxr
_labels = {app = _xr.metadata.name}
_key = lambda key: str -> {str:str} { {"krm.kcl.dev/composition-resource-name" = key} }

items = [
    apps.Deployment {
        metadata = {name = _xr.metadata.name, labels = _labels, annotations = _key("deployment")}
        spec = {
            replicas = _xr.spec.replicas
            selector.matchLabels = _labels
            template.metadata.labels = _labels
            template.spec.containers = [{
                name = "app"
                image = _xr.spec.image
                ports = [{containerPort = 8080}]
                env = [{name = "REGION", value = _xr.spec.region}]
            }]
        }
    }
    core.Service {
        metadata = {name = _xr.metadata.name, annotations = _key("service")}
        spec = {selector = _labels, ports = [{port = 80, targetPort = 8080}]}
    }
]
"""

_MODELS = """\
import models.v1beta1 as cloud

_xr = option("params").oxr
_provider = {region = _xr.spec.region, tags.owner = _xr.metadata.name}

items = [
    cloud.Kind0 {metadata.name = "${_xr.metadata.name}-network", spec.forProvider = _provider}
    cloud.Kind1 {metadata.name = "${_xr.metadata.name}-subnet", spec.forProvider = _provider}
    cloud.Kind2 {metadata.name = "${_xr.metadata.name}-database", spec.forProvider = _provider}
]
"""

_IDS = """\
oxr = option("params").oxr
ocds = option("params").ocds
_keys = ["bucket-${index}" for index in range(oxr.spec.count)]

items = [{
    apiVersion = "cloud.example.org/v1beta1"
    kind = "Bucket"
    metadata.name = key
    spec.forProvider.region = oxr.spec.region
} for key in _keys] + [{
    apiVersion = oxr.apiVersion
    kind = oxr.kind
    status.ids = [ocds[key]?.Resource?.status?.atProvider?.id for key in _keys]
}]
"""

_UNTYPED_HEAD = """\
oxr = option("params").oxr
ocds = option("params").ocds
_name = oxr.metadata.name
_spec = oxr.spec

_metadata = lambda key: str {
    {
        name = "${_name}-${key}"
        labels = {"example.org/owner" = _name}
        annotations = {"krm.kcl.dev/composition-resource-name" = key}
    }
}

_id = lambda key: str {
    ocds[key]?.Resource?.status?.atProvider?.id or ""
}
"""

_UNTYPED_RESOURCE = """
_part{index} = {{
    apiVersion = "cloud.example.org/v1beta1"
    kind = "Kind{index}"
    metadata = _metadata("part-{index}")
    spec = {{
        deletionPolicy = _spec.deletionPolicy or "Delete"
        providerConfigRef.name = _spec.providerConfig or "default"
        forProvider = {{
            region = _spec.region
            cidrBlock = "10.{index}.0.0/16"
            size = _spec.replicas * {index}
            networkIdSelector = {{
                matchControllerRef = True
                matchLabels = {{"example.org/owner" = _name}}
            }}
            if _id("part-0"):
                parentId = _id("part-0")
            rules = [{{
                port = number
                protocol = "tcp"
            }} for number in [80, 443]]
            tags = {{
                Name = "${{_name}}-{index}"
                image = _spec.image
            }}
        }}
    }}
}}
"""

_SMALLEST = 'items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = option("params").oxr.metadata.name}]'

_APPENDED = """\
if _spec.replicas > 0:
    _items += [_part{index}]
    _status.part{index} = _id("part-{index}")
"""

_TYPED_APPENDED = """\
if _xr.spec.replicas > 1:
    _items += [core.Service {metadata.annotations = _key("peers"), spec.selector = _labels}]

items = _items
"""


Replacements = tuple[tuple[str, Path], ...]
State = tuple[dict, dict]  # An XR, and its observed resources by key.


@dataclass(frozen=True)
class Workload:
    name: str
    requests: Callable[[int], list[bytes]]
    """Gives call N's request for each step."""
    target: float = 0
    """The least that baseline ÷ ours should be."""
    first_target: float = 0
    """The same for the first call."""
    replaced: Replacements = ()
    """Folders in place of the dependencies that would be fetched."""
    has_baseline: bool = True
    most_round_trips: float = 0
    """The most that ours ÷ an empty gRPC round trip should be."""


def encoded(source: str, state: Callable[[int], State], **packages: Path) -> Callable[[int], list[bytes]]:
    spec = {"dependencies": "\n".join(f'{name} = {{ path = "{path}" }}' for name, path in packages.items())}

    def requests(call: int) -> list[bytes]:
        xr, observed = state(call)
        seen = {"composite": {"resource": xr}, "resources": {key: {"resource": each} for key, each in observed.items()}}
        return [request(source, spec=spec, observed=seen).SerializeToString()]

    return requests


def ours(k8s: Path, models: Path) -> list[Workload]:
    return [
        Workload("The smallest program", encoded(_SMALLEST, new_xr), most_round_trips=5),
        with_k8s("Typed with a generated k8s", k8s),
        Workload("Typed with 170,000 lines of generated models", encoded(_MODELS, new_xr, models=models), 500, 3),
        *untyped(11),
        *untyped(33),
        _observing(30, target=4),
        _observing(300),
        _observing(30, new_ids=True),
        _observing(300, new_ids=True),
    ]


def with_k8s(name: str, k8s: Path) -> Workload:
    return Workload(name, encoded(_DEPLOYMENT, new_xr, k8s=k8s), 30, 1)


def one_of_many(models: Path, number: int) -> Callable[[int], list[bytes]]:
    """Each names three kinds, which no other does in the same order."""
    source = re.sub(r"Kind(\d)", lambda kind: f"Kind{number + int(kind[1])}", _MODELS)
    return encoded(source, new_xr, models=models)


def untyped(resources: int) -> list[Workload]:
    parts = range(resources)
    source = _UNTYPED_HEAD + "".join(_UNTYPED_RESOURCE.format(index=index) for index in parts)
    source += f"\nitems = [{', '.join(f'_part{index}' for index in parts)}]\n"
    name = f"Untyped, {len(source.splitlines())} lines"
    return [
        Workload(name, encoded(source, new_xr), 1.3, 1 / 3),
        Workload(f"{name}, the request repeated", encoded(source, lambda _: new_xr(0)), 4),
    ]


def rewritten(k8s: Path) -> list[Workload]:
    """Programs that build their items step by step, so that the corrections rewrite them."""
    typed = _DEPLOYMENT.replace("items = [", "_items = [") + _TYPED_APPENDED
    found = [Workload("Typed with a generated k8s", encoded(typed, new_xr, k8s=k8s))]
    for resources in (11, 33):
        source = f"{_UNTYPED_HEAD}\n_items = []\n_status = {{}}\n"
        source += "".join((_UNTYPED_RESOURCE + _APPENDED).format(index=index) for index in range(resources))
        source += "\nitems = _items + [{apiVersion = oxr.apiVersion, kind = oxr.kind, status = _status}]\n"
        found.append(Workload(f"Untyped, {resources} resources, each added under an `if`", encoded(source, new_xr)))
    dropped = {"old": _bucket(0, 0, 0)}
    return [
        *found,
        Workload("The same, the request repeated", encoded(source, lambda _: new_xr(0))),
        Workload("The same, dropping an observed resource", encoded(source, lambda call: (new_xr(call)[0], dropped))),
        Workload("The same, that request repeated", encoded(source, lambda _: (new_xr(0)[0], dropped))),
    ]


def _observing(count: int, *, new_ids: bool = False, target: float = 0) -> Workload:
    changes = "new ids each call" if new_ids else "only resourceVersion changes"
    state = partial(buckets, count, new_ids=new_ids)
    return Workload(f"{count} observed resources whose ids are read; {changes}", encoded(_IDS, state), target)


def buckets(count: int, call: int, *, new_ids: bool = False) -> State:
    observed = {f"bucket-{index}": _bucket(index, call, call if new_ids else 0) for index in range(count)}
    return _xr("buckets", call, count=count), observed


def new_xr(call: int) -> State:
    return _xr(f"app-{call}", call), {}


def _xr(name: str, version: int, **spec) -> dict:
    return {
        "apiVersion": "example.org/v1",
        "kind": "XApp",
        "metadata": {"name": name, "resourceVersion": str(version), "labels": {"crossplane.io/composite": name}},
        "spec": {"image": "example.org/app:1", "region": "eu-west-1", "replicas": 3, **spec},
    }


def _bucket(index: int, version: int, generation: int) -> dict:
    settings = {f"setting{each}": f"the-value-of-setting-{each}" for each in range(14)}
    owned = {"f:spec": {"f:forProvider": {f"f:{name}": {} for name in settings}}}
    return {
        "apiVersion": "cloud.example.org/v1beta1",
        "kind": "Bucket",
        "metadata": {
            "name": f"bucket-{index}",
            "resourceVersion": str(version),
            "annotations": {"crossplane.io/composition-resource-name": f"bucket-{index}"},
            "managedFields": [
                {"manager": manager, "operation": "Apply", "time": "2026-01-01T00:00:00Z", "fieldsV1": owned}
                for manager in ("crossplane", "provider", "resolver")
            ],
        },
        "spec": {"forProvider": {"region": "eu-west-1", **settings}},
        "status": {
            "atProvider": {"id": f"id-{index}-{generation}", **settings},
            "conditions": [{"type": kind, "status": "True", "reason": "Available"} for kind in ("Ready", "Synced")],
        },
    }
