"""Generates schema packages of the size and shape of those that typed programs import."""

import random
from pathlib import Path

_WORDS = "access address backup cluster config group key name network policy region role rule source tag target".split()  # noqa: SIM905
_SCALARS = ("str", "str", "str", "int", "bool", "[str]", "{str:str}")

# The packages that a Deployment and a Service pull in from `k8s` 1.31, with how many files each has, and how many of
# those import the first and the second. Imports weigh heavily in a compile, since they link file to file.
_K8S_PACKAGES = {"apimachinery.pkg.apis.meta.v1": (19, 0, 0), "api.core.v1": (214, 40, 0), "api.apps.v1": (29, 14, 4)}
_K8S_SCHEMAS = {
    "apimachinery.pkg.apis.meta.v1": {
        "ObjectMeta": ["name?: str", "namespace?: str", "labels?: {str:str}", "annotations?: {str:str}"],
        "LabelSelector": ["matchLabels?: {str:str}"],
    },
    "api.core.v1": {
        "ContainerPort": ["containerPort: int"],
        "EnvVar": ["name: str", "value?: str"],
        "Container": ["name: str", "image?: str", "ports?: [ContainerPort]", "env?: [EnvVar]"],
        "PodSpec": ["containers: [Container]"],
        "PodTemplateSpec": ["metadata?: meta.ObjectMeta", "spec?: PodSpec"],
        "ServicePort": ["port: int", "targetPort?: int | str"],
        "ServiceSpec": ["selector?: {str:str}", "ports?: [ServicePort]"],
        "Service": [
            'apiVersion: "v1" = "v1"',
            'kind: "Service" = "Service"',
            "metadata?: meta.ObjectMeta",
            "spec?: ServiceSpec",
        ],
    },
    "api.apps.v1": {
        "DeploymentSpec": ["replicas?: int", "selector: meta.LabelSelector", "template: core.PodTemplateSpec"],
        "Deployment": [
            'apiVersion: "apps/v1" = "apps/v1"',
            'kind: "Deployment" = "Deployment"',
            "metadata?: meta.ObjectMeta",
            "spec?: DeploymentSpec",
        ],
    },
}
# As many attributes as the real schemas have, since an instance costs in proportion.
_K8S_ATTRIBUTES = {"ObjectMeta": 15, "Container": 24, "PodSpec": 40, "ServiceSpec": 20}


def k8s(folder: Path) -> Path:
    """Write a stand-in for the `k8s` package, with the schemas that the benchmark uses among as many others."""
    rng = random.Random(1)
    for package, (count, using_meta, using_core) in _K8S_PACKAGES.items():
        schemas = _K8S_SCHEMAS[package]
        for index, name in enumerate([*schemas, *(f"Other{index}" for index in range(count - len(schemas)))]):
            own = schemas.get(name, [])
            imports = "import apimachinery.pkg.apis.meta.v1 as meta\n" if index < using_meta else ""
            imports += "import api.core.v1 as core\n" if index < using_core else ""
            attributes = own + _attributes(rng, _K8S_ATTRIBUTES.get(name, 5) - len(own))
            _write(folder / package.replace(".", "/") / f"{name.lower()}.k", imports + _schema(rng, name, attributes))
    _write(folder / "kcl.mod", '[package]\nname = "k8s"\n')
    return folder


def provider(folder: Path, lines: int) -> Path:
    """Write one package of managed resources, `Kind0` and up, as `kcl import` makes them from a provider's CRDs."""
    rng = random.Random(2)
    written = index = 0
    while written < lines:
        kind = f"Kind{index}"
        top = [
            'apiVersion: "cloud.example.org/v1beta1" = "cloud.example.org/v1beta1"',
            f'kind: "{kind}" = "{kind}"',
            "metadata?: {str:any}",
            f"spec: {kind}Spec",
        ]
        spec = ['deletionPolicy?: "Orphan" | "Delete" = "Delete"', f"forProvider: {kind}ForProvider"]
        parts = [f"part{part}?: [{kind}Part{part}]" for part in range(16)]
        schemas = {
            kind: top,
            f"{kind}Spec": spec + _attributes(rng, 4),
            f"{kind}ForProvider": ["region: str", "tags?: {str:str}", *parts, *_attributes(rng, 8)],
        } | {f"{kind}Part{part}": _attributes(rng, 5) for part in range(16)}
        text = "".join(_schema(rng, name, attributes) for name, attributes in schemas.items())
        _write(folder / "v1beta1" / f"{kind.lower()}.k", text)
        written, index = written + text.count("\n"), index + 1
    _write(folder / "kcl.mod", '[package]\nname = "models"\n')
    return folder


def _attributes(rng: random.Random, count: int) -> list[str]:
    return [f"{rng.choice(_WORDS)}{index}?: {rng.choice(_SCALARS)}" for index in range(count)]


def _schema(rng: random.Random, name: str, attributes: list[str]) -> str:
    documented = "".join(
        f"    {each.split(':')[0].rstrip('?')} : any, default is Undefined, optional\n"
        f"        {' '.join(rng.choices(_WORDS, k=30))}\n"
        for each in attributes
    )
    body = "".join(f"    {each}\n\n" for each in attributes)
    return f'\nschema {name}:\n    r"""\n    {name}\n\n    Attributes\n    ----------\n{documented}    """\n\n{body}'


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
