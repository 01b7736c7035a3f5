"""A simulated platform with the test provider, whose outer XR steps through versions of its Composition."""

from functools import partial

from function.crossplane.pipelines import parse_pipeline
from function.crossplane.rendered import Observed
from function.crossplane.revisions import Compositions, Revision
from function.crossplane.world import Store
from function.objects.kubernetes import Ref, conditions_of, meta
from function.schemas.catalogue import Catalogue
from function.simulator.platform import Platform
from function.simulator.simulation import Simulation
from function.simulator.store import ObjectStore
from function.workspace.functions import LocalFunctions
from function.workspace.runners import Wiring
from tests.compose.handover.scenarios import HELPERS, PART
from tests.real_crossplane.harness import kinds, provider
from tests.real_crossplane.harness.tenant import PRELUDE

DEFINITIONS = [*kinds.DEFINITIONS, *provider.DEFINITIONS]


def step(source, **spec):
    spec = {"source": PRELUDE + HELPERS + source, "autoReady": True} | spec
    return {
        "functionRef": {"name": "kcl"},
        "input": {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": spec},
    }


def composition(kind, *steps):
    pipeline = [{"step": str(number)} | each for number, each in enumerate(steps)]
    spec = {"compositeTypeRef": {"apiVersion": kinds.API, "kind": kind}, "mode": "Pipeline", "pipeline": pipeline}
    metadata = {"name": f"shop-{kind.lower()}"}
    return {"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "metadata": metadata, "spec": spec}


class Shop:
    def __init__(self, function, *versions, later=(), cloud=None, part=PART, **spec):
        """Each version is the items of the outer XR. `later` are more steps, for both XRs."""
        choice = " else ".join(f"[{each}] if oxr.spec.version == {number}" for number, each in enumerate(versions))
        self.compositions = [
            composition("XPlatform", step(f"items = {choice} else []", **spec), *later),
            composition("XPart", step(part), *later),
        ]
        revisions = [
            Revision(meta(each, "name"), "", each, partial(parse_pipeline, each, "")) for each in self.compositions
        ]
        catalogue = Catalogue(("", each) for each in DEFINITIONS)
        platform = Platform([catalogue], Compositions(self.compositions, revisions))
        objects = ObjectStore(platform, Store(DEFINITIONS, catalogue))
        self.simulation = Simulation(objects, LocalFunctions(function, lambda _: Wiring()))
        self.cloud = cloud or provider.Cloud()
        metadata = {"name": "shop", "uid": "shop", "labels": {"crossplane.io/composite": "shop"}}
        xr = {"apiVersion": kinds.API, "kind": "XPlatform", "metadata": metadata, "spec": {"version": 0}}
        self.simulation.add(Observed(xr), parse_pipeline(self.compositions[0], ""))
        self.settle()

    @property
    def databases(self):
        return [each for each in self.simulation.objects.written() if each["kind"] == "Database"]

    def edit(self, version):
        assert not self.simulation.objects.edit(self.simulation.root, {"spec": {"version": version}})

    def go(self, version):
        self.edit(version)
        return self.settle()

    def settle(self):
        for _ in range(3):  # The simulator gives up on a long run of mere updates.
            if self.simulation.settle(self.provide).converged:
                return self
        raise AssertionError("it does not settle")

    def provide(self, _=None):
        self.cloud.watch(self.databases)
        objects = self.simulation.objects
        for old in self.databases:
            new = self.cloud.reconcile(old)
            if new.get("status") != old.get("status"):
                objects.set_status(Ref.of(old), new["status"])
            if provider.external_name(new) != provider.external_name(old):
                named = {"annotations": {provider.EXTERNAL_NAME: provider.external_name(new)}}
                objects.patch(Ref.of(old), {"metadata": named})
            if new["metadata"].get("finalizers") != old["metadata"].get("finalizers"):
                objects.patch(Ref.of(old), {"metadata": {"finalizers": new["metadata"]["finalizers"] or None}})

    def condition(self, name, *path):
        xr = self.simulation.objects.get(self.simulation.xrs()[path])
        return next((each for each in conditions_of(xr) if each["type"] == name), {})

    @property
    def is_ready(self):
        return self.condition("Ready")["status"] == self.condition("Synced")["status"] == "True"

    @property
    def failure(self):
        return self.condition("Synced").get("message", "").partition("fatal result: ")[2]
