"""What `function-kcl render` says of an XR is what the controller does to it."""

import json

import pytest

from function.common import yamlio
from tests.real_crossplane.harness import kinds, renders
from tests.real_crossplane.harness.api import condition, wait
from tests.real_crossplane.harness.tenant import by_key, machinery

PROGRAM = """
    _kind = oxr.spec.kind
    _own = {namespace = oxr.spec.namespace} if _kind == "Thing" else {}
    _id = ocds?.generated?.Resource?.status?.atProvider?.id
    items = [
        thing("generated", {size = oxr.spec.size, extra = oxr.spec?.extra or Undefined}, {}, _kind, _own)
        thing("named", {}, {ready = "True"}, _kind, _own | {name = oxr.spec.namespace + "-${oxr.spec.size}"})
        thing("prefixed", {}, {}, _kind, _own | {generateName = "p" * 60, labels = {team = "shop"}})
        thing("later", {id = _id}, {"depends-on" = "generated"}, _kind, _own)
        thing("annotated", {}, {}, _kind, _own | {labels.empty = None}) | {metadata.annotations: {a = "b"}}
        thing("size-${oxr.spec.size}", {}, {}, _kind, _own)
        {**params.dxr, status.out = {observed = list(ocds), labels = oxr.metadata.labels}}
        instruction("Conditions", {conditions = [{condition = {type = "Sized", status = "False", reason = "Small"}}]})
    ]
"""


@pytest.fixture
def render(xp, tmp_path):
    """Render an XR as it is in the cluster, with its resources."""

    def run(xr, composition, observed):
        def write(name, *objects):
            (tmp_path / name).write_text(yamlio.dump(list(objects)))
            return tmp_path / name

        (xrd,) = (each for each in kinds.DEFINITIONS if each["spec"]["names"]["kind"] == xr["kind"])
        flags = ["--xrd", write("xrd.yaml", xrd), "--schemas", write("types.yaml", *kinds.DEFINITIONS)]
        flags += ["--observed-resources", write("observed.yaml", *observed)] if observed else []
        return renders.ours(write("xr.yaml", xr), write("composition.yaml", composition), *flags)

    return run


def as_applied(resource):
    """Leave out what the API server and the provider write."""
    theirs = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields")
    metadata = {name: value for name, value in resource["metadata"].items() if name not in theirs}
    return {name: value for name, value in resource.items() if name != "status"} | {"metadata": metadata}


def outcome(xr, resources):
    said = ("status", "reason", "message")
    conditions = {each["type"]: [each.get(field) for field in said] for each in xr["status"]["conditions"]}
    return {
        "resources": by_key(map(as_applied, resources)),
        "references": machinery(xr)["resourceRefs"],
        "conditions": conditions,
        "status": xr["status"]["out"],
    }


@pytest.mark.parametrize(
    ("kind", "claim", "composed_kind"),
    [("XApp", None, "Thing"), ("XPlatform", None, "Thing"), ("XLegacy", "Legacy", "ClusterThing")],
)
def test_render_foretells_each_stage(xp, render, kind, claim, composed_kind):
    composition = xp.composition(PROGRAM, kind=kind, autoReady=True)
    xr = xp.xr(composition, claim=claim, kind=composed_kind, namespace=xp.ns, size=1, extra="x")
    if claim:
        reference = xp.when(xr, lambda now: "resourceRef" in now["spec"])["spec"]["resourceRef"]
        edited, xr = xr, reference | {"metadata": reference}
    else:
        edited = xr

    def agree(observed):
        """Play render's reconciles from the resources as they were, and wait for the cluster to arrive at the same."""
        now = xp.get(xr)
        for _ in range(2):
            first, *resources = renders.documents(render(now, composition, observed.values()))
            statuses = {key: {"status": each["status"]} for key, each in observed.items() if "status" in each}
            observed = {key: each | statuses.get(key, {}) for key, each in by_key(resources).items()}
        expected = outcome(first, resources)

        def actual():
            return outcome(xp.get(xr), xp.resources(xr).values())

        wait(lambda: actual() == expected, lambda: json.dumps([expected, actual()], sort_keys=True))
        return xp.resources(xr)

    xp.until(xr, "Synced")
    resources = agree({})
    assert "later" not in resources
    resources = agree(resources | {"generated": xp.provide(resources["generated"], id="g-1")})
    xp.edit(edited, size=2, extra=None)
    xp.when(xr, lambda now: now["spec"]["size"] == 2)
    assert agree(resources).keys() ^ resources.keys() == {"size-1", "size-2"}


OWNER = '{apiVersion = "v1", kind = "ConfigMap", name = "other", uid = "0", controller = True}'
FAULTS = {
    "invalid name": 'thing("a", {}, {}, "Thing", {name = "Not_valid"})',
    "controlle": f'thing("a", {{}}, {{}}, "Thing", {{ownerReferences = [{OWNER}]}})',
    "scoped": 'thing("a", {}, {}, "ClusterThing")',
}


@pytest.mark.parametrize(("words", "item"), FAULTS.items(), ids=["name", "controller", "scope"])
def test_render_reports_what_the_controller_refuses(xp, render, words, item):
    composition = xp.composition(f"items = [{item}]")
    xr = xp.until(xp.xr(composition), "Synced", "False")
    assert words in condition(xr, "Synced")["message"]
    assert words in render(xr, composition, []).stderr


def test_a_key_that_changes_its_kind_leaves_the_old_resource_behind(xp, render):
    composition = xp.composition('items = [thing("a", {}, {abandon = "Thing"}, oxr.spec.kind)]')
    xr = xp.xr(composition, kind="Thing")
    old = xp.composed(xr, "a")["a"]
    run = render(xp.edit(xr, kind="XPart"), composition, [old])
    assert "leaves the old Thing behind" in run.stderr
    _xr, foretold = renders.documents(run)
    xp.when(foretold, lambda now: now["metadata"]["ownerReferences"] == old["metadata"]["ownerReferences"])
    assert xp.get(old) == old


def test_an_undeclared_status_field_fails_the_reconcile_even_if_the_xrd_keeps_unknown_fields(xp, tmp_path):
    xrd = kinds.xrd("XOpen", status=kinds.ANYTHING)
    xp.plane.define(xrd)
    composition = xp.composition("items = [{**params.dxr, status.extra = 1}]", kind="XOpen")
    xr = xp.xr(composition)
    wait(lambda: [event for event in xp.events(xr) if ".status.extra: field not declared" in event["message"]])
    assert "status" not in xp.get(xr)  # So no condition tells of it.

    (tmp_path / "all.yaml").write_text(yamlio.dump([composition, xrd]))
    (tmp_path / "xr.yaml").write_text(yamlio.dump([xr]))
    run = renders.ours(tmp_path / "xr.yaml", tmp_path / "all.yaml", "--validate")
    assert run.returncode == 1
    assert "status.extra" in run.stderr
