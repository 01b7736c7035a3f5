"""Times `function-kcl test` on a project: 20 CompositionTests against one, start-up included.

The provider has as many CRDs as AWS's EC2, of the same size, and comes from a registry on loopback. Each test has a
folder, an XR and a program of its own, which names six of the provider's kinds. Runs alternate, so that a busy machine
slows both.
"""

import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from function.common import yamlio
from function.objects.values import Object
from function.settings.sources import CACHE_DIR_VARIABLE
from tests.programs import FUNCTION_KCL
from tests.projects import copy_project, package
from tests.sources.servers import running_registry

TESTS = 20
CRDS = 200
KINDS = [f"Kind{number}x" for number in range(6)]
RUNS = 5
_WORDS = ("address", "backup", "group", "key", "network", "policy", "role", "rule", "source", "target")
_IMPORTS = (
    "import models.org.example.cloudm.v1beta1 as cloud\nimport models.org.example.platform.v1alpha1 as platform\n"
)
_FUNCTION = """
_xr = platform.Storage {{**option("params").oxr}}
items = [{resources}]
"""
_TEST = """import models.io.upbound.dev.meta.v1alpha1 as meta

_xr = platform.Storage {{metadata = {{name = "xr-{number}", namespace = "shop"}}, spec.region = "south"}}
items = [meta.CompositionTest {{
    metadata.name = "test-{number}"
    spec = {{
        compositionPath = "apis/storage/composition.yaml"
        xrdPath = "apis/storage/definition.yaml"
        xr = _xr
        assertResources = [{resources}]
    }}
}}]
"""


def crd(kind: str, rng: random.Random) -> str:
    def described(node: Object) -> Object:
        return {"description": " ".join(rng.choices(_WORDS, k=12)), **node}

    def fields(count: int, **more: Object) -> Object:
        own = {f"{rng.choice(_WORDS)}{number}": described({"type": "string"}) for number in range(count)}
        return described({"type": "object", "properties": own | more})

    def parameters() -> Object:
        return fields(14, region={"type": "string"}, **{f"part{number}": fields(4) for number in range(7)})

    spec = fields(4, forProvider=parameters(), initProvider=parameters())
    root = fields(0, spec=spec, status=fields(2, atProvider=parameters()))
    version = {"name": "v1beta1", "served": True, "storage": True, "schema": {"openAPIV3Schema": root}}
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    header = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    spec = {"group": "cloud.m.example.org", "names": names, "scope": "Namespaced", "versions": [version]}
    return yamlio.dump([header | {"spec": spec}])


def write_project(folder: Path, registry: str) -> None:
    copy_project(folder, registry=registry)
    resources = ", ".join(
        f'cloud.{kind} {{metadata.name = _xr.metadata.name + "-{index}", spec.forProvider.region = _xr.spec.region}}'
        for index, kind in enumerate(KINDS)
    )
    (folder / "functions/storage/main.k").write_text(_IMPORTS + _FUNCTION.format(resources=resources))
    for number in range(TESTS):
        (test := folder / f"tests/bench-{number}").mkdir()
        (test / "kcl.mod").write_text((folder / "tests/test-storage/kcl.mod").read_text())
        (test / "model").symlink_to("../../.up/kcl/models")
        (test / "main.k").write_text(_IMPORTS + _TEST.format(number=number, resources=resources))


def seconds(tests: list[Path], cache: Path) -> float:
    started = time.perf_counter()
    environment = os.environ | {CACHE_DIR_VARIABLE: str(cache)}
    done = subprocess.run([FUNCTION_KCL, "test", *tests], capture_output=True, text=True, env=environment)
    assert f"\n{len(tests)} passed, 0 failed in" in done.stdout, done.stdout + done.stderr
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as name, running_registry(top := Path(name), password=False) as registry:
        rng = random.Random(1)
        provider = package(*(crd(f"Kind{number}x", rng) for number in range(CRDS)))
        registry.push_xpkg("acme/provider-objects:v1.0.0", provider)
        write_project(top / "project", f"{registry.host}/acme")
        tests = sorted(top.glob("project/tests/bench-*"))
        cold = seconds(tests, top / "cache")
        pairs = [(seconds(tests[:1], top / "cache"), seconds(tests, top / "cache")) for _ in range(RUNS)]
    one, suite = map(statistics.median, zip(*pairs, strict=True))
    print(f"a provider of {CRDS} CRDs, {len(provider) / 2**20:.1f} MiB")
    print(f"{TESTS} CompositionTests, cold: {cold:.2f} s")
    print(f"one, warm: {one:.2f} s")
    print(f"{TESTS}, warm: {suite:.2f} s, {suite / one:.1f} times one (target: under 5)")


if __name__ == "__main__":
    main()
