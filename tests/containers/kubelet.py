"""Plays the node: it gives each Deployment its pods, reports on them, and names the ready ones in /etc/hosts."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.containers.podman import podman
from tests.containers.pods import Pod

NAMESPACE = "crossplane-system"
_FAILURE_THRESHOLD = 3


@dataclass
class Kubelet:
    api: object
    folder: Path
    pods: dict = field(default_factory=dict)
    """By their Deployment's uid and generation."""
    ready: list = field(default_factory=list)
    exit_codes: list = field(default_factory=list)
    """Of the pods that it has stopped."""

    def sync(self, stopping):
        deployments = self.api.list("apps/v1", "Deployment", NAMESPACE)
        wanted = {(each["metadata"]["uid"], each["metadata"]["generation"]): each for each in deployments}
        for key in self.pods.keys() - wanted:
            for pod in self.pods.pop(key):
                stopping.submit(lambda pod=pod: self.exit_codes.append(pod.stop()))
        for key in wanted.keys() - self.pods:
            template = wanted[key]["spec"]["template"]
            # Always, since a node would go by the digest that the tag had when it first pulled it.
            podman("pull", "--quiet", template["spec"]["containers"][0]["image"])
            self.pods[key] = [Pod(template, self.folder, self._secret) for _ in range(wanted[key]["spec"]["replicas"])]
        ready = {key: [pod for pod in pods if self._is_ready(pod)] for key, pods in self.pods.items()}
        self.ready = [pod for pods in ready.values() for pod in pods]
        self._publish()
        for key, deployment in wanted.items():
            self._report(deployment, len(ready[key]))

    def _is_ready(self, pod):
        if pod not in self.ready:
            return pod.passes("startup") and pod.passes("readiness")
        assert any(pod.passes("liveness") for _ in range(_FAILURE_THRESHOLD)), (
            f"a kubelet would restart this pod:\n{pod.log}"
        )
        return pod.passes("readiness")

    def _secret(self, name):
        metadata = {"name": name, "namespace": NAMESPACE}
        return self.api.get({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})["data"]

    def _publish(self):
        """Do for a headless Service what the cluster's DNS does."""
        lines = [
            f"{pod.address} {service['metadata']['name']}.{NAMESPACE}\n"
            for service in self.api.list("v1", "Service", NAMESPACE)
            for pod in self.ready
            if service["spec"]["selector"].items() <= pod.labels.items()
        ]
        hosts, text = Path("/etc/hosts"), "".join(["127.0.0.1 localhost\n", *lines])
        assert hosts.samefile(self.folder / "hosts"), "this is the machine's own file"
        if hosts.read_text() != text:
            hosts.write_text(text)

    def _report(self, deployment, ready):
        replicas = deployment["spec"]["replicas"]
        available = {"type": "Available", "status": str(ready == replicas)}
        status = {"replicas": replicas, "conditions": [available]}
        if deployment["status"].get("conditions", [{}])[0].get("status") != available["status"]:
            self.api.write(deployment, {"status": status}, subresource="status")  # It may be gone by now.


@contextmanager
def running(api, folder):
    """`folder` has the file `hosts`, which is mounted over the machine's."""
    kubelet, done = Kubelet(api, folder), threading.Event()

    def loop():
        with ThreadPoolExecutor() as stopping:
            while not done.wait(1):
                kubelet.sync(stopping)

    with ThreadPoolExecutor(1) as pool:
        kubelet.loop = pool.submit(loop)
        try:
            yield kubelet
        finally:
            done.set()
            kubelet.loop.result()
            for pod in (pod for pods in kubelet.pods.values() for pod in pods):
                pod.stop()
