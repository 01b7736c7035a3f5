"""What a caller of the model relies on. test_differential.py compares the rules themselves with a real server."""

from copy import deepcopy

import pytest

from function.schemas import apiserver, managed_fields
from function.schemas.catalogue import Catalogue, KindSchema, schemaless
from function.schemas.validation import admit_applied

STRING = {"type": "string"}
FIELDS = {
    "size": STRING,
    "tier": STRING | {"default": "small"},
    "note": STRING | {"nullable": True},
    "tags": {"type": "object", "additionalProperties": STRING},
    "anything": {"type": "object"},
}
DISK = KindSchema("example.org/v1", "Disk", {"properties": {"spec": {"type": "object", "properties": FIELDS}}})
UNKNOWN = schemaless("example.org/v1", "Disk")


def disk(metadata=(), **spec):
    return {"apiVersion": "example.org/v1", "kind": "Disk", "metadata": {"name": "a", **dict(metadata)}, "spec": spec}


def stored(*writes, kind=DISK):
    live = None
    for manager, obj in writes:
        verdict = apiserver.apply(kind, obj, live, manager)
        assert verdict.violations == []
        live = verdict.value
    return live


@pytest.mark.parametrize("kind", [DISK, UNKNOWN], ids=["a schema", "none"])
def test_a_field_goes_with_its_last_manager(kind):
    writes = [("us", disk(size="s", note="a", tier="big")), ("them", disk(note="a")), ("us", disk(tier="big"))]
    given = deepcopy(writes)
    assert (stored(*writes, kind=kind)["spec"], writes) == ({"note": "a", "tier": "big"}, given)


def test_a_repeated_apply_returns_the_same_object():
    live = stored(("us", disk(size="s")))
    assert apiserver.apply(DISK, disk(size="s"), live, "us").value is live


def test_a_null_is_refused_unless_it_is_nullable_or_has_a_default():
    assert stored(("us", disk(tier=None, note=None)))["spec"] == {"tier": "small", "note": None}
    verdict = apiserver.apply(DISK, disk(size=None), None, "us")
    assert list(map(str, verdict.violations)) == ["spec.size: Invalid value: null: must be of type string"]
    assert not verdict.is_malformed
    assert apiserver.update(DISK, disk(size=None), None, "us").value["spec"] == {"tier": "small"}


def test_an_emptied_map_is_refused_or_without_a_schema_unchecked():
    live = stored(("us", disk(tags={"a": "1"})))
    [found] = apiserver.apply(DISK, disk(tags={}), live, "us").violations
    assert (found.path, "leaves null" in found.rule) == (("spec", "tags"), True)
    verdict = apiserver.apply(UNKNOWN, disk(tags={}), live, "us")
    assert (verdict.violations, [each.path for each in verdict.unchecked]) == ([], [("spec", "tags")])


def test_an_unknown_field_is_refused_or_only_dropped():
    refused = apiserver.apply(DISK, disk(sise="s"), None, "us")
    assert (refused.is_malformed, str(refused.violations[0])) == (True, "spec.sise: unknown field; did you mean size?")
    dropped = apiserver.apply(DISK, disk(anything={"a": 1}), None, "us")
    assert (dropped.violations, [each.path for each in dropped.dropped]) == ([], [("spec", "anything", "a")])


def test_an_object_has_one_controller():
    def owned_by(uid):
        owner = {"apiVersion": "example.org/v1", "kind": "XR", "name": uid, "uid": uid, "controller": True}
        return disk({"ownerReferences": [owner]})

    verdict = apiserver.apply(UNKNOWN, owned_by("b"), stored(("a", owned_by("a"))), "b")
    assert [found.fault for found in verdict.violations] == ["controller"]


def test_without_managers_nothing_tells_whether_a_field_goes():
    live = apiserver.read(DISK, disk(size="s", note="a"))
    verdict = apiserver.apply(DISK, disk(size="s"), live, "us")
    assert (verdict.undecided, verdict.value["spec"]["note"]) == ([("spec", "note")], "a")
    known = apiserver.assume_applied(DISK, live, disk(size="s", note="a"), "us")
    verdict = apiserver.apply(DISK, disk(size="s"), known, "us")
    assert (list(verdict.undecided), verdict.value["spec"]) == ([], {"size": "s", "tier": "small"})


def test_without_a_schema_the_managers_show_which_lists_merge():
    ours, theirs = {'k:{"port": 80}': {".": {}, "f:port": None}}, {'k:{"port":81}': {".": {}, "f:port": {}}}
    entries = [
        {"manager": name, "operation": "Apply", "fieldsV1": {"f:spec": {"f:ports": fields}}}
        for name, fields in (("us", ours), ("them", theirs))
    ]
    live = disk({"managedFields": entries}, ports=[{"port": 80.0}, {"port": 81}])
    assert managed_fields.applied_by(live, "us") == {"spec": {"ports": [{"port": 80}]}}
    after = apiserver.apply(UNKNOWN, disk(ports=[{"port": 82}]), live, "us").value
    assert after["spec"]["ports"] == [{"port": 81}, {"port": 82}]


def test_a_read_prunes_and_defaults_by_todays_schema():
    assert apiserver.read(DISK, disk(gone=1, size="s"))["spec"] == {"size": "s", "tier": "small"}


def deployment(selector="web", label="web", **container):
    pod = {"metadata": {"labels": {"app": label}}, "spec": {"containers": [{"name": "a", "image": "a"} | container]}}
    spec = {"selector": {"matchLabels": {"app": selector}}, "template": pod}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}


@pytest.mark.parametrize(
    ("desired", "observed", "said"),
    [
        (deployment(image=None), None, "containers[0].image: Required value"),
        (deployment(imagePullPolicy="always"), None, 'imagePullPolicy: Unsupported value: "always"'),
        (deployment(ports=[{"containerPort": 70000}]), None, "should be less than or equal to 65535"),
        (deployment(label="shop"), None, "`selector` does not match template `labels`"),
        (deployment("shop", "shop"), deployment(), "spec.selector: field is immutable"),
        (deployment(), {"metadata": {"name": "web"}, "spec": {"replicas": 2}}, ""),
    ],
)
def test_the_rules_of_a_deployment(desired, observed, said):
    verdict = admit_applied(Catalogue().find_or_native("apps/v1", "Deployment"), desired, observed)
    assert [said in str(found) for found in verdict.violations] == [True] * bool(said)


@pytest.mark.parametrize(
    ("given", "stored"),
    [([104, 105.0], "aGk="), ([None], "AA=="), ([], ""), ([256], None), ([True], None), (["a"], None)],
)
def test_an_update_takes_a_list_of_numbers_as_bytes_and_an_apply_does_not(given, stored):
    kind = Catalogue().find_or_native("v1", "Secret")
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"key": given}}
    verdict = apiserver.update(kind, secret, None, "me")
    assert (None if verdict.violations else verdict.value["data"]["key"]) == stored
    assert apiserver.apply(kind, secret, None, "me").violations
