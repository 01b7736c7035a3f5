"""Times `function-kcl plan` on snapshots of growing size, against one `render` of the example; and on renamed keys."""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from bench import commits
from function.common import yamlio
from function.fn import Function
from function.settings import Settings
from tests.programs import FUNCTION_KCL, ROOT
from tests.real_crossplane.harness.kinds import crd
from tests.tools.plan.platforms import composing, converged, save, xr, xrd

ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER.
ITEMS = (
    '*[made("r${i}", {forProvider = {region = "%s", size = size, tags.xr = p.oxr.metadata.name}}) for i in range(10)]'
)
KEYED = '*[made("%s${i}", {forProvider = {region = "eu-west-1", size = i}}) for i in range(%d)]'
_FIELDS = {
    "region": {"type": "string"},
    "size": {"type": "integer", "x-kubernetes-validations": [{"rule": "self >= oldSelf"}]},
    "tags": {"type": "object", "additionalProperties": {"type": "string"}},
}
SPEC = {
    "type": "object",
    "properties": {"forProvider": {"type": "object", "properties": _FIELDS}, "providerDefault": {"type": "boolean"}},
}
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
    return [
        xrd("XApp"),
        crd("Thing", group="example.org", spec=SPEC),
        composition,
        *(each for copy in copies for each in copy),
    ]


def renaming(folder, count):
    """Return the cost of an edit that gives each of one XR's resources another key."""
    old, edited = composing(KEYED % ("old", count)), Path(folder, "renamed.yaml")
    edited.write_text(yamlio.dump([composing(KEYED % ("new", count))]))
    with Function(Settings()) as function:
        objects = [xrd("XApp"), crd("Thing", group="example.org", spec=SPEC), old, *converged(function, xr("a"), [old])]
    measure("--version")  # Reaps what is left of that engine.
    cost = measure("plan", edited, "--snapshot", save(objects, Path(folder, "snapshot.yaml")))
    assert cost.output.endswith(f"{count} to delete, {count} to create.\n")
    return cost


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: float
    """The peak PSS of the process family, in MiB."""
    output: str


def measure(*arguments, command=FUNCTION_KCL):
    with tempfile.TemporaryFile() as output:
        started, used, peak = time.monotonic(), sum(os.times()[2:4]), 0
        child = subprocess.Popen([command, *arguments], stdout=output)
        (waiter := threading.Thread(target=child.wait)).start()
        while waiter.join(1) or waiter.is_alive():
            peak = max(peak, sum(map(pss, psutil.Process().children(recursive=True))))
        seconds = time.monotonic() - started
        with suppress(ChildProcessError):
            while os.wait():
                pass
        output.seek(0)
        return Cost(seconds, sum(os.times()[2:4]) - used, peak / 2**20, output.read().decode())


def pss(process):
    try:
        return process.memory_full_info().pss
    except psutil.Error:
        return 0


def main(counts, earlier):
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)  # So that the engine's processes count, however they end.
    renders = [measure("render", ROOT / "example/xr.yaml", ROOT / "example/composition.yaml") for _ in range(7)]
    seconds, cpu_seconds = (statistics.median(each[column] for each in renders) for column in (0, 1))
    print(f"render of the example: {seconds:.2f} s, {cpu_seconds:.2f} s of CPU")
    with tempfile.TemporaryDirectory() as folder:
        edited = Path(folder, "new.yaml")
        edited.write_text(yamlio.dump([composing(ITEMS % "us-east-1")]))
        for count in counts:
            with Function(Settings()) as function:
                snapshot = save(platform(function, count), Path(folder, "snapshot.yaml"))
            measure("--version")  # Reaps what is left of that engine.
            cost = measure("plan", edited, "--snapshot", snapshot)
            assert cost.output.endswith(f"{count} of {count} XRs would change: {10 * count} to update.\n")
            print(
                f"plan of {count} XRs: {cost.seconds:.1f} s ({cost.seconds / seconds:.0f} renders), "
                f"{cost.cpu_seconds:.1f} s of CPU ({cost.cpu_seconds / cpu_seconds:.0f}), {cost.memory:.0f} MiB",
                flush=True,
            )
            if earlier:  # Now, earlier, earlier, now: a machine that grows slower costs both the same.
                turns = (earlier, earlier, FUNCTION_KCL)
                *before, again = (measure("plan", edited, "--snapshot", snapshot, command=each) for each in turns)
                assert all(each.output.splitlines()[-1] == cost.output.splitlines()[-1] for each in before)
                now, then = (statistics.mean(each.cpu_seconds for each in side) for side in ((cost, again), before))
                print(f"  now ÷ earlier: {now / then:.2f} ({now:.1f} and {then:.1f} s of CPU)", flush=True)
        for count in (200, 2000):
            print(f"plan of {count} renamed keys: {renaming(folder, count).cpu_seconds:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1000], help="of XRs")
    commits.add_flag(parser)
    options = parser.parse_args()
    main(options.counts, options.against)
