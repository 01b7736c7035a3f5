import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from function.compose.aliases import program_key
from function.objects.kubernetes import meta
from tests.compose.lifecycle.cluster import Cluster
from tests.compose.steps import THING, notes, table, thing

FAILING = [{"apiVersion": "meta.krm.kcl.dev/v1alpha1", "kind": "Unknown"}]


def keyed(key, body=None, **annotations):
    """An item whose name Crossplane chooses."""
    return THING | {"metadata": {"annotations": notes(composition_resource_name=key, **annotations)}} | (body or {})


def having(*items):
    cluster = Cluster()
    cluster.settle((list(items), {"autoReady": True}))
    cluster.log.clear()
    return cluster


def test_the_object_keeps_its_key_and_name_and_says_what_programs_call_it():
    cluster = having(thing("old"))
    round_ = cluster.reconcile([thing("new", {"spec": {"size": 2}}, moved_from="old")])
    assert (cluster.log, list(round_.resources)) == ([], ["old"])
    assert cluster.living()["old"]["spec"] == {"size": 2}
    assert program_key("old", cluster.living()["old"]) == "new"


def test_a_new_xr_just_uses_the_new_key():
    assert Cluster().reconcile([thing("new", moved_from="old")]).asked == {"new": thing("new")}


def test_programs_dependents_and_later_steps_see_the_new_key():
    def first(req):
        app = thing("app", {"spec": {"seen": sorted(req.observed.resources)}}, depends_on="new")
        return [thing("new", moved_from="old"), app]

    patch = ([thing("new", {"spec": {"patched": True}})], {"target": "PatchDesired", "autoReady": True})
    round_ = having(thing("old")).reconcile(first, patch)
    assert {key: each["spec"] for key, each in round_.asked.items()} == {
        "app": {"seen": ["new"]},
        "old": {"patched": True},
    }
    assert round_.unready == ("app",)


def test_a_later_step_can_move_what_an_earlier_one_composes():
    cluster = having(thing("old"))
    for _ in range(2):
        cluster.reconcile([thing("new")], ([thing("new", moved_from="old")], {"target": "PatchDesired"}))
    assert cluster.log == []


def test_a_usage_survives_the_move():
    spec = {"usages": True, "autoReady": True}
    cluster = Cluster()
    cluster.settle(([thing("app", depends_on="old"), thing("old")], spec))
    cluster.log.clear()
    cluster.settle(([thing("app", depends_on="new"), thing("new", moved_from="old")], spec))
    assert cluster.log == []


@pytest.mark.parametrize("protected", ["old", "new"])
def test_protect_follows_either_key(protected):
    cluster, spec = having(thing("old")), {"protect": [protected]}
    cluster.reconcile(([thing("new", moved_from="old")], spec))
    assert '"new" would be deleted' in cluster.failure(([], spec))


def test_dropping_a_moved_item_deletes_it():
    cluster = having(thing("old"))
    cluster.reconcile([thing("new", moved_from="old")])
    cluster.reconcile([])
    assert cluster.log == ["delete old"]


def test_a_copy_of_the_annotations_moves_nothing():
    cluster = having(thing("old"))
    cluster.reconcile([thing("new", moved_from="old")])
    copy = THING | {"metadata": {"name": "copy", "annotations": cluster.living()["old"]["metadata"]["annotations"]}}
    for _ in range(2):
        cluster.reconcile([thing("new"), copy])
    assert cluster.log == ["create copy"]


@pytest.mark.parametrize("value", ["older, old", ["older", "old"], '["older", "old"]', "[older, old]"])
def test_several_former_keys(value):
    assert list(having(thing("old")).reconcile([thing("new", moved_from=value)]).resources) == ["old"]


@table(
    "existing, items, message",
    {
        "still desired": (["old"], [thing("new", moved_from="old"), thing("old")], '"old" is still desired'),
        "swapped": (["a", "b"], [thing("a", moved_from="b"), thing("b", moved_from="a")], "is still desired"),
        "claimed twice": (["old"], [thing(key, moved_from="old") for key in "ab"], '"a" is moved from "old" too'),
        "both exist": (["old", "new"], [thing("new", moved_from="old")], '"old" and "new" exist side by side'),
        "another kind": (["old"], [thing("new", {"kind": "Other"}, moved_from="old")], "cannot take the place"),
        "not text": (["old"], [thing("new", moved_from=1)], "must be a string, not a number"),
    },
)
def test_a_move_that_would_lose_something_is_fatal(existing, items, message):
    assert message in having(*map(thing, existing)).failure(items)


def test_the_first_key_stays_taken():
    cluster = having(thing("old"))
    cluster.reconcile([thing("new", moved_from="old")])
    assert 'Crossplane has "new" under this key' in cluster.failure([thing("new"), thing("old")])


ACTIONS = ["rename", "forget the former keys", "roll back", "fatal", "reconcile"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.sampled_from([None, 0, 1, 2])), max_size=10), st.booleans())
def test_no_failure_or_restart_loses_a_moved_resource(history, two_steps):
    cluster = having(keyed("k0"), thing("app"))
    uids = {name: meta(each, "uid") for name, each in cluster.living().items()}
    key, former, applied = "k0", [], True

    def steps():
        def app(req):
            return [thing("app", {"spec": {"sees": key in req.observed.resources}}, depends_on=key)]

        item, spec = keyed(key, moved_from=former), {"autoReady": True, "protect": ["*"]}
        return [[item], (app, spec)] if two_steps else [(lambda req: [item, *app(req)], spec)]

    for number, (action, stop_after) in enumerate(history, 1):
        if action == "rename":
            key, former, applied = f"k{number}", [*former, key], False
        elif action == "forget the former keys" and applied:
            former = []
        elif action == "roll back":
            key, former, applied = "k0", [], False
            cluster.reconcile(*steps())
        if action == "fatal":
            cluster.failure(*steps(), FAILING)
        else:
            assert cluster.reconcile(*steps(), stop_after=stop_after).asked["app"]["spec"] == {"sees": True}
            applied |= stop_after is None
    cluster.settle(*steps())
    assert (cluster.log, {name: meta(each, "uid") for name, each in cluster.living().items()}) == ([], uids)
