import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from function.compose.lifecycle.health import is_healthy
from function.objects.values import dig, merged
from tests.compose.lifecycle.cluster import Cluster, Foreign
from tests.compose.lifecycle.test_moves import FAILING, keyed
from tests.compose.steps import step, table, thing

AUTO = {"autoReady": True}
NAMINGS = {
    "generated": lambda _value: {},
    "by value": lambda value: {"name": f"db-{value}"},
    "one name for all successors": lambda value: {"name": "db-a" if value == "a" else "db-next"},
    "fixed": lambda _value: {"name": "db"},
    "external": lambda _value: {"annotations": {"crossplane.io/external-name": "db"}},
}


def db(value, naming="by value", **annotations):
    item = keyed("db", {"spec": {"fixed": value}}, **{"replace_on": "spec.fixed"} | annotations)
    return merged(item, {"metadata": NAMINGS[naming](value)})


def having(*items, spec=AUTO, **options):
    cluster = Cluster(**options)
    cluster.settle((list(items), spec))
    cluster.log.clear()
    return cluster


def values(cluster):
    return sorted(dig(each, "spec", "fixed") for each in cluster.living().values() if dig(each, "spec", "fixed"))


def test_the_new_one_comes_first_and_dependents_switch_once_it_is_ready():
    def program(value):
        def items(req):
            seen = req.observed.resources["db"].resource["metadata"]["name"]
            return [db(value), thing("app", {"spec": {"uses": seen}})]

        return items, AUTO

    cluster = having(db("a"))
    for _ in range(2):
        round_ = cluster.reconcile(program("b"))
        assert (values(cluster), round_.asked["app"]["spec"], round_.ready) == (["a", "b"], {"uses": "db-a"}, False)
    assert (
        'resource "db" is being replaced: spec.fixed changed; the old one is deleted once' in round_.events[1].message
    )
    cluster.make_ready()
    round_ = cluster.reconcile(program("b"))
    assert (round_.asked["app"]["spec"], round_.ready) == ({"uses": "db-b"}, True)
    assert cluster.log == ["create app", "create db-b", "delete db-a"]


@pytest.mark.parametrize("silent", [False, True])
@pytest.mark.parametrize("naming", ["fixed", "external"])
def test_with_a_fixed_name_the_new_one_waits_until_the_old_one_is_gone(naming, silent):
    cluster, steps = having(db("a", naming), silent=silent), ([db("b", naming)], AUTO)
    for _ in range(3):
        assert not cluster.reconcile(steps).ready
    assert (values(cluster), cluster.refused) == ([], [])
    cluster.settle(steps)
    assert values(cluster) == ["b"]


def test_changing_back_drops_the_new_one():
    cluster = having(db("a"))
    cluster.reconcile([db("b")])
    cluster.settle(([db("a")], AUTO))
    assert cluster.log == ["create db-b", "delete db-b"]


def test_the_new_one_waits_for_its_dependencies():
    cluster, steps = having(db("a")), ([db("b", depends_on="net"), thing("net")], AUTO)
    for _ in range(2):
        cluster.reconcile(steps)
    assert (cluster.log, cluster.refused) == (["create net"], [])
    cluster.settle(steps)
    assert cluster.log == ["create net", "create db-b", "delete db-a"]


def test_ready_when_judges_the_new_one_and_a_constant_ready_does_not():
    cluster = having(db("a"))
    for _ in range(2):
        cluster.reconcile([db("b", ready="True")])
    assert values(cluster) == ["a", "b"]
    cluster.reconcile([db("b", ready_when="metadata.uid")])
    assert values(cluster) == ["b"]


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("same_step", [True, False])
def test_protect_wins(naming, same_step):
    cluster, item, spec = having(db("a", naming)), db("b", naming), {"protect": ["d*"]}
    message = cluster.failure(*([([item], spec)] if same_step else [[item], ([], spec)]))
    assert message.startswith('spec.protect: "db" would be replaced (krm.kcl.dev/replace-on)')


def test_protect_also_stops_a_replacement_that_has_begun():
    cluster = having(db("a"))
    cluster.reconcile([db("b")])
    cluster.make_ready()
    assert "would be replaced" in cluster.failure(([db("b")], {"protect": ["db"]}))


def test_a_change_of_kind_leaves_nothing_behind():
    cluster = having(thing("db", replace_on="kind"))
    round_ = cluster.reconcile([thing("db", {"kind": "Other"}, replace_on="kind")])
    assert [event for event in round_.events if event.severity == "Warning"] == []
    cluster.settle(([thing("db", {"kind": "Other"}, replace_on="kind")], AUTO))
    assert [ref.kind for ref in cluster.objects] == ["Other"]


def test_another_version_is_no_replacement():
    made = step([thing("db", replace_on="apiVersion")])["resources"]["db"]
    newer = thing("db", {"apiVersion": "test/v2"}, replace_on="apiVersion")
    assert step([newer], observed={"db": made}).keys() == {"resources"}


def wrapper(group, kind, for_provider, **metadata):
    body = {"apiVersion": f"{group}.crossplane.io/v1", "kind": kind, "spec": {"forProvider": for_provider}}
    return merged(keyed("it", body, replace_on="spec.forProvider, apiVersion"), {"metadata": metadata})


def job(value, name="job", group="kubernetes", **metadata):
    manifest = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"image": value}}
    return wrapper(group, "Object", {"manifest": manifest}, **metadata)


def chart(value, into="data", group="helm", **metadata):
    return wrapper(group, "Release", {"namespace": into, "chart": {"name": value}}, **metadata)


NAMED_PG = {"annotations": {"crossplane.io/external-name": "pg"}}


@table(
    "old, new, is_shared",
    {
        "an Object": (job("a"), job("b"), True),
        "a namespaced Object": (job("a", group="kubernetes.m"), job("b", group="kubernetes.m"), True),
        "an Object with another name": (job("a"), merged(job("b"), {"metadata": {"name": "other"}}), True),
        "an Object with another target": (job("a", "job-a"), job("b", "job-b"), False),
        "an Object that names its target": (job("a", ""), job("b", ""), False),
        "a Release": (chart("a", **NAMED_PG), chart("b", **NAMED_PG), True),
        "a Release that takes the external name for its own": (chart("a", **NAMED_PG), chart("b", name="pg"), True),
        "a Release in another namespace": (chart("a", **NAMED_PG), chart("a", "other", **NAMED_PG), False),
        "a namespaced Release with a generated name": (chart("a", group="helm.m"), chart("b", group="helm.m"), False),
    },
)
def test_two_wrappers_never_share_a_target(old, new, is_shared):
    cluster = having(old)
    for _ in range(3):
        cluster.reconcile(([new], AUTO))
    assert [line.split()[0] for line in cluster.log] == ["delete" if is_shared else "create"]
    cluster.settle(([new], AUTO))
    assert [each["spec"] for each in cluster.objects.values()] == [new["spec"]]


def test_a_target_goes_to_another_kind_only_if_the_old_one_leaves_it():
    cluster, steps = having(job("a")), ([job("a", group="kubernetes.m")], AUTO)
    assert "would manage the same thing as the old Object.kubernetes.crossplane.io (Job job)" in cluster.failure(steps)
    cluster.settle(([merged(job("a"), {"spec": {"managementPolicies": ["Observe", "Update"]}})], AUTO))
    cluster.settle(steps)
    assert [ref.group for ref in cluster.objects] == ["kubernetes.m.crossplane.io"]


def test_one_external_name_under_another_kind_is_another_thing():
    old, new = (db("a", "external", replace_on="kind") | {"kind": kind} for kind in ("Instance", "Cluster"))
    cluster = having(old)
    cluster.settle(([new], AUTO))
    assert [ref.kind for ref in cluster.objects] == ["Cluster"]


def test_a_moved_resource_can_be_replaced_in_the_same_edit():
    cluster = having(thing("old", {"spec": {"fixed": "a"}}))
    cluster.settle(([db("b", moved_from="old")], AUTO))
    assert cluster.log == ["create db-b", "delete old"]


@table(
    "was, now, replaced",
    {
        "changed": ("a", "b", True),
        "a shorter list": ([1, 2], [1], True),
        "true is not 1": (1, True, True),
        "defaulted": ({"a": 1, "b": 2}, {"a": 1, "c": []}, False),
        "never given back": (None, "a", False),
        "not reported yet": ("a", None, False),
        "empty until reported": ("a", "", False),
        "a quantity as the server writes it": ("1Gi", "1024Mi", False),
        "another quantity": ("1Gi", "2Gi", True),
        "a version": ("5.7", "5.70", True),
    },
)
def test_what_counts_as_a_change_when_the_annotation_is_new(was, now, replaced):
    item, old = thing("a", {"spec": {"x": now}}, replace_on="spec.x"), thing("a", {"spec": {"x": was}})
    assert ("resources" not in step([item], observed={"a": old})) == replaced


@table(
    "first, stored, then, replaced",
    {
        "rewritten by the server": ("EU", "eu", "EU", False),
        "set to what the server chose": (None, {"a": 1, "b": 2}, {"a": 1}, False),
        "set for the first time": (None, None, "eu", True),
        "a key taken out": ({"a": 1, "b": 2}, {"a": 1, "b": 2}, {"a": 1}, True),
    },
)
def test_later_it_goes_by_what_was_applied(first, stored, then, replaced):
    made = step([thing("a", {"spec": {"x": first}}, replace_on="spec.x")])["resources"]["a"]
    answer = step(
        [thing("a", {"spec": {"x": then}}, replace_on="spec.x")], observed={"a": made | {"spec": {"x": stored}}}
    )
    assert ("resources" not in answer) == replaced


def test_a_bad_path_is_fatal_before_there_is_anything_to_replace():
    assert (
        Cluster()
        .failure([db("a", replace_on="spec..x")])
        .startswith('resource "db": annotation krm.kcl.dev/replace-on')
    )


def _app(req):
    return [thing("app", {"spec": {"uses": "db" in req.observed.resources}}, depends_on="db")]


PIPELINES = {
    "one step": lambda item: [([item], AUTO)],
    "a later step patches": lambda item: [
        [item],
        ([thing("db", {"spec": {"x": 1}})], {"target": "PatchDesired"} | AUTO),
    ],
    "a later step asks for it": lambda item: [
        [merged(item, {"metadata": {"annotations": {"krm.kcl.dev/replace-on": None}}})],
        ([thing("db", replace_on="spec.fixed")], {"target": "PatchDesired"} | AUTO),
    ],
    "another function composes it": lambda item: [
        Foreign(db=item),
        ([thing("db", replace_on="spec.fixed")], {"target": "PatchDesired"} | AUTO),
    ],
    "a dependent with a Usage": lambda item: [[item], (_app, {"usages": True} | AUTO)],
}
EVENTS = st.sampled_from(["a", "b", "c", "ready", "ready", "gone", "fatal", "nothing"])
HISTORIES = st.lists(st.tuples(EVENTS, st.sampled_from([None, None, 0, 1, 2, 3])), min_size=4, max_size=14)


@settings(max_examples=60)
@given(st.sampled_from(list(NAMINGS)), st.sampled_from(list(PIPELINES)), HISTORIES)
@example("generated", "a later step asks for it", [(event, None) for event in ("b", "ready", "a", "ready")])
@example("generated", "another function composes it", [("b", None), ("ready", 1), ("c", None)])
def test_no_failure_or_restart_loses_anything(naming, pipeline, history):
    cluster, value = Cluster(), "a"
    cluster.settle(*PIPELINES[pipeline](db(value, naming)))
    for event, stop_after in history:
        value = event if len(event) == 1 else value
        steps = PIPELINES[pipeline](db(value, naming))
        {"ready": cluster.make_ready, "gone": cluster.finish_deletions}.get(event, list)()
        if event == "fatal":
            cluster.failure(*steps, FAILING)
        else:
            cluster.reconcile(*steps, stop_after=stop_after)
        every = [each for each in cluster.objects.values() if dig(each, "spec", "fixed")]
        if naming in ("generated", "by value"):
            assert any(map(is_healthy, every)), "one always serves"
        elif naming in ("fixed", "external"):
            assert len(every) <= 1, "two never manage one thing"
        assert (cluster.refused, cluster.leaked()) == ([], [])
    cluster.settle(*steps)
    assert (values(cluster), cluster.refused, cluster.leaked()) == ([value], [], [])
