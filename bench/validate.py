"""Times `render --validate` of 1,000 resources, with a provider's 1,000 CRDs in `--schemas`, against a plain render.

Usage: python -m bench.validate [FOLDER]

FOLDER holds a real provider's CRDs, one to a file. Without it they are made up, with Upjet's size and its CEL rules.
Runs alternate, so that a busy machine slows both.
"""

import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from bench.projects import crd
from bench.suite import seconds
from function.common import yamlio
from function.objects.values import Object
from function.schemas.validation import admit
from function.workspace.schemas import read_schemas
from tests.files import XR, composition, kcl, write
from tests.schemas.generate import Generator
from tests.workspace.test_admission import ONE, xrd

CRDS = RESOURCES = 1000
KINDS_USED = (20, 100, 1000)
RUNS = 3
_PROGRAM = f"""
_kinds = option("params").kinds
items = [{{**_kinds[n % len(_kinds)], metadata = {{name = "r${{n}}", namespace = "shop"}}}} for n in range({RESOURCES})]
"""
_REQUIRED = (
    "!('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)"
    " || has(self.forProvider.{0}) || (has(self.initProvider) && has(self.initProvider.{0}))"
)


def made_up(number: int) -> str:
    document = yamlio.parse_one(crd(f"Kind{number}x", random.Random(number)), "")
    spec = document["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["required"] = ["forProvider"]
    spec["properties"]["managementPolicies"] = {"type": "array", "items": {"type": "string"}, "default": ["*"]}
    needed = list(spec["properties"]["forProvider"]["properties"])[:2]
    spec["x-kubernetes-validations"] = [{"rule": _REQUIRED.format(name)} for name in needed]
    return yamlio.dump([document])


def write_crds(folder: Path, real: str | None) -> list[Path]:
    folder.mkdir()
    if real is None:
        for number in range(CRDS):
            (folder / f"{number}.yaml").write_text(made_up(number))
    elif len(files := sorted(Path(real).glob("*.yaml"))) < CRDS:
        sys.exit(f"{real} has {len(files)} CRDs in .yaml files, and {CRDS} are needed")
    else:
        for file in random.Random(1).sample(files, CRDS):
            shutil.copy(file, folder)
    return random.Random(2).sample(sorted(folder.iterdir()), CRDS)


def valid_resource(file: Path, generator: Generator) -> Object | None:
    """Return None if chance meets the kind's rules too seldom."""
    catalogue = read_schemas([file])
    *_, kind = catalogue.versions(*catalogue.group_kinds()[0]).values()
    for _ in range(500):
        spec = generator.value(kind.schema["properties"].get("spec", {}))
        resource = {"apiVersion": kind.api_version, "kind": kind.kind, "spec": spec}
        if not admit(kind, resource | {"metadata": {"name": "a"}}).violations:
            return resource
    return None


def main(real: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as name:
        crds, xr = Path(name, "crds"), write(f"{name}/xr.yaml", XR)
        schemas = ("--schemas", crds, "--xrd", write(f"{name}/xrd.yaml", xrd({"size": ONE})))
        files, generator = write_crds(crds, real), Generator(1)
        generator.slip = 0
        resources = [found for file in files if (found := valid_resource(file, generator))]
        print(f"{RESOURCES} resources, {CRDS} CRDs of {sum(file.stat().st_size for file in files) / 2**20:.0f} MiB")
        for count in KINDS_USED:
            used = resources[:count]
            steps = write(f"{name}/composition.yaml", composition(kcl(_PROGRAM, spec={"params": {"kinds": used}})))
            commands = [("render", xr, steps), ("render", xr, steps, "--validate", *schemas)]
            pairs = [[seconds(*command, runs=1) for command in commands] for _ in range(RUNS)]
            plain, validated = map(statistics.median, zip(*pairs, strict=True))
            print(
                f"of {len(used)} kinds: render {plain:.2f} s, with --validate {validated:.2f} s, "
                f"{validated / plain:.1f} times (target: under 10)"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
