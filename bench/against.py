"""Times `gate` and `plan --against` for a one-line edit among 40 tested Compositions, against one `check` of it."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

from bench.plan import ADOPT_ORPHANS, ITEMS, measure
from function.common import yamlio
from tests.tools.plan.platforms import composing, xr, xrd

COMPOSITIONS = 40
FIELDS = {f"field{index}": {"type": "string"} for index in range(8)}


def write(kind, region):
    definition = xrd(kind, default=1)
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"] |= FIELDS
    (folder := Path("apis", kind.lower())).mkdir(parents=True, exist_ok=True)
    (folder / "definition.yaml").write_text(yamlio.dump([definition]))
    (folder / "composition.yaml").write_text(yamlio.dump([composing(ITEMS % region, kind, autoReady=True)]))
    (folder / "xr.yaml").write_text(yamlio.dump([xr("a") | {"kind": kind}]))
    test = {"name": "it settles", "settle": True, "expect": {"ready": True}}
    setup = {"version": 1, "xr": "xr.yaml", "xrd": "definition.yaml", "composition": "composition.yaml"}
    (folder / "app.test.yaml").write_text(yamlio.dump([setup | {"tests": [test]}]))
    return folder / "composition.yaml"


def main():
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)  # So that the engine's processes count, however they end.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for index in range(COMPOSITIONS):
            write(f"XApp{index}", "eu-west-1")
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "old"]):
            subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments], check=True)
        edited = write("XApp0", "us-east-1")
        check, plan = measure("check", edited), measure("plan", "--against", "HEAD")
        gate = measure("gate", "--against", "HEAD")
    assert f"{COMPOSITIONS} passed" in gate.output, gate.output
    assert plan.output.endswith("to update.\n")
    for name, cost in (("check", check), ("plan --against", plan), ("gate", gate)):
        print(f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
