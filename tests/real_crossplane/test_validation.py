"""`spec.validate` checks against the schemas that Crossplane supplies, before anything is applied."""

import pytest

from tests.real_crossplane.harness.api import condition, holds, wait
from tests.real_crossplane.harness.tenant import failure

SOURCE = """
    items = [
        thing("db", {zone = oxr.spec.zone})
        thing("cache", {size = oxr.spec.size})
        {apiVersion = "v1", kind = "ConfigMap", metadata.name = "settings", data.size = oxr.spec.size}
        {**params.dxr, status = oxr.spec.status}
    ]
"""
GOOD = {"zone": "a", "size": "1", "status": {"out": {"fine": True}}}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"zone": 7}, ['"db"', "spec.zone", "string"]),
        ({"zone": "b"}, ['"db"', "zone is immutable"]),
        ({"size": 2}, ['"settings"', "data", "string"]),
        ({"status": {"outs": {"a": 1}}}, ["the XR", "status.outs", "did you mean"]),
    ],
    ids=["type", "oldSelf", "built-in kind", "XR status"],
)
def test_fatal_stops_the_whole_change(xp, change, words):
    xr = xp.settle(xp.xr(xp.composition(SOURCE, validate="Fatal"), **GOOD))
    assert holds(xr, "Synced")
    assert not condition(xr, "SchemasChecked")
    before = xp.resources(xr)
    xp.edit(xr, **{"size": "3"} | change)
    said = failure(xp.settle(xr))
    assert [word for word in ["spec.validate", *words] if word not in said] == []
    assert xp.resources(xr) == before


def test_warn_says_so_and_goes_on(xp):
    xr = xp.xr(xp.composition(SOURCE, validate="Warn"), **GOOD)
    xp.composed(xr, "db", "cache")
    xp.edit(xr, zone="b", size="2")
    (warning,) = wait(lambda: [event for event in xp.events(xr) if "spec.validate" in event["message"]])
    assert warning["type"] == "Warning"
    assert "zone is immutable" in warning["message"]
    xp.settle(xr)
    assert [xp.resources(xr)[key]["spec"] for key in ("db", "cache")] == [{"zone": "a"}, {"size": "2"}]
