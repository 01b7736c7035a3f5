"""What a program outputs reaches the cluster: the targets, the XR's status, and the instructions."""

import base64

import pytest

from tests.real_crossplane.harness.api import condition, wait
from tests.real_crossplane.harness.kinds import API

EARLIER = 'items = [thing("db", {size = 1, tier = "gold"}), thing("cache", {size = 1})]'
BASE = {"name": "queue", "base": {"apiVersion": API, "kind": "Thing", "spec": {"durable": True}}}
UNTOUCHED = {"db": {"size": 1, "tier": "gold"}, "cache": {"size": 1}}


@pytest.mark.parametrize(
    ("spec", "item", "changed"),
    [
        ({"target": "Default"}, 'thing("db", {size = 2})', {"db": {"size": 2}}),
        ({"target": "Resources"}, '{metadata.name = "db", spec.size = 2}', {"db": {"size": 2}}),
        ({"target": "PatchDesired"}, '{metadata.name = "db", spec.size = 2}', {"db": {"size": 2, "tier": "gold"}}),
        (
            {"target": "PatchResources", "resources": [BASE]},
            '{metadata.name = "queue", spec.size = 2}',
            {"queue": {"durable": True, "size": 2}},
        ),
    ],
    ids=["Default", "Resources", "PatchDesired", "PatchResources"],
)
def test_a_target_over_an_earlier_step(xp, spec, item, changed):
    xr = xp.xr(xp.composition(xp.step(EARLIER), xp.step(f"items = [{item}]", **spec)))
    xp.until(xr, "Synced")
    assert {key: each["spec"] for key, each in xp.resources(xr).items()} == UNTOUCHED | changed


def test_a_step_removes_what_an_earlier_one_composed(xp):
    removal = 'items = [instruction("Remove", {keys = oxr.spec.without})]'
    xr = xp.xr(xp.composition(EARLIER, removal), without=[])
    before = xp.composed(xr, "db", "cache")
    xp.edit(xr, without=["ca*"])
    xp.gone(before["cache"])
    assert xp.resources(xr) == {"db": before["db"]}


def test_the_xr_target_sets_the_status_and_not_the_spec(xp):
    patch = xp.step('items = [{status.out.region = oxr.spec.region, spec.region = "moon"}]', target="XR")
    xr = xp.settle(xp.xr(xp.composition(xp.step(EARLIER), patch), region="eu"))
    assert (xr["status"]["out"]["region"], xr["spec"]["region"]) == ("eu", "eu")
    assert xp.resources(xr).keys() == UNTOUCHED.keys()


def test_the_status_follows_what_the_provider_reports(xp):
    source = """
        _id = ocds?.db?.Resource?.status?.atProvider?.id
        items = [thing("db"), {**params.dxr, status.out = {id = _id} if _id else {waiting = True}}]
    """
    xr = xp.xr(xp.composition(source))
    xp.when(xr, lambda now: now.get("status", {}).get("out") == {"waiting": True})
    xp.provide(xp.composed(xr, "db")["db"], id="db-17")
    xp.when(xr, lambda now: now["status"]["out"] == {"id": "db-17"})


def test_values_keep_their_types_both_ways(xp):
    values = {
        "numbers": [0, -1, 2**31, 2**53, 0.5, 1e-7],
        "text": ["", "on", "012", "1e3", "null", "2026-01-01", "a\nb\n", " é\t😀", "${x}"],
        "other": [True, {}, [], {"a.b/c": {"": 1}}],
    }
    source = 'items = [thing("copy", {values = oxr.spec.values, type = typeof(oxr.spec.values.numbers[2])})]'
    xr = xp.xr(xp.composition(source), values=values)
    assert xp.composed(xr, "copy")["copy"]["spec"] == {"values": values, "type": "int"}


def test_conditions_events_and_connection_details_reach_the_xr_and_its_claim(xp):
    source = """
        import base64
        _note = lambda type, target { {target = target, condition = {type = type, status = "True", reason = "Said"}} }
        _password = ocds?.db?.ConnectionDetails?.password
        _secret = {name = "db", namespace = oxr.spec.claimRef.namespace}
        items = [
            thing("db", {writeConnectionSecretToRef = _secret}, {ready = "True"}, "ClusterThing")
            instruction("Conditions", {conditions = [_note("Shared", "CompositeAndClaim"), _note("Own", "Composite")]})
            instruction("Events", {events = [
                {target = "CompositeAndClaim", event = {type = "Warning", reason = "Shared", message = "for both"}}
                {event = {reason = "Own", message = "for the XR"}}
            ]})
            instruction("CompositeConnectionDetails", {data = {user = base64.encode("admin"), password = _password}})
        ]
    """
    password = base64.b64encode(b"\xff\x00 not text").decode()
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db", "namespace": xp.ns}}
    xp.apply(secret | {"data": {"password": password}})
    composition = xp.draft(source, kind="XLegacy")
    composition["spec"]["writeConnectionSecretsToNamespace"] = xp.ns
    claim = xp.xr(xp.publish(composition), claim="Legacy", writeConnectionSecretToRef={"name": "login"})

    claim = xp.until(claim, "Ready")
    reference = claim["spec"]["resourceRef"]
    xr = xp.settle(xp.get(reference | {"metadata": reference}))
    assert [condition(xr, kind).get("reason") for kind in ("Shared", "Own")] == ["Said", "Said"]
    assert [condition(claim, kind).get("reason") for kind in ("Shared", "Own")] == ["Said", None]

    def said(obj):
        return {(e["type"], e["reason"], e["message"]) for e in xp.events(obj) if e["reason"] in ("Shared", "Own")}

    step = 'Pipeline step "step-1": '
    wait(lambda: said(xr) == {("Warning", "Shared", f"{step}for both"), ("Normal", "Own", f"{step}for the XR")})
    assert wait(lambda: said(claim)) == {("Warning", "Shared", "for both")}

    login = secret | {"metadata": {"name": "login", "namespace": xp.ns}}
    xp.when(login, lambda now: now.get("data") == {"user": "YWRtaW4=", "password": password})

    db = xp.resources(xr)["db"]
    xp.delete(claim)
    xp.gone(claim, xr, db)
