"""A control plane whose package manager is real, with a registry and a node, and packages to install in it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import yaml

from tests.containers.podman import podman, run
from tests.programs import ROOT, need
from tests.real_crossplane.harness import control_plane
from tests.real_crossplane.harness.api import holds, wait
from tests.real_crossplane.harness.kinds import API

PACKAGES = "pkg.crossplane.io/v1"
EXAMPLE_REGISTRY = "registry.example.org"


def crossplane(*arguments, **options):
    return run(control_plane.binary("CROSSPLANE_CLI"), *arguments, **options)


def package(kind, name, source=None):
    spec = {"spec": {"package": source}} if source else {}
    return {"apiVersion": PACKAGES, "kind": kind, "metadata": {"name": name}, **spec}


@dataclass
class Registry:
    host: str
    folder: Path

    def push(self, name, root, image=None):
        """Build a package as docs/how-to/install.md says, and return its reference."""
        file, runtime = self.folder / "package.xpkg", self.folder / "runtime.tar"
        if image:
            podman("save", "--quiet", f"--output={runtime}", image)
        embedded = [f"--embed-runtime-image-tarball={runtime}"] if image else []
        crossplane("xpkg", "build", f"--package-root={root}", f"--package-file={file}", *embedded, cwd=self.folder)
        crossplane("xpkg", "push", f"--package-files={file}", f"{self.host}/{name}")
        file.unlink(), runtime.unlink(missing_ok=True)
        return f"{self.host}/{name}"

    def push_variant(self, package, name, variable):
        """Push a package again under another name, with one more variable in its image. The layers stay as they are."""
        run(need("oras"), "copy", "--from-plain-http", "--to-plain-http", package, variant := f"{self.host}/{name}")
        repository, oras = variant.rpartition(":")[0], partial(run, need("oras"))
        manifest = json.loads(oras("manifest", "fetch", "--plain-http", variant))
        config = json.loads(oras("manifest", "fetch-config", "--plain-http", variant))
        config["config"]["Env"].append(variable)
        (file := self.folder / "variant.json").write_text(json.dumps(config))
        pushed = json.loads(oras("blob", "push", "--plain-http", "--descriptor", repository, file))
        manifest["config"] |= {"digest": pushed["digest"], "size": pushed["size"]}
        file.write_text(json.dumps(manifest))
        oras("manifest", "push", "--plain-http", variant, file)
        return variant

    def push_configuration(self, name, function, version):
        (root := self.folder / "configuration").mkdir(exist_ok=True)
        needs = {"apiVersion": PACKAGES, "kind": "Function", "package": function, "version": version}
        meta = {"apiVersion": f"meta.{PACKAGES}", "kind": "Configuration", "metadata": {"name": "platform"}}
        (root / "crossplane.yaml").write_text(yaml.dump(meta | {"spec": {"dependsOn": [needs]}}))
        return self.push(name, root)


@dataclass
class Cluster:
    plane: control_plane.ControlPlane
    kubelet: object
    registry: Registry

    def deploy(self, *files, **replacements):
        """Apply files of deploy/, with our registry in them. Return their objects."""
        text = "\n---\n".join((ROOT / "deploy" / file).read_text() for file in files)
        for old, new in {**replacements, EXAMPLE_REGISTRY: self.registry.host}.items():
            text = text.replace(old, new)
        return [self.plane.api.apply(each) for each in yaml.safe_load_all(text)]

    def serving(self, function, image):
        """Wait until the Function is healthy, and all the pods that are left run this image. Return them."""

        def pods():
            assert not self.kubelet.loop.done(), self.kubelet.loop.result()
            now, every = self.plane.api.get(function), [pod for each in [*self.kubelet.pods.values()] for pod in each]
            revision = (now or {}).get("status", {}).get("currentRevision")
            wanted = {(image, revision)}
            is_current = {(pod.image, pod.labels["pkg.crossplane.io/revision"]) for pod in every} == wanted
            return is_current and holds(now, "Healthy") and set(every) == set(self.kubelet.ready) and every

        return wait(pods, self.describe)

    def describe(self):
        kinds = ("Function", "FunctionRevision", "Configuration", "ConfigurationRevision")
        found = [each for kind in kinds for each in self.plane.api.list(PACKAGES, kind)]
        states = {f"{each['kind']} {each['metadata']['name']}": each.get("status") for each in found}
        logs = (pod.log[-1000:] for pods in [*self.kubelet.pods.values()] for pod in pods)
        return "\n".join([yaml.dump(states), *logs])

    def uninstall(self):
        api = self.plane.api
        for kind in ("Configuration", "Function"):
            for each in api.list(PACKAGES, kind):
                api.delete(each)
            wait(lambda: not api.list(PACKAGES, f"{kind}Revision"), self.describe)  # noqa: B023
        for each in api.list("pkg.crossplane.io/v1beta1", "ImageConfig"):
            api.delete(each)
        wait(lambda: not self.kubelet.pods and not api.list("v1", "Service", "crossplane-system"))


@contextmanager
def unchanged_under_load(xp, xrs):
    """Keep the XRs reconciling during the block, and then require that none of their resources was written."""

    def versions():
        found = (each["metadata"] for each in xp.list(API, "Thing", xp.ns))
        return {meta["uid"]: meta["resourceVersion"] for meta in found}

    def load():
        for _ in range(2000):
            for xr in xrs:
                xp.nudge(xr)
                if done.wait(0.25):
                    return

    for xr in xrs:
        xp.settle(xr)
    before, done = versions(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        try:
            yield
        finally:
            done.set()
    loading.result()
    for xr in xrs:
        wait(lambda: holds(xp.settle(xr), "Synced"))  # noqa: B023
    assert before
    assert versions() == before


def calls(pods):
    """Return how many calls these pods have answered."""
    lines = (line for pod in pods for line in pod.get("/metrics").text.splitlines())
    return sum(float(line.split()[-1]) for line in lines if line.startswith("function_kcl_calls_total"))
