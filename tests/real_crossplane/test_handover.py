"""External resources change hands under the real Crossplane, beside a provider that keeps them in its own cloud.

Each test plays many platforms at once, since they mostly wait.
"""

import json
import re
from contextlib import ExitStack, contextmanager

import pytest

from function.common import yamlio
from tests.compose.handover.scenarios import HELPERS, MOVES, PART
from tests.real_crossplane.harness import provider
from tests.real_crossplane.harness.api import at_once, condition, holds, wait
from tests.real_crossplane.harness.function import serving
from tests.real_crossplane.harness.kinds import API
from tests.real_crossplane.harness.rehearsal import function_kcl
from tests.real_crossplane.harness.tenant import Tenant, deleting

KILLED = (
    "down to another scope",
    "down under one name",
    "up out of an XR that goes",
    "to a successor with another key",
)
# A last step that fails at each stage that it has not been told to pass.
GATE = """\
import crypto
_seen = lambda each: any -> any {
    _notes = each.metadata.annotations
    _policies = [each.spec.managementPolicies, each.spec.deletionPolicy]
    [each.metadata.uid, _notes["krm.kcl.dev/adoption"], _notes["krm.kcl.dev/handover"], _policies]
}
_params = option("params")
_order = _params.oxr.metadata.annotations?["krm.kcl.dev/handover"]
_stage = crypto.md5(str([_order] + [_seen(each.Resource) for _, each in _params.ocds]))
assert _stage in (_params.oxr.metadata.annotations?.passed or ""), "stopped at ${_stage}"
items = []
"""


class Platform(Tenant):
    def __init__(self, plane, function, **databases):
        super().__init__(plane, function)
        self.cloud = provider.Cloud(**{name: each | {"owner": self.ns} for name, each in databases.items()})

    def version(self, items, *more, kind="XPlatform", **spec):
        source = HELPERS + (PART if kind == "XPart" else f"items = [{items}]")
        return self.draft(self.step(source, autoReady=True, **spec), *more, kind=kind)

    def start(self, items):
        self.publish(self.version("", kind="XPart"))
        self.root = self.xr(self.publish(self.version(items)))

    def xrs(self):
        return [self.get(self.root), *self.list(API, "XPart", self.ns)]

    def at_rest(self):
        """Return the objects of the databases, once none is being adopted or deleted and the XRs are ready."""
        found = provider.databases(self, self.ns)
        notes = [each["metadata"]["annotations"].get("krm.kcl.dev/adoption", '"done"') for each in found]
        is_quiet = all('"done"' in each for each in notes) and not any(map(deleting, found))
        is_ready = all(holds(xr, "Ready") and holds(xr, "Synced") and not deleting(xr) for xr in self.xrs())
        return is_quiet and is_ready and [found]

    def rest(self):
        wait(self.at_rest, lambda: "\n".join(map(self.describe, self.xrs())))
        return self.at_rest() or self.rest()

    def change(self, items, **spec):
        self.publish(self.version(items, **spec))
        self.settle(self.root)

    def owner(self):
        ((database,),) = self.rest()
        assert (self.cloud.log, self.cloud.rivalries, provider.should_delete(database)) == (
            ["create db-1"],
            set(),
            True,
        )
        return database["metadata"]["ownerReferences"][0]["kind"], database["apiVersion"].partition("/")[0]


@contextmanager
def platforms(plane, function, versions, **databases):
    plane.define(*provider.DEFINITIONS)
    made = [Platform(plane, function, **databases) for _ in versions]
    with provider.running(plane.api, {each.ns: each.cloud for each in made}):
        at_once(lambda pair: pair[0].start(pair[1]), zip(made, versions, strict=True))
        yield made
        at_once(Tenant.close, made)
        wait(lambda: not any(provider.databases(plane.api, each.ns) for each in made))


def planned(plane, folder, compositions):
    """Return by platform what `plan` says of its databases."""
    snapshot, edited = folder / "snapshot.yaml", folder / "edited.yaml"
    assert function_kcl("snapshot", "-o", snapshot, "--kubeconfig", plane.kubeconfig).returncode == 0
    edited.write_text(yamlio.dump(compositions))
    run = function_kcl("plan", edited, "--snapshot", snapshot, "--output=json")
    assert run.returncode == 1, run.stderr
    found = {}
    for xr in json.loads(run.stdout)["xrs"]:
        told = [each for each in xr["effects"] if each["kind"] == "Database" or each["action"] in ("fail", "unknown")]
        found.setdefault(xr["namespace"] or xr["name"], []).extend((xr["kind"], e["action"], e["fate"]) for e in told)
    return found


def test_each_move_is_what_the_plan_said_and_can_be_undone(plane, server, tmp_path):
    with platforms(plane, server.name, [move.before for move in MOVES.values()]) as made:
        pairs = list(zip(made, MOVES.values(), strict=True))
        first = at_once(lambda each: wait(lambda: each.cloud.log) and each.owner(), made)
        plan = planned(plane, tmp_path, [each.version(move.after) for each, move in pairs])
        assert plan == {each.ns: [(move.owner[0], "move", "")] for each, move in pairs}

        def move_and_undo(pair):
            each, move = pair
            each.change(move.after)
            assert each.owner() == move.owner
            if move.undoes:
                each.change(move.before)
                assert each.owner() == first[made.index(each)]

        at_once(move_and_undo, pairs)
    assert [each.cloud.log for each in made] == [["create db-1", "delete db-1"]] * len(made)


def test_a_fatal_result_and_a_kill_of_the_server_and_of_crossplane_at_each_stage(plane):
    moves = [MOVES[name] for name in KILLED]
    with ExitStack() as stack:
        server = stack.enter_context(serving(plane))
        with platforms(plane, server.name, [move.before for move in moves]) as made:
            at_once(lambda each: wait(lambda: each.cloud.log) and each.owner(), made)
            for each, move in zip(made, moves, strict=True):
                gate = each.step("")
                gate["input"]["spec"]["source"] = GATE
                each.publish(each.version("", gate, kind="XPart"))
                each.publish(each.version(move.after, gate))
            wait(lambda: all(map(stopped, made)))
            kills = 0
            while wait(lambda: all(stopped(each) or each.at_rest() for each in made)) and any(map(stopped, made)):
                server.process.kill()
                with plane.crossplane_killed():
                    server = stack.enter_context(serving(plane, name=server.name))
                    for each in made:
                        for xr, passed in stopped(each):
                            each.patch(xr, {"metadata": {"annotations": {"passed": passed}}})
                kills += 1
            assert kills >= 3
            assert [each.owner() for each in made] == [move.owner for move in moves]
            print(f"{kills} kills")


def stopped(platform):
    """Return each XR that the gate has stopped, with the annotation that lets it pass."""
    found = []
    for xr in platform.xrs():
        passed = xr["metadata"].get("annotations", {}).get("passed", "")
        stage = re.search(r"stopped at (\w{32})", condition(xr, "Synced").get("message", ""))
        if stage and stage[1] not in passed and not deleting(xr):
            found.append((xr, f"{passed} {stage[1]}"))
    return found


@pytest.mark.parametrize("made, place", [("database", "_place"), ("legacy", "{}")])
def test_orphans_and_adoptions(plane, server, tmp_path, made, place):
    def adopting(name, mode="true"):
        return f'called(database("old", {{adopt = "{mode}"}}, {place}, 2), "{name}")'

    def says(kind, text):
        xp.when(xp.root, lambda xr: text in condition(xr, kind).get("message", ""))

    items = f'{made}("a", {{"on-removal" = "orphan"}}), {made}("b"), {made}("c")'
    with platforms(plane, server.name, [items], old={"size": 1}) as (xp,):
        wait(lambda: len(xp.cloud.log) == 3)
        doomed = provider.external_name(xp.rest() and xp.resources(xp.root)["c"])
        plan = planned(plane, tmp_path, [xp.version(adopting("odl"), orphan=["b"])])[xp.ns]
        assert [each[1:] for each in plan] == [*[("delete", "orphaned")] * 2, ("delete", "destroyed"), ("adopt", "")]

        xp.change(adopting("odl"), orphan=["b"])
        says("ResourcesReady", "external resource does not exist")
        wait(lambda: len(provider.databases(xp, xp.ns)) == 1)
        lines = [line for line in server.events("resource dropped") if line["xr-name"] == xp.ns]
        assert {line["resource"]: line["fate"] for line in lines} == {
            "a": "orphaned",
            "b": "orphaned",
            "c": "destroyed",
        }
        assert (len(lines), {line["revision"] for line in lines}) == (
            3,
            {xp.revision(xp.version(""))["metadata"]["name"]},
        )
        wait(lambda: any('"c"' in each["message"] for each in xp.events(xp.root) if each["reason"] == "Dropped"))

        xp.change(adopting("old"))
        says("Adopted", "size is 1 and would become 2")
        assert xp.cloud.log[3:] == [f"delete {doomed}"]
        xp.change(adopting("old", "overwrite"))
        wait(lambda: xp.cloud.log[4:])
        assert (xp.rest() and xp.cloud.log[4:], holds(xp.get(xp.root), "ResourcesReady")) == (["update old"], True)
    assert len(xp.cloud.databases) == 2


def test_a_later_steps_resource_is_no_deletion(xp, server):
    steps = [xp.step(f'items = [thing("{key}")]') for key in "ab"]
    xr = xp.xr(xp.composition(*steps))
    b = xp.composed(xr, "a", "b")["b"]
    xp.settle(xr)
    xp.composition(xp.step('items = [thing("a", {size = 2})]'), xp.step("items = []"))
    xp.gone(b)
    xp.settle(xr)
    assert [line["resource"] for line in server.events("resource dropped") if line["xr-name"] == xp.ns] == ["b"]


def test_the_manual_steps_for_a_plain_object(xp):
    source = 'items = [thing("a", {}, {}, "Thing", {name = "kept"})] if oxr.spec.has else []'
    xr = xp.xr(composition := xp.composition(source), has=True)
    kept = xp.composed(xr, "a")["a"]
    xp.patch(xr, {"metadata": {"annotations": {"crossplane.io/paused": "true"}}})
    xp.when(xr, lambda now: condition(now, "Synced").get("reason") == "ReconcilePaused")
    xp.patch(kept, {"metadata": {"ownerReferences": None}})
    xp.patch(xr, {"metadata": {"annotations": {"crossplane.io/paused": None}}, "spec": {"has": False}})
    assert (holds(xp.settle(xr), "Synced"), xp.resources(xr)) == (True, {})
    other = xp.xr(composition, "other", has=True)
    taken = xp.when(kept, lambda now: now["metadata"].get("ownerReferences"))["metadata"]
    assert (taken["uid"], taken["ownerReferences"][0]["uid"]) == (kept["metadata"]["uid"], other["metadata"]["uid"])
