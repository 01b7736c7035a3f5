"""`depends-on` under the real controller."""

from tests.real_crossplane.harness.api import condition, holds

CHAIN = """
    items = [thing("net"), thing("db", {}, {"depends-on" = "net"}), thing("app", {}, {"depends-on" = "db"})]
"""


def test_resources_are_held_back_then_released_and_never_withdrawn(xp):
    patch = xp.step('items = [{metadata.name = "app", spec.team = "shop"}]', target="PatchDesired")
    xr = xp.xr(xp.composition(xp.step(CHAIN, autoReady=True), patch))
    for key, waiting in (("net", "app waits for db; db waits for net"), ("db", "app waits for db")):
        newest = xp.composed(xr, key)[key]
        xr = xp.settle(xr)
        assert condition(xr, "DependenciesReady")["message"] == waiting
        assert not holds(xr, "Ready")
        assert "app" not in xp.resources(xr)
        xp.provide(newest)

    app = xp.composed(xr, "app")["app"]
    assert app["spec"] == {"team": "shop"}
    xp.provide(app)
    assert holds(xp.until(xr, "Ready"), "DependenciesReady")

    before = xp.resources(xr)
    before["net"] = xp.provide(before["net"], ready=False)
    xp.until(xr, "Ready", "False")
    xp.settle(xr)
    assert xp.resources(xr) == before
