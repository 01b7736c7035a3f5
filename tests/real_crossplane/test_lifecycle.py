"""An XR's life under the real controller."""

import pytest

from tests.real_crossplane.harness.api import condition

KINDS = {"XApp": "Thing", "XPlatform": "ClusterThing", "XLegacy": "ClusterThing"}


@pytest.mark.parametrize(("kind", "composed_kind"), KINDS.items())
def test_create_become_ready_update_and_delete(xp, kind, composed_kind):
    source = f'items = [thing(key, {{size = oxr.spec.size}}, {{}}, "{composed_kind}") for key in oxr.spec.keys]'
    xr = xp.xr(xp.composition(source, kind=kind, autoReady=True), size=1, keys=["db", "cache"])

    first = xp.composed(xr, "db", "cache")
    assert [each["spec"] for each in first.values()] == [{"size": 1}] * 2
    xp.provide(first["db"])
    xp.when(xr, lambda now: condition(now, "Ready").get("message") == "Unready resources: cache")
    xp.provide(first["cache"])
    xp.until(xr, "Ready")

    xp.edit(xr, size=2, keys=["db", "queue"])
    db = xp.when(first["db"], lambda now: now["spec"] == {"size": 2})
    assert db["metadata"]["uid"] == first["db"]["metadata"]["uid"]
    xp.gone(first["cache"])
    second = xp.composed(xr, "db", "queue")
    xp.until(xr, "Ready", "False")

    xp.delete(xr)
    xp.gone(xr, *second.values())
