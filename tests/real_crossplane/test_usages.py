"""`usages` orders a deletion to its end, wherever the two resources are."""

import time

import pytest

from tests.real_crossplane.harness.api import holds, wait
from tests.real_crossplane.harness.tenant import deleting

SOURCE = """
    _at = lambda key, place, annotations {
        thing(key, {}, annotations, "Thing" if place else "ClusterThing", {namespace = place} if place else {})
    }
    _all = {db = _at("db", oxr.spec.of, {}), app = _at("app", oxr.spec.by, {"depends-on" = "db"})}
    items = [_all[key] for key in oxr.spec.keys]
"""
REFUSED = "usage.crossplane.io/deletion-attempt-with-policy"

# The XR's kind, and the namespaces of the dependent and of the dependency. "" is none.
MIXES = {
    "a namespaced XR": ("XApp", "a", "a"),
    "one namespace": ("XPlatform", "a", "a"),
    "two namespaces": ("XPlatform", "a", "b"),
    "namespaced on cluster": ("XPlatform", "a", ""),
    "cluster on namespaced": ("XPlatform", "", "a"),
    "cluster on cluster": ("XPlatform", "", ""),
    "a legacy XR": ("XLegacy", "", "a"),
}
every_mix = pytest.mark.parametrize("mix", MIXES)


def in_use(xp, mix):
    """Return an XR, its dependent, its dependency and their Usage, once that is in force."""
    kind, by, of = MIXES[mix]
    places = {"a": xp.ns, "b": xp.namespace(f"{xp.ns}-b"), "": ""}
    composition = xp.composition(SOURCE, kind=kind, usages=True, autoReady=True)
    xr = xp.xr(composition, by=places[by], of=places[of], keys=["db", "app"])
    xp.provide(xp.composed(xr, "db")["db"])
    found = xp.composed(xr, "app", "app-db-usage")
    usage = xp.until(found["app-db-usage"], "Ready")
    return xr, xp.hold(found["app"]), xp.hold(found["db"]), usage


def finish_in_order(xp, app, db, usage):
    assert not deleting(xp.get(db))
    xp.release(app)
    xp.gone(app)
    xp.nudge(usage)
    xp.release(db)
    xp.gone(db, usage)


@every_mix
def test_deleting_the_xr(xp, mix):
    xr, app, db, usage = in_use(xp, mix)
    xp.delete(xr)
    xp.when(db, lambda now: REFUSED in now["metadata"]["annotations"])
    finish_in_order(xp, app, db, usage)
    xp.gone(xr)


def test_deleting_the_xr_in_the_foreground(xp):
    xr, app, db, usage = in_use(xp, "two namespaces")
    xp.delete(xr, "Foreground")
    xp.when(db, lambda now: REFUSED in now["metadata"]["annotations"])
    finish_in_order(xp, app, db, usage)
    xp.gone(xr)


@every_mix
def test_dropping_both_at_once(xp, mix):
    xr, app, db, usage = in_use(xp, mix)
    xp.edit(xr, keys=[])
    xp.when(app, deleting)
    assert holds(xp.settle(xr), "Synced")
    finish_in_order(xp, app, db, usage)
    wait(lambda: xp.references(xr) == [])
    assert holds(xp.settle(xr), "Synced")


def test_dropping_the_dependent_frees_the_dependency_and_does_not_delete_it(xp):
    xr, app, db, usage = in_use(xp, "a namespaced XR")
    xp.edit(xr, keys=["db"])
    xp.release(app)
    xp.gone(app, usage)
    xp.settle(xr)
    assert xp.resources(xr).keys() == {"db"}
    assert not deleting(xp.get(db))
    assert xp.delete(db).is_success
    xp.release(db)


@pytest.mark.parametrize("was_replaying", [False, True], ids=["a new Usage", "a Usage that replayed"])
@pytest.mark.parametrize("usages", [True, False], ids=["the dependent is dropped", "usages is turned off"])
def test_a_refused_deletion_is_never_replayed(xp, usages, was_replaying):
    options = {"autoReady": True, "protect": ["db"]}
    xr = xp.xr(xp.composition(SOURCE, usages=True, **options), by=xp.ns, of=xp.ns, keys=["db", "app"])
    xp.provide(xp.composed(xr, "db")["db"])
    found = xp.composed(xr, "app", "app-db-usage")
    db, usage = found["db"], xp.until(found["app-db-usage"], "Ready")

    # The function sees none of this until it has all happened, as when it is upgraded along with the Composition.
    xp.patch(xr, {"metadata": {"annotations": {"crossplane.io/paused": "true"}}})
    xp.until(xr, "Synced", "False")
    if was_replaying:
        xp.patch(usage, {"spec": {"replayDeletion": True}})
    assert xp.delete(db).status_code == 409
    xp.composition(SOURCE, usages=usages, **options)
    xp.edit(xr, keys=["db"] if usages else ["db", "app"])
    xp.patch(xr, {"metadata": {"annotations": {"crossplane.io/paused": None}}})

    xp.gone(usage)
    time.sleep(5)  # Crossplane replays two seconds after the Usage has gone.
    assert holds(xp.settle(xr), "Synced")
    now = xp.get(db)
    assert REFUSED in now["metadata"]["annotations"]
    assert (now["metadata"]["uid"], deleting(now)) == (db["metadata"]["uid"], False)
