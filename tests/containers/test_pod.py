"""The image in a container, as deploy/ describes the pod. The test adds what the package manager would."""

import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
import trustme
import yaml
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.like.quirks import ENGINES
from function.objects.structs import to_dict
from tests.containers.podman import IMAGE, podman
from tests.containers.pods import Pod
from tests.containers.programs import ESCAPES, RUNAWAY
from tests.programs import ROOT
from tests.real_crossplane.harness.api import PATIENCE, wait
from tests.server.running import RUN_FUNCTION, request

SERVICE = "function-kcl.crossplane-system"
CA = trustme.CA()
CERTIFICATE = CA.issue_cert(SERVICE)
TLS = {
    "ca.crt": CA.cert_pem.bytes(),
    "tls.key": CERTIFICATE.private_key_pem.bytes(),
    "tls.crt": CERTIFICATE.cert_chain_pems[0].bytes(),
}


def template(memory=None):
    config = yaml.safe_load((ROOT / "deploy/runtime-config.yaml").read_text())
    pod = config["spec"]["deploymentTemplate"]["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    container["image"] = IMAGE
    container["ports"] = [{"name": "metrics", "containerPort": 8080}, {"name": "grpc", "containerPort": 9443}]
    container["env"] = [{"name": "TLS_SERVER_CERTS_DIR", "value": "/tls/server"}]
    container["volumeMounts"].append({"name": "tls", "mountPath": "/tls/server", "readOnly": True})
    items = [{"key": name, "path": name} for name in TLS]
    pod["spec"]["volumes"].append({"name": "tls", "secret": {"secretName": "tls", "items": items}})
    if memory:
        container["resources"]["limits"]["memory"] = memory
    return pod


@contextmanager
def serving(template, node):
    pod = Pod(template, node, lambda _: {name: base64.b64encode(data) for name, data in TLS.items()})
    wait(lambda: pod.passes("startup") and pod.passes("readiness"), lambda: pod.log)
    options = [("grpc.ssl_target_name_override", SERVICE), ("grpc.enable_http_proxy", 0)]
    with grpc.secure_channel(f"{pod.address}:9443", grpc.ssl_channel_credentials(*TLS.values()), options) as channel:
        call = channel.unary_unary(
            RUN_FUNCTION, pb.RunFunctionRequest.SerializeToString, pb.RunFunctionResponse.FromString
        )
        pod.run = lambda *arguments, **fields: call(request(*arguments, **fields), timeout=PATIENCE)
        yield pod
    assert pod.passes("liveness")
    assert pod.stop() == 0


@pytest.fixture(scope="module")
def pod(node):
    with serving(template(), node) as started:
        yield started


def program(value):
    return f'items = [{{apiVersion = "v1", kind = "ConfigMap", metadata.name = "it", data.value = {value}}}]'


def value_of(rsp):
    assert not rsp.results
    return to_dict(rsp.desired.resources["it"].resource)["data"]["value"]


def fatal(rsp):
    (result,) = rsp.results
    assert (result.severity, len(rsp.desired.resources)) == (pb.SEVERITY_FATAL, 0)
    return result.message


def test_large_dependencies_are_pruned_by_the_images_own_python(node):
    unused = "".join(f'schema Unused{index}:\n    name: str = "a"\n\n' for index in range(3000))
    # An error in what the program cannot reach goes unseen only if that was left out.
    models = f'{unused}schema Broken:\n    name: str = 1\n\nschema Used:\n    name: str = "b"\n'
    source = 'import lib\nitems = [{apiVersion = "v1", kind = "A", metadata.name = lib.Used {}.name}]'
    with serving(template(), node) as pod:
        save = "mkdir /tmp/lib && touch /tmp/lib/kcl.mod && cat >/tmp/lib/main.k && sleep 1"
        podman("exec", "--interactive", pod.name, "sh", "-c", save, input=models)
        rsp = pod.run(source, spec={"dependencies": 'lib = {path = "/tmp/lib"}'})
    assert (list(rsp.results), list(rsp.desired.resources)) == ([], ["b"])


def test_the_first_process_is_ours_unprivileged_and_under_seccomp(pod):
    status = dict(line.split(":\t", 1) for line in pod.read("/proc/1/status").splitlines() if ":\t" in line)
    assert (status["Name"], status["Uid"].split()[0]) == ("function-kcl", "2000")
    assert (status["Seccomp"], status["NoNewPrivs"], int(status["CapEff"], 16)) == ("2", "1", 0)


def test_it_starts_without_a_warning(pod):
    assert value_of(pod.run(program('"a"'))) == "a"
    assert {event["level"] for event in pod.events()} == {"info"}


@pytest.mark.parametrize("engine", sorted({*ENGINES.values(), "0.13"}))
def test_each_engine_answers(pod, engine):
    assert value_of(pod.run(program('option("params").oxr.spec.size'), {"size": "L"}, spec={"engine": engine})) == "L"


@pytest.mark.parametrize("escape", ESCAPES)
def test_programs_are_confined(pod, escape):
    message = fatal(pod.run(f"import file\n{program(escape)}"))
    assert "--allow-" in message or "write" in message
    assert "PRIVATE KEY" not in message
    assert "escaped" not in podman("exec", pod.name, "ls", "/tmp")


def test_a_runaway_program_fails_alone(node):
    with serving(template(memory="512Mi"), node) as pod, ThreadPoolExecutor() as pool:
        runaways = [pool.submit(pod.run, RUNAWAY + program(f'"{number}"')) for number in range(4)]
        assert [value_of(pod.run(program(f'"{number}"'))) for number in range(8)] == list("01234567")
        assert all("--memory-limit" in fatal(each.result()) for each in runaways)
        assert pod.out_of_memory_kills() == 0


def test_the_image_keeps_what_its_rarer_paths_load(pod):
    """The Dockerfile deletes files of the dependencies."""
    script = """if True:
        import boto3, google.auth, zstandard
        from function.models.kubernetes import document
        from function.schemas.native.bundle import bundled
        import function.schemas.cel.library
        for name in ("ecr", "sts", "sso", "sso-oidc"):
            boto3.client(name, region_name="eu-west-1", aws_access_key_id="a", aws_secret_access_key="b")
        print(zstandard.decompress(zstandard.compress(b"a")), bool(bundled()[1]), document("1.30")[0])
    """
    assert podman("exec", pod.name, "/opt/function-kcl/venv/bin/python", "-c", script) == "b'a' True Kubernetes 1.30"


def test_git_fetches_without_perl(pod):
    script = """set -e; cd /tmp; git init -q origin
        git -C origin -c user.name=a -c user.email=a commit -qm a --allow-empty
        git clone -q --depth=1 --recurse-submodules file:///tmp/origin copy; git -C copy submodule update --init
        git -C copy log --format=%s"""
    assert podman("exec", pod.name, "sh", "-c", script) == "a"


def test_the_tools_work_in_the_image():
    flags = ["--rm", "--read-only", "--tmpfs=/tmp", "--network=none", f"--volume={ROOT / 'example'}:/example:ro"]
    rendered = podman("run", *flags, IMAGE, "render", "/example/xr.yaml", "/example/composition.yaml", "--validate")
    assert len(list(yaml.safe_load_all(rendered))) > 1
