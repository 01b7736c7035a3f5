import pytest

from function.objects.values import merge_patch
from function.schemas.definitions import composition_violations, xrd_violations


def version(name="v1", referenceable=True, **properties):
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}}
    return {"name": name, "served": True, "referenceable": referenceable, "schema": {"openAPIV3Schema": schema}}


def xrd(*versions, **spec):
    own = {"group": "example.org", "names": {"kind": "App", "plural": "apps"}, "versions": [*versions] or [version()]}
    return {
        "apiVersion": "apiextensions.crossplane.io/v2",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": "apps.example.org"},
        "spec": own | spec,
    }


def ruled(rule, **schema):
    return xrd(version(a=schema | {"x-kubernetes-validations": [{"rule": rule}]}))


TEXTS = {"type": "array", "items": {"type": "string"}}
XRDS = {
    "as it was": (xrd(), ""),
    "a new version": (xrd(version(referenceable=False), version("v2")), ""),
    "a null spec": (xrd() | {"spec": None}, "spec.group: Required value"),
    "no type": (xrd(version(a={})), "properties.a.type: Required value"),
    "a wrong default": (xrd(version(a={"type": "integer", "default": "1"})), "a.default: Invalid value"),
    "a misspelt field": (ruled("self.b > 1", type="object", properties={"a": TEXTS}), "undefined field 'b'"),
    "a wrong type": (ruled("self == 1", type="string"), "compilation failed"),
    "no limits": (ruled("self.all(x, x.matches('a+'))", **TEXTS), "estimated rule cost exceeds budget"),
    "two to refer to": (xrd(version(), version("v2")), "exactly one version"),
    "the stored version goes": (xrd(version("v2")), "v1 was previously a storage version"),
    "another scope": (xrd(scope="Cluster"), 'spec.scope: Invalid value: "Cluster": Value is immutable'),
    "a misspelt scope": (xrd(scope="namespaced"), 'spec.scope: Unsupported value: "namespaced"'),
    "a scale": (
        xrd(version() | {"subresources": {"scale": {"specReplicasPath": ".spec.a", "statusReplicasPath": ".spec.a"}}}),
        "should be a json path under .status",
    ),
    "a column's format": (
        xrd(
            version() | {"additionalPrinterColumns": [{"name": "A", "type": "string", "jsonPath": ".a", "format": "a"}]}
        ),
        'format: Unsupported value: "a"',
    ),
    "a conversion without a webhook": (xrd(conversion={"strategy": "Webhook"}), "exactly one of url or service"),
    "a claim": (xrd(claimNames={"kind": "A", "plural": "as"}), "Only LegacyCluster"),
}


@pytest.mark.parametrize(("edited", "said"), XRDS.values(), ids=XRDS)
def test_an_edit_of_an_xrd(edited, said):
    assert [said in str(found) for found in xrd_violations(edited, xrd())][:1] == [True] * bool(said)


STEP = {"step": "a", "functionRef": {"name": "f"}}
COMPOSITION = {
    "metadata": {"name": "a"},
    "spec": {"compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "App"}, "pipeline": [STEP]},
}


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"mode": "Pipeline"}, ""),
        ({"compositeTypeRef": {"apiVersion": "example.org/v2"}}, "Value is immutable"),
        ({"pipeline": [STEP, STEP]}, "spec.pipeline[1]: Duplicate value"),
        ({"pipeline": [STEP | {"input": {"kind": "A"}}]}, "input.apiVersion: Required value"),
    ],
)
def test_an_edit_of_a_composition(spec, said):
    found = composition_violations(merge_patch(COMPOSITION, {"spec": spec}), COMPOSITION)
    assert [said in str(each) for each in found] == [True] * bool(said)


def test_a_null_spec_is_a_missing_one():
    found = composition_violations(COMPOSITION | {"spec": None})
    assert list(map(str, found)) == ["spec.compositeTypeRef: Required value", "spec.pipeline: Required value"]
