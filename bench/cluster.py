"""Times `function-kcl cluster apply` against `kubectl apply --server-side` on 200 objects, start-up included.

Both talk to the tests' own API server. Their runs alternate, so that a busy machine slows both.
"""

import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from function.common import yamlio
from tests.apiserver import running
from tests.programs import FUNCTION_KCL, need
from tests.tools.cluster.objects import config_map, deployment, namespace, secret, service

APPS = 50  # Of four objects each.
RUNS = 5
PHASES = {"create": "1", "unchanged": "1", "change": "2"}


def manifests(version: str) -> str:
    return yamlio.dump(
        obj
        for name in (f"app-{number}" for number in range(APPS))
        for obj in (
            config_map(name, version=version),
            secret(name, stringData={"version": version}),
            service(name, selector={"version": version}),
            deployment(name, f"web:{version}"),
        )
    )


def main() -> None:
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as temporary,
        running(folder := Path(temporary), etcd=need("etcd"), kube_apiserver=need("kube-apiserver")) as server,
    ):
        file, kubeconfig = folder / "objects.yaml", server.kubeconfig(folder / "bench.conf")
        commands = {
            "kubectl": [need("kubectl"), "apply", "--server-side", "--cache-dir", folder / "cache"],
            "function-kcl": [FUNCTION_KCL, "cluster", "apply", "--owner", "bench"],
        }
        for run in range(RUNS + 1):  # The first fills kubectl's cache and warms the server up.
            for tool in commands:
                server.http.post("/api/v1/namespaces", json=namespace(f"{tool}-{run}")).raise_for_status()
            for phase, version in PHASES.items():
                file.write_text(manifests(version))
                for tool, command in commands.items():
                    start = time.perf_counter()
                    arguments = ["--kubeconfig", kubeconfig, "-n", f"{tool}-{run}", "-f", file]
                    subprocess.run([*command, *arguments], check=True, stdout=subprocess.DEVNULL)
                    seconds[phase, tool].append(time.perf_counter() - start)
    print(f"Applying {4 * APPS} objects, median of {RUNS} runs")
    for phase in PHASES:
        ours, theirs = (statistics.median(seconds[phase, tool][1:]) for tool in ("function-kcl", "kubectl"))
        print(f"  {phase:<10} function-kcl {ours:.2f} s   kubectl {theirs:.2f} s   ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
