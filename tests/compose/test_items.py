import pytest

from function.common.errors import FunctionError
from function.items.unwrapping import unwrap
from tests.compose.steps import failure, notes, step, table, thing

A, B = thing("a"), thing("b")
WAY_OUT = "assign the resources to items, or write items = [] for none"
NO_RESOURCE = f"the program has no items, and its output is not a resource: {WAY_OUT}"


@table(
    "documents, items",
    {
        "nothing": ([], []),
        "null": ([None], []),
        "items": ([{"items": [A, None, {}, B], "other": 1}], [A, B]),
        "no items": ([{"items": []}], []),
        "items beside a kind": ([{"kind": "Thing", "items": [A]}], [A]),
        "one resource": ([A], [A]),
        "a part of one": ([{"metadata": {"name": "a"}, "subjects": [{"kind": "User"}]}],) * 2,
        "a stream": ([A, None, {}, B], [A, B]),
        "a stream's items stay closed": ([{"kind": "List", "items": [A]}, B],) * 2,
        "a stream drops KCLRun": ([{"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLRun"}, A], [A]),
        "a List": ([{"kind": "List", "items": [A, B]}], [A, B]),
        "a List in a List": ([{"kind": "List", "items": [{"items": [A, B]}]}], [A, B]),
        "an empty ResourceList": ([{"kind": "ResourceList", "functionConfig": {}}], []),
    },
)
def test_unwrap(documents, items):
    assert unwrap(documents, "Default", assigns_items=False) == items


@table(
    "document, assigns_items, message",
    {
        "undefined": ({"metadata": {"name": "a"}}, True, f"items is undefined or None: {WAY_OUT}"),
        "None": ({"items": None}, True, f"items is undefined or None: {WAY_OUT}"),
        "misspelt": (
            {"apiVersion": "v1", "item": [None, A]},
            False,
            f'the program has no items, but has resources in "item": {WAY_OUT}',
        ),
        "variables": ({"a": 1}, False, NO_RESOURCE),
        "only hidden variables": ({}, False, NO_RESOURCE),
        "a map": ({"items": A}, True, "items must be a list, not a map; write items = [...]"),
        "a string": ({"items": [A, ""]}, True, "items[1] must be a map, not a string"),
        "a list": ({"items": [[]]}, True, "items[0] must be a map, not a list; join lists with + or *"),
        "a lone scalar": (False, False, "items[0] must be a map, not a boolean"),
    },
)
@pytest.mark.parametrize("target", ["Default", "Resources"])
def test_output_that_would_delete_everything(document, assigns_items, message, target):
    with pytest.raises(FunctionError) as caught:
        unwrap([document], target, assigns_items=assigns_items)
    assert str(caught.value) == message


@pytest.mark.parametrize("target", ["PatchDesired", "PatchResources", "XR"])
def test_a_patch_needs_no_kind(target):
    assert unwrap([{"status": 1}], target, assigns_items=True) == [{"status": 1}]
    assert unwrap([{}], target, assigns_items=True) == []


@table(
    "metadata, key, body",
    {
        "the name": ({"name": "a"}, "a", {"metadata": {"name": "a"}}),
        "the annotation": (
            {"name": "a", "annotations": notes(composition_resource_name="b", other="c")},
            "b",
            {"metadata": {"name": "a", "annotations": notes(other="c")}},
        ),
        "an emptied map goes": ({"annotations": notes(composition_resource_name="b")}, "b", {"metadata": {}}),
        "empty annotations go": ({"name": "a", "annotations": {}}, "a", {"metadata": {"name": "a"}}),
        "kyaml's annotations go": (
            {"name": "a", "annotations": {"config.kubernetes.io/index": "0"}},
            "a",
            {"metadata": {"name": "a"}},
        ),
    },
)
def test_keys(metadata, key, body):
    assert step([{"metadata": metadata}])["resources"] == {key: body}


@table(
    "metadata, message",
    {
        "metadata": ("a", "Thing without a name: metadata must be a map, not a string"),
        "annotations": (
            {"name": "a", "annotations": ["b"]},
            'Thing "a": metadata.annotations must be a map, not a list',
        ),
        "the key": (
            {"name": "a", "annotations": notes(composition_resource_name=1)},
            'Thing "a": annotation krm.kcl.dev/composition-resource-name: must be a string, not a number',
        ),
    },
)
def test_wrong_shapes(metadata, message):
    assert failure([{"kind": "Thing", "metadata": metadata}]) == message
