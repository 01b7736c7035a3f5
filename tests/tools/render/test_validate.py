"""`render --validate`, and what is said without it."""

import subprocess
import sys
from pathlib import Path

import pytest

from function.common.errors import FunctionError
from tests.files import XR, composition, emits, existing, kcl, reports, wanted, write
from tests.schemas.differential import crd_of
from tests.tools.render.test_printing import run  # noqa: F401
from tests.workspace.test_admission import ONE, xrd

GROUP = "differential.example.org/v1"
TEXT = {"type": "string"}
IMMUTABLE = {"rule": "self == oldSelf", "messageExpression": "'it was ' + oldSelf"}
NEEDED = {"rule": "has(self.region)", "message": "region is a required parameter"}
SPEC = {
    "type": "object",
    "properties": {"region": TEXT | {"x-kubernetes-validations": [IMMUTABLE]}, "size": {"type": "integer"}},
    "x-kubernetes-validations": [NEEDED],
}
CRD = crd_of("bucket", {"type": "object", "properties": {"spec": SPEC}})


def bucket(make=wanted, api_version=GROUP, **spec):
    return make("b", "logs", kind="Bucket", api_version=api_version, namespace="n", fields={"spec": spec})


@pytest.fixture
def validate(run):  # noqa: F811
    def with_items(*items, flags=("--validate",)):
        return run([XR], [xrd({"size": ONE}), composition(emits(*items))], "-s", write("crds/a/b.yaml", CRD), *flags)

    return with_items


FAULTS = {
    "a type": (bucket(region="a", size="1"), 'spec.size: Invalid value: "1": must be of type integer'),
    "a rule": (bucket(), "spec: region is a required parameter"),
    "a typo": (bucket(region="a", Sise=1), "spec.Sise: unknown field; did you mean size?"),
    "a version": (bucket(api_version=f"{GROUP}0"), f"apiVersion: {GROUP}0 Bucket is not served; Bucket has v1"),
}


@pytest.mark.parametrize(("item", "message"), FAULTS.values(), ids=FAULTS)
def test_a_violation_fails_only_with_the_flag(validate, item, message):
    strict, lenient = validate(item), validate(item, flags=())
    assert (strict.code, strict.out, lenient.code, len(lenient.documents)) == (1, "", 0, 2)
    assert f'Error: resource "b" (Bucket logs): {message}\n' in strict.err
    assert f'Warning: resource "b" (Bucket logs): {message}\n' in lenient.err


def test_old_self_is_the_observed_resource(validate):
    flags = ("--validate", "-o", write("o.yaml", bucket(existing, region="a")))
    assert validate(bucket(region="a"), flags=flags)[::2] == (0, "")
    assert 'spec.region: Invalid value: "b": it was a' in validate(bucket(region="b"), flags=flags).err


def test_kinds_with_no_schema_are_counted_in_one_line(validate):
    done = validate(wanted("a"), wanted("b"), wanted("c", kind="Other"))
    kinds = "example.org/v1 Other (1), example.org/v1 Thing (2)"
    assert done[::2] == (0, f"Warning: 3 unchecked, for lack of a schema: {kinds}; --schemas takes their CRDs\n")


@pytest.mark.parametrize(
    ("api_version", "kind", "meant"),
    [
        (GROUP, "Buckt", "Bucket"),
        ("diferential.example.org/v1", "Bucket", "differential.example.org"),
        ("apps/v1", "Deploymnt", "Deployment"),
    ],
)
def test_a_kind_with_no_schema_gets_its_likely_spelling(validate, api_version, kind, meant):
    done = validate(wanted("a", kind=kind, api_version=api_version, namespace="n"))
    assert (done.code, f"{kind} (1, perhaps meant as {meant});" in done.err) == (0, True)


@pytest.mark.parametrize(
    ("api_version", "kind", "home"),
    [
        ("policy/v1beta1", "PodDisruptionBudget", "policy/v1 PodDisruptionBudget"),
        ("extensions/v1beta1", "Ingress", "networking.k8s.io/v1 Ingress"),
        ("v1", "Deployment", "apps/v1 Deployment"),
        ("v1", "Configmap", "v1 ConfigMap"),
        ("serving.knative.dev/v1", "Service", None),
        ("apps/v1", "NewerThanUs", None),
    ],
)
def test_a_built_in_kind_must_be_where_kubernetes_has_it(validate, api_version, kind, home):
    done = validate(wanted("a", kind=kind, api_version=api_version, namespace="n"))
    said = f"{api_version} {kind} is not served; Kubernetes 1.37 has {home}\n" in done.err
    assert (done.code, said) == ((1, True) if home else (0, False))


def test_a_label_that_is_no_string_fails_though_crossplane_would_hide_it(validate):
    item = bucket(region="a")
    item["metadata"]["labels"] = {"v": 1}
    strict, lenient = (validate(item, flags=("--like", "0.12.2", *flags)) for flags in (["--validate"], []))
    assert (strict.code, lenient.code) == (1, 0)
    assert "metadata.labels: v must be a string, or Crossplane drops all of the labels" in strict.err


def test_a_secret_s_values_are_not_printed(validate):
    fields = {"data": {"a": "hunter2!"}, "stringdata": {"b": "hunter2"}, "stringData": {"c": ["hunter2"]}}
    done = validate(wanted("s", "s", kind="Secret", api_version="v1", namespace="n", fields=fields))
    assert (done.code, done.err.count("Error: "), "hunter2" in done.err) == (1, 3, False)


def test_nor_are_those_of_a_secret_in_a_place_that_is_pruned(validate):
    done = validate(bucket(region={"kind": "Secret", "data": {"a": "hunter2"}}))
    assert ("spec.region.data: unknown field" in done.err, "hunter2" in done.err) == (True, False)


def test_the_xr_on_the_way_in_and_its_status_on_the_way_out(run):  # noqa: F811
    definition = xrd({"size": ONE})
    undeclared = XR | {"spec": {"sise": 2}}
    done = run([undeclared], [definition, composition(emits())], "--validate")
    assert (done.code, "spec.sise: unknown field; did you mean size?" in done.err) == (1, True)
    definition["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]["seen"] = TEXT
    done = run([XR], [definition, composition(reports("1"))], "--validate")
    message, line = done.err.splitlines()
    assert message == "Error: the XR (XBucket my-bucket): status.seen: Invalid value: 1: must be of type string"
    assert (done.code, line.startswith("  c.yaml:"), "status.seen = 1" in line) == (1, True, True)


def test_only_the_schemas_that_are_used_are_parsed(validate):
    write("crds/a/b.yaml", CRD)
    broken = Path("crds/a/b.yaml").read_text().replace("Bucket", "Other").replace("type: object", "type: [")
    Path("crds/other.yaml").write_text(broken)
    assert validate(bucket(region="a"), flags=("--validate", "-s", "crds"))[::2] == (0, "")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_list_from_kubectl_is_parsed_item_by_item(validate, newline):
    other = crd_of("other", {"type": "boolean"})
    listing = write("all.yaml", {"apiVersion": "v1", "items": [other, CRD], "kind": "List", "metadata": {"a": ""}})
    text = listing.read_text().replace("type: boolean", "type: [")
    listing.write_text(text, newline=newline)
    done = validate(bucket(), flags=("--validate", "-s", listing))
    assert (done.code, "region is a required parameter" in done.err) == (1, True)
    line = text[: text.index("type: [")].count("\n") + 1
    with pytest.raises(FunctionError, match=f"all.yaml: document 1, line {line}: invalid YAML"):
        validate(wanted("o", kind="Other", api_version=GROUP), flags=("--validate", "-s", listing))


def test_a_render_with_no_schema_loads_no_library_for_them(here):
    files = write("xr.yaml", XR), write("c.yaml", composition(emits(wanted("a"))))
    command = [sys.executable, "-X", "importtime", "-c", "from function.cli.main import main; main()", "render", *files]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "function.tools.render" in imports
    late = ("cel_expr_python", "re2", "function.schemas.validation")
    assert [name for name in late if f" {name}\n" in imports] == []


def test_a_difference_from_function_kcl_is_mentioned(run):  # noqa: F811
    steps = [composition(kcl('items = [{apiVersion = "v1", kind = "A", metadata.name = "a", text = "a\\nb\\n"}]'))]
    assert run([XR], steps).err == (
        'Warning: under function-kcl 0.12.2, resource "a" differs in text (its last newline); '
        "--like 0.12.2 answers as it does\n"
    )
    assert run([XR], steps, "--like", "0.12.2").err == ""
