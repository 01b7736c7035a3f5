"""A database changes hands, and the cloud sees nothing of it."""

import random

import pytest

from function.objects.kubernetes import Ref, controller_of
from tests.compose.handover.platform import Shop, step
from tests.compose.handover.scenarios import DOWN, MOVES, UP
from tests.real_crossplane.harness.provider import external_name, should_delete

each_move = pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
PATCH_ALL = step(
    """items = [{
        metadata.annotations = {"krm.kcl.dev/select" = "kind == 'Database' || kind == 'XPart'"}
        metadata.labels.team = "data"
}]""",
    target="PatchDesired",
)


def owner(shop):
    """Return who has the one database, once all is as it would be without a move."""
    (database,) = shop.databases
    assert (shop.cloud.log, shop.cloud.rivalries) == (["create db-1"], set())
    assert (shop.is_ready, external_name(database), should_delete(database)) == (True, "db-1", True)
    assert all(shop.condition("Adopted", *path).get("status") in (None, "True") for path in shop.simulation.xrs())
    return controller_of(database)["kind"], Ref.of(database).group


def without_annotation(items):
    return items.replace(f", {DOWN}", "").replace(f", {UP}", "").replace(', {"moved-from" = "db"}', "")


@each_move
@pytest.mark.parametrize("later", [(), (PATCH_ALL,)], ids=["one step", "a later step"])
def test_it_moves_and_the_annotation_can_go(function, move, later):
    shop = Shop(function, move.before, move.after, without_annotation(move.after), later=later)
    assert owner(shop.go(1)) == move.owner
    assert ("named" in move.after) == (Ref.of(shop.databases[0]).name == "fixed")
    assert owner(shop.go(2)) == move.owner
    assert owner(shop.go(1)) == move.owner
    shop.go(3)
    assert shop.cloud.log == ["create db-1", "delete db-1"]


@each_move
def test_a_new_xr_just_creates_it(function, move):
    assert owner(Shop(function, move.after)) == move.owner


@each_move
def test_the_controllers_may_run_in_any_order_and_the_edit_may_be_undone_at_any_stage(function, move):
    for seed in range(1, 12, 2):
        shop, choose = Shop(function, move.before, move.after), random.Random(seed).choice
        first = owner(shop)
        shop.edit(1)
        for _ in range(3 * seed):
            if xr := choose([None, *shop.simulation.xrs().values()]):
                shop.simulation.reconcile(only=xr)
            else:
                shop.provide()
            shop.cloud.watch(shop.databases)
        if move.undoes:
            assert owner(shop.go(0)) == first, seed
        assert owner(shop.go(1)) == move.owner, seed


def test_a_protected_resource_can_move(function):
    move = MOVES["down"]
    assert owner(Shop(function, move.before, move.after, protect=["db"]).go(1)) == move.owner


def test_a_mistaken_key_in_the_nested_xr_creates_and_deletes_nothing(function):
    shop = Shop(function, 'database("db")', 'part("database", {"moved-from" = "db as instanse"})', MOVES["down"].after)
    shop.go(1)
    assert (shop.cloud.log, [should_delete(each) for each in shop.databases]) == (["create db-1"], [True])
    assert 'the parent XR hands over "instanse", which no item has' in shop.condition("Adopted", "data")["message"]
    assert owner(shop.go(2)) == MOVES["down"].owner


def test_the_old_one_stays_in_charge_while_the_new_one_finds_nothing(function):
    shop = Shop(function, *MOVES["to a successor"][:2])
    found, shop.cloud.reconcile = (
        shop.cloud.reconcile,
        lambda obj: obj if obj["metadata"].get("namespace") else found(obj),
    )
    shop.go(1)
    assert sorted(map(should_delete, shop.databases)) == [False, True]
    assert shop.condition("Adopted")["message"] == 'db (Database): it only observes until "db-1" is found'


@pytest.mark.parametrize(
    "before, after, problem",
    [
        ('thing("db", {}, {}, "Thing", _place)', f'part("database", {DOWN})', "is not a managed resource"),
        ('database("db")', f'database("db"), part("database", {DOWN})', '"db" is still desired'),
        ('database("db")', 'part("database", {"moved-from" = "db"})', '"db as ITS-KEY-THERE"'),
        ('database("db")', f'database("other", {DOWN})', "into a nested XR, which this is not"),
        ('database("db"), part("database")', f'part("database", {DOWN})', "exist side by side"),
        ('database("db"), part("database")', f'database("db", {UP})', "exist side by side"),
        ('part("database")', 'database("db", {"moved-from" = "data/instanse"})', 'did you mean "instance"?'),
        ('part("database")', f'called(database("db", {UP}), "other")', 'takes over from has "db-1"'),
        ('legacy("db")', 'database("db")', "to keep its external resource, add krm.kcl.dev/moved-from: db"),
        ('legacy("db")', 'called(database("db", {abandon = "Database"}), "db-1")', "could both delete"),
    ],
)
def test_what_is_refused_changes_nothing(function, before, after, problem):
    shop = Shop(function, before, after)
    databases, log = shop.databases, list(shop.cloud.log)
    assert problem in shop.go(1).failure
    assert (shop.databases, shop.cloud.log) == (databases, log)
