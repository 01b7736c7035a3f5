"""Whatever goes wrong, nothing in the cluster changes."""

import pytest

from tests.real_crossplane.harness.api import holds, wait
from tests.real_crossplane.harness.function import serving
from tests.real_crossplane.harness.kinds import API
from tests.real_crossplane.harness.tenant import KEY, Tenant, failure

THINGS = "items = [thing(key, {size = oxr.spec.size}) for key in oxr.spec.keys]"


def test_protect_stops_the_whole_change_until_the_key_is_taken_out(xp):
    xr = xp.xr(xp.composition(THINGS, protect=["db-*"]), size=1, keys=["db-main", "cache", "queue"])
    before = xp.composed(xr, "db-main", "cache", "queue")
    xp.edit(xr, size=2, keys=["cache"])
    assert '"db-main" would be deleted' in failure(xp.settle(xr))
    assert xp.resources(xr) == before

    xp.composition(THINGS)
    xp.gone(before["db-main"], before["queue"])
    xp.when(before["cache"], lambda now: now["spec"] == {"size": 2})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('assert False, "no such region"', "no such region"),
        ("items = [", "expected"),
        ('item = [thing("db")]', "items"),
        ('items = [thing("db"), thing("db")]', '"db"'),
    ],
    ids=["assertion", "syntax", "misspelt items", "duplicate key"],
)
def test_a_fatal_result_changes_nothing(xp, source, message):
    xr = xp.xr(xp.composition(THINGS), size=1, keys=["db", "cache"])
    before = xp.composed(xr, "db", "cache")
    # The first step alone would change one resource, delete one and create one.
    xp.composition('items = [thing("db", {size = 2}), thing("queue")]', source)
    said = failure(xp.settle(xr))
    assert 'pipeline step "step-2" returned a fatal result' in said
    assert message in said
    assert xp.resources(xr) == before

    xp.composition(THINGS)
    assert holds(xp.settle(xr), "Synced")
    assert xp.resources(xr) == before


def test_a_server_killed_in_the_middle_of_a_call_deletes_nothing(plane):
    source = f"_busy = [1 for a in range(oxr.spec.work) for b in range(oxr.spec.work) if a < 0]\n{THINGS}"
    with serving(plane) as first:
        xp = Tenant(plane, first.name)
        xr = xp.xr(xp.composition(source), size=1, keys=["db", "cache"], work=0)
        before = xp.composed(xr, "db", "cache")
        xp.settle(xr)
        wait(lambda: first.metric("calls_under_way") == 0)
        xp.edit(xr, work=100_000, keys=[])
        wait(lambda: first.metric("calls_under_way") == 1)
        xp.edit(xr, work=0, keys=["db", "cache", "queue"])  # For the next call.
        first.process.kill()
        wait(lambda: [event for event in xp.events(xr) if "code = Unavailable" in event["message"]])
        assert xp.resources(xr) == before

    with serving(plane, f"--address={first.address}", name=first.name):
        assert xp.composed(xr, "queue").items() > before.items()
        xp.close()


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ('thing("database", {}, {"move-from" = "db"})', "did you mean krm.kcl.dev/moved-from?"),
        ('thing("db", {}, {}, "XPart")', "changes from a Thing"),
        ('thing("db", {}, {}, "Thing", {labels.port = 80})', "is not a string"),
        ('thing("")', 'has the key ""'),
    ],
    ids=["a near miss", "another kind", "a number for a label", "no key"],
)
def test_a_mistake_that_would_lose_something_changes_nothing(xp, item, words):
    xr = xp.settle(xp.xr(xp.composition('items = [thing("db")]')))
    before = xp.resources(xr)
    xp.composition(f"items = [{item}]")
    assert words in failure(xp.settle(xr))
    assert xp.resources(xr) == before
    assert xp.list(API, "Thing", xp.ns) == [before["db"]]


def test_a_resource_that_exists_with_no_key_can_be_given_one(xp):
    xr = xp.settle(xp.xr(xp.composition('items = [thing("db")]')))
    db = xp.resources(xr)["db"]

    def loses_its_key():  # A reconcile that is under way may write it back.
        xp.patch(db, {"metadata": {"annotations": {KEY: None}}})
        xp.settle(xr)
        return KEY not in xp.get(db)["metadata"].get("annotations", {})

    wait(loses_its_key)
    assert "composition-resource-name" in failure(xp.settle(xr))

    xp.composition('items = [thing("database")]')
    assert "composition-resource-name" in failure(xp.settle(xr))
    xp.patch(db, {"metadata": {"annotations": {KEY: "database"}}})
    assert holds(xp.settle(xr), "Synced")
    assert xp.resources(xr)["database"]["metadata"]["uid"] == db["metadata"]["uid"]
