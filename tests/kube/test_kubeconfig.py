"""These talk to the API server directly, over TLS."""

import base64
import json
import os
import sys
from pathlib import Path

import pytest
import trustme

from function.kube.kubeconfig import NoAccessError, connect
from tests.apiserver import free_ports
from tests.tools.cluster.objects import config_map, namespace

EXEC_V1 = "client.authentication.k8s.io/v1"


def apply_with(box, *flags, **config):
    path = box.server.kubeconfig(Path("direct.conf"), namespace=box.ns, **config)
    return box.apply([config_map("a")], "--kubeconfig", path, *flags)


def plugin(*statuses, api_version=EXEC_V1):
    """Return a user whose plugin gives the next status on each run."""
    Path("statuses").write_text("".join(f"{json.dumps(status)}\n" for status in statuses))
    program = (
        "import json, os, pathlib\n"
        "file = pathlib.Path(os.environ['STATUSES'])\n"
        "status, _, rest = file.read_text().partition('\\n')\n"
        "file.write_text(rest or status)\n"
        "print(json.dumps(json.loads(os.environ['KUBERNETES_EXEC_INFO']) | {'status': json.loads(status)}))"
    )
    env = [{"name": "STATUSES", "value": str(Path("statuses").absolute())}]
    return {"exec": {"apiVersion": api_version, "command": sys.executable, "args": ["-c", program], "env": env}}


@pytest.fixture
def certificate(box):
    issued = box.server.ca.issue_cert("admin.example.org", common_name="admin", organization_name="system:masters")
    return issued.cert_chain_pems[0].bytes(), issued.private_key_pem.bytes()


def test_context_and_namespace(box, monkeypatch):
    """The first file's current context counts, as for kubectl, and each context has its own namespace."""
    for name in ("second", "flag"):
        box.put(namespace(f"{box.ns}-{name}"))
    first = box.server.kubeconfig(Path("first.conf"), namespace=box.ns)
    second = box.server.kubeconfig(Path("second.conf"), namespace=f"{box.ns}-second")
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, ("missing.conf", first, second))))
    flags = ([], ["--context", "second"], ["--context", "second", "-n", f"{box.ns}-flag"])
    assert [box.apply([config_map("a")], *given).ok().lines[0] for given in flags] == [
        "ConfigMap NS/a created",
        "ConfigMap NS-second/a created",
        "ConfigMap NS-flag/a created",
    ]


def test_the_kubeconfig_in_the_home_folder(box, monkeypatch):
    Path(".kube").mkdir()
    Path("dev.conf").rename(".kube/config")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("KUBECONFIG", "")
    assert box.apply([config_map("a")]).ok().lines[-1] == "1 created"


@pytest.mark.parametrize("form", ["files", "data", "plugin"])
def test_a_client_certificate(box, certificate, form):
    crt, key = certificate
    Path("user.crt").write_bytes(crt)
    Path("user.key").write_bytes(key)
    users = {
        "files": {"client-certificate": "user.crt", "client-key": "user.key"},
        "data": {
            "client-certificate-data": base64.b64encode(crt).decode(),
            "client-key-data": base64.b64encode(key).decode(),
        },
        "plugin": plugin({"clientCertificateData": crt.decode(), "clientKeyData": key.decode()}),
    }
    assert apply_with(box, user=users[form]).ok().lines[-1] == "1 created"


@pytest.mark.parametrize("api_version", [EXEC_V1, f"{EXEC_V1}beta1"])
def test_a_plugin_runs_again_when_its_token_has_run_out(box, api_version):
    user = plugin({"token": "expired"}, {"token": "admin"}, {"token": "never asked for"}, api_version=api_version)
    assert apply_with(box, user=user).ok().lines[-1] == "1 created"
    assert "never asked for" in Path("statuses").read_text()


def test_a_token_file(box):
    Path("token").write_text("admin\n")
    assert apply_with(box, user={"tokenFile": "token"}).ok().lines[-1] == "1 created"


def test_impersonation_is_honoured(box):
    assert 'User "nobody" cannot get' in apply_with(box, user={"token": "admin", "as": "nobody"}).err
    apply_with(box, user={"token": "admin", "as": "nobody", "as-groups": ["a", "system:masters"]}).ok()


@pytest.mark.parametrize(
    ("user", "error"),
    [
        ({"token": "hunter2"}, "(context direct) does not accept the credentials"),
        ({"token": "hunter2\nx"}, "the token of context 'direct' is not one line of text"),
        ({"exec": {"apiVersion": EXEC_V1, "command": "true", "env": [{"value": "hunter2"}]}}, "Expected key name"),
        ({"client-certificate": "no.crt", "client-key": "no.key"}, "File does not exist"),
        ({"exec": {"apiVersion": EXEC_V1, "command": "./missing"}}, "the credential plugin failed: [Errno 2]"),
        (
            {"exec": {"apiVersion": EXEC_V1, "command": sys.executable, "args": ["-c", "exit('log in\\nfirst')"]}},
            "the credential plugin failed: exec: process returned 1. log in first",
        ),
    ],
)
def test_credentials_that_do_not_work(box, user, error):
    code, _, (line,) = apply_with(box, user=user)
    assert code == 2
    assert error in line
    assert "hunter2" not in line


def test_an_unreachable_cluster(box):
    server = f"https://127.0.0.1:{free_ports(1)[0]}"
    error = f"Error: the cluster at {server} (context direct) cannot be reached: Connection refused"
    assert tuple(apply_with(box, server=server)) == (2, [], [error])


def test_a_server_that_is_not_trusted(box):
    trustme.CA().cert_pem.write_to_path("other.crt")
    code, _, (line,) = apply_with(box, **{"certificate-authority": "other.crt"})
    assert code == 2
    assert line.endswith("cannot be reached: unable to get local issuer certificate")
    assert apply_with(box, **{"certificate-authority": None, "insecure-skip-tls-verify": True}).ok().err == ""


@pytest.mark.parametrize(
    ("text", "flags", "error"),
    [
        (None, [], "there is no kubeconfig at bad.conf; set KUBECONFIG or pass --kubeconfig"),
        ("", [], "kubeconfig bad.conf: Invalid kube-config. bad.conf file is empty"),
        ("a: b\ntoken: hunter2: x", [], "kubeconfig bad.conf: not valid YAML at line 2"),
        ("[1]", [], "kubeconfig bad.conf: not in the form of a kubeconfig"),
        ("kind: Config", [], "kubeconfig bad.conf: it has no current context; pass --context"),
        ("kind: Config", ["--context", "prod"], "kubeconfig bad.conf: it has no context named 'prod'"),
        (
            "current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\nclusters: [{name: a, cluster: {x: y}}]",
            [],
            "kubeconfig bad.conf: the cluster of context 'a' has no server",
        ),
    ],
)
def test_a_kubeconfig_that_cannot_be_used(box, text, flags, error):
    if text is not None:
        Path("bad.conf").write_text(text)
    assert tuple(box.diff([config_map("a")], "--kubeconfig", "bad.conf", *flags)) == (2, [], [f"Error: {error}"])


def test_a_kubeconfig_in_the_home_of_no_user():
    with pytest.raises(NoAccessError, match="there is no kubeconfig at ~no-such-user/config"):
        connect("~no-such-user/config", None)
