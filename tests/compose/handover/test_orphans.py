import pytest

from function.objects.policies import orphaning
from tests.compose.handover.platform import Shop, step
from tests.compose.steps import failure, thing
from tests.compose.steps import step as run
from tests.real_crossplane.harness.provider import Cloud, should_delete

both_kinds = pytest.mark.parametrize("made", ["database", "legacy"])
ORPHAN = '{"on-removal" = "orphan"}'


@both_kinds
def test_the_external_resource_outlives_its_item_and_its_xr(function, made):
    shop = Shop(function, f'{made}("a", {ORPHAN}), {made}("b", {ORPHAN})', f'{made}("b", {ORPHAN})').go(1)
    assert (len(shop.databases), shop.is_ready) == (1, True)
    shop.simulation.delete(shop.simulation.root)
    assert (shop.settle().databases, sorted(shop.cloud.databases)) == ([], ["db-1", "db-2"])


@both_kinds
def test_without_the_annotation_it_is_deleted_again(function, made):
    assert Shop(function, f'{made}("db", {ORPHAN})', f'{made}("db")').go(1).go(2).cloud.databases == {}


@pytest.mark.parametrize("live", [{"deletionPolicy": "Delete"}, {}], ids=["cluster-scoped", "namespaced"])
def test_a_listed_resource_is_dropped_only_once_its_live_object_cannot_delete(live):
    db = thing("db", {"spec": {"forProvider": {"size": 1}, "managementPolicies": ["*"]} | live})
    spec = {"orphan": ["d*"], "protect": ["db"]}
    kept = run([], spec, observed={"db": db})["resources"]["db"]
    assert (should_delete(kept), kept["spec"]["forProvider"]) == (False, {"size": 1})
    assert not run([], spec, observed={"db": kept}).get("resources")


@both_kinds
def test_a_later_step_does_not_drop_a_listed_resource_early(function, made):
    shop = Shop(
        function, f'{made}("db")', later=[step("items = []", orphan=["db"]), step("items = []", protect=["db"])]
    )
    assert (shop.go(1).databases, shop.cloud.log, shop.is_ready) == ([], ["create db-1"], True)


@pytest.mark.parametrize("has_deletion_policy", [True, False])
@pytest.mark.parametrize(
    "policies",
    ["*", "Observe", "Observe Delete", "Observe Create Delete", "Observe Create Update Delete", "Observe Update"],
)
def test_only_the_right_to_delete_goes_and_the_provider_takes_the_result(policies, has_deletion_policy):
    spec = {"managementPolicies": policies.split(), "forProvider": {}}
    spec |= orphaning(policies.split(), has_deletion_policy=has_deletion_policy)
    obj = {"metadata": {"annotations": {"crossplane.io/external-name": "db"}}, "spec": spec}
    assert not should_delete(obj)
    assert Cloud(db={}).reconcile(obj)["status"]["conditions"][0]["status"] == "True"
    assert policies == "*" or spec["managementPolicies"] == policies.replace(" Delete", "").split()


def test_a_replacement_that_comes_with_the_annotation_leaves_the_old_one(function):
    notes = '{"on-removal" = "orphan", "replace-on" = "spec.forProvider.size"}'
    shop = Shop(function, 'database("db")', f'database("db", {notes}, _place, 2)').go(1)
    assert (shop.cloud.log, len(shop.databases), shop.is_ready) == (["create db-1", "create db-2"], 1, True)


@pytest.mark.parametrize("like", ["", "0.12.1"])
def test_a_plain_object_is_refused(like):
    assert "Thing.test is not a managed resource" in failure([thing("a", on_removal="orphan")], like=like)
    assert 'spec.orphan: resource "a": ' in failure([], {"orphan": ["a"]}, observed={"a": thing("a")}, like=like)


def test_a_mistake_is_fatal():
    assert 'must be orphan or delete, not "keep"' in failure([thing("a", on_removal="keep")])
    assert "did you mean krm.kcl.dev/on-removal?" in failure([thing("a", orphan="true")])
