import pytest

from function.fn import Function
from function.objects.values import merged
from function.settings import Settings
from tests.cases import XR_TYPE, request, summary
from tests.compose.steps import NEEDS_VPC, THING, VPC_REQUIREMENT, failure, instruction, notes, step, table, thing


def warnings(items, spec=None, **state):
    return [line.removeprefix("WARNING ") for line in step(items, spec, **state).get("results", [])]


def mistake(items, spec=None, **state):
    """Return the fatal message, which under `--like` is the one Warning."""
    message = failure(items, spec, **state)
    assert warnings(items, spec, like="0.12.2", **state) == [message]
    return message


@table(
    "old, advice",
    {
        "kind": ({"kind": "Other"}, "replace-on: kind; to leave it, add krm.kcl.dev/abandon: Other.test"),
        "group": (
            {"apiVersion": "other/v1"},
            "replace-on: apiVersion; to leave it, add krm.kcl.dev/abandon: Thing.other",
        ),
    },
)
def test_another_kind_under_one_key(old, advice):
    message = mistake([thing("a")], observed={"a": thing("a", old)})
    assert "to a Thing.test, so Crossplane forgets the old object and leaves it behind" in message
    assert message.endswith(advice)


@pytest.mark.parametrize("kinds", ["Other", "Other.test", "First, Other.test", ["Other"]])
def test_the_old_object_can_be_abandoned(kinds):
    item = thing("a", abandon=kinds)
    assert step([item], observed={"a": thing("a", {"kind": "Other"})}) == {"resources": {"a": thing("a")}}
    assert "from a Third.test" in failure([item], observed={"a": thing("a", {"kind": "Third"})})


def test_another_version_is_the_same_object():
    assert warnings([thing("a")], observed={"a": thing("a", {"apiVersion": "test/v2"})}) == []


def test_a_repeated_answer_does_not_hide_another_kind():
    spec = {"source": 'items = [{apiVersion = "test/v1", kind = "Thing", metadata.name = "a"}]'}
    with Function(Settings()) as function:
        for kind in ("Thing", "Thing", "Thing", "Other"):
            outcome = function.run(request(spec, observed={"a": thing("a", {"kind": kind})}))
            assert ("results" in summary(outcome.response)) == (kind == "Other")
    assert outcome.execution.mode == "cached"


@pytest.mark.parametrize("part", ["labels", "annotations"])
@pytest.mark.parametrize("target", ["Default", "PatchDesired"])
def test_metadata_that_is_not_text(part, target):
    item = THING | {"metadata": {"name": "a", part: {"tier": 1, "on": "true", "none": None}}}
    assert mistake([item], {"target": target}, desired={"a": THING}) == (
        f'resource "a": the value of "tier" in metadata.{part} is not a string, '
        f"so Crossplane drops all of its {part}; put it in quotes"
    )


def labelled(labels, **annotations):
    return merged(thing("a", **annotations), {"metadata": {"labels": labels}})


def test_labels_that_are_no_map():
    assert mistake([labelled(["team=a"])]) == 'resource "a": metadata.labels must be a map, not a list'


def test_a_null_label_is_empty_text():
    assert step([labelled({"a": None})]) == {"resources": {"a": labelled({"a": ""})}}
    assert step([labelled({"a": None})], like="0.12.2")["resources"] == {"a": labelled({"a": None})}


def test_what_is_held_back_is_checked_too():
    assert '"port"' in failure([labelled({"port": 80}, depends_on="b"), thing("b")])


def test_quoting_an_annotation_comes_with_what_keeps_the_live_resource():
    def named(external_name, **more):
        return merged(thing("a"), {"metadata": {"annotations": {"crossplane.io/external-name": external_name} | more}})

    message = mistake([named("prod", wave=1, **notes(composition_resource_name="db"))], observed={"a": named("a")})
    assert 'That hid its key "db" too, so also add krm.kcl.dev/moved-from: "a"' in message
    assert 'Also set crossplane.io/external-name to the live one\'s, "a"' in message
    mended = named("a", wave="1", **notes(composition_resource_name="db", moved_from="a"))
    assert step([mended], observed={"a": named("a")})["resources"].keys() == {"a"}


@pytest.mark.parametrize("target", ["Default", "Resources"])
@table(
    "metadata, advice",
    {
        "no name": ({"generateName": "a-"}, "give it a metadata.name or"),
        "a null key": ({"name": "a", "annotations": notes(composition_resource_name=None)}, "-name a value"),
    },
)
def test_an_item_with_no_key(metadata, advice, target):
    items = [THING | {"metadata": metadata}]
    assert advice in mistake(items, {"target": target})
    assert step(items, {"target": target}, like="0.12.2")["resources"].keys() == {""}


def test_a_mistake_waits_for_the_answers_that_the_program_lacks():
    items = [THING, THING, labelled({"vpc": {}}), NEEDS_VPC]
    assert step(items)["requirements"] == VPC_REQUIREMENT
    message = failure(items, requiredResources={"vpc": {"items": [{"resource": thing("main")}]}})
    assert (message.count('has the key ""'), message.count("is not a string")) == (1, 1)


def test_two_bases_with_one_name():
    spec = {"target": "PatchResources", "resources": [{"name": "a", "base": THING}] * 2}
    assert mistake([], spec).startswith('spec.resources has the name "a" 2 times')


def test_a_nested_xr_is_not_taken_for_the_xr():
    child = XR_TYPE | {"metadata": {"name": "shop-replica"}, "spec": {"replica": True}}
    assert mistake([child]).endswith('add the annotation krm.kcl.dev/composed: "true"')
    assert step([child | {"metadata": {"name": "shop"}}]) == step([child | {"status": {}}]) == {"xr": {"status": {}}}


@pytest.mark.parametrize("target", ["Default", "XR"])
def test_an_annotation_that_does_nothing_on_the_xr(target):
    item = XR_TYPE | {"metadata": {"annotations": notes(ready_when="status.url")}}
    message = "the XR: annotation krm.kcl.dev/ready-when: works only on a composed resource"
    assert mistake([item], {"target": target}) == message


def test_an_operation_holds_nothing_back_for_ever():
    assert "it would wait for a for ever" in mistake([thing("a"), thing("b", depends_on="a")], operation=True)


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
        ("krm.kcl.dev/move-from", "moved-from"),
        ("krm.kcl.dev/moved_from", "moved-from"),
        ("krm.kcl.dev/moved-from ", "moved-from"),
        ("krm.kcl.dev/renamed-from", "moved-from"),
        ("krm.kcl.dev/moved", "moved-from"),
        ("krm.kcl.dev.moved-from", "moved-from"),
        ("kmr.kcl.dev/moved-from", "moved-from"),
        ("krm-kcl.dev/moved-from", "moved-from"),
        ("krm.kcl/move-from", "moved-from"),
        ("kcl.fn.crossplane.io/moved-from", "moved-from"),
        ("moved-from", "moved-from"),
        ("krm.kcl.dev/resource-name", "composition-resource-name"),
        ("krm.kcl.dev/replace", "replace-on"),
    ],
)
def test_a_mistyped_annotation(name, meant):
    item = THING | {"metadata": {"name": "a", "annotations": {name: "x"}}}
    want = f'Thing "a": the annotation "{name}" is unknown and has no effect; did you mean krm.kcl.dev/{meant}?'
    assert mistake([item]).startswith(want)
    assert mistake([], {"target": "PatchResources", "resources": [{"name": "a", "base": item}]}).startswith(want)
    assert ("also needs krm.kcl.dev/moved-from" in failure([item])) == (meant == "composition-resource-name")


@pytest.mark.parametrize(
    "name",
    [
        *notes(version="", type="", allow_insecure_source="", checksum=""),
        "krm.kcl.dev/default_ready",
        "example.org/ready",
        "example.org/moved-from",
        "kcl-lang.io/owner",
        "kcl.example.org/ready",
        "kpt.dev/depends-on",
        "config.kubernetes.io/depends-on",
        "crossplane.io/composition-resource-name",
        "gotemplating.fn.crossplane.io/ready",
        "helm.sh/resource-policy",
        "keep",
        "",
    ],
)
def test_other_people_s_annotations_pass(name):
    item = THING | {"metadata": {"name": "a", "annotations": {name: "x"}}}
    assert step([item]) == {"resources": {"a": item}}


def test_an_unknown_annotation_that_is_like_none_of_ours():
    assert warnings([thing("a", owner="x")]) == ['Thing "a": the annotation "krm.kcl.dev/owner" has no effect']


def test_protect_is_no_annotation():
    assert mistake([thing("a", protect="true")]).endswith("has no effect; did you mean spec.protect?")


def test_an_annotation_among_the_labels():
    assert mistake([labelled(notes(moved_from="db"))]).endswith("has no effect as a label; make it an annotation")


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
    assert mistake(asking(kind, **{field: "a"}, matchLabels={"a": "b"})) == message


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
    message = mistake([thing("load", workload, restart_on="config"), thing("config")])
    assert message.startswith(f'resource "load": annotation krm.kcl.dev/restart-on: {problem}')
    assert warnings([thing("load", workload, restart_on="config", replace_on="spec.template"), thing("config")]) == []
    assert failure([thing("load", workload, restart_on="config", replace_on="spec.x"), thing("config")]) == message
