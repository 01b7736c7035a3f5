"""The tools start the image of another function, once for a command, and leave no container behind."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.containers.commands import command
from tests.containers.podman import BASE, IMAGE, build, containers, inspect, podman
from tests.containers.pods import NETWORK
from tests.programs import FUNCTION_KCL, need
from tests.real_crossplane.harness import kinds
from tests.real_crossplane.harness.api import PATIENCE, wait

GREETER = "localhost/function-greeter:v1.2.0"
DOCKER = "render.crossplane.io/runtime-docker-"
NAMED = {"type": "object", "properties": {"name": {"type": "string"}}}
RENDER = ("render", "xr.yaml", "composition.yaml", "functions.yaml")


@pytest.fixture(scope="module", autouse=True)
def _greeter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("greeter")
    shutil.copy(Path(__file__).with_name("greeter.py"), folder)
    entrypoint = 'ENTRYPOINT ["/opt/function-kcl/venv/bin/python", "/greeter.py"]'
    (folder / "Dockerfile").write_text(f"FROM {IMAGE}\nCOPY greeter.py /\n{entrypoint}\n")
    build(folder, GREETER)


@pytest.fixture(autouse=True)
def _user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FUNCTION_KCL_CONTAINERS", "podman")
    files()
    yield
    left = containers()
    podman("rm", "--all", "--force", "--time=0")
    assert left == []


def write(name, *documents):
    Path(name).write_text(yaml.dump_all(documents))


def files(package=GREETER, annotations=None, function="greeter", **given):
    step = {"step": "greet", "functionRef": {"name": function}}
    step["input"] = {"apiVersion": "greeter.example.org/v1", "kind": "Input", **given}
    spec = {"compositeTypeRef": {"apiVersion": kinds.API, "kind": "XApp"}, "mode": "Pipeline", "pipeline": [step]}
    composition = {"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "metadata": {"name": "apps"}}
    write("composition.yaml", composition | {"spec": spec})
    write("xrd.yaml", kinds.xrd("XApp", spec=NAMED))
    xrs = ({"metadata": {"name": name, "namespace": "shop"}, "spec": {"name": name}} for name in ("ada", "bob"))
    write("xr.yaml", *({"apiVersion": kinds.API, "kind": "XApp", **each} for each in xrs))
    metadata = {"name": function, "annotations": {DOCKER + name: it for name, it in (annotations or {}).items()}}
    header = {"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": metadata}
    write("functions.yaml", header | {"spec": {"package": package}})


def greetings(done):
    return [each["data"] for each in yaml.safe_load_all(done.stdout) if each["kind"] == "ConfigMap"]


@pytest.fixture
def starts(tmp_path, monkeypatch):
    """Returns how many containers have been started since."""
    (tmp_path / "bin").mkdir()
    log, spy = tmp_path / "calls", tmp_path / "bin/podman"
    spy.write_text(f'#!/bin/sh\necho "$1" >>{log}\nexec {need("podman")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{spy.parent}{os.pathsep}{os.environ['PATH']}")
    return lambda: log.read_text().split().count("run")


def test_one_container_serves_a_render_and_gets_only_what_was_asked_for():
    files(annotations={"env": "ASKED=a=b,ALSO=c"}, tell=True)
    secrets = {"HTTPS_PROXY": "http://me:hunter2@127.0.0.1:1", "TOKEN": "hunter2"}
    ada, bob = greetings(command(*RENDER, **secrets))
    assert (ada["greeting"], bob["greeting"], ada["host"]) == ("hello, ada", "hello, bob", bob["host"])
    assert "'ASKED': 'a=b'" in ada["variables"] and "'ALSO': 'c'" in ada["variables"]
    assert "hunter2" not in ada["variables"]
    mounted = {line.split()[1] for line in ada["mounts"].splitlines()}
    its_own = {"/", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/passwd", "/run/.containerenv"}
    assert {each for each in mounted if not each.startswith(("/proc", "/sys", "/dev"))} <= its_own


def test_the_workers_of_check_share_one_container(starts):
    command("check", "composition.yaml", "functions.yaml", "--cases=64", "--workers=2")
    assert starts() == 1


def test_the_cases_of_test_share_one_container(starts):
    shared = {"composition": "composition.yaml", "functions": "functions.yaml"}
    tests = [
        shared
        | {"name": xr["spec"]["name"], "xr": xr, "expect": {"resources": {"greeting": {"data": {"greeting": text}}}}}
        for xr, text in zip(yaml.safe_load_all(Path("xr.yaml").read_text()), ("hello, ada", "hello, bob"), strict=True)
    ]
    write("app.test.yaml", {"version": 1, "tests": tests})
    assert "2 passed" in command("test", "app.test.yaml").stdout
    assert starts() == 1


def test_plan_names_what_a_port_gets_wrong(starts):
    port = yaml.safe_load(Path("composition.yaml").read_text())
    source = """items = [{
        apiVersion = "v1"
        kind = "ConfigMap"
        data.greeting = "hello, " + (option("params").oxr?.spec?.name or "you")
        metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "greeting", "krm.kcl.dev/ready" = "True"}
}]"""
    step = {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": source}}
    port["spec"]["pipeline"] = [{"step": "kcl", "functionRef": {"name": "function-kcl"}, "input": step}]
    write("port.yaml", port)
    old = ("--base=composition.yaml", "--base=xrd.yaml", "--functions=functions.yaml")
    said = command("plan", "port.yaml", *old, "--generate=5", code=1).stdout
    assert "data.greeting" in said and '- "hello, nobody"' in said and '+ "hello, you"' in said
    assert starts() == 1


@pytest.mark.parametrize(("sent", "log"), [(signal.SIGINT, ""), (signal.SIGINT, "called"), (signal.SIGKILL, "")])
def test_the_port_is_on_loopback_and_the_container_goes_with_an_interrupted_command(sent, log):
    files(sleep=PATIENCE)
    with subprocess.Popen([FUNCTION_KCL, *RENDER, "--timeout=10m"], start_new_session=True) as process:
        (name,) = wait(containers)
        ports = inspect(name)["HostConfig"]["PortBindings"]
        wait(lambda: not log or podman("logs", name) == log)
        os.killpg(process.pid, sent)  # As a terminal does.
        assert [each["HostIp"] for bindings in ports.values() for each in bindings or ()] == ["127.0.0.1"]
        if sent == signal.SIGINT:
            assert (process.wait(PATIENCE), containers()) == (130, [])
    wait(lambda: not containers())


def test_a_named_container_can_be_left_running_used_again_and_stopped():
    def host(cleanup):
        files(annotations={"name": "kept", "cleanup": cleanup}, tell=True)
        return greetings(command(*RENDER))[0]["host"], inspect("kept")["State"]["Running"]

    first = host("Orphan")
    assert (first[1], host("Stop")) == (True, (first[0], False))
    files(BASE, {"name": "kept"})
    assert "was made from another image" in command(*RENDER, code=2).stderr
    files(annotations={"name": "kept"}, tell=True)
    assert greetings(command(*RENDER))[0]["host"] == first[0]


def test_the_image_and_the_network_can_be_named():
    files("127.0.0.1:1/absent:v1", {"image": GREETER, "network": NETWORK, "pull-policy": "Never"})
    assert len(greetings(command(*RENDER))) == 2


def test_a_projects_dependency_is_pulled_from_its_mirror(registry):
    mirrored = f"{registry}/mirror/function-greeter:v1.2.0"
    podman("push", "--quiet", GREETER, mirrored)
    files(function="acme-function-greeter")
    needs = {"kind": "Function", "package": "127.0.0.1:1/acme/function-greeter", "version": ">=v1.0.0"}
    mirror = {"matchImages": [{"prefix": "127.0.0.1:1/acme"}], "rewriteImage": {"prefix": f"{registry}/mirror"}}
    project = {"apiVersion": "meta.dev.upbound.io/v2alpha1", "kind": "Project", "metadata": {"name": "apps"}}
    write("upbound.yaml", project | {"spec": {"dependsOn": [needs], "imageConfig": [mirror]}})
    try:
        done = command(*RENDER[:3], OCI_REG_PLAIN_HTTP="on")
    finally:
        podman("rmi", "--ignore", mirrored)
    assert f"Pulling {mirrored}\n" in done.stderr
    assert len(greetings(done)) == 2


FAILURES = {
    "no such image": ({"package": "127.0.0.1:1/absent:v1", "annotations": {"pull-policy": "Never"}}, "is not on this"),
    "no such network": ({"annotations": {"network": "absent"}}, "the container did not start"),
    "it exits": ({"annotations": {"env": "REFUSE=1"}}, "exited with 1 before it answered: I refuse to start"),
    "it crashes": ({"crash": True}, "during a call"),
}


@pytest.mark.parametrize(("given", "said"), FAILURES.values(), ids=FAILURES)
def test_a_failure_names_its_cause(given, said):
    files(**given)
    assert said in command(*RENDER, code=2).stderr


def test_a_pull_that_fails_offers_the_ways_out(registry):
    files(f"{registry}/absent:v1")
    said = command(*RENDER, code=2).stderr
    assert "`podman pull` failed" in said and "--skip-step" in said


def test_dockers_client_works_too(tmp_path):
    """There is no Docker daemon here, so podman serves its API."""
    if not shutil.which("docker"):
        pytest.skip("Docker's client is not installed")
    files(tell=True)
    socket = tmp_path / "api.sock"
    (tmp_path / "config.json").write_text('{"proxies": {"default": {"httpsProxy": "http://me:hunter2@127.0.0.1:1"}}}')
    with subprocess.Popen([need("podman"), "system", "service", "--time=0", f"unix://{socket}"]) as service:
        try:
            wait(socket.exists)
            env = {"DOCKER_HOST": f"unix://{socket}", "DOCKER_CONFIG": str(tmp_path)}
            ada, _ = greetings(command(*RENDER, FUNCTION_KCL_CONTAINERS="docker", **env))
        finally:
            service.terminate()
    assert ada["greeting"] == "hello, ada"
    assert "hunter2" not in ada["variables"]
