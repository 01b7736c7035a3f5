"""A platform that has converged under the model of Crossplane, saved as a snapshot."""

import json
from functools import partial
from pathlib import Path

from function.crossplane.pipelines import choose_composition, parse_pipeline
from function.crossplane.rendered import Observed
from function.crossplane.revisions import Compositions, Revision
from function.crossplane.world import Store
from function.objects.kubernetes import Ref, meta, with_metadata
from function.schemas.catalogue import Catalogue
from function.simulator.platform import Platform
from function.simulator.simulation import Simulation
from function.simulator.store import ObjectStore
from function.workspace.functions import LocalFunctions
from function.workspace.runners import Wiring
from function.workspace.snapshots import SnapshotCoverage, write_snapshot
from tests.files import kcl, thing

API = "example.org/v1"
PRELUDE = """\
import base64
import crypto
p = option("params")
size = p.oxr.spec.size
made = lambda key, spec = {}, notes = {}, kind = "Thing" {
    {apiVersion = "example.org/v1", kind = kind, spec = spec, metadata.annotations = {
        "krm.kcl.dev/composition-resource-name" = key
        **{"krm.kcl.dev/" + name = value for name, value in notes}
    }}
}
"""


def composing(items, kind="XApp", labels=None, **spec):
    step = kcl(f"{PRELUDE}items = [{items}]\n", spec=spec)
    step["input"] |= {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput"}
    fields = {"compositeTypeRef": {"apiVersion": API, "kind": kind}, "pipeline": [step]}
    api_version = "apiextensions.crossplane.io/v1"
    return thing(
        kind.lower(), kind="Composition", api_version=api_version, labels=labels or {}, fields={"spec": fields}
    )


def revision(composition, number, **labels):
    name = meta(composition, "name")
    metadata = {"name": f"{name}-{number}", "labels": {"crossplane.io/composition-name": name, **labels}}
    spec = composition["spec"] | {"revision": number}
    return composition | {"kind": "CompositionRevision", "metadata": metadata, "spec": spec}


def xr(name, size=1, **crossplane):
    return thing(name, kind="XApp", namespace="n", fields={"spec": {"size": size, "crossplane": crossplane}})


def xrd(kind, *, spec=None, status=None, **size):
    def object_(properties):
        return {"type": "object", "properties": properties}

    parts = {
        "spec": object_({"size": {"type": "integer", **size}}),
        "status": object_(status or {"a": {"type": "integer"}}),
    }
    versions = [{"name": "v1", "served": True, "referenceable": True, "schema": {"openAPIV3Schema": object_(parts)}}]
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    fields = {"spec": {"group": "example.org", "names": names, "versions": versions} | (spec or {})}
    api_version = "apiextensions.crossplane.io/v2"
    return thing(
        f"{names['plural']}.example.org", kind="CompositeResourceDefinition", api_version=api_version, fields=fields
    )


def converged(function, subject, compositions, others=(), *, managed_fields=True):
    """Return the XR and all below it, with a provider's default on each resource."""
    revisions = [Revision(meta(each, "name"), "", each, partial(parse_pipeline, each, "")) for each in compositions]
    catalogue = Catalogue(("", each) for each in others)
    platform = Platform([catalogue], Compositions(compositions, revisions))
    objects = ObjectStore(platform, Store(others, catalogue))
    simulation = Simulation(objects, LocalFunctions(function, lambda _: Wiring()))
    candidates = [each for each in compositions if each["spec"]["compositeTypeRef"]["kind"] == subject["kind"]]
    simulation.add(Observed(subject), parse_pipeline(choose_composition(subject, candidates), ""))

    def provide(_):
        for each in objects.written(("example.org", "Thing")):
            objects.patch(Ref.of(each), {"spec": {"providerDefault": True}})

    assert simulation.settle(provide).converged
    return [each if managed_fields else with_metadata(each, managedFields=None) for each in objects.written()]


def save(objects, name="snapshot.yaml"):
    with Path(name).open("wb") as file:
        write_snapshot(file, {}, json.loads(json.dumps(objects)), SnapshotCoverage())
    return name
