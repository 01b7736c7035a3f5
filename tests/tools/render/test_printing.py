"""What `render` prints for files as people have them."""

from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from function.cli.render import render as command
from function.common import yamlio
from function.common.errors import FunctionError
from tests.files import XR, composition, emits, existing, installed, kcl, reports, thing, wanted, write
from tests.programs import second_engine
from tests.workspace.test_admission import ONE, xrd

META = "meta.krm.kcl.dev/v1alpha1"
OTHER = {"step": "other", "functionRef": {"name": "function-go-templating"}}


class Printed(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def documents(self):
        return [document.value for document in yamlio.parse(self.out, "stdout")]


@pytest.fixture
def run(here):
    def with_files(xrs, compositions, *flags):
        arguments = write("xr.yaml", *xrs), write("c.yaml", *compositions), *flags
        done = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
        return Printed(done.exit_code, done.stdout, done.stderr)

    return with_files


def named(resource, name, **spec):
    return resource | {"metadata": {"name": name}, "spec": resource["spec"] | spec}


def test_each_xr_gets_its_composition_and_its_own_observed_resources(run):
    step = reports("[k for k in p.ocds]", "{apiVersion = 'x/v1', kind = 'A', metadata.name = p.oxr.metadata.name}")
    compositions = [named(composition(step), "one"), named(composition(emits()), "two")]
    xrs = [
        named(XR, "a"),
        named(XR, "b"),
        named(XR, "c", crossplane={"compositionRef": {"name": "two"}}),
        thing("config"),
    ]
    definition = xrd({"size": ONE}, defaultCompositionRef={"name": "one"})
    first = run(xrs, [definition, *compositions])
    assert [each["kind"] for each in first.documents] == ["XBucket", "A", "XBucket", "A", "XBucket"]
    assert first.err == 'Warning: not rendered, as no Composition is for their type: Thing "config"\n'
    Path("o.yaml").write_text(first.out)
    again = run(xrs, [definition, *compositions], "-o", "o.yaml")
    assert [each["status"].get("seen") for each in again.documents if "status" in each] == [["a"], ["b"], None]
    with pytest.raises(FunctionError, match="must say which of the XRs it belongs to"):
        run(xrs, [definition, *compositions], "-o", write("o.yaml", existing("a", "a")))


def test_one_failing_xr_prints_no_documents(run):
    step = kcl('assert option("params").oxr.spec.size == 1, "too big"\nitems = []')
    done = run([named(XR, "a"), named(XR, "b", size=2)], [composition(step)])
    assert (done.code, done.out) == (1, "")
    assert done.err.startswith('Error: XBucket "b": pipeline step "make" returned a fatal result')


def test_a_claim_renders_as_its_xr_with_its_connection_secret(run):
    definition = xrd(
        {"size": ONE}, "v1", claimNames={"kind": "Bucket", "plural": "buckets"}, connectionSecretKeys=["user"]
    )
    details = {"apiVersion": META, "kind": "CompositeConnectionDetails", "data": {"user": "bWU=", "other": "eA=="}}
    buckets = named(composition(emits(wanted("a"), details)), "b", writeConnectionSecretsToNamespace="system")
    claim = XR | {"kind": "Bucket", "metadata": {"name": "mine", "namespace": "team"}, "spec": {}}
    done = run([claim], [definition, buckets], "-x", "--include-connection-secret")
    xr, resource, secret = done.documents
    assert (done.err, xr["kind"], xr["spec"]["size"], xr["spec"]["claimRef"]["name"]) == ("", "XBucket", 1, "mine")
    assert len(xr["spec"]["resourceRefs"]) == 1
    assert resource["metadata"]["labels"]["crossplane.io/claim-namespace"] == "team"
    assert "namespace" not in xr["metadata"] | resource["metadata"]
    assert (secret["metadata"]["namespace"], secret["data"]) == ("system", {"user": "bWU="})


def test_a_cluster_xr_s_namespace_is_dropped(run):
    xr = XR | {"metadata": {"name": "a", "namespace": "team"}}
    done = run([xr], [xrd({"size": ONE}, scope="Cluster"), composition(emits(wanted("a")))])
    assert [each["metadata"].get("namespace") for each in done.documents] == [None, None]


def test_a_skipped_step_is_always_mentioned(run):
    steps = [composition(emits(wanted("a")), OTHER)]
    with pytest.raises(FunctionError, match=r"--skip-step.*`steps:`.*runtime: Development"):
        run([XR], steps)
    done = run([XR], steps, "--skip-step", "other")
    assert (len(done.documents), done.err) == (
        2,
        'Warning: the step "other" was stood in for: its function did not run\n',
    )
    with pytest.raises(FunctionError, match='no step "othre" to stand in for; the nearest is other'):
        run([XR], steps, "--skip-step", "othre")
    assert CliRunner().invoke(command, ["xr.yaml", "c.yaml", "--skip-step", "othre"]).stderr == ""


def test_two_embedded_programs_do_not_share_the_default_source(run, here, monkeypatch):
    for name in "ab":
        (here / name).mkdir()
        (here / name / "main.k").write_text(f'items = [{{apiVersion = "x/v1", kind = "K", metadata.name = "{name}"}}]')
    monkeypatch.setenv("FUNCTION_KCL_DEFAULT_SOURCE", "./a")
    steps = [composition(*({"step": name, "functionRef": {"name": f"{name}-function-kcl"}} for name in "ab"))]
    with pytest.raises(FunctionError, match='"a-function-kcl", "b-function-kcl" each bring their own program'):
        run([XR], steps)
    done = run([XR], steps, "--replace", "b-function-kcl=b")
    assert [each["metadata"]["name"] for each in done.documents[1:]] == ["a", "b"]
    same_image = write("f.yaml", *(installed(f"{name}-function-kcl") for name in "ab"))
    assert len(run([XR], steps, same_image).documents) == 2


WANTED = {"apiVersion": "example.org/v1", "kind": "Thing"}
UNMET = {
    "a namespace": (
        {"name": "a", "namespace": "n"},
        thing("a", namespace="m"),
        'Thing named "a" in the namespace n, and there is none; the nearest is Thing m/a, which is in the namespace m',
    ),
    "a label": ({"matchLabels": {"x": "1"}}, thing("a", labels={"x": "2"}), 'Thing a, whose label x is "2"'),
    "a version": ({"name": "a"}, thing("a", api_version="example.org/v2"), "whose apiVersion is example.org/v2"),
    "nothing near": ({"name": "a"}, thing("b", kind="Other"), "and there is none; no Thing was given"),
}


@pytest.mark.parametrize(("selector", "fixture", "message"), UNMET.values(), ids=UNMET)
def test_an_unmet_requirement_names_the_nearest_fixture(run, selector, fixture, message):
    step = emits({"apiVersion": META, "kind": "RequiredResources", "requirements": {"r": WANTED | selector}})
    far = [thing("z", api_version="example.org/v3", namespace="z")] if fixture["kind"] == "Thing" else []
    done = run([XR], [composition(step)], "-e", write("e.yaml", *far, fixture))
    assert done.err.startswith('Warning: pipeline step "make" requires "r", a example.org/v1 Thing')
    assert done.err.endswith(f"{message}\n")


def test_a_failure_names_the_requirement_that_was_unmet(run):
    boot = {"requiredResources": [WANTED | {"requirementName": "r", "name": "a"}]}
    step = kcl('items = [option("params").requiredResources.r[0]]', requirements=boot)
    done = run([XR], [composition(step)], "-e", write("e.yaml", thing("a", namespace="n")))
    assert done.code == 1
    assert done.err.endswith("the nearest is Thing n/a, which is in the namespace n\n")


def test_an_error_in_a_replaced_source_has_its_file_and_line(run, here):
    (here / "lib").mkdir()
    (here / "lib/main.k").write_text('a = 1\nassert a == 2, "no"\n')
    done = run([XR], [composition(kcl("oci://127.0.0.1:1/lib:1"))], "--replace", "oci://127.0.0.1:1/lib=lib")
    assert done.err.endswith('\n  lib/main.k:2 | assert a == 2, "no"\n')


def test_a_comparison_with_a_side_that_fails(run):
    # Engines after 0.12.3 drop the space.
    step = kcl('assert "a" + """ b""" == "ab"\nitems = [{apiVersion = "x/v1", kind = "K", metadata.name = "new"}]')
    flags = "--engine", second_engine(), "--compare-engine", "0.13", "-o", write("o.yaml", existing("old", "old"))
    done = run([XR], [composition(step)], *flags)
    assert (done.code, done.out.splitlines()[0][:50]) == (1, 'the pipeline would no longer fail: pipeline step "')
    assert done.out.splitlines()[-2:] == ['resource "old" would be DELETED', 'resource "new" would be created']


def test_xrs_of_one_name_in_several_namespaces_each_get_their_own(run):
    step = reports("[k for k in p.ocds]", "{apiVersion = 'x/v1', kind = 'A', metadata.name = p.oxr.metadata.namespace}")
    xrs = [XR | {"metadata": {"name": "app", "namespace": name}} for name in "abc"]
    Path("o.yaml").write_text(run(xrs[:2], [composition(step)]).out)
    again = run(xrs, [composition(step)], "-o", "o.yaml").documents
    assert [each["status"]["seen"] for each in again if each["kind"] == "XBucket"] == [["a"], ["b"], []]


def test_an_xr_of_another_served_version_is_read_in_the_referenceable_one(run):
    definition = xrd({"size": ONE, "tier": {"type": "string"}})
    old = {"properties": {"spec": {"properties": {"tier": {"default": "gold"}, "gone": {"type": "string"}}}}}
    definition["spec"]["versions"][0] |= {"served": True, "schema": {"openAPIV3Schema": old}}
    xr = XR | {"apiVersion": "example.org/v0", "spec": {"gone": "soon"}}
    files = [
        definition,
        composition(reports("[p.oxr.apiVersion, p.oxr.spec.tier, p.oxr.spec.size, p.oxr.spec.gone or 0]")),
    ]
    assert run([xr], files).documents[0]["status"]["seen"] == ["example.org/v1alpha1", "gold", 1, 0]
    definition["spec"]["conversion"] = {"strategy": "Webhook"}
    with pytest.raises(FunctionError, match=r"a webhook would convert the XR to example\.org/v1alpha1"):
        run([xr], files)
    definition["spec"]["versions"][0]["served"] = False
    with pytest.raises(FunctionError, match=r"the XR is example\.org/v0 XBucket, but"):
        run([xr], files)
