import json
from pathlib import Path

import pytest

from function.common.errors import FunctionError
from function.objects.redaction import Redactor
from function.objects.values import merged
from tests.files import secret, thing, write
from tests.programs import second_engine
from tests.tools.plan.planning import DB, WEB, ZONED, brief, planned, run
from tests.tools.plan.platforms import API, PRELUDE, composing, revision, save, xr, xrd

EDITS = {
    "none": (DB, f"{DB} # A comment.\n", []),
    "a field, and not the provider's default": (DB, ZONED, [("update", "db", "", "spec.zone")]),
    "a creation": (DB, f"{DB}, {WEB}", [("create", "web", "")]),
    "a deletion": (f"{DB}, {WEB}", WEB, [("delete", "db", "destroyed")]),
    "an orphan": ('made("db", {deletionPolicy = "Orphan"})', "", [("delete", "db", "orphaned")]),
    "one that may not delete": ('made("db", {managementPolicies = ["Observe"]})', "", [("delete", "db", "orphaned")]),
    "a listed Delete beats Orphan": (
        'made("db", {deletionPolicy = "Orphan", managementPolicies = ["Observe", "Delete"]})',
        "",
        [("delete", "db", "destroyed")],
    ),
    "another kind": ('made("db")', 'made("db", {}, {}, "Other")', [("fail", "", "")]),
    "another kind on purpose": (
        'made("db")',
        'made("db", {}, {abandon = "Thing"}, "Other")',
        [("replace", "db", "orphaned", "kind")],
    ),
    "a failure": (DB, "[][1]", [("fail", "", "")]),
    "what follows in the next reconcile": (
        DB,
        f'{DB}, {WEB}, made("dns") if "web" in p.ocds else None',
        [("create", "dns", ""), ("create", "web", "")],
    ),
    "a failure in the next reconcile": (
        DB,
        f'{DB}, {WEB}, p.ocds.web.Resource.status.a.b if "web" in p.ocds else None',
        [("fail", "", ""), ("create", "web", "")],
    ),
    "what is held back": (DB, f'{DB}, made("web", {{}}, {{"depends-on" = "db"}})', None),
    "the XR's status": (
        DB,
        f'{DB}, {{apiVersion = "{API}", kind = "XApp", status.a = 1}}',
        [("update", "", "", "status.a")],
    ),
}


@pytest.mark.parametrize(("old", "new", "want"), EDITS.values(), ids=EDITS)
def test_an_edit(platform, old, new, want):
    platform(old, others=[thing("x", kind="Other", namespace="n")])
    code, effects = planned(new)
    if want is None:
        want = [("update", "", "", "status.conditions.DependenciesReady"), ("create", "web", "")]
    assert (code, brief(effects["XApp"])) == (int(bool(want)), want)


@pytest.mark.parametrize(("new", "code"), [(f"{ZONED}, {WEB}", 0), (WEB, 1), ("[][1]", 1)])
def test_fail_on_delete(platform, new, code):
    platform(DB)
    assert planned(new, flags=["--fail-on", "delete"])[0] == code


def test_equal_changes_are_grouped_with_deletions_first(platform):
    platform(f"{DB}, {WEB}", xrs=[xr("a"), xr("b"), xr("c", 2)])
    done = run(write("new.yaml", composing(f"{ZONED}, {WEB} if size == 1 else None")))
    assert done.stdout == (
        "DELETE  1 XR: web (Thing), destroyed [xapp]\n    at new.yaml:29\n    in n/c\n\n"
        'UPDATE  3 XRs: db (Thing), spec.zone [xapp]\n    spec.zone\n      - "a"\n      + "b"\n'
        "    at new.yaml:29\n    in n/a, n/b, n/c\n\n"
        "Warning: whether the API server takes example.org/v1 Thing was not checked, for lack of a CRD; "
        "--schemas takes it\n"
        "3 of 3 XRs would change: 1 to delete, 3 to update.\n"
    )


def test_keys_that_are_made_of_the_xr_s_name_are_grouped_too(platform):
    named = 'made(p.oxr.metadata.name + "-%s", {size = size})'
    platform(f"{named % 'db'}, {WEB}", xrs=[xr("a"), xr("db"), xr("web")])
    lines = run(write("new.yaml", composing(named % "store"))).stdout.splitlines()
    assert [each for each in lines if not each.startswith("    at ")][:7] == [
        "DELETE  3 XRs: <name>-db (Thing), destroyed [xapp]",
        '    it looks like the new "<name>-store"; to keep it, give that item the annotation '
        'krm.kcl.dev/moved-from: "<name>-db"',
        "    in n/a, n/db, n/web",
        "",
        "DELETE  3 XRs: web (Thing), destroyed [xapp]",
        "    in n/a, n/db, n/web",
        "",
    ]


def test_a_renamed_key_gets_advice_which_works(platform):
    platform(f"{DB}, {WEB}")
    _, effects = planned(f'made("cache", {{other = 1}}), {DB.replace("db", "database")}')
    notes = {each["key"]: each["notes"] for each in effects["XApp"] if each["action"] == "delete"}
    advice = 'it looks like the new "database"; to keep it, give that item the annotation krm.kcl.dev/moved-from: "db"'
    assert notes == {"db": [advice], "web": []}
    moved = f'made("database", {{size = size, zone = "a"}}, {{"moved-from" = "db"}}), {WEB}'
    assert [each[:2] for each in brief(planned(moved)[1]["XApp"])] == [("update", "db")]


@pytest.mark.parametrize("name", ["", ' | {metadata.name = "fixed"}'], ids=["created first", "deleted first"])
def test_a_replacement_on_purpose(platform, name):
    old = f'made("db", {{zone = "a"}}, {{"replace-on" = "spec.zone"}}){name}'
    platform(old)
    (effect,) = [each for each in planned(old.replace('"a"', '"b"'))[1]["XApp"] if each["key"]]
    assert (effect["action"], effect["key"], effect["fate"]) == ("replace", "db", "destroyed")
    assert {"path": "spec.zone", "old": "a", "new": "b"} in effect["changes"]


def test_a_snapshot_need_not_answer_the_functions_own_questions(platform):
    platform(WEB)
    named = 'made("db", {zone = "a"}, {"replace-on" = "spec.zone"}) | {metadata.name = "db"}'
    effects = planned(composing(f"{WEB}, {named}", validate="Fatal"))[1]["XApp"]
    assert brief(each for each in effects if each["key"]) == [("create", "db", "")]


def immutable_zone():
    zone = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "is immutable"}]}
    spec = {"type": "object", "x-kubernetes-preserve-unknown-fields": True, "properties": {"zone": zone}}
    versions = [{"name": "v1", "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}}]
    fields = {"spec": {"group": "example.org", "names": {"kind": "Thing"}, "versions": versions}}
    return thing("things", kind="CustomResourceDefinition", api_version="apiextensions.k8s.io/v1", fields=fields)


@pytest.mark.parametrize(("zone", "refused"), [("a", False), ("b", True)])
def test_an_edit_of_what_is_refused_today_starts_from_the_live_resource(platform, zone, refused):
    platform(DB, others=[immutable_zone()])
    base = write("old.yaml", composing('made("db", {size = 2, zone = "b"})'))
    (effect,) = planned(f'made("db", {{size = 3, zone = "{zone}"}})', flags=["--base", base])[1]["XApp"]
    assert effect["refused"] == refused
    assert {"path": "spec.size", "old": 1, "new": 3} in effect["changes"]


def test_an_immutable_field(platform):
    platform(DB, others=[immutable_zone()])
    code, effects = planned(ZONED, flags=["--fail-on", "delete"])
    (effect,) = effects["XApp"]
    assert (code, effect["refused"]) == (1, True)
    assert effect["notes"][0].startswith("an oldSelf rule refuses it: spec.zone: is immutable")


def test_an_xr_that_stays_on_its_revision(platform):
    pinned = {"compositionRevisionRef": {"name": "xapp-1"}}
    xrs = [
        xr("manual", compositionUpdatePolicy="Manual", **pinned),
        xr("stable", compositionRevisionSelector={"matchLabels": {"channel": "stable"}}, **pinned),
        xr("beta", compositionRevisionSelector={"matchLabels": {"channel": "beta"}}, **pinned),
    ]
    objects = platform(DB, xrs=xrs)
    save([*objects, revision(composing(DB), 1, channel="beta"), revision(composing(DB), 2, channel="stable")])
    done = run(write("new.yaml", composing("", labels={"channel": "beta"})), "--output", "json")
    plans = {each["name"]: (len(each["effects"]), each["skipped"][:29]) for each in json.loads(done.stdout)["xrs"]}
    assert plans == {
        "beta": (1, ""),
        "manual": (0, "its compositionUpdatePolicy i"),
        "stable": (0, "its compositionRevisionSelect"),
    }


PART = 'made("part", {size = size}, {}, "XPart")'
NESTED = {
    "its spec": (PART, PART.replace("= size", "= 2"), [("update", "db", "", "spec.size")]),
    "its deletion": (PART, "", [("delete", "db", "destroyed")]),
    "its creation": ("", PART, [("create", "db", "")]),
}


@pytest.mark.parametrize(("old", "new", "want"), NESTED.values(), ids=NESTED)
def test_a_nested_xr_is_followed(platform, old, new, want):
    platform(old, composing(DB, "XPart"), others=[thing("x", namespace="n")])
    assert brief(planned(new)[1]["XPart"]) == want


def test_a_nested_xr_s_own_composition(platform):
    platform(PART, composing(DB, "XPart"))
    effects = planned(composing(ZONED, "XPart"))[1]
    assert (list(effects), brief(effects["XPart"])) == (["XPart"], [("update", "db", "", "spec.zone")])


def test_an_xr_that_composes_itself(platform):
    platform("")
    with pytest.raises(FunctionError, match="nested more than 16 deep"):
        planned('made("more", {size = 1}, {composed = "true"}, "XApp")')


ASKS = '{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "RequiredResources", requirements.r = {%s}}'
ASKS_SECRET = ASKS % 'apiVersion = "v1", kind = "Secret", namespace = "n", name = "s"'
PASSWORD = '(p.requiredResources?.r?[0]?.Resource?.data?.password or "")'


def test_what_depends_on_a_secret_is_unknown(platform):
    hidden = Redactor().redacted(secret("s", "n", data={"password": "aHVudGVyMg=="}))
    platform(f'{ASKS_SECRET}, made("db", {{same = {PASSWORD}, zone = "a"}})', others=[hidden])
    new = f'made("db", {{same = {PASSWORD}, zone = "b", sum = crypto.sha256({PASSWORD})}})'
    (effect,) = planned(f"{ASKS_SECRET}, {new}")[1]["XApp"]
    assert effect["changes"] == [
        {"path": "spec.sum", "new": "(unknown: it depends on a redacted value)"},
        {"path": "spec.zone", "old": "a", "new": "b"},
    ]


def test_an_xr_that_works_in_the_cluster_and_not_here_is_unknown(platform):
    platform(DB)
    code, effects = planned("[][1]", flags=["--base", write("old.yaml", composing("[][1]")), "--fail-on", "delete"])
    assert (code, brief(effects["XApp"])) == (1, [("unknown", "", "")])


def test_a_secret_s_values_are_never_shown(platform):
    old = '{apiVersion = "v1", kind = "Secret", metadata.name = "s", stringData.a = "hunter2"}'
    platform(old)
    for output in ("text", "json", "markdown"):
        done = run(write("new.yaml", composing(old.replace("2", "3"))), "--output", output)
        assert ("data.a" in done.stdout, "hunter" in done.stdout) == (True, False)


def test_a_requirement_that_the_snapshot_cannot_answer(platform):
    platform(DB)
    asks = ASKS % f'apiVersion = "{API}", kind = "Net"'
    new = f'{asks}, *[made("in-" + each.Resource.metadata.name) for each in p.requiredResources?.r or []], {DB}'
    code, effects = planned(new, flags=["--fail-on", "delete"])
    assert (code, brief(effects["XApp"])) == (1, [("unknown", "", "")])
    assert effects["XApp"][0]["notes"][0].endswith("--include Net.example.org")
    effects = planned(new, flags=["-e", write("e.yaml", thing("x", kind="Net"))])[1]
    assert brief(effects["XApp"]) == [("create", "in-x", "")]


def test_a_snapshot_that_lacks_something_is_no_plan(platform):
    objects = platform(DB)
    whole = Path("snapshot.yaml").read_bytes()
    for size in range(0, len(whole) - 1, 97):
        Path("snapshot.yaml").write_bytes(whole[:size])
        with pytest.raises(FunctionError):
            planned(ZONED)
    for kind, message in (("Thing", "a resource of XApp"), ("Composition", "give it with --base"), ("XApp", "no XR")):
        save([each for each in objects if each["kind"] != kind])
        with pytest.raises(FunctionError, match=message):
            planned(ZONED)


def test_kubectl_s_output(platform):
    objects = [each for each in platform(DB) if each["kind"] != "CompositeResourceDefinition"]
    write("snapshot.yaml", {"apiVersion": "v1", "kind": "List", "items": objects})
    assert brief(planned(ZONED)[1]["XApp"]) == [("update", "db", "", "spec.zone")]


def test_kubectl_s_outputs_joined_with_no_separator(platform):
    listed = Path(write("list.yaml", {"apiVersion": "v1", "kind": "List", "items": platform(DB)})).read_text()
    Path("snapshot.yaml").write_text(listed.removeprefix("---\n") * 2)
    with pytest.raises(FunctionError, match=r"given twice; .* no `---`"):
        planned(ZONED)


def test_another_engine_for_one_side(platform):
    platform('made("db", {text = "a" + """ b"""})')  # Engines after 0.12.3 drop the space.
    with pytest.raises(FunctionError, match="nothing to compare"):
        planned()
    effects = planned(flags=["--engine", second_engine(), "--use-engine", "0.13"])[1]
    assert effects["XApp"][0]["changes"] == [{"path": "spec.text", "old": "a b", "new": "ab"}]


def test_like_for_one_side(platform):
    platform('{apiVersion = "v1", kind = "ConfigMap", metadata.name = "c", data.text = "a\\nb\\n"}')
    effects = planned(flags=["--base-like", "0.12.2"])[1]
    assert effects["XApp"][0]["changes"] == [{"path": "data.text", "old": "a\nb", "new": "a\nb\n"}]


def test_today_s_file_does_not_stand_for_the_old_program(platform):
    local = composing("")
    local["spec"]["pipeline"][0]["input"]["spec"]["source"] = "./main.k"
    Path("main.k").write_text("items = []")
    save([local if each["kind"] == "Composition" else each for each in platform(DB)])
    with pytest.raises(FunctionError, match=r"not in the snapshot; .* --base"):
        planned(local)
    with pytest.raises(FunctionError, match=r"not in the snapshot; .* --base"):
        planned(local, flags=["--base-like", "0.12.2"])
    write("old/c.yaml", local)
    Path("old/main.k").write_text(composing(DB)["spec"]["pipeline"][0]["input"]["spec"]["source"])
    assert brief(planned(local, flags=["--base", "old/c.yaml"])[1]["XApp"]) == [("delete", "db", "destroyed")]


def test_an_edit_of_a_project_s_embedded_function(platform):
    embedded = composing("")
    embedded["spec"]["pipeline"] = [{"step": "main", "functionRef": {"name": "acme-appmain"}}]
    project = thing("app", kind="Project", api_version="meta.dev.upbound.io/v2alpha1")
    for folder, items in (("old", DB), ("new", ZONED)):
        write(f"{folder}/upbound.yaml", project | {"spec": {"repository": "127.0.0.1:1/acme/app"}})
        write(f"{folder}/apis/app/composition.yaml", embedded)
        Path(folder, "functions/main").mkdir(parents=True)
        Path(folder, "functions/main/kcl.mod").touch()
        Path(folder, "functions/main/main.k").write_text(f"{PRELUDE}items = [{items}]")
    save([embedded if each["kind"] == "Composition" else each for each in platform(DB)])
    with pytest.raises(FunctionError, match=r"not in the snapshot; .* --base"):
        planned(flags=["new/apis/app"])
    assert brief(planned(flags=["new/apis/app", "--base", "old/apis/app"])[1]["XApp"]) == [
        ("update", "db", "", "spec.zone")
    ]


def test_an_xrd_s_new_default(platform):
    objects = platform(DB)
    save([merged(each, {"spec": {"size": None}}) if each["kind"] == "XApp" else each for each in objects])
    effects = planned(composing(DB), xrd("XApp", default=5))[1]
    assert effects["XApp"][0]["changes"] == [{"path": "spec.size", "old": 1, "new": 5}]
    assert planned(xrd("XApp", default=5))[1]["XApp"][0]["changes"] == effects["XApp"][0]["changes"]


def test_markdown_keeps_users_text_as_text(platform):
    platform(DB)
    hostile = 'made("a`<b>@c\\n# d", {}), made("db", {size = size, zone = "```\\n</details>"})'
    done = run(write("new.yaml", composing(hostile)), "--output", "markdown")
    assert "### CREATE `` 1 XR: a`<b>@c # d (Thing) [xapp] ``\n" in done.stdout
    assert '\n````diff\n  spec.zone\n- "a"\n+ "```\\n</details>"\n````\n' in done.stdout


def test_markdown_fits_into_a_comment(platform):
    platform(DB)
    many = composing('*[made("${i}-" + "x" * 200) for i in range(300)]')
    text = run(write("new.yaml", many), "--output", "markdown").stdout
    assert 50_000 < len(text) < 65_536
    assert text.startswith("**1 of 1 XR would change: 1 to delete, 300 to create.**\n\n### DELETE")
    assert "The rest is too long" in text.splitlines()[-1]


def test_many_xrs_are_planned_on_several_cores(platform):
    _, _, composition, *one = platform(DB)
    copies = (json.loads(json.dumps(one).replace('"n"', f'"n{index}"')) for index in range(64))
    save([xrd("XApp"), composition, *(each for copy in copies for each in copy)])
    done = run(write("new.yaml", composing(ZONED)), "--workers", "2")
    assert done.stdout.startswith("UPDATE  64 XRs: db (Thing), spec.zone [xapp]\n")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--base-like", "9"], "--base-like: cannot answer like"),
        (["--base-like", "0.11.6"], "KCL 0.11.2, which is not installed"),
        (["--like", "0.11.6", "--base-like", ""], "KCL 0.11.2, which is not installed"),
        (["--skip-step", "mkae"], 'no Composition has a step "mkae"'),
    ],
)
def test_a_wrong_flag_is_no_plan(platform, flags, message):
    platform(DB)
    with pytest.raises(FunctionError, match=message):
        planned(DB, flags=flags)


def without_pipeline(composition):
    return merged(composition, {"spec": {"mode": "Resources"}})


def test_other_people_s_xrs_do_not_stop_a_plan(platform):
    def part(name, **crossplane):
        return xr(name, **crossplane) | {"kind": "XPart"}

    legacy = [without_pipeline(composing("", "XPart")), part("legacy", compositionRef={"name": "xpart"})]
    broken = [
        part("gone", compositionRef={"name": "gone"}),
        part("lost", compositionSelector={"matchLabels": {"a": "b"}}),
    ]
    save([*platform(DB), *legacy, *broken])
    assert list(planned(ZONED)[1]) == ["XApp"]
    assert run("--base-like", "0.12.2").stdout == (
        "Warning: 2 XRs: left as it is, since it has no Composition (n/gone, n/lost)\nNo change in 1 XR.\n"
    )


def test_an_xr_that_waits_for_its_composition(platform):
    save([xrd("XApp"), xr("a"), thing("x", namespace="n")])
    assert brief(planned(DB)[1]["XApp"]) == [("update", "", ""), ("create", "db", "")]


def templated(composition, text="a"):
    template = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", "template": text}
    step = {"step": "go", "functionRef": {"name": "function-go-templating"}, "input": template}
    return composition | {"spec": composition["spec"] | {"pipeline": [*composition["spec"]["pipeline"], step]}}


@pytest.mark.parametrize(
    ("old", "flags"),
    [(without_pipeline(composing("")), []), (templated(composing("")), ["--skip-step", "go"])],
    ids=["mode Resources", "another function"],
)
def test_a_migration_to_kcl_is_compared_with_the_live_resources(platform, old, flags):
    save([old if each["kind"] == "Composition" else each for each in platform(f"{DB}, {WEB}")])
    assert planned(f"{DB}, {WEB}", flags=flags) == (0, {"XApp": []})
    assert brief(planned(ZONED, flags=flags)[1]["XApp"]) == [
        ("delete", "web", "destroyed"),
        ("update", "db", "", "spec.zone"),
    ]


def test_an_edit_of_a_skipped_step_is_unknown(platform):
    old, flags = templated(composing(DB)), ["--skip-step", "go", "--fail-on", "delete"]
    save([old if each["kind"] == "Composition" else each for each in platform(DB)])
    assert planned(templated(composing(ZONED)), flags=flags)[0] == 0
    code, effects = planned(templated(composing(DB), "b"), flags=flags)
    assert (code, brief(effects["XApp"])) == (1, [("unknown", "", "")])


@pytest.mark.parametrize(("change", "flags"), [(without_pipeline, []), (templated, ["--skip-step", "go"])])
def test_a_nested_xr_whose_composition_cannot_run_is_unknown(platform, change, flags):
    part = composing("", "XPart")
    save([change(each) if each == part else each for each in platform(PART, part)])
    assert brief(planned(PART.replace("= size", "= 2"), flags=flags)[1]["XPart"]) == [("unknown", "", "")]
