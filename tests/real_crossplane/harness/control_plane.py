"""etcd, the API server, Kubernetes' garbage collector and Crossplane's controllers.

`python -m tests.real_crossplane.harness.control_plane FOLDER` keeps one running for every pytest run that has
CROSSPLANE_PLANE=FOLDER.
"""

import base64
import fcntl
import json
import os
import signal
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from tests import apiserver
from tests.programs import ROOT, need
from tests.real_crossplane.harness import kinds, network
from tests.real_crossplane.harness.api import PATIENCE, Api, holds, wait

WEBHOOK_PORT, METRICS_PORT = 9443, 8080  # The network is ours, so every port is free.


def binary(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name Crossplane's binary (see docs/architecture.md)")
    return Path(os.environ[variable]).absolute()


class ControlPlane:
    """A running control plane, known by the files in its folder."""

    def __init__(self, folder):
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.certificates = folder / "tls"  # One certificate for 127.0.0.1 serves both ends of every connection.
        url = json.loads(self.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
        trust = ssl.create_default_context(cafile=folder / "ca.crt")
        headers = {"Authorization": "Bearer tester"}
        self.api = Api(httpx.Client(base_url=url, verify=trust, headers=headers, timeout=PATIENCE, trust_env=False))

    def define(self, *definitions):
        """Apply XRDs and CRDs, and wait until they are served."""
        for definition in definitions:
            self.api.apply(definition)
        for definition in definitions:
            needed = ["Established", *(["Offered"] if "claimNames" in definition["spec"] else [])]
            wait(lambda: all(holds(self.api.get(definition), kind) for kind in needed), self.log)  # noqa: B023

    def install(self, name, address):
        """Make a running server the Function of this name. The objects are paused, so no package is pulled."""
        meta = {"name": name, "annotations": {"crossplane.io/paused": "true"}}
        package = f"127.0.0.1:1/{name}:v0"
        function = {"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": meta}
        self.api.apply(function | {"spec": {"package": package}})
        revision = function | {
            "kind": "FunctionRevision",
            "metadata": meta | {"labels": {"pkg.crossplane.io/package": name}},
            "spec": {"desiredState": "Active", "image": package, "revision": 1},
        }
        self.api.apply(revision)
        # What the package manager would copy from the package's metadata.
        capabilities = yaml.safe_load((ROOT / "package/crossplane.yaml").read_text())["spec"]["capabilities"]
        self.api.patch(revision, {"status": {"endpoint": address, "capabilities": capabilities}}, "status")

    @contextmanager
    def crossplane_killed(self):
        """Kill Crossplane's controllers, which start again after the block with nothing in memory."""
        with (self.folder / "crossplane.pid").open() as pid:
            fcntl.flock(pid, fcntl.LOCK_EX)
            os.kill(int(pid.read()), signal.SIGKILL)
            yield

    def log(self):
        return (self.folder / "crossplane.log").read_text()[-3000:]


@contextmanager
def running(folder, *, deploys=False):
    """Start a control plane in the caller's network, which `network.isolate` has made.

    With `deploys`, the package manager makes each function's Deployment, Service and certificates.
    """
    core = binary("CROSSPLANE_CORE")
    manifests = next((each / "cluster" for each in core.parents if (each / "cluster/crds").is_dir()), None)
    assert manifests, f"no cluster/crds beside or above {core}: leave the binary in the checkout it was built in"
    with ExitStack() as stack:

        def start(name, command, env=None):
            log = stack.enter_context((folder / f"{name}.log").open("a"))
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, env=env))
            stack.callback(process.kill)
            return process

        server = stack.enter_context(
            apiserver.running(folder, etcd=need("etcd"), kube_apiserver=need("kube-apiserver"))
        )
        server.kubeconfig(folder / "kubeconfig")
        plane = ControlPlane(folder)
        stack.enter_context(plane.api.http)
        _write_certificates(server.ca, plane.certificates)
        plane.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "crossplane-system"}})

        env = _environment(plane, manifests)
        if deploys:
            env |= {"PACKAGE_RUNTIME": "Deployment", "TLS_CLIENT_CERTS_DIR": folder / "tls-client"}
        # As in a pod, `init` is run until it succeeds: it can use its CRDs before they are served.
        init = env | {"ENABLE_WEBHOOKS": "false"}
        wait(lambda: start("crossplane", [core, "core", "init"], init).wait(PATIENCE) == 0, plane.log)
        if deploys:
            _as_its_chart_does(plane.api, env["TLS_CLIENT_CERTS_DIR"])
        # A test packs an XR's whole life into seconds, which the default burst of 100 events takes for a loop.
        flags = ["--enable-operations", "--circuit-breaker-burst=2000", "--debug"]  # The log tells of each reconcile.
        stack.enter_context(_supervised([core, "core", "start", *flags], env, folder))
        plane.api.apply(_usage_webhook(manifests, server.ca))
        plane.define(*kinds.DEFINITIONS)
        # Last, because the garbage collector looks for new types only every 30 seconds.
        flags = ["--controllers=garbagecollector,namespace", "--leader-elect=false", "--secure-port=0"]
        flags += [f"--kubeconfig={plane.kubeconfig}", "--kube-api-qps=500", "--kube-api-burst=500"]
        start("collector", [need("kube-controller-manager"), *flags])
        yield plane


@contextmanager
def _supervised(command, env, folder):
    """Run Crossplane, and again whenever it was killed, as soon as nobody has a lock on the file with its pid."""

    def start():
        with (folder / "crossplane.pid").open("a") as pid, (folder / "crossplane.log").open("a") as log:
            fcntl.flock(pid, fcntl.LOCK_EX)
            process = subprocess.Popen(command, stdout=log, stderr=log, env=env)
            pid.truncate(0)
            pid.write(str(process.pid))
            return process

    def supervise():
        nonlocal process
        while process.wait() == -signal.SIGKILL and not done.is_set():
            process = start()

    process, done, thread = start(), threading.Event(), threading.Thread(target=supervise)
    thread.start()
    try:
        yield
    finally:
        done.set()
        while thread.is_alive():
            process.kill()
            thread.join(0.1)


def _write_certificates(ca, folder):
    folder.mkdir()
    certificate = ca.issue_cert("127.0.0.1")
    ca.cert_pem.write_to_path(folder / "ca.crt")
    certificate.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    certificate.private_key_pem.write_to_path(folder / "tls.key")


def _as_its_chart_does(api, certificates):
    """Give Crossplane its ServiceAccount, its cache of packages, and the client certificate that `init` has made."""
    meta = {"namespace": "crossplane-system"}
    api.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": meta | {"name": "crossplane"}})
    secret = api.get({"apiVersion": "v1", "kind": "Secret", "metadata": meta | {"name": "tls-client"}})
    certificates.mkdir()
    (certificates.parent / "xpkg").mkdir()
    for name, value in secret["data"].items():
        (certificates / name).write_bytes(base64.b64decode(value))


def _environment(plane, manifests):
    return {
        "HOME": plane.folder,
        "KUBECONFIG": plane.kubeconfig,
        "CRDS_PATH": manifests / "crds",
        "TLS_CA_SECRET_NAME": "crossplane-root-ca",
        "TLS_CLIENT_SECRET_NAME": "tls-client",
        "TLS_CLIENT_CERTS_DIR": plane.certificates,
        "TLS_SERVER_CERTS_DIR": plane.certificates,
        "XPKG_CACHE_DIR": plane.folder / "xpkg",
        "PACKAGE_RUNTIME": "External",
        "METRICS_PORT": str(METRICS_PORT),
        "WEBHOOK_PORT": str(WEBHOOK_PORT),
    }


def _usage_webhook(manifests, ca):
    """Return the webhook that makes a Usage block a deletion, with a URL in place of its Service."""
    configuration = yaml.safe_load((manifests / "webhookconfigurations/usage.yaml").read_text())
    for webhook in configuration["webhooks"]:
        url = f"https://127.0.0.1:{WEBHOOK_PORT}{webhook['clientConfig']['service']['path']}"
        webhook["clientConfig"] = {"url": url, "caBundle": base64.b64encode(ca.cert_pem.bytes()).decode()}
    return configuration


def _keep_running(folder):
    folder.mkdir(parents=True)
    network.isolate()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with running(folder):
        (folder / "pid").write_text(str(os.getpid()))
        print(f"CROSSPLANE_PLANE={folder}", flush=True)
        signal.pause()


if __name__ == "__main__":
    _keep_running(Path(sys.argv[1]).absolute())
