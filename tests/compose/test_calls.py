"""Checks that rest on required resources, when Crossplane seeds the first call from the last reconcile."""

import pytest

from tests.compose.lifecycle.cluster import Cluster
from tests.compose.steps import instruction, thing

PROTECT = {"protect": ["db"]}
SETTINGS = {"apiVersion": "test/v1", "kind": "Settings"}
WAYS = {
    "by name": ("RequiredResources", "required_resources", lambda name: {"name": name}),
    "by label": ("RequiredResources", "required_resources", lambda name: {"matchLabels": {"is": name}}),
    "extra by name": ("ExtraResources", "extra_resources", lambda name: {"matchName": name}),
}


def settings(name, **more):
    return SETTINGS | {"metadata": {"name": name, "labels": {"is": name}}} | more


def program(way, name, then=lambda found: [thing("db")], always=()):
    """It composes only once it has found the settings that it now asks for."""
    kind, field, selector = way

    def items(req):
        answers = getattr(req, field)
        found = [each.resource for each in answers["it"].items] if "it" in answers else []
        right = [each for each in found if each["metadata"]["name"] == name]
        ask = instruction(kind, requirements={"it": SETTINGS | selector(name)})
        return [ask, *always, *(then(right[0]) if right else ())]

    return items


ways = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


@ways
@pytest.mark.parametrize("old_exists", [True, False])
def test_an_answer_to_the_old_selector_does_not_fail_protect(way, old_exists):
    cluster = Cluster(settings("old"), settings("new"))
    cluster.reconcile((program(way, "old"), PROTECT))
    if not old_exists:
        del cluster.objects[next(iter(cluster.objects))]
    round_ = cluster.reconcile((program(way, "new"), PROTECT))
    assert (list(round_.resources), round_.context) == (["db"], {})


@ways
def test_protect_holds_when_the_seed_is_all_there_is(way):
    cluster = Cluster(settings("old"))
    cluster.reconcile((program(way, "old"), PROTECT))
    del cluster.objects[next(iter(cluster.objects))]
    assert '"db" would be deleted' in cluster.failure((program(way, "old"), PROTECT))


@ways
@pytest.mark.parametrize("item", [thing("app", depends_on="db"), thing("app", {"kind": "Deployment"}, restart_on="db")])
def test_an_unknown_key_is_judged_on_the_real_answer(way, item):
    cluster = Cluster(settings("old"), settings("new"))
    for name in ("old", "new"):
        assert "db" in cluster.reconcile(program(way, name, always=[item])).resources
    assert "no desired resource has the key" in cluster.failure(program(way, "none", always=[item]))


def test_a_requirement_that_follows_from_an_answer_is_waited_for():
    def second(_found):
        return [instruction("RequiredResources", requirements={"more": SETTINGS | {"name": "b"}})]

    def items(req):
        return program(WAYS["by label"], "a", second)(req) + [thing("db")] * ("more" in req.required_resources)

    cluster = Cluster(settings("a"), settings("b"))
    cluster.reconcile([thing("db")])
    assert list(cluster.reconcile((items, PROTECT)).resources) == ["db"]


def test_protect_holds_where_crossplane_is_too_old_to_answer():
    cluster = Cluster(settings("a"), silent=True)
    cluster.reconcile([thing("db")])
    assert '"db" would be deleted' in cluster.failure((program(WAYS["by name"], "a"), PROTECT))


@pytest.mark.parametrize("way", ["by name", "by label"])
def test_a_steady_xr_takes_one_call(way):
    cluster, steps = Cluster(settings("a")), (program(WAYS[way], "a"), PROTECT)
    cluster.reconcile(steps)
    cluster.calls = 0
    cluster.reconcile(steps)
    assert cluster.calls == 1
