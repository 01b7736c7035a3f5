"""Many XRs at once."""

from tests.real_crossplane.harness.api import condition, holds, wait
from tests.real_crossplane.harness.kinds import API

COUNT = 200
SOURCE = """
    _id = ocds?.db?.Resource?.status?.atProvider?.id
    items = [
        thing("db", {size = oxr.spec.size, tags = {"t${n}": n / 4 for n in range(20)}})
        thing("app", {database = _id}, {"depends-on" = "db", ready = "True"})
        {**params.dxr, status.out.db = _id or ""}
    ]
"""


def test_200_xrs_converge_and_then_nothing_is_written(xp):
    def things():
        return xp.list(API, "Thing", xp.ns)

    def everywhere(check):
        return wait(lambda: all(map(check, xp.list(API, "XApp", xp.ns))))

    composition = xp.composition(SOURCE, autoReady=True)
    xrs = [xp.xr(composition, f"app-{number}", size=number) for number in range(COUNT)]
    wait(lambda: len(things()) == COUNT)
    for db in things():
        xp.provide(db, id=f"db-{db['spec']['size']}")
    everywhere(lambda xr: holds(xr, "Ready") and xr["status"]["out"]["db"] == f"db-{xr['spec']['size']}")

    converged = things()
    apps = {
        each["metadata"]["ownerReferences"][0]["name"]: each["spec"] for each in converged if "tags" not in each["spec"]
    }
    assert apps == {f"app-{number}": {"database": f"db-{number}"} for number in range(COUNT)}

    for tick in (1, 2):
        for xr in xrs:
            xp.edit(xr, tick=tick)
        everywhere(lambda xr: condition(xr, "Synced")["observedGeneration"] == xr["metadata"]["generation"])
    assert things() == converged  # Their resource versions too.
