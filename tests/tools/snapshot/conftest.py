"""A platform as Crossplane leaves it, in a real API server. tests/real_crossplane has the real controller."""

import base64
from pathlib import Path

import pytest

from function.workspace.snapshots import read_snapshot
from tests.tools.cluster.objects import OPEN, crd, owned_by, resource
from tests.tools.cluster.sandbox import Sandbox
from tests.tools.cluster.xrs import KEY

CROSSPLANE = "apiextensions.crossplane.io"


@pytest.fixture(scope="session")
def _crossplanes_kinds(api_server):
    box = Sandbox(api_server, None, "crossplane-system")
    for kind, version in (("CompositeResourceDefinition", "v2"), ("Composition", "v1"), ("CompositionRevision", "v1")):
        box.put(crd(CROSSPLANE, kind, "Cluster", [version]))


class Platform:
    def __init__(self, box):
        self.box, self.made = box, []

    def define(self, kind, scope="Namespaced", **spec):
        definition = crd(self.box.group, kind, "Namespaced" if scope == "Namespaced" else "Cluster")
        self.box.put(definition)
        version = {"name": "v1", "served": True, "referenceable": True, "schema": {"openAPIV3Schema": OPEN}}
        spec |= definition["spec"] | {"scope": scope, "versions": [version]}
        self._put("v2", "CompositeResourceDefinition", definition["metadata"]["name"], spec)

    def composition(self, name, *steps, kind="Composition"):
        spec = {"compositeTypeRef": {"apiVersion": f"{self.box.group}/v1", "kind": "App"}, "pipeline": list(steps)}
        self._put("v1", kind, name, spec)

    def xr(self, name, composed=None, *, kind="App", metadata=None, spec=None, **machinery):
        """Each composed object is created, but one whose key starts with `gone` is only referred to."""
        xr = resource(f"{self.box.group}/v1", kind, name, metadata)
        live, refs = self.box.put(xr), []
        for key, obj in (composed or {}).items():
            refs.append({"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": obj["metadata"]["name"]})
            if not key.startswith("gone"):
                own = {"annotations": {KEY: key}, "labels": {"crossplane.io/composite": name}, **owned_by(live)}
                self.box.put(obj | {"metadata": own | {"name": obj["metadata"]["name"]}}, manager="crossplane")
        return self.box.put(xr | {"spec": {"crossplane": {"resourceRefs": refs, **machinery}, **(spec or {})}})

    def secret(self, name, **data):
        encoded = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
        return self.box.put(resource("v1", "Secret", name, data=encoded))

    def run(self, *flags):
        result = self.box.run("-o", "s.yaml", *flags, command="snapshot")
        assert {request.method for request in self.box.proxy.requests} <= {"GET"}
        return result

    def take(self, *flags):
        self.result = self.run(*flags).ok()
        self.warnings = [line for line in self.result.err.splitlines() if line.startswith("Warning: ")]
        return read_snapshot(Path("s.yaml"))

    def _put(self, version, kind, name, spec):
        self.made.append(self.box.put(resource(f"{CROSSPLANE}/{version}", kind, name, spec=spec)))


@pytest.fixture
def platform(box, _crossplanes_kinds):
    platform = Platform(box)
    platform.define("App")
    yield platform
    for obj in {each["metadata"]["uid"]: each for each in platform.made}.values():
        box.remove(obj)
