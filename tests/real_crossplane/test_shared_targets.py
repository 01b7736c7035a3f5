"""`replace-on` for what a provider knows by another identity: wrapped objects, and resolved references.

The kinds have the providers' names and take any spec. The test does what provider-kubernetes, provider-helm and
crossplane-runtime's resolver do.
"""

import pytest

from tests.real_crossplane.harness import kinds
from tests.real_crossplane.harness.api import holds, wait
from tests.real_crossplane.harness.tenant import deleting, failure

WRAPPED = {
    "Object": '{manifest = {apiVersion = "batch/v1", kind = "Job", metadata.name = "migrate", spec = oxr.spec.it}}',
    "Release": '{namespace = "data", chart = oxr.spec.it}',
}


@pytest.mark.parametrize("namespaced", [False, True], ids=["cluster-scoped", "namespaced"])
@pytest.mark.parametrize(("provider", "kind"), [("kubernetes", "Object"), ("helm", "Release")])
def test_the_new_wrapper_waits_until_the_old_one_has_deleted_their_target(xp, provider, kind, namespaced):
    group = f"{provider}{'.m' if namespaced else ''}.crossplane.io"
    xp.plane.define(kinds.crd(kind, "Namespaced" if namespaced else "Cluster", group=group))
    named = '"crossplane.io/external-name" = "pg"' if kind == "Release" else ""
    source = f"""
        items = [{{apiVersion = "{group}/v1", kind = "{kind}", spec.forProvider = {WRAPPED[kind]}, metadata = {{
            annotations = {{
                {named}
                "krm.kcl.dev/composition-resource-name" = "it"
                "krm.kcl.dev/replace-on" = "spec.forProvider"
            }}
        }}}}]
    """
    xr = xp.xr(xp.composition(source, kind="XApp" if namespaced else "XPlatform", autoReady=True), it={"name": "a"})
    old = xp.provide(xp.hold(xp.composed(xr, "it")["it"]))
    xp.until(xr, "Ready")

    def wrappers():
        owners = old["metadata"]["ownerReferences"]
        return [each for each in xp.list(f"{group}/v1", kind) if each["metadata"]["ownerReferences"] == owners]

    xp.edit(xr, it={"name": "b"})
    xp.when(old, deleting)
    assert holds(xp.settle(xr), "Synced")
    [only] = wrappers()
    assert (only["metadata"]["uid"], only["spec"]) == (old["metadata"]["uid"], old["spec"])

    xp.release(old)
    xp.gone(old)
    xp.settle(xr)
    [new] = wrappers()
    assert new["spec"] != old["spec"]
    xp.provide(new)
    xp.until(xr, "Ready")


NETWORK = """
    _policy = {policy.resolve = "Always"} if oxr.spec?.always else {}
    _name = ocds?.vpc?.Resource?.metadata?.name
    _link = {vpcIdRef = {name = _name} | _policy} if oxr.spec.by == "Ref" else {
        vpcIdSelector = {matchLabels.role = "vpc"} | _policy
    }
    items = [
        thing("vpc", {zone = oxr.spec.zone}, {"replace-on" = "spec.zone"}, "Thing", {labels.role = "vpc"})
        thing("subnet", {forProvider = _link}, {"depends-on" = "vpc"})
    ]
"""


def vpcs(xp):
    return {each["spec"]["zone"]: each for each in xp.list(kinds.API, "Thing", xp.ns, labelSelector="role=vpc")}


def resolve(xp, subnet):
    """Do one reconcile of the subnet's resolver, and return the id that it then has."""
    given = xp.get(subnet)["spec"]["forProvider"]
    link = given.get("vpcIdSelector") or given["vpcIdRef"]
    if "vpcId" not in given or "policy" in link:
        found = next(each for each in vpcs(xp).values() if link.get("name") in (None, each["metadata"]["name"]))
        given = {"vpcId": found["status"]["atProvider"]["id"], "vpcIdRef": {"name": found["metadata"]["name"]}}
        xp.patch(subnet, {"spec": {"forProvider": given}})
    return given["vpcId"]


@pytest.mark.parametrize("by", ["Ref", "Selector"])
def test_a_dependent_stops_the_replacement_until_it_follows(xp, by):
    xr = xp.xr(xp.composition(NETWORK, autoReady=True), zone="a", by=by)
    old = xp.provide(xp.composed(xr, "vpc")["vpc"], id="vpc-a")
    subnet = xp.provide(xp.composed(xr, "subnet")["subnet"])
    assert resolve(xp, subnet) == "vpc-a"
    xp.until(xr, "Ready")

    xp.edit(xr, zone="b")
    assert '"subnet" resolved spec.forProvider.vpcIdRef to it' in failure(xp.settle(xr))
    assert vpcs(xp) == {"a": old}

    xp.edit(xr, always=True)
    xp.provide(wait(lambda: vpcs(xp).get("b")), id="vpc-b")
    xp.gone(old)
    assert holds(xp.settle(xr), "Synced")
    assert resolve(xp, subnet) == "vpc-b"
