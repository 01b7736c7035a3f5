"""`explain` on an App that has a Database in it."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from tests.files import XR, composition, existing, kcl, secret, write
from tests.rendering import function, here  # noqa: F401
from tests.tools.plan.platforms import composing, converged, save, xr, xrd

PASSWORD = "hunter2hunter2"
APP = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop", "namespace": "team"}}
PLATFORM = Path(__file__).with_name("platform.yaml")
THING = 'apiVersion = "example.org/v1", kind = "Thing"'


@pytest.fixture(autouse=True)
def files(here):  # noqa: F811
    shutil.copy(PLATFORM, "all.yaml")
    write("xr.yaml", APP | {"spec": {"password": PASSWORD, "zones": ["a", "b"]}})


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def explained(*flags, code=0):
    done = run("explain", "xr.yaml", "all.yaml", *flags)
    assert done.exit_code == code, done.output
    return done.stdout


def of_steps(*steps, flags, code=0):
    write("xr.yaml", XR)
    write("all.yaml", composition(*steps))
    return explained(*flags, code=code)


def at(text):
    (number,) = [number for number, line in enumerate(Path("all.yaml").read_text().split("\n"), 1) if text in line]
    return f"all.yaml:{number}"


def test_a_field_is_followed_through_a_nested_xr_a_patch_and_a_default():
    text = explained("--resource", "db/instance", "--field", "spec.forProvider.gb")
    assert text.splitlines()[:11] == [
        "spec.forProvider.gb = 40",
        '  set by step "compose"',
        f"    {at('Provider {gb')} | spec.forProvider = Provider {{gb = _xr.spec.storage}}",
        "    from spec.storage of the XR, which is 40",
        '      as "db": spec.storage',
        '        set to 20 by step "compose"',
        f"          {at('_sizes[')} | spec.storage = _sizes[_xr.spec.size]",
        f"          via {at('small = 20')} | _sizes = {{small = 20, large = 100}}",
        '          chosen by spec.size of the XR, which is "small" (the XRD\'s default)',
        '        changed to 40 by a patch, in step "label"',
        f'          {at("* 2")} | spec.storage = option("params").dcds.db.Resource.spec.storage * 2',
    ]


def test_a_resource_lists_its_fields_with_a_schemas_default_and_crossplanes_own():
    lines = explained("--resource", "db/instance").splitlines()
    assert f'spec.forProvider.engine = "postgres"  # {at("postgres")}' in lines
    assert 'metadata.labels[crossplane.io/composite] = "shop"  # Crossplane' in lines


def test_json_has_the_same_answer():
    (field,) = json.loads(explained("--resource", "zone-b", "--field", "data.zone", "--output", "json"))["fields"]
    (write_,) = field["writes"]
    assert (field["value"], f"{write_['line']['file']}:{write_['line']['line']}") == ("b", at("data.zone"))
    assert [(each["kind"], each["path"], each["value"]) for each in write_["inputs"]] == [("xr", "spec.zones[1]", "b")]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["backup"], ["`_xr.spec.backup` is false, at all.yaml:58", "spec.backup of the XR, which is not set"]),
        (["zone-c"], ['keys like "zone-*"', "the loop over `_xr.spec.zones`"]),
        (["login"], ['depends-on waits for "db"', "all.yaml:54"]),
        (["zone-a", "--field", "data.b"], ["data.b is not set", "`_xr.spec.backup` is false, at all.yaml:65"]),
        (["dbb"], ['no step makes it, and no condition was found that leaves it out; the nearest key is "db"']),
    ],
)
def test_what_is_absent_has_its_reason(flags, said):
    text = explained("--resource", *flags)
    assert [each for each in said if each not in text] == []


def test_a_deletion_names_each_condition_that_would_have_to_change():
    source = (
        's = option("params").oxr.spec\nitems = [\n  if s.size > 1:\n    if s.on:\n      {%s, metadata.name = "a"}\n]'
    )
    text = of_steps(kcl(source % THING), flags=["--resource", "a", "-o", write("o.yaml", existing("a", "a"))])
    assert text.splitlines() == [
        '"a" is about to be deleted.',
        '  step "make": these conditions leave it out',
        f"  as `s.size > 1` is false, at {at('if s.size')}",
        "    reads spec.size of the XR, which is 1",
        f"  as `s.on` is false, at {at('if s.on')}",
        "    reads spec.on of the XR, which is not set",
    ]


def test_annotations_the_context_and_a_remove_are_named():
    instruction = 'apiVersion = "meta.krm.kcl.dev/v1alpha1", kind ='
    first = kcl(f'items = [\n{{{instruction} "Context", data.size = 7}}\n{{{THING}, metadata.name = "b"}}\n]', "one")
    second = kcl(
        f'items = [{{\n{THING}, metadata.name = "a"\nmetadata.annotations = {{"krm.kcl.dev/keep" = "spec.n"}}\n'
        f'spec.n = option("params").ctx.size\n}}, {{\n{instruction} "Remove"\nkeys = ["b"]\n}}]'
    )
    observed = ["-o", write("o.yaml", existing("a", "a", fields={"spec": {"n": 9}}))]
    text = of_steps(first, second, flags=["--resource", "a", "--field", "spec.n", *observed])
    said = ["spec.n = 9", "set to 7", "size of the context", at("data.size"), "changed to 9 by the annotation"]
    assert [each for each in (*said, at("/keep")) if each not in text] == []
    assert at("keys = ") in explained("--resource", "b")


def test_the_root_cause_is_the_deepest_resource_that_is_not_ready():
    assert explained().splitlines()[0] == (
        'Root cause: "db/instance" (Instance team/instance) is not ready: it does not exist yet'
    )
    assert explained("--settle").startswith("App team/shop is ready.")
    tree = json.loads(explained("--output", "json"))["tree"]
    assert {each["keys"][0]: (each["state"], each["dependsOn"]) for each in tree["children"]}["login"] == (
        "waiting",
        ["db"],
    )


def test_a_failed_readiness_expectation_gives_the_same_reason():
    status = {"conditions": [{"type": "Synced", "status": "False", "reason": "ReconcileError", "message": "no quota"}]}
    rounds = [{}, {"status": {"db/instance": status}, "expect": {"ready": True}}]
    suite = {"version": 1, "xr": "xr.yaml", "composition": "all.yaml", "tests": [{"name": "it", "rounds": rounds}]}
    text = run("test", write("a.test.yaml", suite)).stdout
    assert '"db/instance" (Instance team/instance) is not ready: Synced is False (ReconcileError)' in text
    assert "no quota" in text


@pytest.mark.parametrize("output", ["text", "json"])
def test_secrets_stay_masked_with_what_they_are_made_from_and_into(output):
    text = explained("--resource", "login", "--field", "data.pw", "--output", output)
    assert "spec.password" in text
    assert "hunter2" not in text
    assert "aHVudGVy" not in text
    source = (
        'import base64\n_word = "s3cr" + "et-w0rd"\n_d = option("params").oxr.spec.token\n'
        'items = [{apiVersion = "v1", kind = "Secret", metadata.name = "s", data.a = base64.encode(_word)}\n'
        f'{{{THING}, metadata.name = "t", spec.plain = _d[::-1]}}]'
    )
    write("all.yaml", composition(kcl(source)))
    write("xr.yaml", XR | {"spec": {"token": PASSWORD}})
    text = explained("--resource", "s", "--field", "data.a", "--output", output)
    text += explained("--resource", "t", "--field", "spec.plain", "--output", output)
    assert [each for each in ("s3cr", "w0rd", "hunter", "retnuh") if each in text] == []


def test_connection_details_and_an_observed_secret_stay_masked():
    source = f"""import base64
_ocds = option("params").ocds
items = [{{
    {THING}, metadata.name = "t"
    spec.a = base64.decode(_ocds.db.ConnectionDetails.uri) if _ocds else ""
    spec.b = len(str(_ocds))
}}]"""
    reference = {"spec": {"writeConnectionSecretToRef": {"name": "c", "namespace": "n"}}}
    observed, required = existing("db", "db", fields=reference), secret("c", "n", data={"uri": "aHVudGVyMmh1bnRlcjI="})
    flags = ["--resource", "t", "--output", "json", "-o", write("o.yaml", observed), "-e", write("e.yaml", required)]
    text = of_steps(kcl(source), flags=flags)
    assert "ConnectionDetails.uri" in text
    assert [each for each in ("hunter", "aHVudGVy") if each in text] == []


def test_a_branch_that_did_not_run_touches_no_file(here):  # noqa: F811
    (here / "kept").write_text("")
    source = f'import file\nitems = [{{{THING}, metadata.name = "a", x = file.delete("{here}/kept")}}] if False else []'
    assert "`False` is false" in of_steps(kcl(source), flags=["--resource", "a"])
    assert (here / "kept").exists()


@pytest.mark.parametrize(
    ("annotation", "key", "field", "said"),
    [
        ('"krm.kcl.dev/moved-from" = "old"', "old", "spec.n", "spec.n = 1"),
        ('"krm.kcl.dev/replace-on" = "spec.n"', "a", "spec.n", "spec.n = 1"),
        (
            '"krm.kcl.dev/replace-on" = "spec.n"',
            "a",
            "metadata.annotations[krm.kcl.dev/replace-checksums]",
            "/replace-on",
        ),
    ],
)
def test_a_resource_that_is_moved_or_replaced_keeps_its_lines(annotation, key, field, said):
    own = '"krm.kcl.dev/composition-resource-name" = "a"'
    source = f"items = [{{\n{THING}\nmetadata.annotations = {{{own}, {annotation}}}\nspec.n = 1\n}}]"
    observed = write("o.yaml", existing(key, "x", fields={"spec": {"n": 1}}))
    text = of_steps(kcl(source), flags=["--resource", key, "--field", field, "-o", observed])
    assert f"{at(said)} |" in text


def test_a_base_has_its_lines_in_the_composition():
    base = {"apiVersion": "example.org/v1", "kind": "Thing", "spec": {"zone": "a", "tier": "low"}}
    spec = {"target": "PatchResources", "resources": [{"name": "a", "base": base}]}
    step = kcl('items = [{metadata.name = "a", spec.tier = "high"}]\n', spec=spec)
    lines = of_steps(step, flags=["--resource", "a", "--field", "spec"]).splitlines()
    assert lines == [f'spec.tier = "high"  # {at("high")}', f'spec.zone = "a"  # {at("zone: a")}']


def test_it_cannot_tell_where_the_engine_goes_its_own_way():
    source = "_f = lambda { 2 }\n_l = [1]\nif False:\n    _l += [0]\n_l += [_f()]\n"
    source += f'items = [{{{THING}, metadata.name = "a", l = _l}}]'
    text = of_steps(kcl(source), flags=["--resource", "a", "--field", "l[0]", "--like", "0.12.2"], code=1)
    assert "cannot tell" in text
    assert "all.yaml:" not in text


def test_a_refusal_by_the_api_server_has_its_line():
    source = 'items = [{\napiVersion = "v1"\nkind = "ConfigMap"\nmetadata.name = "a"\ndata.port = 80\n}]'
    done = run("render", write("xr.yaml", XR), write("all.yaml", composition(kcl(source))), "--validate")
    assert (done.exit_code, f"{at('data.port')} | data.port = 80" in done.stderr) == (1, True)


def test_an_xr_of_a_snapshot_is_explained_and_rendered(function):  # noqa: F811
    compositions = [composing('made("db", {size = size})')]
    save([xrd("XApp"), *compositions, *converged(function, xr("a"), compositions, ())])
    given = ["--snapshot", "snapshot.yaml", "--xr", "xapp/a"]
    text = run("explain", *given, "--resource", "db", "--field", "spec.size").stdout
    assert "prog.k:" in text
    assert "from spec.size of the XR" in text
    assert "composition-resource-name: db" in run("render", *given).stdout
    edited = write("new.yaml", composing('if size == 99: made("db", {})'))
    text = run("explain", *given, "--compositions", edited, "--resource", "db").stdout
    assert text.startswith('"db" is about to be deleted.')
    assert "`size == 99` is false, at new.yaml:" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--snapshot", "all.yaml"], "name the XR with --xr"),
        (["--snapshot", "all.yaml", "--xr", "App"], "expected KIND/NAME or KIND/NAMESPACE/NAME"),
        (["--snapshot", "all.yaml", "--xr", "App/none"], "it has no XR or claim App/none"),
        (["xr.yaml", "--xr", "App/shop"], "--xr takes the place of XR"),
        (["xr.yaml", "all.yaml", "--field", "a[*]"], "--field takes one path"),
    ],
)
def test_wrong_arguments_are_refused(arguments, message):
    done = CliRunner().invoke(cli, ["explain", *arguments])
    assert message in str(done.exception)
