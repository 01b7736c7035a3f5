"""Workloads from public repositories, which the user has cloned into one folder. docs/evidence.md lists them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from bench import workloads
from bench.workloads import Replacements, Workload
from function.crossplane.builtin.stand_in import StandIn
from function.fn import Function
from function.objects.kubernetes import with_metadata
from function.objects.values import merged
from function.settings import Settings
from function.settings.sources import SourceSettings
from function.workspace.inputs import Inputs
from function.workspace.jobs import Workspace

# Public repositories name real hosts. If one has gained a dependency, its fetch fails on this machine.
NO_FETCHING = {"KPM_REG": "127.0.0.1:1", "NO_PROXY": "", "no_proxy": ""} | dict.fromkeys(
    ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"), "http://127.0.0.1:1"
)
# The XR, the Composition and the XRD, in the repository's folder.
_COMPOSITIONS = [
    ("crossplane-app", "examples/backend-scaling.yaml", "package/backend.yaml", "package/definition.yaml"),
    ("crossplane-sql", "examples/aws.yaml", "package/compositions.yaml", "package/definition.yaml"),
    ("crossplane-kubernetes", "tests/aws/00-install.yaml", "package/compositions.yaml", "package/definition.yaml"),
]
# Each is replaced, in the bytes of a request, by another of its length.
_NAME, _VERSION, _TIME = "xplane-000000", "9900000000", "2026-01-01T00:00:00.000000Z"

_AWS = """\
import models.{version} as cloud

_xr = option("params").oxr

items = [
    cloud.{kinds[0]} {{metadata.name = "${{_xr.metadata.name}}-gateway", spec.forProvider.region = _xr.spec.region}}
    cloud.{kinds[1]} {{
        metadata.name = "${{_xr.metadata.name}}-disk"
        spec.forProvider = {{region = _xr.spec.region, availabilityZone = "${{_xr.spec.region}}a"}}
    }}
]
"""


def packages(folder: Path) -> list[Workload]:
    """`folder` is a clone of kcl-lang/modules."""
    k8s = folder / "k8s/1.31"

    def typed(package: str, version: str, *kinds: str):
        return workloads.encoded(_AWS.format(version=version, kinds=kinds), workloads.new_xr, models=folder / package)

    aws = typed("crossplane-provider-aws", "v1alpha1", "TransitGateway", "Volume")
    upjet = typed("crossplane-provider-upjet-aws", "v1beta1", "TransitGateway", "EBSVolume")
    return [
        workloads.with_k8s("Typed with k8s 1.31", k8s),
        Workload("Typed with crossplane-provider-aws, 92,000 lines", aws, 500, 3, replaced=(("k8s", k8s),)),
        Workload(
            "Typed with crossplane-provider-upjet-aws, 899,000 lines",
            upjet,
            replaced=(("k8s", k8s),),
            has_baseline=False,
        ),
    ]


def compositions(folder: Path) -> list[Workload]:
    found = []
    for repository, *files in _COMPOSITIONS:
        xr, composition, xrd = (folder / repository / file for file in files)
        skipped, replaced = {}, ()
        if repository == "crossplane-sql":  # It has another function's step, and depends on its own repository.
            skipped, replaced = {"statuses": StandIn()}, (("models", folder / repository),)
        found += _workloads(repository, [Inputs(xr, composition, xrd=xrd, stand_ins=skipped)], replaced)
    return [*found, *_workloads("crossplane-configuration's 12", _examples(folder / "crossplane-configuration"))]


def _examples(repository: Path) -> Iterator[Inputs]:
    """Yield each example of Smana/crossplane-configuration that has a recorded render."""
    for recorded in sorted(repository.glob("tests/golden/*.yaml")):
        api, examples = repository / "apis" / recorded.stem.partition("-")[0], repository / "examples"
        required = [examples / "environmentconfig.yaml"]
        yield Inputs(examples / recorded.name, api / "composition.yaml", xrd=api / "definition.yaml", required=required)


def _workloads(name: str, renders: Iterable[Inputs], replaced: Replacements = ()) -> list[Workload]:
    with Function(Settings(sources=SourceSettings(replacements=replaced))) as function:
        new, settled = (
            list(chain(*each)) for each in zip(*(_requests(each, function) for each in renders), strict=True)
        )
    workload = partial(Workload, replaced=replaced)
    return [
        workload(f"{name}, a new XR each call", _each(new, _renamed), 3, 1 / 3),
        workload(f"{name}, the request repeated", _each(settled, lambda request, _: request), 10),
        workload(f"{name}, status churn", _each(settled, _churned), 15),
    ]


def _requests(inputs: Inputs, function: Function) -> tuple[list[bytes], list[bytes]]:
    """Return the requests of the KCL steps for a new XR, and for one whose resources all exist."""
    workspace = Workspace(inputs)
    job = workspace.job(with_metadata(workspace.subjects()[0], name=_NAME))
    state, reconciles = replace(job.state, xr=_stored(job.state.xr)), []
    for _ in range(3):
        reconciles.append(calls := [])
        rendered = replace(job, state=state).run(function, calls.append)
        composed = {key: _stored(_ready(each)) for key, each in rendered.resources.items()}
        state = replace(state, xr=merged(state.xr, rendered.xr), composed=composed)
    return tuple([call.request.SerializeToString() for call in calls] for calls in (reconciles[0], reconciles[-1]))


def _stored(resource: dict) -> dict:
    """Add what an API server does."""
    owned = {"manager": "crossplane", "operation": "Apply", "time": _TIME[:19] + "Z"}
    managed = [owned | {"fieldsV1": _fields({part: resource.get(part)})} for part in ("spec", "status")]
    return merged(resource, {"metadata": {"resourceVersion": _VERSION, "managedFields": managed}})


def _fields(value: object) -> dict:
    return {f"f:{key}": _fields(each) for key, each in value.items()} if isinstance(value, dict) else {}


def _ready(resource: dict) -> dict:
    """Add what a provider does."""
    conditions = [{"type": kind, "status": "True", "reason": "Available"} for kind in ("Ready", "Synced")]
    seen = resource.get("spec", {}).get("forProvider", {}) | {"id": "an-id", "address": "a-host", "lastSeen": _TIME}
    return resource | {"status": {"atProvider": seen, "conditions": conditions}}


def _each(requests: list[bytes], change):
    return lambda call: [change(request, call) for request in requests]


def _renamed(request: bytes, call: int) -> bytes:
    return request.replace(_NAME.encode(), b"xplane-%06d" % call)


def _churned(request: bytes, call: int) -> bytes:
    clock = b"2026-01-01T%02d:%02d:%02d" % (call // 3600, call // 60 % 60, call % 60)
    return request.replace(_VERSION.encode(), b"99%08d" % call).replace(_TIME[:19].encode(), clock)
