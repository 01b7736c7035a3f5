"""A platform that has converged under the model of Crossplane, saved as a snapshot."""

import json
from pathlib import Path

from function.crossplane.composite import uid_of
from function.crossplane.pipelines import choose_composition, parse_pipeline
from function.crossplane.rounds import XrState
from function.crossplane.world import Store
from function.objects.values import merged
from function.schemas.catalogue import Catalogue
from function.workspace.jobs import Job, KnownKinds
from function.workspace.runners import Wiring
from function.workspace.snapshots import Coverage, write_snapshot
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
    fields = {
        "compositeTypeRef": {"apiVersion": API, "kind": kind},
        "pipeline": [kcl(f"{PRELUDE}items = [{items}]\n", spec=spec)],
    }
    api_version = "apiextensions.crossplane.io/v1"
    return thing(
        kind.lower(), kind="Composition", api_version=api_version, labels=labels or {}, fields={"spec": fields}
    )


def xr(name, size=1, **crossplane):
    return thing(name, kind="XApp", namespace="n", fields={"spec": {"size": size, "crossplane": crossplane}})


def xrd(kind, **size):
    schema = {"properties": {"spec": {"properties": {"size": {"type": "integer", **size}}}}}
    versions = [{"name": "v1", "referenceable": True, "schema": {"openAPIV3Schema": schema}}]
    spec = {"group": "example.org", "names": {"kind": kind}, "versions": versions}
    api_version = "apiextensions.crossplane.io/v2"
    return thing(kind.lower(), kind="CompositeResourceDefinition", api_version=api_version, fields={"spec": spec})


def converged(function, subject, compositions, others=()):
    """Return the XR and all below it, with a provider's default on each resource."""
    candidates = [each for each in compositions if each["spec"]["compositeTypeRef"]["kind"] == subject["kind"]]
    if not candidates:
        return [merged(subject, {"spec": {"providerDefault": True}})]
    pipeline = parse_pipeline(choose_composition(subject, candidates), "")
    chosen = {"compositionRef": {"name": pipeline.name}}
    state = XrState(merged(subject, {"metadata": {"uid": uid_of(subject)}, "spec": {"crossplane": chosen}}))
    for _ in range(3):
        round_ = Job(pipeline, Wiring(), state, Store(others, KnownKinds(Catalogue()))).run(function)
        state = state.after(round_)
    below = (converged(function, each, compositions, others) for each in state.composed.values())
    return [merged(state.xr, round_.xr), *(each for objects in below for each in objects)]


def save(objects, name="snapshot.yaml"):
    with Path(name).open("wb") as file:
        write_snapshot(file, {}, json.loads(json.dumps(objects)), Coverage())
    return name
