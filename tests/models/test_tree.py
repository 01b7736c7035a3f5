"""Models are judged by what the real engine makes of them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from function.common.errors import FunctionError
from function.fn import Function
from function.models import tree
from function.models.uses import ModelUse
from function.schemas.catalogue import Catalogue
from function.settings import Settings

TEXT = {"type": "string"}
STEM = "ThingsExampleIoV1ThingSpec"


def thing(**properties):
    return {"type": "object", "properties": properties}


def crd(spec, kind="Thing", versions=("v1",)):
    entries = [{"name": name, "schema": {"openAPIV3Schema": spec and thing(spec=spec)}} for name in versions]
    own = {"group": "things.example.io", "names": {"kind": kind}, "versions": entries}
    return "crd.yaml", {"kind": "CustomResourceDefinition", "spec": own}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def run(document, expression, package="io.example.things.v1"):
        folder = tmp_path_factory.mktemp("models")
        for name, text in tree.all_files(Catalogue([document])).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        source = f"import models.{package} as m\nvalue = {expression}"
        spec = {"source": source, "dependencies": f'models = {{path = "{folder}"}}'}
        documents, execution = function.executor.evaluate(spec)

        if execution.failure:
            raise execution.failure
        return documents[0]["value"]

    with Function(Settings()) as function:
        yield run


def test_defaults_are_those_of_kcl_import(run):
    spec = thing(
        policies={"type": "array", "items": TEXT, "default": ["*"]},
        mode=TEXT | {"enum": ["a", "b", None], "default": "a"},
        watch={"type": "boolean", "default": False},
        weight={"type": "number", "default": 1.5},
        tags={"type": "object", "additionalProperties": TEXT, "default": {"b": "1", "a": "2"}},
        left=thing(name=TEXT | {"default": "inner"}) | {"default": {"name": "outer"}},
        given=thing(name=TEXT | {"default": "inner"}),
    )
    assert run(crd(spec), "m.Thing {spec.given = {}}") == {
        "apiVersion": "things.example.io/v1",
        "kind": "Thing",
        "spec": {
            "given": {"name": "inner"},
            "mode": "a",
            "policies": ["*"],
            "tags": {"a": "2", "b": "1"},
            "watch": False,
            "weight": 1.5,
        },
    }


def test_nested_schemas_have_the_names_of_kcl_import(run):
    inner = thing(x=TEXT)
    spec = thing(
        vpcIdRef=inner,
        rules={"type": "array", "items": inner},
        byName={"type": "object", "additionalProperties": inner},
    )
    made = ", ".join(f'm.{STEM}{end} {{x = "1"}}' for end in ("VpcIDRef", "RulesItems0", "ByNameAnon"))
    assert run(crd(spec), f"[{made}]") == [{"x": "1"}] * 3


def test_paths_that_make_one_name_keep_their_own_types(run):
    spec = thing(aa=thing(bbCc=thing(x=TEXT)), aaBb=thing(cc=thing(y=TEXT)))
    value = run(crd(spec), 'm.Thing {spec = {aa.bbCc.x = "1", aaBb.cc.y = "2"}}')
    assert value["spec"] == {"aa": {"bbCc": {"x": "1"}}, "aaBb": {"cc": {"y": "2"}}}


CHECKED = thing(
    size={"type": "integer", "minimum": 0, "maximum": 5, "exclusiveMaximum": True},
    step={"type": "integer", "enum": [-1, 1]},
    regex=TEXT | {"pattern": r'^\d+"?$'},
    type=TEXT | {"enum": ["a"], "maxLength": 1},
    names={"type": "array", "maxItems": 2, "items": TEXT | {"minLength": 2}},
    limits={"type": "object", "additionalProperties": {"type": "integer", "minimum": 1}},
    port={"x-kubernetes-int-or-string": True},
    free={"type": "object", "x-kubernetes-preserve-unknown-fields": True},
)


def test_takes_what_the_crd_allows(run):
    fields = 'size = 0, step = -1, regex = "12", $type = "a", names = ["ab"], limits.a = 1, port = "x", free.a = [1]'
    assert len(run(crd(CHECKED), f"m.Thing {{spec = {{{fields}}}}}")["spec"]) == 8


@pytest.mark.parametrize(
    "field",
    ["size = 5", "size = -1", 'regex = "x"', '$type = "b"', 'names = ["a"]', "limits.a = 0", "port = []", "other = 1"],
)
def test_refuses_what_the_crd_does_not(run, field):
    with pytest.raises(FunctionError, match=field.split()[0].strip("$").partition(".")[0] + "|Check|expected int"):
        run(crd(CHECKED), f"m.Thing {{spec = {{{field}}}}}")


AWKWARD = st.lists(st.sampled_from([*"\"'\\\n\r\t\0\x1b\x7f\u2028$é😀#n{}", '"""', "${x}", "\\u0041"])).map("".join)
NAMES = ["any", "check", "True", "schema", "a-b", "a.b/c", "1st", "$ref", "str", "v1", "é"]


@settings(max_examples=15)
@given(st.lists(AWKWARD, min_size=len(NAMES), max_size=len(NAMES)))
def test_a_crds_text_stays_data(run, texts):
    defaults = dict(zip(NAMES, texts, strict=True))
    spec = thing(**{name: TEXT | {"default": text, "description": text} for name, text in defaults.items()})
    assert run(crd(spec | {"description": texts[0]}), "m.Thing {spec = {}}")["spec"] == defaults


SHADOWS = [
    *["len", "str", "int", "float", "bool", "isunique", "multiplyof", "regex", "v1", "k8s", "all", "any", "type"],
    *["check", "index", "entry", "a_entry"],
    *("_regex", "_", "ObjectMeta", f"{STEM}Inner", "Undefined", "option", "range"),
]


@pytest.mark.parametrize(
    ("fields", "is_valid"),
    [
        ('a = ["xy", "xz"], n = 4, keyed.k = "xy", inner.x = "1"', True),
        *((fields, False) for fields in ('a = ["x"]', 'a = ["xyzw"]', 'a = ["ab"]', 'a = ["xy", "xy"]', "n = 3")),
        ('keyed.k = "x"', False),
    ],
)
def test_a_field_may_have_the_name_of_anything_that_the_model_uses(run, fields, is_valid):
    word = TEXT | {"minLength": 2, "maxLength": 3, "pattern": "^x"}
    spec = thing(
        **dict.fromkeys(SHADOWS, word),
        a={"type": "array", "items": word, "uniqueItems": True, "minItems": 0, "maxItems": 2},
        n={"type": "integer", "multipleOf": 2},
        keyed={"type": "object", "additionalProperties": word},
        inner=thing(x=TEXT),
    )
    document = crd(spec)
    document[1]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["v1"] = TEXT
    expression = f'm.Thing {{metadata.name = "a", v1 = "b", spec = {{len = "xl", str = "xs", {fields}}}}}'
    if is_valid:
        assert run(document, expression)["spec"].items() >= {"len": "xl", "str": "xs", "n": 4}.items()
    else:
        with pytest.raises(FunctionError, match="Check failed"):
            run(document, expression)


def reference(name, **more):
    return {"allOf": [{"$ref": f"#/components/schemas/io.k8s.{name}"}], **more}


OPENAPI = {
    "openapi": "3.0.0",
    "components": {
        "schemas": {
            "io.k8s.api.apps.v1.Deployment": thing(
                apiVersion=TEXT,
                kind=TEXT,
                metadata=reference("apimachinery.pkg.apis.meta.v1.ObjectMeta", default={}),
                ports={"type": "array", "items": reference("api.core.v1.Port")},
            )
            | {"x-kubernetes-group-version-kind": [{"group": "apps", "version": "v1", "kind": "Deployment"}]},
            "io.k8s.api.core.v1.Port": thing(
                protocol=TEXT | {"default": "TCP"}, target=reference("apimachinery.pkg.util.intstr.IntOrString")
            ),
            "io.k8s.api.core.v1.Unused": thing(x=TEXT),
            "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": thing(
                creationTimestamp=reference("apimachinery.pkg.apis.meta.v1.Time", default={})
            ),
            "io.k8s.apimachinery.pkg.apis.meta.v1.Time": TEXT,
            "io.k8s.apimachinery.pkg.util.intstr.IntOrString": TEXT,
        }
    },
}


def test_openapi_gives_kubernetes_own_kinds(run):
    assert run(("api.json", OPENAPI), "m.Deployment {ports = [{target = 80}]}", "io.k8s.api.apps.v1") == {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {},
        "ports": [{"protocol": "TCP", "target": 80}],
    }


def test_a_zero_value_does_not_stand_in_for_a_required_field(run):
    port = thing(number={"type": "integer", "default": 0}, protocol=TEXT | {"default": "TCP"})
    schemas = {
        "io.k8s.type.v1.Port": port | {"required": ["number", "protocol"]},
        "io.k8s.api.v1.Door": thing(port=reference("type.v1.Port", default={})),
    }
    document = "api.json", {"openapi": "3.0.0", "components": {"schemas": schemas}}
    made = run(document, "[m.Door {}, m.Door {port.number = 80}]", "io.k8s.api.v1")
    assert made == [{}, {"port": {"number": 80, "protocol": "TCP"}}]
    with pytest.raises(FunctionError, match="'number' of Port is required"):
        run(document, 'm.Door {port.protocol = "UDP"}', "io.k8s.api.v1")


def test_makes_only_what_is_named_and_what_that_needs():
    catalogue = Catalogue([crd(CHECKED, versions=("v1", "v2")), crd(CHECKED, "Other"), crd(None, "Broken")])
    catalogue.add("api.json", OPENAPI)
    uses = [ModelUse("io.example.things.v1", STEM, 1, True), ModelUse("io.k8s.api.apps.v1", "Deployment", 1, True)]
    files = tree.used_files(catalogue, uses)
    assert sorted(name for name in files if name.startswith("io/")) == [
        "io/example/things/v1/thing.k",
        "io/k8s/api/apps/v1/Deployment.k",
        "io/k8s/api/core/v1/Port.k",
        "io/k8s/apimachinery/pkg/apis/meta/v1/ObjectMeta.k",
    ]
    assert all(tree.defines(files, use) for use in uses)
    assert not tree.defines(files, ModelUse("io.example.things.v1", "Thin", 1, True))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (crd(None), "crd.yaml: the CRD of things.example.io/v1 Thing has no schema.*give it a schema.openAPIV3Schema"),
        (crd({"properties": ["a"]}), "crd.yaml: .* has a malformed openAPIV3Schema"),
        (crd(CHECKED, "../Out"), "crd.yaml: .* is no apiVersion and kind"),
    ],
)
def test_a_bad_crd_is_named(document, message):
    with pytest.raises(FunctionError, match=message):
        tree.all_files(Catalogue([document]))
