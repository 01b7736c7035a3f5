"""Runs the examples to convergence, with the tests standing in for the controllers."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from function.common import yamlio
from function.objects.values import merged
from tests.programs import ROOT
from tests.tools.cluster.objects import crd, namespace, resource
from tests.tools.cluster.sandbox import until

DB = resource("apps/v1", "StatefulSet", "shop-db")
WEB = resource("apps/v1", "Deployment", "shop-web")


def example(name, patch):
    folder = ROOT / "example" / name
    Path("xr.yaml").write_text(yamlio.dump([merged(yamlio.read(folder / "xr.yaml")[0].value, patch)]))
    return "xr.yaml", folder / "composition.yaml"


def converge(box, arguments, controllers):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(controllers)
        result = box.run("apply", *arguments, "--wait-timeout", "60s")
        running.result()
    assert result.ok().err.endswith("The XR is ready.\n")
    return result


def test_app(box):
    def app(**spec):
        patch = {"metadata": {"namespace": box.ns}, "spec": spec}
        return *example("app", patch), "--xrd", ROOT / "example/app/xrd.yaml"

    def roll_out(workload, generation, **status):
        until(lambda: (box.get(workload) or {}).get("metadata", {}).get("generation") == generation)
        count = box.get(workload)["spec"]["replicas"]
        counts = dict.fromkeys(("replicas", "readyReplicas", "updatedReplicas", "availableReplicas"), count)
        box.set_status(workload, {"observedGeneration": generation, **counts, **status})

    def start():
        until(lambda: sum("dryRun" in r.target and "statefulsets" in r.path for r in box.proxy.requests) >= 2)
        assert not box.exists(WEB)  # After three rounds it still waits for the database.
        roll_out(DB, 1, currentReplicas=1, currentRevision="r1", updateRevision="r1")
        roll_out(WEB, 1, conditions=[{"type": "Available", "status": "True"}])

    def checksum():
        return box.get(WEB)["spec"]["template"]["metadata"]["annotations"]["krm.kcl.dev/checksum"]

    result = converge(box, app(), start)
    assert result.lines[-2:] == ["Deployment.apps NS/shop-web created", "5 created"]
    assert "Waiting: web waits for db" in result.err
    assert tuple(box.run("diff", *app())) == (0, ["5 unchanged"], [])

    before = checksum()
    box.edit(WEB, {"spec": {"replicas": 7}}, "/scale")
    result = converge(box, app(config={"LOG_LEVEL": "debug"}), lambda: roll_out(WEB, 3))
    assert result.lines[-1] == "2 changed, 3 unchanged"
    assert checksum() != before
    assert box.get(WEB)["spec"]["replicas"] == 7

    assert box.run("apply", *app(database=None), "--prune", "--yes").code == 2
    assert box.exists(DB)
    assert box.run("delete", *app(), "--yes").ok().lines[:2] == [
        "Deployment.apps NS/shop-web deleted",
        "StatefulSet.apps NS/shop-db deleted",
    ]
    assert box.names() == box.names("services") == []


def test_argocd(box):
    box.put(namespace("argocd"))
    for kind in ("Application", "AppProject"):
        box.put(crd("argoproj.io", kind, versions=("v1alpha1",)))
    search, _billing = (box.put(found.value) for found in yamlio.read(ROOT / "example/argocd/applications.yaml"))
    project = resource("argoproj.io/v1alpha1", "AppProject", "shop", {"namespace": "argocd"})
    application = resource("argoproj.io/v1alpha1", "Application", "shop-web", {"namespace": "argocd"})
    arguments = example("argocd", {})

    def sync():
        until(lambda: box.exists(application))
        box.set_status(application, {"health": {"status": "Healthy"}, "sync": {"status": "Synced"}})

    def repositories():
        return [url.rpartition("/")[2] for url in box.get(project)["spec"]["sourceRepos"]]

    assert converge(box, arguments, sync).lines == [
        "AppProject.argoproj.io argocd/shop created",
        "Application.argoproj.io argocd/shop-web created",
        "2 created",
    ]
    assert repositories() == ["search.git", "web.git"]
    box.remove(search)
    assert converge(box, arguments, sync).lines[-1] == "1 changed, 1 unchanged"
    assert repositories() == ["web.git"]
    assert box.run("delete", *arguments, "--yes").ok().lines[0] == "Application.argoproj.io argocd/shop-web deleted"
