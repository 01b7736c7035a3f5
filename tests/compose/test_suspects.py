import pytest

from function.call.caller import Call
from function.fn import Function
from function.settings import Settings
from tests.cases import request, summary
from tests.compose.steps import THING, failure, instruction, step, table, thing


def warnings(items, spec=None, **state):
    return [line.removeprefix("WARNING ") for line in step(items, spec, **state).get("results", [])]


@table(
    "old, advice",
    {
        "kind": ({"kind": "Other"}, "replace-on: kind"),
        "group": ({"apiVersion": "other/v1"}, "replace-on: apiVersion"),
    },
)
def test_another_kind_under_one_key(old, advice):
    [warning] = warnings([thing("a")], observed={"a": thing("a", old)})
    assert "to a Thing.test, so Crossplane forgets the old object and leaves it behind" in warning
    assert warning.endswith(advice)


def test_another_version_is_the_same_object():
    assert warnings([thing("a")], observed={"a": thing("a", {"apiVersion": "test/v2"})}) == []


def test_a_repeated_answer_does_not_hide_another_kind():
    spec, call = {"source": 'items = [{apiVersion = "test/v1", kind = "Thing", metadata.name = "a"}]'}, Call()
    with Function(Settings()) as function:
        for kind in ("Thing", "Thing", "Thing", "Other"):
            answer = summary(function.run(request(spec, observed={"a": thing("a", {"kind": kind})}), call))
            assert ("results" in answer) == (kind == "Other")
    assert call.way == "cached"


@pytest.mark.parametrize("part", ["labels", "annotations"])
@pytest.mark.parametrize("target", ["Default", "PatchDesired"])
def test_metadata_that_is_not_text(part, target):
    item = THING | {"metadata": {"name": "a", part: {"tier": 1, "on": "true", "none": None}}}
    assert warnings([item], {"target": target}, desired={"a": THING}) == [
        f'resource "a": the value of "tier" in metadata.{part} is not a string, '
        f"so Crossplane drops all of its {part}; put it in quotes"
    ]


@pytest.mark.parametrize("ttl", ["0s", "0", "0m0s"])
def test_a_ttl_of_zero(ttl):
    answer = step([], {"ttl": ttl})
    assert answer["ttl"] == "0s"
    assert "it never polls this XR" in answer["results"][0]
    assert warnings([], {"ttl": ttl}, operation=True) == []


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("krm.kcl.dev/depend-on", "depends-on"),
        ("krm.kcl.dev/dependsOn", "depends-on"),
        ("krm.kcl.dev/redy", "ready"),
        ("krm.kcl.dev/Ready", "ready"),
        ("krm.kcl.io/ready", "ready"),
        ("kcl.dev/composition-resource-name", "composition-resource-name"),
        ("krm.klc.dev/ready", "ready"),
        ("krm.kcl.dev/version", None),
        ("example.org/ready", None),
        ("kcl-lang.io/owner", None),
    ],
)
def test_a_mistyped_annotation(name, meant):
    item = THING | {"metadata": {"name": "a", "annotations": {name: "x"}}}
    want = [f'Thing "a": the annotation "{name}" is unknown and has no effect; did you mean krm.kcl.dev/{meant}?']
    assert step([item])["resources"] == {"a": item}
    assert warnings([item]) == (want if meant else [])
    assert warnings([], {"target": "PatchResources", "resources": [{"name": "a", "base": item}]}) == warnings([item])


def test_protect_is_no_annotation():
    [warning] = warnings([thing("a", protect="true")])
    assert warning.endswith("has no effect; did you mean spec.protect?")


def asking(kind, **fields):
    return [instruction(kind, requirements={"nets": THING | fields})]


@pytest.mark.parametrize(
    ("kind", "field", "meant"),
    [
        ("RequiredResources", "matchLabel", "matchLabels"),
        ("RequiredResources", "matchName", "name"),
        ("RequiredResources", "matchname", "name"),
        ("RequiredResources", "labelSelector", "matchLabels"),
        ("ExtraResources", "matchname", "matchName"),
        ("ExtraResources", "name", "matchName"),
    ],
)
def test_a_misspelt_field_does_not_select_everything(kind, field, meant):
    message = f'{kind}: requirement "nets": "{field}" is an unknown field (did you mean {meant}?)'
    assert failure(asking(kind, **{field: "a"})) == f"{message}, so it would select every Thing"
    assert warnings(asking(kind, **{field: "a"}), like="0.12.2") == [f"{message}, so it would select every Thing"]
    assert warnings(asking(kind, **{field: "a"}, matchLabels={"a": "b"})) == [message]


@pytest.mark.parametrize("fields", [{}, {"matchLabels": {}}, {"namespace": "shop"}])
def test_everything_can_be_selected_on_purpose(fields):
    assert list(step(asking("RequiredResources", **fields))) == ["requirements"]


@table(
    "workload, problem",
    {
        "Job": ({"apiVersion": "batch/v1", "kind": "Job"}, "a Job's pod template is immutable"),
        "ReplicaSet": ({"apiVersion": "apps/v1", "kind": "ReplicaSet"}, "a ReplicaSet restarts no pod"),
        "OnDelete": (
            {"apiVersion": "apps/v1", "kind": "DaemonSet", "spec": {"updateStrategy": {"type": "OnDelete"}}},
            "a DaemonSet with the update strategy OnDelete restarts no pod",
        ),
    },
)
def test_restart_on_where_nothing_restarts(workload, problem):
    [warning] = warnings([thing("load", workload, restart_on="config"), thing("config")])
    assert warning.startswith(f'resource "load": annotation krm.kcl.dev/restart-on: {problem}')
    assert warnings([thing("load", workload, restart_on="config", replace_on="spec.template"), thing("config")]) == []
    assert warnings([thing("load", workload, restart_on="config", replace_on="spec.x"), thing("config")]) == [warning]
