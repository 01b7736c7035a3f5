import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cases import XR_TYPE
from tests.compose.steps import HEALTHY, NEEDS_VPC, UNHEALTHY, VPC_REQUIREMENT, failure, step, table, thing

HELD = "krm.kcl.dev/held-back"
APP = thing("app", depends_on="db")
CLEAR = ["DependenciesReady TRUE NothingHeldBack"]
ANSWERED = {"requiredResources": {"vpc": {}}}


def holding(keys, message, *created):
    answer = {"xrReady": False, "context": {HELD: keys}}
    if message:
        answer["conditions"] = [f"DependenciesReady FALSE Waiting {message}"]
    return answer | ({"resources": {key: thing(key) for key in created}} if created else {})


def test_what_waits_is_reported():
    items = [thing("web", depends_on=" db,app, db,"), APP, thing("db"), thing("xr", XR_TYPE, ready="True")]
    want = holding(["app", "web"], "app waits for db; web waits for app, db", "db")
    assert step(items) == want | {"xr": {"status": {}}}


@table(
    "db, spec, observed, created",
    {
        "not observed": (thing("db"), {}, {}, False),
        "unhealthy": (thing("db"), {}, {"db": UNHEALTHY}, False),
        "healthy": (thing("db"), {}, {"db": HEALTHY}, True),
        "said to be ready": (thing("db", ready="True"), {}, {}, True),
        "said not to be": (thing("db", ready="False"), {}, {"db": HEALTHY}, False),
        "by ready-when": (thing("db", ready_when="status"), {}, {"db": UNHEALTHY}, True),
        "not by ready-when": (thing("db", ready_when="spec"), {"autoReady": True}, {"db": HEALTHY}, False),
        "the dependent exists": (thing("db"), {}, {"app": {}}, True),
    },
)
def test_when_a_dependent_is_created(db, spec, observed, created):
    answer = step([APP, db], spec, observed=observed)
    assert ("app" in answer["resources"], answer["conditions"] == CLEAR) == (created, created)


def test_a_resource_that_is_held_back_is_not_ready_whatever_it_says():
    items = [APP, thing("db", depends_on="net", ready="True"), thing("net")]
    assert step(items) == holding(["app", "db"], "app waits for db; db waits for net", "net")


def test_an_earlier_step_may_hold_the_dependency():
    assert step([APP], desired={"db": thing("db")}, ready={"db": True})["conditions"] == CLEAR


def test_a_patch_can_hold_back_a_resource_of_an_earlier_step():
    desired = {key: thing(key) for key in ("app", "db")}
    answer = step([APP], {"target": "PatchDesired"}, desired=desired, ready={"app": True})
    assert answer == holding(["app"], "app waits for db", "db")


@table(
    "items, spec, answer",
    {
        "waits for it": ([APP], {}, holding(["app", "db"], "app waits for db; db is held back by an earlier step")),
        "does not report all clear": (
            [thing("app", depends_on="")],
            {},
            holding(["db"], "db is held back by an earlier step", "app"),
        ),
        "skips a patch": ([thing("db")], {"target": "PatchDesired"}, holding(["db"], None)),
        "skips an overlay": ([thing("db")], {"target": "Resources"}, holding(["db"], None)),
        "cannot make the XR ready": (
            [thing("a", XR_TYPE, ready="True")],
            {},
            holding(["db"], None) | {"xr": {"status": {}}},
        ),
        "may replace it": ([thing("db")], {}, {"resources": {"db": thing("db")}}),
    },
)
def test_a_later_step(items, spec, answer):
    assert step(items, spec, context={HELD: ["db"]}) == answer


@pytest.mark.parametrize("target", ["Default", "Resources"])
@table(
    "items",
    {
        "still waits": [APP, thing("db")],
        "is released": [APP, thing("db", ready="True")],
        "needs nothing now": [thing("app")],
        "is gone": [],
    },
)
def test_the_call_with_answers_is_not_swayed_by_the_one_before(items, target):
    spec, context = {"target": target}, {HELD: ["other"]}
    first = step([APP, NEEDS_VPC], spec, context=context)
    assert first["context"][HELD] == ["app", "other"]
    again = step([*items, NEEDS_VPC], spec, context=first["context"], **ANSWERED)
    assert again == step(items, spec, context=context) | {"requirements": VPC_REQUIREMENT}


@table(
    "items, message",
    {
        "an unknown key": ([APP, thing("db1")], 'no desired resource has the key "db"; the nearest is "db1"'),
        "still unknown once answered": ([APP, NEEDS_VPC], 'no desired resource has the key "db"'),
        "itself": ([thing("app", depends_on="app")], 'there is a cycle: "app" -> "app"'),
        "a cycle": (
            [APP, thing("db", depends_on="net"), thing("net", depends_on="app")],
            'there is a cycle: "app" -> "db" -> "net" -> "app"',
        ),
    },
)
def test_faults(items, message):
    everything = dict.fromkeys(("app", "db", "net"), HEALTHY)
    got = failure(items, observed=everything, **ANSWERED)
    assert got == f'resource "app": annotation krm.kcl.dev/depends-on: {message}'


def test_a_long_chain_needs_no_recursion_and_gives_a_short_message():
    items = [thing(f"r{n}", depends_on=f"r{n + 1}", ready="True") for n in range(3000)]
    answer = step([*items, thing("r3000")])
    assert list(answer["resources"]) == ["r3000"]
    assert len(answer["context"][HELD]) == 3000
    assert answer["conditions"][0].endswith("; and 2980 more")


@st.composite
def graphs(draw):
    keys = draw(st.permutations("abcdefgh"))[: draw(st.integers(1, 8))]
    return {key: draw(st.sets(st.sampled_from(keys[:index]))) if index else set() for index, key in enumerate(keys)}


@given(graphs(), st.lists(st.sets(st.sampled_from("abcdefgh")), max_size=8), st.integers(0, 8), st.randoms())
def test_any_graph_rolls_out_safely_while_readiness_flaps(graph, flaps, split, random):
    """The resources are spread over a pipeline of two steps."""
    items = [thing(key, depends_on=",".join(sorted(needs))) for key, needs in graph.items()]
    steps = [random.sample(part, len(part)) for part in (items[:split], items[split:])]
    existing = set()
    for unhealthy in [*flaps, *[set()] * len(graph)]:
        observed = {key: UNHEALTHY if key in unhealthy else HEALTHY for key in existing}
        answer = {}
        for part in steps:
            answer = step(part, observed=observed, desired=answer.get("resources", {}), context=answer.get("context"))
        desired = set(answer["resources"])
        assert desired == existing | {key for key, needs in graph.items() if needs <= existing - unhealthy}
        assert answer.get("context", {}).get(HELD, []) == sorted(graph.keys() - desired)
        assert answer.get("xrReady") is (None if desired == graph.keys() else False)
        existing = desired
    assert existing == graph.keys()


def test_a_glob_stands_for_every_other_key_that_matches():
    items = [thing("net-a"), thing("net-b", depends_on="net-a"), thing("net-all", depends_on="net-*")]
    answer = step(items, observed={"net-a": HEALTHY})
    assert answer["conditions"] == ["DependenciesReady FALSE Waiting net-all waits for net-b"]
    assert "net-all" in step(items, observed={"net-a": HEALTHY, "net-b": HEALTHY})["resources"]


def test_a_glob_matches_what_an_earlier_step_holds_back():
    answer = step([thing("app", depends_on="net-?")], context={"krm.kcl.dev/held-back": ["net-a"]})
    assert "resources" not in answer


def test_a_key_that_looks_like_a_glob_is_a_key():
    items = [thing("a[0]"), thing("a0"), thing("app", depends_on="a[0]")]
    assert "app" in step(items, observed={"a[0]": HEALTHY})["resources"]


def test_a_glob_that_matches_nothing_is_fatal():
    assert failure([thing("net-a"), thing("app", depends_on="nte-*")]).endswith(
        'no desired resource has a key like "nte-*"; the nearest is "net-a"'
    )
