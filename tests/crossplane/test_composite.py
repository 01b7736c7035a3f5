from dataclasses import replace

import pytest

from function.crossplane.composed import generated_name
from function.crossplane.errors import PipelineError
from function.simulator.applying import crossplane_faults
from function.workspace.inputs import Inputs
from function.workspace.jobs import load_job
from tests.files import (
    NAMESPACED_XR,
    UID,
    XR,
    composition,
    emits,
    existing,
    reports,
    secret,
    seen,
    thing,
    wanted,
    write,
)

TIME = {"lastTransitionTime": "2024-01-01T00:00:00Z"}
OWNER = {"apiVersion": "example.org/v1alpha1", "kind": "XBucket", "name": "my-bucket", "uid": UID}
CONTROLLER = OWNER | {"controller": True, "blockOwnerDeletion": True}


def test_the_whole_output(render):
    rendered = render(emits(wanted("bucket")), context={"k": 1})
    unready = {"reason": "Creating", "message": "Unready resources: bucket"}
    result = {"apiVersion": "render.crossplane.io/v1beta1", "kind": "Result", "severity": "Normal"}
    reference = {"apiVersion": "example.org/v1", "kind": "Thing", "name": "my-bucket-8cc10c10d494"}
    assert rendered.documents(results=True, context=True) == [
        {
            **XR,
            "spec": {"crossplane": {"resourceRefs": [reference]}},
            "status": {
                "conditions": [
                    {"type": "Responsive", "status": "True", "reason": "WatchCircuitClosed", **TIME},
                    {"type": "Synced", "status": "True", "reason": "ReconcileSuccess", **TIME},
                    {"type": "Ready", "status": "False", **unready, **TIME},
                ]
            },
        },
        existing(
            "bucket",
            "my-bucket-8cc10c10d494",
            generateName="my-bucket-",
            labels={"crossplane.io/composite": "my-bucket"},
            ownerReferences=[CONTROLLER],
        ),
        result | {"reason": "SelectComposition", "message": "Successfully selected composition: buckets"},
        result | {"reason": "ComposeResources", "message": 'Composed resource "bucket" is not yet ready'},
        {"apiVersion": "render.crossplane.io/v1beta1", "kind": "Context", "fields": {"k": 1}},
    ]
    assert rendered.documents(full_xr=True)[0]["spec"] == {"size": 1, "crossplane": {"resourceRefs": [reference]}}


def test_what_the_function_sees(render):
    assert seen(render(reports("p.oxr"), observed=[existing("a", "one", namespace="n")])) == {
        **XR,
        "metadata": {
            "name": "my-bucket",
            "uid": UID,
            "resourceVersion": "999",
            "labels": {"crossplane.io/composite": "my-bucket"},
        },
        "spec": {
            "size": 1,
            "crossplane": {
                "compositionRef": {"name": "buckets"},
                "resourceRefs": [{"apiVersion": "example.org/v1", "kind": "Thing", "name": "one", "namespace": "n"}],
            },
        },
        "status": {"conditions": [{"type": "Responsive", "status": "True", "reason": "WatchCircuitClosed", **TIME}]},
    }


@pytest.mark.parametrize(
    ("prefix", "want"),
    [("a", "a-"), ("a" * 50 + "-", "a" * 50 + "-"), ("a" * 51, "a" * 50 + "-"), ("a" * 50 + "-b-", "a" * 50 + "-")],
)
def test_generated_names_fit_a_label(prefix, want):
    assert generated_name(prefix, UID, "bucket") == want + "8cc10c10d494"


def test_an_observed_resource_keeps_its_identity(render):
    rendered = render(emits(wanted("a", "new", namespace="new")), observed=[existing("a", "old", generateName="o-")])
    metadata = rendered.resources["a"]["metadata"]
    assert [metadata.get(field) for field in ("name", "namespace", "generateName")] == ["old", None, "o-"]
    assert rendered.asked["a"]["metadata"] == {"name": "new", "namespace": "new"}


def test_a_namespaced_xr_forces_its_namespace(render):
    rendered = render(emits(wanted("a", "a", namespace="other"), wanted("b", "b")), xr=NAMESPACED_XR)
    assert [resource["metadata"]["namespace"] for resource in rendered.resources.values()] == ["team", "team"]
    assert [event.reason for event in rendered.events if event.severity == "Warning"] == ["NamespaceOverridden"]
    assert [sorted(ref) for ref in rendered.xr["spec"]["crossplane"]["resourceRefs"]] == [
        ["apiVersion", "kind", "name"]
    ] * 2


def test_a_namespaced_xr_cannot_compose_a_cluster_scoped_kind(here, function):
    step = emits(wanted("a", kind="Namespace", api_version="v1"))
    job = load_job(Inputs(write("xr.yaml", NAMESPACED_XR), write("c.yaml", composition(step))))
    lenient = job.run(function)
    assert (lenient.misplaced, "namespace" in lenient.resources["a"]["metadata"]) == (("a",), False)
    with pytest.raises(PipelineError, match='"a" is a Namespace, which is cluster-scoped'):
        replace(job, any_scope=False).run(function)


def test_labels_and_owners_are_inherited(render):
    labels = {"crossplane.io/composite": "root", "crossplane.io/claim-name": "c", "crossplane.io/claim-namespace": "n"}
    xr = XR | {"metadata": {"name": "my-bucket", "uid": "u", "labels": labels | {"own": "x"}}}
    metadata = render(emits(wanted("a", ownerReferences=[{"uid": "v"}])), xr=xr).resources["a"]["metadata"]
    assert metadata["labels"] == labels
    assert metadata["generateName"] == "root-"
    assert metadata["ownerReferences"] == [{"uid": "v"}, CONTROLLER | {"uid": "u"}]


REFUSED = {
    "upper case": (wanted("a", "Big"), 'invalid name "Big"'),
    "a colon outside RBAC": (wanted("a", "a:b"), "invalid name"),
    "too long": (wanted("a", "a" * 254), "invalid name"),
    "another controller": (wanted("a", ownerReferences=[{"controller": True, "uid": "x"}]), "already has a controller"),
    "labels that are no map": (wanted("a", labels=[1]), "metadata.labels must be a map"),
}


@pytest.mark.parametrize(("item", "message"), REFUSED.values(), ids=REFUSED)
def test_what_crossplane_would_not_apply(render, item, message):
    with pytest.raises(PipelineError, match=message):
        render(emits(item))


def test_an_item_with_no_kind_or_key_is_shown(render):
    rendered = render(emits({"metadata": {}, "debug": 1}), like="0.12.2")
    assert rendered.resources[""]["debug"] == 1
    assert "annotations" not in rendered.resources[""]["metadata"]
    xr, item = rendered.documents()
    assert (item["apiVersion"], item["kind"]) == ("", "")
    assert xr["status"]["conditions"][-1]["message"] == "Unready resources: 0"


def test_one_label_that_is_no_string_drops_them_all(render):
    step = emits(wanted("a", labels={"team": "shop", "port": 80}), wanted("b", labels={"empty": None}))
    rendered = render(step, like="0.12.2")
    ours = {"crossplane.io/composite": "my-bucket"}
    assert [each["metadata"]["labels"] for each in rendered.resources.values()] == [ours, ours | {"empty": ""}]
    (found,) = crossplane_faults(rendered)
    assert (found.code, found.key, found.path) == ("stripped", "a", ("metadata", "labels", "port"))


def test_a_key_that_changes_its_kind_abandons_the_old_resource(render):
    old = {key: existing(key, key, fields={"status": {"id": 1}}) for key in "ab"}
    step = emits(wanted("a", kind="Other"), wanted("b", api_version="example.org/v2"))
    rendered = render(step, observed=old.values(), like="0.12.2")
    assert (rendered.abandoned, rendered.deleted) == ({"a": old["a"]}, {})


def test_rbac_names_may_hold_colons(render):
    role = wanted("a", "system:a", kind="Role", api_version="rbac.authorization.k8s.io/v1")
    assert render(emits(role)).resources["a"]["metadata"]["name"] == "system:a"


def xr_marked(ready):
    return XR | {"metadata": {"annotations": {"krm.kcl.dev/ready": ready}}}


READINESS = {
    "nothing": ([], True, None),
    "all ready": ([wanted("a", ready="True")], True, None),
    "two": ([*map(wanted, "ba")], False, "Unready resources: a, b"),
    "three": ([*map(wanted, "abc")], False, "Unready resources: a, b, and c"),
    "five": ([*map(wanted, "abcde")], False, "Unready resources: a, b, c, and 2 more"),
    "the XR says yes": ([wanted("a"), xr_marked("True")], True, None),
    "the XR says no": ([xr_marked("False")], False, None),
}


@pytest.mark.parametrize(("items", "ready", "message"), READINESS.values(), ids=READINESS)
def test_the_ready_condition(render, items, ready, message):
    rendered = render(emits(*items))
    last = rendered.xr["status"]["conditions"][-1]
    assert (rendered.ready, last["type"], last["status"], last.get("message")) == (ready, "Ready", str(ready), message)


def test_conditions_merge_by_type_and_old_status_goes(render):
    said = [{"condition": {"type": name, "status": "True", "reason": "New"}} for name in ("Old", "UpToDate", "Fresh")]
    instruction = {"apiVersion": "meta.krm.kcl.dev/v1alpha1", "kind": "Conditions", "conditions": said}
    xr = XR | {"status": {"stale": 1, "conditions": [{"type": "Ready"}, {"type": "Old", "reason": "Old"}]}}
    status = render(emits(instruction), xr=xr).xr["status"]
    assert list(status) == ["conditions"]
    assert [(entry["type"], entry["reason"]) for entry in status["conditions"]] == [
        ("Ready", "Available"),
        ("Old", "New"),
        ("Responsive", "WatchCircuitClosed"),
        ("Fresh", "New"),
        ("Synced", "ReconcileSuccess"),
    ]


def test_connection_details_come_from_the_secret(render):
    spec = {"spec": {"writeConnectionSecretToRef": {"name": "s", "namespace": "n"}}}
    rendered = render(
        reports("p.ocds.db.ConnectionDetails"),
        observed=[existing("db", "db", fields=spec)],
        required=[secret("s", "n", data={"user": "bWU="}), thing("s", namespace="n")],
    )
    assert seen(rendered) == {"user": "bWU="}
