"""What a plan cannot tell fails the gate, and what it can tell does not."""

import socket

import pytest

from function.objects.kubernetes import with_conditions, with_metadata
from function.objects.values import merged
from tests.files import thing, write
from tests.real_crossplane.harness.kinds import ANYTHING, crd
from tests.tools.plan.planning import DB, ZONED, brief, planned
from tests.tools.plan.platforms import API, composing, save, xr, xrd

GATE = ["--fail-on", "delete"]
OTHER = 'made("new", {}, {}, "Other")'
LEGACY = xrd("XApp", spec={"scope": "LegacyCluster"}) | {"apiVersion": "apiextensions.crossplane.io/v1"}
SETTINGS = '{apiVersion = "v1", kind = "ConfigMap", metadata = {name = "settings", namespace = "team"}}'
TEAM = '{apiVersion = "v1", kind = "Namespace", metadata.name = "team"}'


def gate(*edited, flags=(), kind="XApp"):
    code, effects = planned(*edited, flags=[*GATE, *flags])
    return code, ["refused" if each["refused"] else each["action"] for each in effects.get(kind, ())]


def namespace(name):
    return thing(name, kind="Namespace", api_version="v1")


@pytest.fixture
def legacy(platform):
    """A legacy XR that composes nothing yet, in what kubectl printed."""
    subject = thing("a", kind="XApp", fields={"spec": {"size": 1}})
    objects = platform("", xrs=[subject])
    live = merged(subject, {"spec": {"compositionRef": {"name": "xapp"}, "resourceRefs": []}})
    return lambda *more: write("snapshot.yaml", LEGACY, objects[2], live, *more)


def test_a_kind_of_which_the_snapshot_has_nothing(platform):
    objects = platform(DB)
    assert gate(f"{DB}, {OTHER}") == (1, ["unknown", "create"])
    assert gate(f'{DB} | {{apiVersion = "example.org/v2"}}') == (1, ["unknown", "update"])
    schemas = write("crd.yaml", crd("Other", group="example.org"))
    assert gate(f"{DB}, {OTHER}", flags=["--schemas", schemas]) == (0, ["create"])
    save([*objects, thing("x", kind="Other", namespace="n")])
    assert gate(f"{DB}, {OTHER}") == (0, ["create"])


def test_a_new_function_in_a_snapshot_that_has_none(platform):
    platform(DB)
    edited = composing(DB)
    edited["spec"]["pipeline"][0]["functionRef"]["name"] = "other"
    given = thing("other", kind="Function", api_version="pkg.crossplane.io/v1", fields={"spec": {"package": "kcl:1"}})
    assert gate(edited, kind="Composition") == (1, ["unknown"])
    assert gate(edited, given, kind="Composition") == (0, [])


def test_a_live_function_s_annotations_for_render_do_not_count(platform):
    name = composing(DB)["spec"]["pipeline"][0]["functionRef"]["name"]
    live = thing(name, kind="Function", api_version="pkg.crossplane.io/v1", fields={"spec": {"package": "kcl:1"}})
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        runtime, target = "render.crossplane.io/runtime", f"127.0.0.1:{unserved.getsockname()[1]}"
        notes = {runtime: "Development", f"{runtime}-development-target": target}
        platform(DB, others=[with_metadata(live, annotations=notes)])
        assert gate(ZONED) == (0, ["update"])


@pytest.mark.parametrize(
    ("new", "want"), [(f"\n\n{ZONED}, [][1]", (0, [])), (f"{DB}, nothing", (1, ["fail"]))], ids=["the same", "another"]
)
def test_an_xr_that_fails_today(platform, new, want):
    failed = with_conditions(xr("a"), {"type": "Synced", "status": "False"})
    save([xrd("XApp"), composing(f"{DB}, [][1]"), failed])
    assert gate(new) == want


@pytest.mark.parametrize(
    ("others", "items", "want"),
    [
        ([namespace("team")], SETTINGS, (0, ["create"])),
        ([namespace("other")], SETTINGS, (1, ["refused"])),
        ([namespace("other")], f"{SETTINGS}, {TEAM}", (0, ["create", "create"])),
        ([thing("x", namespace="team")], SETTINGS, (0, ["create"])),
        ([], SETTINGS, (1, ["unknown", "create"])),
    ],
    ids=["there", "missing", "composed too", "in use", "not known"],
)
def test_the_namespace_of_a_new_resource(legacy, others, items, want):
    legacy(*others)
    assert gate(items) == want


def test_a_namespace_that_a_provider_or_another_xr_makes(legacy):
    wrapper = thing("x", kind="Object", api_version="kubernetes.crossplane.io/v1alpha2")
    legacy(namespace("other"), wrapper, thing("b", kind="XApp", fields={"spec": {"size": 2}}))
    wrapped = f'{{apiVersion = "{wrapper["apiVersion"]}", kind = "Object", metadata.name = "team"'
    wrapped += f", spec.forProvider.manifest = {TEAM}}}"
    assert gate(f"*([{SETTINGS}, {wrapped}] if size == 1 else [])") == (0, ["create", "create"])
    assert gate(f"{SETTINGS} if size == 1 else {TEAM}") == (0, ["create", "create"])


@pytest.mark.parametrize(
    ("others", "want"), [([namespace("team")], (0, [])), ([namespace("x")], (1, ["fail"])), ([], (1, ["unknown"]))]
)
def test_the_namespace_of_a_connection_secret(legacy, others, want):
    legacy(*others)
    assert gate(merged(composing(""), {"spec": {"writeConnectionSecretsToNamespace": "team"}})) == want


@pytest.mark.parametrize(("rule", "code"), [({"maximum": 0}, 0), ({"type": "string"}, 1)])
def test_a_status_may_keep_a_value_that_a_new_rule_forbids(platform, rule, code):
    platform(f'{{apiVersion = "{API}", kind = "XApp", status.a = 1}}')
    assert gate(xrd("XApp", status={"a": {"type": "integer"} | rule}))[0] == code


def test_a_status_that_lacks_what_is_now_required(platform):
    platform(DB)
    strict = xrd("XApp")
    strict["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["required"] = ["a"]
    assert "refused" in gate(strict)[1]


def test_an_xrd_goes_back_after_its_crd_was_refused(platform):
    stored = crd("XApp", group="example.org") | {"status": {"storedVersions": ["v1"]}}
    renamed = xrd("XApp")
    renamed["spec"]["versions"][0]["name"] = "v2"
    save([renamed, stored, *platform(DB)[1:]])
    assert brief(planned(xrd("XApp"))[1].get("CompositeResourceDefinition", ())) == []


def test_a_resource_without_a_namespace_jams_an_xr_that_has_none(legacy):
    legacy()
    assert gate(SETTINGS.replace(', namespace = "team"', "")) == (1, ["fail", "refused"])


def test_a_credential_that_is_missing(platform):
    write("snapshot.yaml", *platform(DB), thing("other", kind="Secret", api_version="v1", namespace="n"))
    edited = composing(DB)
    secret = {"name": "login", "namespace": "n"}
    edited["spec"]["pipeline"][0]["credentials"] = [{"name": "login", "source": "Secret", "secretRef": secret}]
    assert gate(edited) == (1, ["unknown"])


def test_what_was_not_applied_while_the_xr_failed(platform):
    *_, live, db = platform(DB)
    failed = with_conditions(live, {"type": "Synced", "status": "False"})
    save([xrd("XApp"), composing(f'{ZONED}, made("untyped") | {{apiVersion = ""}}'), failed, db])
    assert ("update", "db", "", "spec.zone") in brief(planned(ZONED)[1]["XApp"])


def test_a_field_that_the_cluster_s_crossplane_lacks(platform):
    objects, edited = platform(DB), merged(composing(DB), {"spec": {"mod": "Pipeline"}})
    assert gate(edited, kind="Composition") == (0, [])
    spec = {"type": "object", "properties": {"compositeTypeRef": ANYTHING, "pipeline": {"type": "array"}}}
    save([*objects, crd("Composition", "Cluster", group="apiextensions.crossplane.io", spec=spec)])
    assert [gate(each, kind="Composition") for each in (edited, composing(ZONED))] == [(1, ["refused"]), (0, [])]


def test_a_connection_secret_that_is_not_the_xr_s_own(legacy):
    def writing(name, secret="login"):
        spec = {"size": 1, "writeConnectionSecretToRef": {"name": secret, "namespace": "default"}}
        return thing(name, kind="XApp", fields={"spec": spec})

    legacy(thing("taken", kind="Secret", api_version="v1", namespace="default"))
    assert gate(writing("a")) == (0, ["update"])
    assert gate(writing("a", "taken")) == (1, ["fail", "update"])
    assert gate(writing("a"), writing("b")) == (1, ["unknown", "update", "unknown", "create"])


def test_a_rule_that_the_cluster_s_crossplane_has(platform):
    objects, rule = platform(DB), {"rule": "!has(self.mode) || self.mode != 'Old'", "message": "it is gone"}
    fields = {"compositeTypeRef": ANYTHING, "pipeline": {"type": "array"}, "mode": {"type": "string"}}
    fields["writeConnectionSecretsToNamespace"] = {"type": "string", "maxLength": 3}
    spec = {"type": "object", "properties": fields, "x-kubernetes-validations": [rule]}
    save([*objects, crd("Composition", "Cluster", group="apiextensions.crossplane.io", spec=spec)])
    edits = [{"mode": "Old"}, {"writeConnectionSecretsToNamespace": "long"}, {"writeConnectionSecretsToNamespace": "a"}]
    verdicts = [gate(merged(composing(DB), {"spec": each}), kind="Composition") for each in edits]
    assert verdicts == [(1, ["refused"]), (1, ["refused"]), (0, [])]
