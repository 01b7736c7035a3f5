"""The validator against a real API server. `make validate-long` does the same over many more, and over public CRDs."""

from collections import Counter
from pathlib import Path

import pytest

from function.common import yamlio
from function.objects.fieldpath import format_path
from function.schemas.catalogue import Catalogue
from function.schemas.validation import admit, admit_applied
from tests.schemas.definitions import DefinitionComparison
from tests.schemas.differential import CrdComparison, crd_of, live_a_life, made_up, send_apply
from tests.schemas.generate import FORMATS, METADATA, Generator
from tests.schemas.long_run import generated_crds, native_documents, native_lives
from tests.schemas.mutate import mutated
from tests.tools.cluster.objects import config_map, deployment, secret, service

GROUPS = yamlio.read(Path(__file__).with_name("expressions.yaml"))[0].value
EXPRESSIONS = [
    (text, kind, group["inputs"])
    for group in GROUPS
    for kind in ("booleans", "strings")
    for text in group.get(kind, ())
]
TIME = {"type": "string", "format": "date-time", "x-kubernetes-validations": [{"rule": "self.getFullYear() == 2024"}]}
RESOURCES = {
    "type": "array",
    "maxItems": 2,
    "items": {"type": "object", "x-kubernetes-embedded-resource": True, "x-kubernetes-preserve-unknown-fields": True},
    "x-kubernetes-validations": [{"rule": "self[0] == self[1]"}],
}


def with_spec(properties, **keywords):
    return {"type": "object", "properties": {"spec": {"type": "object", "properties": properties, **keywords}}}


def texts(**keywords):
    return {"type": "array", "maxItems": 20, "items": {"type": "string", "maxLength": 60, **keywords}}


def telling(text, kind):
    """The outcome shows in the message: none for true, and the library's own for an error."""
    rule = (
        {"rule": text, "message": "=false"}
        if kind == "booleans"
        else {"rule": "false", "message": "=error", "messageExpression": text}
    )
    return texts(**{"x-kubernetes-validations": [rule]})


@pytest.fixture(scope="module")
def installed(api_server):
    """All at once, since the server is slow with a CRD for its first seconds."""
    exclusive = {"x-kubernetes-validations": [{"rule": "has(self.a) != has(self.b)"}]}
    crds = [
        crd_of("format", with_spec({name: texts(format=name) for name in FORMATS})),
        crd_of("function", with_spec({f"f{n}": telling(text, kind) for n, (text, kind, _) in enumerate(EXPRESSIONS)})),
        crd_of("applied", with_spec({key: {"type": "string"} for key in "abc"}, required=["c"], **exclusive)),
        crd_of("read", with_spec({"time": TIME, "resources": RESOURCES})),
        *generated_crds(Generator(2), 10),
    ]
    comparisons = {crd["spec"]["names"]["kind"]: CrdComparison(api_server.http, crd) for crd in crds}
    for comparison in comparisons.values():
        assert not comparison.refusal, comparison.refusal
        comparison.wait()
    yield comparisons
    for comparison in comparisons.values():
        api_server.http.delete(comparison.crd_url)


def test_generated_schemas_and_values(installed):
    generator, tally = Generator(0), Counter()
    for comparison in (each for name, each in installed.items() if name.startswith("Random")):
        for number in range(6):
            live_a_life(comparison, generator, made_up(comparison, generator, 4), f"n{number}", 10)
        assert comparison.disagreements == []
        tally += comparison.tally
    outcomes = [
        f"{verb} {outcome}"
        for verb in ("first apply", "second apply", "status apply", "apply by another")
        for outcome in ("accepted", "refused")
    ]
    assert min(tally[what] for what in (*outcomes, "refused by a rule or as immutable", "refused for a null")) >= 5


def test_formats_and_metadata(installed):
    comparison = installed["Format"]
    comparison.apply(comparison.object("all", spec=FORMATS))
    assert comparison.apply(comparison.object("valid", spec={name: values[:1] for name, values in FORMATS.items()}))
    for metadata in METADATA:
        comparison.apply(comparison.object("a", metadata), dryRun="All")
    assert comparison.disagreements == []


def test_what_a_rule_sees_of_times_and_embedded_resources(installed):
    comparison = installed["Read"]
    first = {"apiVersion": "v1", "kind": "A", "metadata": {"labels": {"a": "b"}}}
    specs = [{"time": time} for time in ("2024-02-29T10:00:00Z", "2024-02-29t10:00:00Z", "2024-02-29T10:00:00z")]
    specs += [{"resources": [first, second]} for second in (first, first | {"metadata": {}})]
    taken = [bool(comparison.apply(comparison.object("a", spec=spec), dryRun="All")) for spec in specs]
    assert (taken, comparison.disagreements) == ([True, False, False, True, False], [])


def test_cel_functions(installed):
    comparison = installed["Function"]
    obj = comparison.object("a", spec={f"f{n}": inputs for n, (_, _, inputs) in enumerate(EXPRESSIONS)})
    causes = comparison.http.post(comparison.url, json=obj, params={"dryRun": "All"}).json()["details"]["causes"]
    theirs = {cause["field"]: cause["message"] for cause in causes}
    verdict = admit(comparison.kind, obj)
    assert verdict.unchecked == []
    ours = {format_path(found.path): found.rule for found in verdict.violations}
    differences = []
    for n, (text, _, inputs) in enumerate(EXPRESSIONS):
        for index, given in enumerate(inputs):
            said, wanted = (each.get(f"spec.f{n}[{index}]", "=true") for each in (ours, theirs))
            both_fail = "could not be evaluated" in said and "rule: =false" in wanted
            if not both_fail and not (f": {wanted}".endswith(f": {said}") and "rule: =false" not in wanted):
                differences.append((text, given, said, wanted))
    assert differences == []


def apply(http, url, obj, manager="apiextensions.crossplane.io/composed/1", **params):
    return send_apply(http, f"{url}/{obj['metadata']['name']}", obj, manager, **params)


@pytest.mark.parametrize(
    ("others", "spec", "is_taken"),
    [
        ({}, {"b": "", "c": ""}, True),
        ({"a": ""}, {"b": "", "c": ""}, False),
        ({}, {"a": ""}, False),
        ({"c": "x"}, {"a": ""}, True),
    ],
    ids=["ours goes", "theirs stays", "a required field of ours", "a required field of theirs"],
)
def test_applying_over_what_is_there(installed, request, others, spec, is_taken):
    comparison = installed["Applied"]
    http, url, name = comparison.http, comparison.url, request.node.callspec.id.replace(" ", "-")
    apply(http, url, comparison.object(name, spec={"a": "", "c": ""})).raise_for_status()
    observed = apply(http, url, comparison.object(name, **{"spec": others} if others else {}), "provider").json()
    desired = comparison.object(name, spec=spec)
    assert apply(http, url, desired, dryRun="All").is_success == is_taken
    assert (not admit_applied(comparison.kind, desired, observed).violations) == is_taken


def test_a_list_for_a_format_cannot_be_applied(installed):
    comparison = installed["Format"]
    obj = comparison.object("a", spec={"date": [[]]})
    assert "expected any scalar" in apply(comparison.http, comparison.url, obj, dryRun="All").text
    assert [found.fault for found in admit(comparison.kind, obj).violations] == ["type"]


def container(**fields):
    obj = deployment("a", "web")
    obj["spec"]["template"]["spec"]["containers"][0] |= fields
    return obj


BINDING = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "a:B"}}
NATIVE = {
    "quantities": (container(resources={"limits": {"cpu": 1, "memory": "1Gi"}}), ""),
    "a wrong quantity": (container(resources={"limits": {"memory": "1GB"}}), "type"),
    "a port's name": (container(readinessProbe={"httpGet": {"port": "web", "httpHeaders": [{"name": "a"}]}}), ""),
    "one port for two protocols": (
        container(ports=[{"containerPort": 1}, {"containerPort": 1, "protocol": "UDP"}]),
        "",
    ),
    "a large port": (container(ports=[{"containerPort": 2**32 + 2**31}]), "type"),
    "a number for a variable": (container(env=[{"name": "A", "value": 1}]), "type"),
    "a variable twice": (container(env=[{"name": "A"}, {"name": "A"}]), "duplicate"),
    "a null": (container(env=None), ""),
    "a typo": (container(imagePolicy="Always"), "unknown"),
    "no mount path": (container(volumeMounts=[{"name": "a"}]), "required"),
    "a number in a ConfigMap": (config_map("a", size=1), "type"),
    "a key with a slash": (config_map("a", **{"a/b": ""}), "value"),
    "a large ConfigMap": (config_map("a", a="x" * 2**20, b="x"), "too-long"),
    "an empty secret value": (secret("a", data={"a": "", "b": "aGk="}), ""),
    "no base64": (secret("a", data={"a": "hi!"}), "type"),
    "a dot in a Service's name": (service("a.b"), "metadata"),
    "a role with no group": (BINDING | {"roleRef": {"kind": "Role", "name": "a"}}, ""),
}


@pytest.mark.parametrize(("obj", "fault"), NATIVE.values(), ids=NATIVE)
def test_kubernetes_own_kinds(api_server, obj, fault):
    version = obj["apiVersion"]
    base = f"{'apis' if '/' in version else 'api'}/{version}"
    answer = apply(api_server.http, f"/{base}/namespaces/default/{obj['kind'].lower()}s", obj, dryRun="All")
    assert answer.is_success == (not fault), answer.text
    served = Catalogue([("served", api_server.http.get(f"/openapi/v3/{base}").json())])
    for catalogue in (Catalogue(), served):
        violations = admit_applied(catalogue.find_or_native(version, obj["kind"]), obj).violations
        assert [found.fault for found in violations][:1] == [fault] * bool(fault)


def test_edits_of_kubernetes_own_kinds(api_server):
    """Go has more rules than the model, so a few refusals are missed. None may be made up."""
    tally, disagreements = native_lives(api_server.http, native_documents(), Generator(0), lives=2)
    assert [each for each in disagreements if "only the server refuses it" not in each] == []
    refused = sum(count for what, count in tally.items() if what.endswith(" refused"))
    assert len(disagreements) < refused / 20 and tally["second apply accepted"] > 50


def test_edits_of_an_xrds_schema(api_server):
    comparison, generator = DefinitionComparison(api_server.http), Generator(0)
    written = yamlio.read(Path(__file__).with_name("xrd_fields.yaml"))[0].value
    for properties in (written, *({"a": generator.schema()} for _ in range(30))):
        comparison.fields(properties)
        for _ in range(150 if properties is written else 4):
            comparison.fields(mutated(generator, properties, [written], keep=()))
    assert comparison.disagreements == []
    assert min(comparison.tally["schema accepted"], comparison.tally["schema refused"]) > 50


def test_each_function_of_cel_compiles(api_server):
    comparison = DefinitionComparison(api_server.http)
    comparison.fields({f"f{n}": telling(text, kind) for n, (text, kind, _) in enumerate(EXPRESSIONS)})
    assert (comparison.tally, comparison.disagreements) == ({"schema accepted": 1}, [])
