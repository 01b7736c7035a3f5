"""`moved-from`: a resource changes its key and stays the same object."""

from tests.real_crossplane.harness.api import holds
from tests.real_crossplane.harness.tenant import failure


def program(key, moved_from=None):
    annotations = f'{{"moved-from" = "{moved_from}"}}' if moved_from else "{}"
    return f"""
        _app = {{db = ocds?.{key}?.Resource?.status?.atProvider?.id, observed = [k for k in ocds if "-" not in k]}}
        _db = thing("{key}", {{size = oxr.spec.size}}, {annotations})
        items = [_db, thing("app", _app, {{"depends-on" = "{key}"}})]
    """


def converged(xp, composition, name=None, key="db"):
    xr = xp.xr(composition, name, size=1)
    xp.provide(xp.composed(xr, key)[key], id="db-1")
    xp.provide(xp.composed(xr, "app")["app"])
    xp.until(xr, "Ready")
    return xp.settle(xr)


def uids(xp, xr):
    return {key: each["metadata"]["uid"] for key, each in xp.resources(xr).items()}


def test_a_resource_keeps_its_uid_through_moves_and_back(xp):
    options = {"autoReady": True, "usages": True}
    xr = converged(xp, xp.composition(program("db"), **options))
    before = uids(xp, xr)
    assert before.keys() == {"db", "app", "app-db-usage"}
    # A move, the annotation taken out, a second move, and a rollback to the first program.
    stages = [("database", "db"), ("database", None), ("store", "database"), ("db", None)]
    for size, (key, moved_from) in enumerate(stages, 2):
        xp.composition(program(key, moved_from), **options)
        xp.edit(xr, size=size)
        now = xp.settle(xr)
        assert holds(now, "Synced")
        assert holds(now, "Ready")
        assert uids(xp, xr) == before
        resources = xp.resources(xr)
        assert resources["db"]["spec"] == {"size": size}
        assert resources["app"]["spec"] == {"db": "db-1", "observed": ["app", key]}


def test_a_new_xr_just_uses_the_new_key(xp):
    xr = converged(xp, xp.composition(program("database", "db"), autoReady=True), key="database")
    assert uids(xp, xr).keys() == {"database", "app"}


def test_a_later_step_patches_and_protects_it_by_the_new_key(xp):
    xr = converged(xp, xp.composition(program("db"), autoReady=True))
    before = uids(xp, xr)
    patch = xp.step('items = [{metadata.name = "database", spec.tier = "gold"}]', target="PatchDesired")
    protect = xp.step("items = []", protect=["database"])
    xp.composition(xp.step(program("database", "db"), autoReady=True), patch, protect)
    assert holds(xp.settle(xr), "Synced")
    assert xp.resources(xr)["db"]["spec"] == {"size": 1, "tier": "gold"}

    xp.composition(xp.step('items = [thing("app")]'), protect)
    assert '"database" would be deleted' in failure(xp.settle(xr))
    assert uids(xp, xr) == before
