from hashlib import sha256

import pytest

from function.objects.values import merged
from tests.compose.lifecycle.cluster import Cluster
from tests.compose.steps import HEALTHY, THING, failure, instruction, step, table, thing

USAGES = {"usages": True}
ORDERED = {"usages": True, "autoReady": True}
_APP_AND_DB = (("app", {"depends_on": "db-*"}), ("db", {}))
ITEMS = [thing("app", depends_on="db"), thing("db")]


def usage(*, db="db-1", **metadata):
    observed = {"app": thing("app-1"), "db": THING | {"metadata": {"name": db, **metadata}}}
    answer = step(ITEMS, USAGES, observed=observed)
    assert answer["ready"] == {"app-db-usage": True}
    return answer["resources"]["app-db-usage"]


def suffix(base):
    return f"-{sha256(base.encode()).hexdigest()[:6]}-dependency"


@pytest.mark.parametrize(("metadata", "kind"), [({}, "ClusterUsage"), ({"namespace": "shop"}, "Usage")])
def test_a_usage_names_the_observed_resources(metadata, kind):
    assert usage(**metadata) == {
        "apiVersion": "protection.crossplane.io/v1beta1",
        "kind": kind,
        "metadata": {"name": "thing-app-1-thing-db-1" + suffix("thing-app-1-thing-db-1"), **metadata},
        "spec": {
            "by": THING | {"resourceRef": {"name": "app-1"}},
            "of": THING | {"resourceRef": {"name": "db-1"}},
            "reason": "dependency",
            "replayDeletion": False,
        },
    }


@pytest.mark.parametrize(
    ("name", "cut"),
    [("d" * 40, "d" * 27), ("d" * 26 + "-more", "d" * 26), ("d" * 26 + ".more", "d" * 26), ("a:b", "a-b")],
)
def test_names_are_valid(name, cut):
    assert usage(db=name)["metadata"]["name"] == f"thing-app-1-thing-{cut}" + suffix(f"thing-app-1-thing-{name}")


@pytest.mark.parametrize(
    ("app", "spec", "observed"),
    [
        ({}, {}, ["app", "db"]),
        ({}, USAGES, ["db"]),
        ({}, USAGES, ["app"]),
        ({"apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage"}, USAGES, ["app", "db"]),
    ],
)
def test_no_usage(app, spec, observed):
    live = {"app": thing("app", HEALTHY | app), "db": thing("db", HEALTHY)}
    answer = step([ITEMS[0] | app, ITEMS[1]], spec, observed={key: live[key] for key in observed})
    assert sorted(answer["resources"]) == ["app", "db"]


def test_a_usage_never_replaces_a_resource():
    assert failure([*ITEMS, thing("app-db-usage")], USAGES, observed={"app": {}, "db": {}}) == (
        'resource "app": annotation krm.kcl.dev/depends-on: '
        'its Usage of "db" needs the key "app-db-usage", which is taken'
    )


def placed(name, namespace, **annotations):
    kind = {"kind": "Thing" if namespace else "ClusterThing"}
    return merged(thing(name, kind, **annotations), {"metadata": {"namespace": namespace} if namespace else {}})


@table(
    "by, of, kind, namespace, of_namespace",
    {
        "one namespace": ("a", "a", "Usage", "a", None),
        "two namespaces": ("a", "b", "Usage", "a", "b"),
        "a cluster-scoped dependency": ("a", "", "Usage", "a", ""),
        "a cluster-scoped dependent": ("", "b", "Usage", "b", None),
        "both cluster-scoped": ("", "", "ClusterUsage", None, None),
    },
)
def test_a_usage_lies_where_crossplane_can_resolve_both_ends(by, of, kind, namespace, of_namespace):
    round_ = Cluster().settle(([placed("app", by, depends_on="db"), placed("db", of)], ORDERED))
    made = round_.asked["app-db-usage"]
    assert (made["kind"], made["metadata"].get("namespace")) == (kind, namespace)
    assert made["spec"]["of"]["resourceRef"].get("namespace") == of_namespace


def test_a_usage_in_another_place_is_deleted_first():
    """function-sequencer puts a Usage where its dependency is."""
    old = {"apiVersion": "protection.crossplane.io/v1beta1", "kind": "ClusterUsage", "metadata": {"name": "old"}}
    observed = {"app": placed("app", "a"), "db": placed("db", ""), "app-db-usage": old}
    answer = step([placed("app", "a", depends_on="db"), placed("db", "")], USAGES, observed=observed)
    assert sorted(answer["resources"]) == ["app", "db"]


def test_a_live_usage_keeps_whatever_key_it_has():
    items, observed = [placed("app", "a", depends_on="db"), placed("db", "")], {"app": placed("app", "a")}
    observed["db"] = placed("db", "")
    made = step(items, USAGES, observed=observed)["resources"]["app-db-usage"]
    answer = step(items, USAGES, observed=observed | {"app-db-usage-a": made})
    assert sorted(answer["resources"]) == ["app", "app-db-usage-a", "db"]


CHAIN = [placed("web", "a", depends_on="app"), placed("app", "b", depends_on="db"), placed("db", "")]


@table(
    "before, after",
    {
        "dropped": ([(CHAIN, ORDERED)], [([], ORDERED)]),
        "with a later step": ([(CHAIN, ORDERED), []], [([], ORDERED), []]),
        "removed by a later step": (
            [(CHAIN, ORDERED)],
            [(CHAIN, ORDERED), [instruction("Remove", keys=["*b", "app"])]],
        ),
    },
)
def test_what_is_dropped_at_once_is_deleted_in_reverse_order(before, after):
    cluster = Cluster()
    cluster.settle(*before)
    for going in ("web", "app", "db"):
        cluster.log.clear()
        for _ in range(4):
            cluster.reconcile(*after)
        assert [line for line in cluster.log if not line.endswith("-dependency")] == [f"delete {going}"]
        cluster.finish_deletions()
    assert cluster.objects == {}


def test_a_resource_that_waits_for_its_deletion_can_come_back():
    cluster = Cluster()
    cluster.settle((ITEMS, ORDERED))
    cluster.reconcile(([], ORDERED))
    assert "krm.kcl.dev/retained" in cluster.living()["db"]["metadata"]["annotations"]
    cluster.settle(([thing("db")], ORDERED))
    assert "delete db" not in cluster.log
    assert "krm.kcl.dev/retained" not in cluster.living()["db"]["metadata"]["annotations"]


REFUSED = {"metadata": {"annotations": {"usage.crossplane.io/deletion-attempt-with-policy": "Background"}}}


def with_a_replaying_usage(*, refused):
    """Return a cluster whose Usage replays deletions, as one that function-sequencer or an earlier release made."""
    cluster = Cluster()
    cluster.settle((ITEMS, ORDERED))
    changes = {"ClusterUsage": {"spec": {"replayDeletion": True}}, "Thing": REFUSED if refused else {}}
    cluster.objects = {ref: merged(each, changes[ref.kind]) for ref, each in cluster.objects.items()}
    return cluster


@table(
    "steps, refused",
    {
        "the dependent is dropped": ([([thing("db")], ORDERED)], True),
        "depends-on is dropped": ([([thing("db"), thing("app")], ORDERED)], True),
        "no deletion is on record yet": ([([thing("db"), thing("app")], ORDERED)], False),
        "usages is turned off": ([(ITEMS, {"autoReady": True})], True),
        "with a later step": ([[thing("db"), thing("app")], ([], {"autoReady": True})], True),
        "the dependent is removed by a later step": ([(ITEMS, ORDERED), [instruction("Remove", keys=["app"])]], False),
    },
)
def test_a_usage_stops_replaying_before_it_is_deleted(steps, refused):
    cluster = with_a_replaying_usage(refused=refused)
    cluster.reconcile(*steps)
    assert [each["spec"]["replayDeletion"] for each in cluster.living("ClusterUsage").values()] == [False]
    cluster.settle(*steps)
    assert not cluster.living("ClusterUsage")
    assert "delete db" not in cluster.log


def test_a_usage_that_a_later_function_may_desire_is_left_alone():
    cluster = with_a_replaying_usage(refused=False)
    observed = {"db": cluster.living()["db"], "usage": next(iter(cluster.living("ClusterUsage").values()))}
    assert step([thing("db")], observed=observed)["resources"].keys() == {"db"}


@pytest.mark.parametrize(("count", "said"), [(120, "would make 14400 Usages"), (510, "more than 250000 dependencies")])
def test_too_many_dependencies_are_refused_before_anything_is_built(count, said):
    items = [thing(f"{part}-{n}", **extra) for n in range(count) for part, extra in _APP_AND_DB]
    observed = {each["metadata"]["name"]: thing(each["metadata"]["name"]) for each in items}
    assert said in failure(items, USAGES, observed=observed)
