"""What the API server, Crossplane's controller and providers make of an edit."""

import pytest

from function.objects.kubernetes import with_metadata
from function.objects.redaction import Redactor
from function.objects.values import merged
from tests.files import thing, write
from tests.real_crossplane.harness.kinds import crd
from tests.tools.plan.planning import DB, WEB, ZONED, brief, planned, run
from tests.tools.plan.platforms import API, composing, converged, revision, save, xr, xrd

TEXT = {"type": "string"}
FIELDS = {
    "size": {"type": "integer"},
    "zone": TEXT | {"default": "a"},
    "tags": {"type": "object", "additionalProperties": TEXT},
    "providerDefault": {"type": "boolean"},
}
THINGS = crd("Thing", group="example.org", spec={"type": "object", "properties": FIELDS})
PART = 'made("part", {size = size}, {}, "XPart")'
GATE = ["--fail-on", "delete"]
both_ways = pytest.mark.parametrize("managed_fields", [True, False], ids=["managedFields", "none"])


def named(name, spec="{}"):
    return f'made("{name}", {spec}) | {{metadata.name = "{name}"}}'


def changed(objects, kind, change):
    save([change(each) if each["kind"] == kind else each for each in objects])


def refusals(effects):
    return [(each["action"], each["key"]) for each in effects if each["refused"]]


@both_ways
def test_a_dropped_field_goes_unless_its_default_comes_back(platform, managed_fields):
    platform(DB, others=[THINGS], managed_fields=managed_fields)
    assert planned('made("db", {size = size})') == (0, {"XApp": []})
    assert brief(planned('made("db", {zone = "a"})')[1]["XApp"]) == [("update", "db", "", "spec.size")]


@both_ways
@pytest.mark.parametrize("spec", ["{tags = {}}", "{size = None}", "{sise = 1}", '{size = "1"}'])
def test_what_an_apply_refuses(platform, managed_fields, spec):
    platform('made("db", {size = 1, tags.a = "b"})', others=[THINGS], managed_fields=managed_fields)
    code, effects = planned(f'made("db", {spec})', flags=GATE)
    assert (code, refusals(effects["XApp"])) == (1, [("update", "db")])


def test_a_version_that_is_not_served(platform):
    platform(DB, others=[THINGS])
    code, effects = planned(f'{DB} | {{apiVersion = "example.org/v9"}}', flags=GATE)
    assert (code, refusals(effects["XApp"])) == (1, [("update", "db")])


def test_a_status_that_the_xrd_lacks(platform):
    platform(DB)
    code, effects = planned(f'{DB}, {{apiVersion = "{API}", kind = "XApp", status.b = 1}}', flags=GATE)
    assert (code, refusals(effects["XApp"])) == (1, [("update", "")])


def test_a_migration_without_managed_fields_is_unknown(platform):
    objects = platform(DB, managed_fields=False)
    changed(objects, "Composition", lambda each: merged(each, {"spec": {"mode": "Resources"}}))
    code, effects = planned('made("db", {size = size})', flags=GATE)
    (effect,) = effects["XApp"]
    assert (code, effect["action"], effect["key"], "spec.zone" in effect["notes"][0]) == (1, "unknown", "db", True)


def external(name):
    return f'{DB} | {{metadata.annotations: {{"crossplane.io/external-name" = "{name}"}}, metadata.name = "db"}}'


@pytest.mark.parametrize(
    ("old", "new", "action"),
    [("prod", external("other"), "replace"), ("prod", DB, "replace"), ("db", DB, "update")],
    ids=["changed", "dropped", "dropped, and the same as the name"],
)
def test_the_external_name(platform, old, new, action):
    platform(external(old))
    assert [each["action"] for each in planned(new)[1]["XApp"]] == [action]


def test_a_resource_without_a_controller_is_forgotten_and_not_deleted(platform):
    changed(platform(DB), "Thing", lambda each: with_metadata(each, ownerReferences=None))
    assert brief(planned("")[1]["XApp"]) == [("delete", "db", "orphaned")]


@pytest.mark.parametrize(
    "owners", [[], [{"apiVersion": API, "kind": "X", "name": "x", "uid": "x", "controller": True}]]
)
def test_a_new_resource_that_exists_already(platform, owners):
    save([*platform(DB), with_metadata(thing("web", namespace="n", fields={"spec": {}}), ownerReferences=owners)])
    (effect,) = planned(f"{DB}, {named('web')}")[1]["XApp"]
    assert (effect["refused"], "takes it over" in effect["notes"][0]) == (bool(owners), not owners)


def test_two_xrs_that_would_create_one_object(platform):
    platform(DB, xrs=[xr("a"), xr("b")])
    assert [each["refused"] for each in planned(f"{DB}, {named('web')}")[1]["XApp"]] == [False, True]


def test_two_keys_for_one_object(platform):
    platform(named("db"))
    code, effects = planned('made("db"), made("twin") | {metadata.name = "db"}', flags=GATE)
    assert (code, [each["action"] for each in effects["XApp"]]) == (1, ["fail"])


def test_a_usage_refuses_the_deletion_and_stops_the_rest(platform):
    of = {"apiVersion": API, "kind": "Thing", "resourceRef": {"name": "db"}}
    usage = thing("keep", kind="Usage", api_version="protection.crossplane.io/v1beta1", namespace="n")
    save([*platform(f"{named('db')}, {WEB}"), usage | {"spec": {"of": of, "reason": "production"}}])
    (effect,) = planned(WEB.replace("web:1", "web:2"))[1]["XApp"]
    assert (refusals([effect]), effect["notes"]) == ([("delete", "db")], ["it is in use by the Usage n/keep"])


def test_a_function_that_is_not_installed(platform):
    def function_named(name, package="kcl:1"):
        return thing(name, kind="Function", api_version="pkg.crossplane.io/v1", fields={"spec": {"package": package}})

    platform(DB, others=[function_named("any")])
    edited = composing(DB)
    edited["spec"]["pipeline"][0]["functionRef"]["name"] = "other"
    assert brief(planned(edited)[1]["XApp"]) == [("fail", "", "")]
    assert planned(edited, function_named("other")) == (0, {"XApp": []})
    assert brief(planned(function_named("any", "kcl:2"))[1]["Function"]) == [("unknown", "", "")]


def test_only_another_content_makes_another_revision(platform):
    items = 'made("db", {zone = p.oxr.spec.crossplane.compositionRevisionRef?.name or "xapp-1"})'
    save([*platform(items), revision(composing(items), 1)])
    assert planned(items)[0] == 0
    assert brief(planned(composing(items, labels={"a": "b"}))[1]["XApp"]) == [("update", "db", "", "spec.zone")]


def test_a_child_keeps_the_composition_that_crossplane_chose(platform):
    selector = PART.replace("size = size", 'size = size, crossplane.compositionSelector.matchLabels.tier = "gold"')
    objects = platform(selector, composing(DB, "XPart", {"tier": "gold"}))
    save([*objects, with_metadata(composing(WEB, "XPart"), name="lite")])
    code, effects = planned(PART, flags=GATE)
    assert (code, list(effects)) == (0, ["XApp"])
    pinned = PART.replace("size = size", 'size = size, crossplane.compositionRef.name = "lite"')
    assert brief(planned(pinned)[1]["XPart"]) == [("delete", "db", "destroyed"), ("create", "web", "")]


def reporting(value):
    return composing(f'{{apiVersion = "{API}", kind = "XPart", status.a = {value}}}', "XPart")


def test_a_child_s_status_reaches_its_parent(platform):
    platform(f"{PART}, {DB} if p.ocds?.part?.Resource?.status?.a == 1 else None", reporting(1))
    assert brief(planned(reporting(2))[1]["XApp"]) == [("delete", "db", "destroyed")]


def with_foreign_step(composition):
    step = {"step": "go", "functionRef": {"name": "function-go-templating"}}
    return composition | {"spec": composition["spec"] | {"pipeline": [step]}}


@pytest.mark.parametrize("flags", [[], ["--skip-step", "go"]])
def test_a_parent_that_cannot_run_matters_only_if_its_child_s_status_changes(platform, flags):
    objects = platform(PART, composing(DB, "XPart"))
    save([with_foreign_step(each) if each == composing(PART) else each for each in objects])
    effects = planned(composing(ZONED, "XPart"), flags=flags)[1]
    assert (list(effects), brief(effects["XPart"])) == (["XPart"], [("update", "db", "", "spec.zone")])
    assert brief(planned(reporting(1), flags=flags)[1]["XApp"]) == [("unknown", "", "")]


def test_what_goes_once_a_new_resource_is_ready(platform):
    platform(DB)
    code, effects = planned(f"{WEB}, {DB} if not p.ocds?.web?.Resource?.status else None", flags=GATE)
    assert (code, brief(effects["XApp"])) == (1, [("delete", "db", "destroyed"), ("create", "web", "")])
    assert effects["XApp"][0]["notes"] == ["once the new resources are ready"]


def test_a_provider_s_finalizer_does_not_hide_what_follows_a_deletion(platform):
    old = 'made("db", {zone = "a"}, {"replace-on" = "spec.zone"}) | {metadata.name = "db"}'
    changed(platform(old), "Thing", lambda each: with_metadata(each, finalizers=["provider"]))
    assert ("replace", "db", "destroyed") in [each[:3] for each in brief(planned(old.replace('"a"', '"b"'))[1]["XApp"])]


def test_resources_that_never_converge_are_unknown(platform):
    platform(DB)
    code, effects = planned('made("db", {size = p.ocds.db.Resource.spec.size + 1})', flags=GATE)
    assert (code, effects["XApp"][0]["action"]) == (1, "unknown")


def test_a_deletion_that_the_cluster_does_not_make_is_unknown(platform):
    changed(platform(f"{DB}, {WEB}"), "Composition", lambda _: composing(WEB))
    assert brief(planned(f"{WEB} # Edited.\n")[1]["XApp"]) == [("unknown", "db", "")]
    base = write("old.yaml", composing(WEB))
    assert 'too, deletes "db"' in run(write("new.yaml", composing(WEB)), "--base", base).stdout


def test_a_redacted_live_value_is_no_change_of_an_immutable_field(platform):
    immutable = TEXT | {"x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
    things = crd("Thing", group="example.org", spec={"type": "object", "properties": FIELDS | {"password": immutable}})
    item = 'made("db", {password = "correct-horse-%d", size = %d})'
    changed(platform(item % (1, 1), others=[things]), "Thing", Redactor().redacted)
    assert brief(planned(item % (1, 2))[1]["XApp"]) == [("update", "db", "", "spec.size")]
    assert planned(item % (2, 1))[1]["XApp"][0]["action"] == "unknown"


def test_an_xr_that_is_being_deleted_is_left_alone(platform):
    objects = [each for each in platform(DB) if each["kind"] != "Thing"]
    changed(objects, "XApp", lambda each: with_metadata(each, deletionTimestamp="2026-01-01T00:00:00Z"))
    done = run(write("new.yaml", composing(ZONED), xrd("XApp")))
    assert (done.exit_code, "paused, or being deleted" in done.stdout, "No change" in done.stdout) == (0, True, False)


@pytest.mark.parametrize("how", ['name = "db"', 'matchLabels = {"crossplane.io/composite" = "a"}'])
@pytest.mark.parametrize(
    ("new", "want"), [("", "delete"), ('made("db", {size = 2})', "update"), (f"{DB}, {WEB}", None)]
)
def test_an_xr_that_requires_what_the_edit_changes_in_another(platform, function, how, new, want):
    asks = f'apiVersion = "{API}", kind = "Thing", namespace = "n", {how}'
    asks = f'{{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "RequiredResources", requirements.r = {{{asks}}}}}'
    found = 'for each in p.requiredResources?.r or [] if each.Resource.metadata.name == "db"'
    reader = composing(f'{asks}, *[made("copy", {{size = each.Resource.spec.size}}) {found}]', "XPart")
    objects = platform(named("db", '{size = size, zone = "a"}'))
    others = converged(function, xr("b") | {"kind": "XPart"}, [reader], objects[3:])
    write("snapshot.yaml", *objects, reader, *others)
    assert [each["action"] for each in planned(new)[1].get("XPart", [])] == ([want] if want else [])


def test_a_usage_stops_the_teardown_of_a_child(platform):
    of = {"apiVersion": API, "kind": "Thing", "resourceRef": {"name": "db"}}
    usage = thing("keep", kind="Usage", api_version="protection.crossplane.io/v1beta1", namespace="n")
    save([*platform(PART, composing(named("db"), "XPart")), usage | {"spec": {"of": of, "reason": "production"}}])
    effects = planned("")[1]
    assert (brief(effects["XApp"]), refusals(effects["XPart"])) == (
        [("delete", "part", "destroyed")],
        [("delete", "db")],
    )


def test_an_xr_that_breaks_a_rule_jams_once_crossplane_writes_to_it(platform):
    strict = xrd("XApp")
    strict["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["required"] = ["name"]
    save([strict, *platform(DB)[1:]])
    (effect,) = planned(ZONED)[1]["XApp"]
    assert (effect["action"], "spec.name: Required value" in effect["notes"][0]) == ("fail", True)


def test_a_new_resource_that_is_not_served_stops_the_deletions_too(platform):
    platform(DB, others=[THINGS])
    assert brief(planned(f'{WEB} | {{apiVersion = "example.org/v9"}}')[1]["XApp"]) == [("fail", "", "")]
