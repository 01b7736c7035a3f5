"""`replace-on`, for a Thing's `spec.zone`, which the API server refuses to change."""

from contextlib import ExitStack, contextmanager

import pytest

from tests.real_crossplane.harness.api import holds, wait
from tests.real_crossplane.harness.function import serving
from tests.real_crossplane.harness.kinds import API
from tests.real_crossplane.harness.tenant import Tenant, deleting, failure

# Crossplane names `db`, so its successor can be created first. `disk` has a fixed name, and must be deleted first.
SOURCE = """
    assert not oxr.spec.fail, "out of order"
    _replaced = {"replace-on" = "spec.zone"}
    items = [
        thing("db", {role = "db", zone = oxr.spec.zone}, _replaced)
        thing("disk", {role = "disk", zone = oxr.spec.zone}, _replaced, "Thing", {name = "disk"})
        thing("app", {role = "app", db = ocds?.db?.Resource?.status?.atProvider?.id}, {"depends-on" = "db"})
    ]
"""


def things(xp):
    """Return every Thing in the namespace, whether the XR refers to it or not, as `role` or `role-zone`."""
    found = xp.list(API, "Thing", xp.ns)
    named = {"-".join(filter(None, (each["spec"]["role"], each["spec"].get("zone")))): each for each in found}
    assert len(named) == len(found)
    return named


def reach(xp, xr, expected):
    """Wait for these Things, each either `up` or `going`, and see that Crossplane leaves it at that."""

    def state():
        return {name: "going" if deleting(each) else "up" for name, each in things(xp).items()}

    wait(lambda: state() == expected, lambda: f"{state()}\n{xp.describe(xr)}")
    assert holds(xp.settle(xr), "Synced")
    assert state() == expected
    return things(xp)


def converged(xp, **options):
    xr = xp.xr(xp.composition(SOURCE, autoReady=True, **options), zone="a")
    for key in ("db", "disk", "app"):
        xp.provide(xp.hold(xp.composed(xr, key)[key]), id=f"{key}-a")
    return xp.until(xr, "Ready")


def replace_both(xp, xr, interruption):
    """Each thing that a user or a provider does happens during an interruption."""
    first = things(xp)
    with interruption():
        xp.edit(xr, zone="b")
    now = reach(xp, xr, {"app": "up", "db-a": "up", "db-b": "up", "disk-a": "going"})
    assert now["app"]["spec"]["db"] == "db-a"
    assert not holds(xp.get(xr), "Ready")

    with interruption():
        successor = xp.provide(now["db-b"], id="db-b")
        xp.release(now["disk-a"])
    now = reach(xp, xr, {"app": "up", "db-a": "going", "db-b": "up", "disk-b": "up"})
    assert now["app"]["spec"]["db"] == "db-b"

    with interruption():
        xp.release(now["db-a"])
        disk = xp.provide(now["disk-b"])
    now = reach(xp, xr, {"app": "up", "db-b": "up", "disk-b": "up"})
    assert holds(xp.get(xr), "Ready")
    for name, earlier in (("app", first["app"]), ("db-b", successor), ("disk-b", disk)):
        assert now[name]["metadata"]["uid"] == earlier["metadata"]["uid"]


@pytest.mark.parametrize("usages", [False, True], ids=["alone", "with usages"])
def test_both_orders(xp, usages):
    replace_both(xp, converged(xp, usages=usages), ExitStack)


def test_a_fatal_result_at_each_step_loses_nothing(xp):
    @contextmanager
    def failing():
        xp.edit(xr, fail=True)
        assert "out of order" in failure(xp.settle(xr))
        references = xp.references(xr)
        yield
        before = things(xp)
        xp.settle(xr)
        assert (things(xp), xp.references(xr)) == (before, references)
        xp.edit(xr, fail=False)

    xr = converged(xp)
    replace_both(xp, xr, failing)


def test_a_restart_of_the_server_and_of_crossplane_at_each_step_loses_nothing(plane):
    @contextmanager
    def restarting():
        nonlocal server
        server.process.kill()
        with plane.crossplane_killed():
            yield
            server = stack.enter_context(serving(plane, name=server.name))

    with ExitStack() as stack:
        server = stack.enter_context(serving(plane))
        xp = Tenant(plane, server.name)
        replace_both(xp, converged(xp), restarting)
        xp.close()


def test_changing_back_before_the_successor_is_ready_keeps_the_old_one(xp):
    xr = converged(xp)
    old = things(xp)["db-a"]
    xp.edit(xr, zone="b")
    now = reach(xp, xr, {"app": "up", "db-a": "up", "db-b": "up", "disk-a": "going"})
    xp.edit(xr, zone="a")
    reach(xp, xr, {"app": "up", "db-a": "up", "disk-a": "going"})
    xp.release(now["disk-a"])
    xp.gone(now["disk-a"])
    now = reach(xp, xr, {"app": "up", "db-a": "up", "disk-a": "up"})
    assert now["db-a"]["metadata"]["uid"] == old["metadata"]["uid"]


@pytest.mark.parametrize("key", ["db", "disk"])
def test_protect_wins(xp, key):
    xr = xp.settle(converged(xp, protect=[key]))
    before = things(xp)
    xp.edit(xr, zone="b")
    assert f'"{key}" would be replaced' in failure(xp.settle(xr))
    assert things(xp) == before
