import pytest

from function.common.errors import FunctionError
from function.crossplane.errors import RejectedError
from function.workspace.inputs import Inputs
from function.workspace.jobs import load_job
from tests.files import XR, composition, emits, reports, seen, thing, write


def xrd(properties, version="v2", **spec):
    status = {"type": "object", "properties": {"seen": {"x-kubernetes-preserve-unknown-fields": True}}}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}, "status": status}}
    old = {"name": "v0", "served": False, "referenceable": False, "schema": {"openAPIV3Schema": {"type": "object"}}}
    versions = [old, {"name": "v1alpha1", "served": True, "referenceable": True, "schema": {"openAPIV3Schema": schema}}]
    spec = {"group": "example.org", "names": {"kind": "XBucket", "plural": "xbuckets"}, "versions": versions, **spec}
    api_version = f"apiextensions.crossplane.io/{version}"
    return thing(
        "xbuckets.example.org", kind="CompositeResourceDefinition", api_version=api_version, fields={"spec": spec}
    )


def admit(properties, spec):
    files = write("xr.yaml", XR | {"spec": spec}), write("c.yaml", composition(emits()))
    return load_job(Inputs(*files, xrd=write("xrd.yaml", xrd(properties)))).state.xr["spec"]


ONE = {"type": "integer", "default": 1}
HOLDER = {"type": "object", "properties": {"a": ONE}}
ADMITTED = {
    "absent": (ONE, {}, {"f": 1}),
    "zero stays": (ONE, {"f": 0}, {"f": 0}),
    "a false default": ({"default": False}, {}, {"f": False}),
    "null": (ONE, {"f": None}, {"f": 1}),
    "nullable": (ONE | {"nullable": True}, {"f": None}, {"f": None}),
    "null with no default": ({"type": "string"}, {"f": None}, {}),
    "no parent is made up": (HOLDER, {}, {}),
    "a parent's own default": (HOLDER | {"default": {}}, {}, {"f": {"a": 1}}),
    "list entries": ({"items": HOLDER}, {"f": [{}, {"a": 2}]}, {"f": [{"a": 1}, {"a": 2}]}),
    "map values": ({"additionalProperties": HOLDER}, {"f": {"k": {}}}, {"f": {"k": {"a": 1}}}),
    "a default meets required": (HOLDER | {"required": ["a"]}, {"f": {}}, {"f": {"a": 1}}),
    "int or string": ({"x-kubernetes-int-or-string": True}, {"f": "1%"}, {"f": "1%"}),
}


@pytest.mark.parametrize(("schema", "spec", "want"), ADMITTED.values(), ids=ADMITTED)
def test_defaulting(here, schema, spec, want):
    assert admit({"f": schema}, spec) == want


KEYED = {"items": {"properties": {"k": {}, "v": {}}}} | {
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["k"],
}
VERDICTS = {  # A schema, a value that it takes, and one that it refuses.
    "nested repeats": ({"pattern": "^([a-z0-9]+-?)+$"}, "a-b", "my-production-database-cluster-eu-west-1_primary"),
    "$ is the very end": ({"pattern": "^[a-z]+$"}, "abc", "abc\n"),
    "digits are ASCII": ({"pattern": r"^\d$"}, "3", "\u0663"),
    "a pattern is not anchored": ({"pattern": "b"}, "abc", "ac"),
    "a pattern is only for strings": ({"pattern": "^.$"}, 12, "12"),
    "characters, not bytes": ({"pattern": "^.$"}, "é", "ab"),
    "Unicode classes": ({"pattern": r"^[\p{L}\p{N}]{1,1000}$"}, "é1", "é!"),
    "POSIX classes": ({"pattern": "^[[:alpha:]]+$"}, "abc", "a1"),
    "tenths": ({"multipleOf": 0.1}, 0.3, 0.35),
    "cents": ({"multipleOf": 0.01}, -19.99, 1e-12),
    "whole multiples are exact": ({"multipleOf": 1024}, 2**50, 2**50 + 1),
    "int or string": ({"x-kubernetes-int-or-string": True}, 1, []),
    "a set": ({"x-kubernetes-list-type": "set"}, ["a", "b"], ["a", "a"]),
    "a list with keys": (KEYED, [{"k": 1, "v": 1}, {"k": 2, "v": 1}], [{"k": 1, "v": 1}, {"k": 1, "v": 2}]),
}


@pytest.mark.parametrize(("schema", "good", "bad"), VERDICTS.values(), ids=VERDICTS)
def test_the_rules_are_those_of_kubernetes(here, schema, good, bad):
    assert admit({"f": schema}, {"f": good}) == {"f": good}
    with pytest.raises(RejectedError, match=r"xrd\.yaml: spec\.f"):
        admit({"f": schema}, {"f": bad})


def test_a_pattern_that_kubernetes_refuses(here, capfd):
    with pytest.raises(FunctionError) as caught:
        admit({"f": {"pattern": "^(?!a)"}}, {"f": "b"})
    assert str(caught.value) == 'xrd.yaml: the pattern "^(?!a)" is not valid in Kubernetes: invalid perl operator: (?!'
    assert capfd.readouterr().err == ""


def test_every_fault_is_named_in_one_line(here):
    properties = {"a": {"items": {"enum": ["x"]}}, "b": ONE, "c": {"required": ["d"]}, "e": {"pattern": "^a"}}
    with pytest.raises(RejectedError) as caught:
        admit(properties, {"a": ["y"], "b": True, "c": {}, "e": "b"})
    assert str(caught.value) == (
        'xr.yaml: the XR is not valid for xrd.yaml: spec.a[0]: Unsupported value: "y": supported values: "x"; '
        "spec.b: Invalid value: true: must be of type integer; spec.c.d: Required value; "
        "spec.e: Invalid value: \"b\": should match '^a'"
    )


def test_a_misspelt_scope_is_an_error(here):
    files = write("xr.yaml", XR | {"spec": {}}), write("c.yaml", composition(emits()))
    with pytest.raises(FunctionError, match=r'xrd.yaml: spec.scope: Unsupported value: "namespaced": .*"Namespaced"'):
        load_job(Inputs(*files, xrd=write("xrd.yaml", xrd({}, scope="namespaced"))))


def test_an_unknown_field_gets_a_warning(here, capsys):
    properties = {"known": HOLDER, "open": {"x-kubernetes-preserve-unknown-fields": True}}
    admit(properties, {"known": {"b": 1}, "open": {"b": 1}, "typo": 1, "crossplane": {}})
    assert [line.split(": ")[3] for line in capsys.readouterr().err.splitlines()] == ["spec.known.b", "spec.typo"]


@pytest.mark.parametrize(
    ("definition", "legacy"), [(xrd({}, "v1"), True), (xrd({}, "v1", scope="Cluster"), False), (xrd({}), False)]
)
def test_the_scope_picks_the_layout(render, definition, legacy):
    references = {"resourceRefs": []}
    assert render(emits(), xrd=definition).xr["spec"] == (references if legacy else {"crossplane": references})


def test_the_function_sees_defaults(render):
    assert seen(render(reports("p.oxr.spec.f"), xrd=xrd({"f": ONE, "size": ONE}))) == 1


WRONG = {
    "another kind": (
        xrd({}, names={"kind": "XOther"}),
        "found no CompositeResourceDefinition for example.org/v1alpha1",
    ),
    "another version": (xrd({}, versions=[{"name": "v9"}]), "the XRD has no version v1alpha1"),
    "a broken schema": (xrd({"size": {"type": "int"}}), "not a valid schema at properties.spec.properties.size.type"),
}


@pytest.mark.parametrize(("definition", "message"), WRONG.values(), ids=WRONG)
def test_a_wrong_xrd(render, definition, message):
    with pytest.raises(FunctionError, match=f"xrd.yaml: .*{message}"):
        render(emits(), xrd=definition)
