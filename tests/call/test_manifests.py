import json

import pytest

from function.call import manifests
from function.common.errors import FunctionError
from tests.compose.steps import instruction, notes, table, thing

KEY = "krm.kcl.dev/composition-resource-name"
A, B = json.dumps(thing("a")), json.dumps(thing("b"))
NEEDS = f"as text, or the annotation {KEY}"


@table(
    "text",
    {
        "YAML": f"{A}\n---\n{B}\n",
        "empty documents": f"---\n# none\n---\n{A}\n---\n{{}}\n---\nnull\n---\n{B}\n---\n",
        "JSON values": f"{A}\n{B}",
        "Windows": f"\ufeff{A}\r\n---\r\n{B}\r\n",
        "a List": f"kind: List\nitems: [{A}, null, {B}]",
        "nested and typed lists": f"kind: List\nitems: [{{kind: ThingList, items: [{A}]}}, {{kind: List}}, {B}]",
    },
)
def test_forms_of_one_stream(text):
    assert manifests.parse(text) == [thing(name, composition_resource_name=f"thing-{name}") for name in "ab"]


@table(
    "metadata, annotations",
    {
        "lower case": ({"name": "Web"}, {KEY: "prefixlist-web"}),
        "a namespace": ({"name": "web", "namespace": "shop"}, {KEY: "prefixlist-shop-web"}),
        "other annotations": ({"name": "web", "annotations": {"a": "b"}}, {"a": "b", KEY: "prefixlist-web"}),
        "its own key": ({"annotations": {KEY: "Mine"}}, {KEY: "Mine"}),
    },
)
def test_keys(metadata, annotations):
    resource = {"apiVersion": "test/v1", "kind": "PrefixList", "metadata": metadata}
    assert manifests.parse(json.dumps(resource)) == [resource | {"metadata": metadata | {"annotations": annotations}}]


@table(
    "value, target",
    {
        "an instruction": (instruction("Context", data={}), "Default"),
        "a selecting patch": ({"metadata": {"annotations": notes(select="spec")}}, "PatchDesired"),
        "a patch for the XR": ({"status": {"a": 1}}, "XR"),
    },
)
def test_objects_that_need_no_key(value, target):
    assert manifests.parse(json.dumps(value), target) == [value]


def test_two_patches_may_share_a_key():
    assert len(manifests.parse(f"{A}\n---\n{A}", "PatchDesired")) == 2


def test_all_faults_come_at_once():
    text = "\n".join(
        [
            A,
            "---",
            "a: b: c",
            "---",
            "- a list",
            "---",
            "kind: List",
            "items:",
            f"- {B}",
            "- {apiVersion: v1, metadata: {}}",
            "---",
            "a: 'unclosed",
            "---",
            A,
        ]
    )
    with pytest.raises(FunctionError) as caught:
        manifests.parse(text)
    assert str(caught.value) == "spec.manifests: " + "; ".join(
        [
            "document 2, line 3: invalid YAML: mapping values are not allowed in this context",
            "document 3, line 5: must be a map, not a list",
            f"document 4, line 10: needs kind and metadata.name {NEEDS}",
            "document 5, line 12: invalid YAML: found unexpected document indicator while scanning a quoted scalar",
            f'document 6, line 14: document 1 has the key "thing-a" too; give one the annotation {KEY}',
        ]
    )


@table(
    "text, fault",
    {
        "metadata": ("{apiVersion: v1, kind: A, metadata: a}", f"needs metadata.name {NEEDS}"),
        "no metadata": ("{apiVersion: v1, kind: A}", f"needs metadata.name {NEEDS}"),
        "annotations": ("metadata: {annotations: [a]}", "metadata.annotations must be a map, not a list"),
        "key": (f"metadata: {{annotations: {{{KEY}: 1}}}}", f"the annotation {KEY} must be a string, not a number"),
        "items": ("{kind: List, items: a}", "items must be a list, not a string"),
    },
)
def test_wrong_shapes(text, fault):
    with pytest.raises(FunctionError) as caught:
        manifests.parse(text)
    assert str(caught.value) == f"spec.manifests: document 1, line 1: {fault}"


def test_syntax_errors_stop_at_ten():
    with pytest.raises(FunctionError) as caught:
        manifests.parse("a: b: c\n---\n" * 1000)
    assert str(caught.value).count("invalid YAML") == 10


@pytest.mark.parametrize("text", ["# nothing", "---\n---", "{}"])
def test_no_documents_cannot_be_the_output(text):
    assert manifests.parse(text) == []
    assert manifests.parse("{kind: List, items: []}", is_output=True) == []
    with pytest.raises(FunctionError, match="holds no document"):
        manifests.parse(text, is_output=True)
