"""Whatever the items and the request hold, a step answers or fails cleanly."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from function.call.annotations import DESCRIPTIONS
from function.common.errors import FunctionError
from tests.cases import XR_TYPE
from tests.compose.steps import step

WORDS = ["a", "b", "a,b", "spec", "spec[*].a", "True", "true", "Deployment", "Object", "Secret", "List", ""]
FIELDS = ["a", "name", "port", "template", "metadata", "conditions", "type", "status", "kind", "apiVersion"]
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1.5, *WORDS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=2),
    max_leaves=4,
)
KEYS = st.sampled_from("ab")
ANNOTATIONS = st.dictionaries(st.sampled_from(list(DESCRIPTIONS)), st.sampled_from(WORDS) | VALUES, max_size=2)
METADATA = st.fixed_dictionaries({"name": KEYS}, optional={"annotations": ANNOTATIONS, "namespace": VALUES})
BODIES = st.dictionaries(st.sampled_from(["apiVersion", "kind", "metadata", "spec", "status"]), VALUES, max_size=3)
RESOURCES = st.builds(lambda metadata, body: {"metadata": metadata} | body, METADATA, BODIES)
INSTRUCTIONS = st.fixed_dictionaries(
    {
        "apiVersion": st.just("meta.krm.kcl.dev/v1alpha1"),
        "kind": st.sampled_from(["CompositeConnectionDetails", "Conditions", "Context", "Events", "RequiredResources"]),
    },
    optional=dict.fromkeys(("data", "requirements", "conditions", "events"), VALUES),
)
SPECS = st.fixed_dictionaries(
    {
        "target": st.sampled_from(["Default", "Resources", "PatchDesired", "PatchResources", "XR"]),
        "resources": st.lists(st.fixed_dictionaries({"name": KEYS, "base": RESOURCES}), min_size=1, max_size=2),
    },
    optional=dict.fromkeys(("autoReady", "usages", "overwrite"), st.booleans()),
)


@settings(max_examples=300)
@given(
    st.lists(RESOURCES | RESOURCES.map(lambda resource: resource | XR_TYPE) | INSTRUCTIONS, max_size=2),
    SPECS,
    st.dictionaries(KEYS, BODIES),
    st.dictionaries(KEYS, BODIES),
)
def test_odd_items(items, spec, observed, desired):
    def outcome():
        try:
            return step(items, spec, observed=observed, desired=desired)
        except FunctionError as error:
            return str(error)

    first = outcome()
    assert first == outcome()
    if isinstance(first, dict):
        resources = json.dumps([first.get("resources"), first.get("xr")])
        assert [name for name in DESCRIPTIONS if name in resources] == []
