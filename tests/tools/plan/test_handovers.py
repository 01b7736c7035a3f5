import json

import pytest

from tests.compose.handover.platform import DEFINITIONS, Shop, composition, step
from tests.compose.handover.scenarios import DOWN, MOVES, PART, UP
from tests.files import thing, write
from tests.tools.plan.planning import run
from tests.tools.plan.platforms import save


@pytest.fixture
def plan(here, function):
    def make(before, after, *more, flags=("--output=json",), **spec):
        shop = Shop(function, before)
        objects = shop.simulation.objects.written()
        edited = write("edited.yaml", composition("XPlatform", step(f"items = [{after}]", **spec)), *more)
        save([*objects, *shop.compositions, *DEFINITIONS, thing("shop", kind="Namespace", api_version="v1")])
        return run(edited, "--fail-on=delete", *flags)

    return make


def effects(done, kind="Database"):
    found = [(xr["kind"], each) for xr in json.loads(done.stdout)["xrs"] for each in xr["effects"]]
    return [(owner, each) for owner, each in found if each["kind"] == kind or each["action"] in ("fail", "unknown")]


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_a_move_is_one_effect(plan, move):
    done = plan(move.before, move.after)
    assert [(owner, each["action"]) for owner, each in effects(done)] == [(move.owner[0], "move")]
    assert done.exit_code == ("part" in move.before and "part" not in move.after)  # Then the nested XR is deleted.


@pytest.mark.parametrize(
    "before, after, advice",
    [
        (
            'database("db")',
            'part("database")',
            'the item "data" the annotation krm.kcl.dev/moved-from: "db as instance"',
        ),
        ('part("database")', 'database("db")', 'that item the annotation krm.kcl.dev/moved-from: "data/instance"'),
        ('legacy("db")', 'database("store")', 'that item the annotation krm.kcl.dev/moved-from: "db"'),
    ],
)
def test_a_move_is_suggested(plan, before, after, advice):
    (lost,) = (each for _, each in effects(plan(before, after)) if each["action"] == "delete")
    assert (lost["fate"], lost["notes"][-1].endswith(advice)) == ("destroyed", True)


def test_none_is_suggested_for_what_is_unlike(plan):
    assert "moved-from" not in plan('database("db", {}, _place, 2)', 'part("database")').stdout


@pytest.mark.parametrize(
    "before, after",
    [
        ('part("database")', f'part("database"), database("db", {UP})'),
        ('database("db"), part("nothing")', f'part("database", {DOWN})'),
    ],
)
def test_both_compositions_at_once_are_a_race(plan, before, after):
    done = plan(before, after, composition("XPart", step(f"{PART}# Edited.")))
    assert (done.exit_code, "apply the parent's Composition first" in done.stdout) == (1, True)


def test_the_words_for_an_orphan_and_an_adoption(plan):
    done = plan('database("db")', 'called(legacy("other", {adopt = "true"}), "x")', flags=(), orphan=["db"])
    labels = [line.split(":")[0] for line in done.stdout.splitlines() if line[:1].isupper()]
    assert labels == ["ORPHAN  1 XR", "ADOPT   1 XR"]
    assert "1 to orphan, 1 to adopt." in done.stdout
