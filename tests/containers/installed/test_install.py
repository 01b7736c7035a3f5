"""From the Dockerfile to a composed resource, through Crossplane's package manager."""

import shutil

import pytest
import yaml

from tests.containers.installed.cluster import calls, crossplane, package, unchanged_under_load
from tests.containers.podman import run
from tests.containers.programs import ESCAPES, RUNAWAY
from tests.programs import FUNCTION_KCL, ROOT, need
from tests.real_crossplane.harness.api import holds, wait
from tests.real_crossplane.harness.tenant import failure

DATABASE = 'items = [thing("db", {size = oxr.spec.size}), thing("cache")]'


@pytest.mark.parametrize("runtime_config", ["deploy", "none"])
def test_xrs_compose_and_programs_are_confined(cluster, ours, xp, runtime_config):
    if runtime_config == "deploy":
        _, function = cluster.deploy("runtime-config.yaml", "function.yaml")
    else:
        function = xp.apply(package("Function", "function-kcl", ours))
    pods = cluster.serving(function, ours)
    assert len(pods) == (2 if runtime_config == "deploy" else 1)
    # Since 2.2, Crossplane installs no CRD of a function. An older one does, so the API server must take it.
    (crd,) = yaml.safe_load_all((ROOT / "package/input/krm.kcl.dev_kclinputs.yaml").read_text())
    assert (xp.get(crd), xp.try_apply(crd, dryRun="All").is_success) == (None, True)

    xr = xp.xr(xp.composition(DATABASE, autoReady=True), size=1)
    resources = xp.composed(xr, "db", "cache")
    assert resources["db"]["spec"] == {"size": 1}
    for each in resources.values():
        xp.provide(each)
    xp.until(xr, "Ready")
    assert {event["level"] for pod in pods for event in pod.events()} == {"info"}

    escapes = [*ESCAPES, 'file.read("/var/run/secrets/kubernetes.io/serviceaccount/token")']
    for escape in escapes[: None if runtime_config == "none" else -1]:
        step = xp.step(f'items = [thing("db", {{size = {escape}}})]')
        step["input"]["spec"]["source"] = f"import file\n{step['input']['spec']['source']}"
        xp.composition(step)
        message = failure(xp.settle(xr))
        assert "--allow-" in message or "write" in message
    assert xp.resources(xr)["db"]["spec"] == {"size": 1}


def test_a_runaway_program_fails_alone(cluster, ours, xp):
    _, function = cluster.deploy("runtime-config.yaml", "function.yaml", **{"memory: 6Gi": "memory: 1Gi"})
    pods = cluster.serving(function, ours)
    runaway = xp.xr(xp.composition(RUNAWAY + DATABASE, kind="XPart"), size=1)
    sound = xp.xr(xp.composition(DATABASE), size=1)
    assert "--memory-limit" in failure(xp.until(runaway, "Synced", "False"))
    assert holds(xp.settle(sound), "Synced")
    assert (sorted(xp.resources(sound)), xp.resources(runaway)) == (["cache", "db"], {})
    assert [pod.out_of_memory_kills() for pod in pods] == [0, 0]


def test_an_upgrade_and_a_rollback_under_load_change_no_resource(cluster, packages, ours, xp):
    newer = packages.push_variant(ours, "function-kcl-py:v0.1.1", "VERSION=0.1.1")
    _, function = cluster.deploy("runtime-config.yaml", "function.yaml")
    cluster.serving(function, ours)
    composition = xp.composition(DATABASE)
    xrs = [xp.xr(composition, f"app-{size}", size=size) for size in range(8)]
    with unchanged_under_load(xp, xrs):
        for version in (newer, ours):
            xp.patch(function, {"spec": {"package": version}})
            pods = cluster.serving(function, version)
            wait(lambda: calls(pods) >= len(xrs))  # noqa: B023


def test_a_project_that_is_built_on_our_image_composes(cluster, ours, xp, tmp_path):
    host, project = cluster.registry.host, tmp_path / "storage"
    run(need("oras"), "tag", "--plain-http", ours, "v0.12.1")  # The tag that the CLI asks for.
    shutil.copytree(ROOT / "example/project", project, symlinks=True, ignore=shutil.ignore_patterns("upbound.yaml"))
    provider = shutil.move(project / "apis/provider", tmp_path)
    rewrite = {
        "matchImages": [{"prefix": "xpkg.crossplane.io/crossplane-contrib/function-kcl"}],
        "rewriteImage": {"prefix": f"{host}/function-kcl-py"},
    }
    spec = {
        "repository": f"{host}/acme/storage",
        "architectures": [{"x86_64": "amd64", "aarch64": "arm64"}[run("uname", "-m")]],
        "imageConfigs": [{"spec": rewrite}],
        "schemas": {"languages": ["json"]},  # The CLI makes KCL models in a public image, so they are ours here.
    }
    file = {"apiVersion": "dev.crossplane.io/v1alpha1", "kind": "Project", "metadata": {"name": "storage"}}
    (project / "crossplane-project.yaml").write_text(yaml.dump(file | {"spec": spec}))
    (project / "functions/storage/model").unlink()
    (project / "functions/storage/model").symlink_to("../../schemas/kcl")
    composition = yaml.safe_load((project / "apis/storage/composition.yaml").read_text())
    composition["spec"]["pipeline"].pop()  # function-auto-ready is in a public registry.
    (project / "apis/storage/composition.yaml").write_text(yaml.dump(composition))
    run(FUNCTION_KCL, "models", project, "--schemas", provider)
    crossplane("project", "build", f"--cache-dir={tmp_path / 'cache'}", cwd=project)
    crossplane("project", "push", "--tag=v1.0.0", cwd=project)

    cluster.plane.define(*yaml.safe_load_all((tmp_path / "provider/buckets.yaml").read_text()))
    configuration = package("Configuration", "storage", f"{host}/acme/storage:v1.0.0")
    configuration["spec"]["ignoreCrossplaneConstraints"] = True  # A Crossplane from `go build` has no version.
    xp.until(xp.apply(configuration), "Healthy")
    xr = yaml.safe_load((project / "examples/storage.yaml").read_text())
    xp.namespace(xr["metadata"]["namespace"])
    bucket = xp.composed(xr := xp.apply(xr), "bucket")["bucket"]
    files = ("examples/storage.yaml", "apis/storage/composition.yaml")
    rendered = run(FUNCTION_KCL, "render", *files, "--schemas", provider, cwd=project)
    assert list(yaml.safe_load_all(rendered))[1]["spec"]["forProvider"] == bucket["spec"]["forProvider"]
    xp.delete(xr)
    xp.gone(xr)
