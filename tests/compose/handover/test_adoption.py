import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.compose.handover.differences import differences
from tests.compose.handover.platform import Shop, composition, step
from tests.compose.steps import failure, table, thing
from tests.files import write
from tests.real_crossplane.harness.kinds import API
from tests.real_crossplane.harness.provider import Cloud, should_delete

both_kinds = pytest.mark.parametrize("place", ["_place", "{}"], ids=["namespaced", "cluster-scoped"])


def adopting(name, place="_place", size=1, mode="true"):
    return f'called(database("db", {{adopt = "{mode}"}}, {place}, {size}), "{name}")'


def cloud():
    return Cloud(old={"size": 1, "owner": "shop"})


@both_kinds
def test_a_wrong_name_creates_nothing_and_the_right_one_takes_over(function, place):
    app = ', thing("app", {}, {"depends-on" = "db", ready = "True"}, "Thing", _place)'
    shop = Shop(function, adopting("odl", place) + app, adopting("old", place) + app, cloud=cloud())
    assert (shop.is_ready, list(shop.simulation.composed())) == (False, ["db"])
    assert shop.condition("Adopted")["message"] == (
        'db (Database): it only observes until "odl" is found: observe failed: external resource does not exist'
    )
    assert (shop.go(1).is_ready, shop.condition("Adopted")["status"], shop.cloud.log) == (True, "True", [])
    assert shop.go(2).cloud.log == ["delete old"]


@both_kinds
def test_a_difference_is_told_and_changes_nothing_until_it_is_accepted(function, place):
    shop = Shop(function, adopting("old", place, 2), adopting("old", place, 2, "overwrite"), cloud=cloud())
    assert "it differs: size is 1 and would become 2" in shop.condition("Adopted")["message"]
    assert (shop.is_ready, shop.cloud.log, should_delete(shop.databases[0])) == (False, [], False)
    assert (shop.go(1).is_ready, shop.cloud.log) == (True, ["update old"])


def test_a_find_under_the_last_name_does_not_count_for_the_next(function):
    shop = Shop(function, adopting("old", size=2), adopting("odl", mode="overwrite"), cloud=cloud())
    shop.edit(1)
    for _ in range(4):  # The provider is slow.
        shop.simulation.reconcile()
    assert (shop.settle().is_ready, shop.cloud.log) == (False, [])


def test_a_later_patch_cannot_make_it_create(function):
    patch = step('items = [{metadata.name = "db", spec.managementPolicies = ["*"]}]', target="PatchDesired")
    shop = Shop(function, adopting("odl"), adopting("old"), later=[patch], cloud=cloud())
    assert (shop.is_ready, shop.cloud.log) == (False, [])


def test_a_resource_that_manages_another_is_not_turned_away_from_it(function):
    shop = Shop(function, 'database("db")', adopting("db-1"), adopting("old"), cloud=cloud())
    assert shop.go(1).is_ready
    assert "it already manages external name db-1" in shop.go(2).failure


def test_what_another_resource_of_the_xr_could_delete_is_refused_unless_that_is_orphaned(function):
    versions = 'legacy("first")', adopting("db-1")
    assert "use krm.kcl.dev/moved-from: first instead" in Shop(function, *versions).go(1).failure
    shop = Shop(function, *versions, orphan=["first"]).go(1)
    assert (shop.is_ready, shop.cloud.log, shop.cloud.rivalries) == (True, ["create db-1"], set())


def test_the_made_up_providers_of_the_tools_let_an_adoption_finish(here):
    xr = {
        "apiVersion": API,
        "kind": "XPlatform",
        "metadata": {"name": "shop", "labels": {"crossplane.io/composite": "shop"}},
    }
    files = (
        write("xr.yaml", xr),
        write("composition.yaml", composition("XPlatform", step(f"items = [{adopting('old')}]"))),
    )
    done = CliRunner().invoke(cli, ["render", *map(str, files), "--settle"], catch_exceptions=False)
    assert '"stage": "done"' in done.stdout


@table(
    "item, problem",
    {
        "no name": (
            thing("a", {"spec": {"forProvider": {}}}, adopt=True),
            "needs the annotation crossplane.io/external",
        ),
        "a name as its value": (thing("a", adopt="vpc-1"), "the name goes in crossplane.io/external-name"),
        "a plain object": (thing("a", adopt="true"), "is not a managed resource"),
    },
)
def test_what_is_refused(item, problem):
    assert problem in failure([item])


@table(
    "wanted, reported, told",
    {
        "equal": ({"a": 1, "disk": "1024Mi", "off": False}, {"a": 1.0, "disk": "1Gi", "id": "x"}, []),
        "references and the region": ({"region": "eu", "vpcIdRef": {"name": "a"}}, {}, []),
        "a set": ({"zones": ["a", "b"]}, {"zones": ["b", "a"]}, []),
        "unreported": ({"a": {"b": 1}}, {}, ["a.b is not reported and would become 1"]),
        "in a list": ({"r": [{"port": 1}]}, {"r": [{"port": 2, "id": 3}]}, ["r[0].port is 2 and would become 1"]),
        "a tag that goes": (
            {"tags": {"a": "1"}},
            {"tags": {"a": "1", "b": "2", "crossplane-name": "x"}},
            ['tags.b is "2" and would be removed'],
        ),
        "a secret": ({"password": "hunter22"}, {"password": "hunter33"}, ['password is "***" and would become "***"']),
    },
)
def test_the_differences(wanted, reported, told):
    assert differences({"spec": {"forProvider": wanted}}, {"status": {"atProvider": reported}}) == told
