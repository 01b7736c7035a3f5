"""A real Kubernetes API server and its etcd, on loopback. No controllers run, so tests set status themselves."""

import json
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import trustme
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

# `tester` is the tests' own hand in the cluster, `admin` runs the commands, and `limited` has only what a test grants.
TOKENS = "tester,tester,1,system:masters\nadmin,admin,2,system:masters\nlimited,limited,3\n"
START_TIME = 120  # About 3 s on an idle machine.


@dataclass
class ApiServer:
    url: str
    folder: Path
    ca: trustme.CA
    http: httpx.Client

    def kubeconfig(self, path, *, user=None, namespace=None, **cluster):
        """Write a kubeconfig whose one context is named after the file."""
        name = path.stem
        cluster = {"server": self.url, "certificate-authority": str(self.folder / "ca.crt"), **cluster}
        context = {"cluster": name, "user": name} | ({"namespace": namespace} if namespace else {})
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user or {"token": "admin"}}],
            "contexts": [{"name": name, "context": context}],
        }
        path.write_text(json.dumps(config))
        return path


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def running(folder, *, etcd, kube_apiserver):
    ca = _write_credentials(folder)
    client_url, peer_url, url = (
        f"{scheme}://127.0.0.1:{port}" for scheme, port in zip(("http", "http", "https"), free_ports(3), strict=True)
    )
    commands = {
        etcd: {
            "data-dir": folder / "etcd",
            "listen-client-urls": client_url,
            "advertise-client-urls": client_url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
        },
        kube_apiserver: {
            "etcd-servers": client_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": url.rpartition(":")[2],
            "tls-cert-file": folder / "server.pem",
            "tls-private-key-file": folder / "server.pem",
            "client-ca-file": folder / "ca.crt",
            "token-auth-file": folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": url,
            "service-account-key-file": folder / "accounts.key",
            "service-account-signing-key-file": folder / "accounts.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            "endpoint-reconciler-type": "none",
            "disable-admission-plugins": "ServiceAccount",  # It waits for a controller to make the default account.
        },
    }
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        processes = []
        for program, flags in commands.items():
            arguments = [f"--{name}={value}" for name, value in flags.items()]
            processes.append(stack.enter_context(subprocess.Popen([program, *arguments], stdout=log, stderr=log)))
            stack.callback(processes[-1].kill)
        trust = ssl.create_default_context(cafile=folder / "ca.crt")
        headers = {"Authorization": "Bearer tester"}
        http = stack.enter_context(httpx.Client(base_url=url, verify=trust, headers=headers, timeout=60))
        deadline = time.monotonic() + START_TIME
        while not _ready(http):
            if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
                raise RuntimeError(f"the API server did not start:\n{(folder / 'log').read_text()[-3000:]}")
            time.sleep(0.1)
        yield ApiServer(url, folder, ca, http)


def _write_credentials(folder):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(folder / "ca.crt")
    ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    (folder / "accounts.key").write_bytes(key)
    (folder / "tokens.csv").write_text(TOKENS)
    return ca


def _ready(http):
    try:
        return all(http.get(path).is_success for path in ("/readyz", "/api/v1/namespaces/default"))
    except httpx.TransportError:
        return False
