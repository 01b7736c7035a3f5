"""Times `function-kcl plan` on snapshots of growing size, against one `render` of the example."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from function.common import yamlio
from function.fn import Function
from function.settings import Settings
from tests.programs import FUNCTION_KCL, ROOT
from tests.tools.plan.platforms import composing, converged, save, xr, xrd

ITEMS = (
    '*[made("r${i}", {forProvider = {region = "%s", size = size, tags.xr = p.oxr.metadata.name}}) for i in range(10)]'
)
STATUS = {
    "atProvider": {f"field{index}": f"value-{index}" for index in range(20)},
    "conditions": [{"type": name, "status": "True", "reason": "Available"} for name in ("Ready", "Synced")],
}


def platform(function, count):
    """Every XR has a name of its own in each resource, so that no call repeats another."""
    composition = composing(ITEMS % "eu-west-1")
    first, *resources = converged(function, xr("app-00000"), [composition])
    text = json.dumps([first, *(each | {"status": STATUS} for each in resources)])
    uid = first["metadata"]["uid"]
    copies = (json.loads(text.replace("00000", str(index)).replace(uid, f"uid-{index}")) for index in range(count))
    return [xrd("XApp"), composition, *(each for copy in copies for each in copy)]


def measure(*arguments):
    """Return the seconds, the peak PSS of the process family in MiB, and the output."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.monotonic(), 0
        child = subprocess.Popen([FUNCTION_KCL, *arguments], stdout=output)
        while True:
            try:
                child.wait(0.5)
                break
            except subprocess.TimeoutExpired:
                family = psutil.Process(child.pid)
                peak = max(peak, sum(map(pss, [family, *family.children(recursive=True)])))
        seconds = time.monotonic() - started
        output.seek(0)
        return seconds, peak / 2**20, output.read().decode()


def pss(process):
    try:
        return process.memory_full_info().pss
    except psutil.Error:
        return 0


def main(counts):
    example = ROOT / "example/xr.yaml", ROOT / "example/composition.yaml"
    render = statistics.median(measure("render", *example)[0] for _ in range(5))
    print(f"render of the example: {render:.2f} s")
    with tempfile.TemporaryDirectory() as folder, Function(Settings()) as function:
        edited = Path(folder, "new.yaml")
        edited.write_text(yamlio.dump([composing(ITEMS % "us-east-1")]))
        for count in counts:
            snapshot = save(platform(function, count), Path(folder, "snapshot.yaml"))
            seconds, memory, output = measure("plan", edited, "--snapshot", snapshot)
            assert output.endswith(f"{count} of {count} XRs would change: {10 * count} to update.\n"), output[-500:]
            print(f"plan of {count} XRs: {seconds:.1f} s, {seconds / render:.0f} renders, {memory:.0f} MiB")


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [1000])
