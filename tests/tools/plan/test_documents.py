"""Every document that a plan is given is planned, or is an error."""

from pathlib import Path

import pytest

from function.common.errors import FunctionError
from function.objects.kubernetes import with_metadata
from function.objects.values import merge_patch, merged
from function.workspace.inputs import Inputs
from function.workspace.snapshot_jobs import SnapshotWorkspace, XrName
from function.workspace.snapshots import read_snapshot
from tests.files import thing, write
from tests.tools.plan.planning import DB, WEB, brief, planned, run
from tests.tools.plan.platforms import API, composing, save, xr, xrd

GATE = ["--fail-on", "delete"]
IF_SIZED = f"{DB} if size else None"


def with_version(definition, **fields):
    return merged(definition, {"spec": {"versions": [definition["spec"]["versions"][0] | fields]}})


@pytest.mark.parametrize(
    "stray", [thing("x", kind="Deployment", api_version="apps/v1"), {"apiVersion": API, "kind": "K"}]
)
def test_a_document_of_another_kind_is_an_error(platform, stray):
    platform(DB)
    with pytest.raises(FunctionError, match=r"new.yaml: line \d+: .*plan takes Compositions"):
        planned(DB, stray)


def test_documents_that_change_nothing(platform):
    platform(DB)
    assert planned(DB, xrd("XApp"), xr("a")) == (0, {"XApp": []})


def test_a_composition_s_type_is_immutable(platform):
    platform(DB)
    code, effects = planned(with_metadata(composing(DB, "XPart"), name="xapp"), flags=GATE)
    assert (code, "spec.compositeTypeRef" in effects["Composition"][0]["notes"][0]) == (1, True)


@pytest.mark.parametrize(
    "edited",
    [xrd("XApp", spec={"scope": "Cluster"}), with_version(xrd("XApp"), name="v2"), xrd("XApp", default="one")],
    ids=["an immutable field", "the version in use", "a default of another type"],
)
def test_an_xrd_that_is_refused(platform, edited):
    platform(DB)
    code, effects = planned(edited, flags=GATE)
    assert (code, [each["refused"] for each in effects["CompositeResourceDefinition"]]) == (1, [True])


def test_another_referenceable_version_leaves_the_composition_behind(platform):
    platform(DB)
    (first,) = xrd("XApp")["spec"]["versions"]
    effects = planned(xrd("XApp", spec={"versions": [first | {"referenceable": False}, first | {"name": "v2"}]}))[1]
    assert brief(effects["XApp"]) == [("fail", "", "")]


def test_a_field_that_the_xrd_drops_is_pruned(platform):
    platform(IF_SIZED)
    schema = {"type": "object", "properties": {"spec": {"type": "object"}}}
    effects = planned(with_version(xrd("XApp"), schema={"openAPIV3Schema": schema}))[1]
    assert brief(effects["XApp"]) == [("delete", "db", "destroyed"), ("update", "", "", "spec.size")]


def test_a_rule_that_some_live_xrs_break(platform):
    platform(DB, xrs=[xr("a", 1), xr("b", 5)])
    code, effects = planned(xrd("XApp", minimum=2), flags=GATE)
    assert (code, [(each["key"], each["refused"]) for each in effects["XApp"]]) == (1, [("", True)])


def test_a_child_s_xrd_that_no_longer_takes_what_its_parent_applies(platform):
    platform('made("part", {size = size}, {}, "XPart")', composing(WEB, "XPart"))
    schema = {"type": "object", "properties": {"spec": {"type": "object"}}}
    effects = planned(with_version(xrd("XPart"), schema={"openAPIV3Schema": schema}))[1]
    assert [(each["key"], each["refused"]) for each in effects["XApp"]] == [("part", True)]


@pytest.mark.parametrize(("field", "code"), [("enforcedCompositionRef", 1), ("defaultCompositionRef", 0)])
def test_only_an_enforced_composition_moves_a_live_xr(platform, field, code):
    save([*platform(DB), with_metadata(composing(WEB), name="lite")])
    assert planned(xrd("XApp", spec={field: {"name": "lite"}}), flags=GATE)[0] == code


def test_an_edited_xr(platform):
    platform(IF_SIZED)
    assert brief(planned(xr("a", 2))[1]["XApp"]) == [("update", "", "", "spec.size"), ("update", "db", "", "spec.size")]
    assert brief(planned(merge_patch(xr("a"), {"spec": {"size": None}}))[1]["XApp"])[0] == ("delete", "db", "destroyed")
    assert planned(xr("a", "big"))[1]["XApp"][0]["refused"]


def test_an_edited_xr_that_overwrites_its_references_fails_the_gate(platform):
    platform(f"{DB} if size == 1 else None")
    code, effects = planned(xr("a", 2, resourceRefs=[]), flags=GATE)
    assert (code, "unknown" in {each["action"] for each in effects["XApp"]}) == (1, True)


def test_an_edited_xr_keeps_what_other_managers_set(platform):
    def entry(manager, fields):
        return {"manager": manager, "operation": "Apply", "fieldsV1": fields}

    managers = [entry("flux", {"f:spec": {"f:size": {}}}), entry("other", {"f:metadata": {"f:labels": {"f:keep": {}}}})]
    objects = platform(
        f"{DB} if p.oxr.metadata.labels.keep else None", xrs=[with_metadata(xr("a"), labels={"keep": "y"})]
    )
    save([with_metadata(each, managedFields=managers) if each["kind"] == "XApp" else each for each in objects])
    assert planned(xr("a")) == (0, {"XApp": []})


def test_a_new_xr(platform):
    platform(DB)
    assert brief(planned(xr("b"))[1]["XApp"]) == [("create", "", ""), ("create", "db", "")]


@pytest.mark.parametrize("has_claim", [True, False])
def test_an_edited_claim(platform, has_claim):
    legacy = xrd("XApp", spec={"scope": "LegacyCluster", "claimNames": {"kind": "App", "plural": "apps"}})
    claim = thing("c", kind="App", namespace="n", fields={"spec": {"size": 1}})
    bound = {"claimRef": {"apiVersion": API, "kind": "App", "namespace": "n", "name": "c"}}
    labels = {"crossplane.io/claim-name": "c", "crossplane.io/claim-namespace": "n"}
    objects = platform(DB, xrs=[thing("c-x", kind="XApp", labels=labels, fields={"spec": {"size": 1} | bound})])[2:]
    for each in objects:
        each.get("spec", {}).update(each.get("spec", {}).pop("crossplane", {}))
    save([legacy, *objects, *[claim][:has_claim]])
    assert planned(merged(claim, {"spec": {"crossplane": {"a": 1}}}))[1]["App"][0]["refused"]
    assert planned(claim) == (0, {"XApp": []})
    assert brief(planned(merged(claim, {"spec": {"size": 2}}))[1]["XApp"])[-1] == ("update", "db", "", "spec.size")

    def naming(name):
        return merged(claim, {"spec": {"resourceRef": {"apiVersion": API, "kind": "XApp", "name": name}}})

    assert planned(naming("c-x")) == (0, {"XApp": []})
    code, effects = planned(naming("other"), flags=["--fail-on", "delete"])
    assert (code, brief(effects["App"])) == (1, [("replace", "", "orphaned")])
    assert brief(effects["XApp"]) == [("create", "", ""), ("create", "db", "")]
    code, effects = planned(with_metadata(naming("c-x"), name="rival"))
    assert (code, list(effects), brief(effects["App"])) == (1, ["App"], [("fail", "", "")])


def test_an_edited_object_that_pipelines_require(platform):
    def settings(**data):
        return thing("s", kind="ConfigMap", api_version="v1", namespace="n", fields={"data": data})

    asks = '{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "RequiredResources", requirements.r = {%s}}'
    asks %= 'apiVersion = "v1", kind = "ConfigMap", namespace = "n", name = "s"'
    platform(f"{asks}, {DB} if p.requiredResources?.r?[0]?.Resource?.data?.db else None", others=[settings(db="y")])
    assert planned(settings(db="y")) == (0, {})
    assert brief(planned(settings(other="y"))[1]["XApp"]) == [("delete", "db", "destroyed")]


def test_a_version_that_a_manager_of_an_xr_writes(platform):
    (first,) = xrd("XApp")["spec"]["versions"]
    both = xrd("XApp", spec={"versions": [first, first | {"name": "v1beta1", "referenceable": False}]})
    flux = {"manager": "flux", "apiVersion": "example.org/v1beta1", "fieldsV1": {"f:spec": {"f:size": {}}}}
    objects = platform(DB)[2:]
    save([both, *objects])
    assert planned(xrd("XApp"))[0] == 0
    save([both, *(with_metadata(each, managedFields=[flux]) if each["kind"] == "XApp" else each for each in objects)])
    assert [each["refused"] for each in planned(xrd("XApp"))[1]["XApp"]] == [True]


@pytest.mark.parametrize(("operation", "code"), [("Apply", 1), ("Update", 0)])
def test_an_xr_is_applied_as_its_author_did(platform, operation, code):
    fields = {"f:spec": {"f:size": {}, "f:crossplane": {"f:compositionSelector": {"f:matchLabels": {"f:a": {}}}}}}
    chosen = {"f:spec": {"f:crossplane": {"f:compositionRef": {"f:name": {}}, "f:resourceRefs": {}}}}
    managers = [
        {"manager": "kubectl", "operation": operation, "fieldsV1": fields},
        {"manager": "crossplane", "operation": "Update", "fieldsV1": chosen},
    ]
    objects = platform(composing(DB, labels={"a": "b"}), xrs=[xr("a", compositionSelector={"matchLabels": {"a": "b"}})])
    save([with_metadata(each, managedFields=managers) if each["kind"] == "XApp" else each for each in objects])
    assert planned(xr("a", compositionSelector={"matchLabels": {}}), flags=GATE)[0] == code


def test_an_xr_that_forgets_its_resources(platform):
    objects = platform(DB)
    save(
        [with_metadata(each, name="old") if each["kind"] == "Thing" else each for each in objects[:3] + objects[4:]]
        + [
            merged(
                objects[3],
                {"spec": {"crossplane": {"resourceRefs": [{"apiVersion": API, "kind": "Thing", "name": "old"}]}}},
            )
        ]
    )
    assert ("delete", "db", "orphaned") in brief(planned(xr("a", resourceRefs=[]))[1]["XApp"])
    unheard_of = {"apiVersion": "example.org/v1", "kind": "Nothing", "name": "x"}
    assert ("unknown", "", "") in brief(planned(xr("a", resourceRefs=[unheard_of]))[1]["XApp"])


def test_an_xr_without_a_uid_is_an_error_and_hides_no_deletion(platform):
    save([with_metadata(each, uid="") if each["kind"] == "XApp" else each for each in platform(DB)])
    with pytest.raises(FunctionError, match=r"snapshot.yaml: XApp.* has no metadata.uid; give it that of the owner"):
        planned(WEB)


def test_a_live_xr_that_is_namespaced_may_not_compose_what_is_cluster_scoped(platform, function):
    platform(DB)
    edited = write("new.yaml", composing('made("home") | {apiVersion = "v1", kind = "Namespace"}'))
    inputs = Inputs(None, xr="XApp/n/a", compositions=[edited])
    (job,) = SnapshotWorkspace(inputs, read_snapshot(Path("snapshot.yaml")), XrName.parse(inputs.xr)).jobs()
    with pytest.raises(FunctionError, match=r"cluster.scoped"):
        job.run(function)


@pytest.mark.parametrize("edited", [composing(WEB), xrd("XApp", default=2)], ids=["a Composition", "an XRD"])
def test_an_edit_in_a_subfolder_is_not_passed_over(platform, edited):
    platform(DB)
    Path("apis/app").mkdir(parents=True)
    write("apis/xr.yaml", xr("a"))
    write("apis/app/edited.yaml", edited)
    with pytest.raises(FunctionError, match=rf"^apis/app/edited.yaml: this {edited['kind']} would not be planned"):
        run("apis")
    assert run("apis", "apis/app").stdout == run("apis", "apis/app/edited.yaml").stdout


def test_subfolders_of_samples_and_of_the_old_side_are_no_edits(platform):
    platform(DB)
    for name in ("examples", "old"):
        Path("apis", name).mkdir(parents=True)
        write(f"apis/{name}/composition.yaml", composing(DB))
    write("apis/composition.yaml", composing(DB))
    assert run("apis", "--base", "apis/old").exit_code == 0
