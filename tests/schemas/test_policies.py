"""ValidatingAdmissionPolicies, against a real API server and through the commands."""

import random
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
import yaml

from function.common import yamlio
from function.objects.kubernetes import Ref
from function.schemas.catalogue import Catalogue
from function.schemas.policies import Policies
from function.schemas.validation import admit
from tests.programs import FUNCTION_KCL
from tests.schemas.differential import CrdComparison, crd_of, live_a_life

API = "admissionregistration.k8s.io/v1"
GROUP = "differential.example.org"
STRING = {"type": "string"}
FIELDS = {"size": {"type": "integer"}, "access": STRING, "tags": {"type": "object", "additionalProperties": STRING}}
PARTS = {
    "spec": {"type": "object", "properties": FIELDS},
    "status": {"type": "object", "properties": {"state": STRING}},
}
DISKS = crd_of("disk", {"type": "object", "properties": PARTS})
LIMIT = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "disk-limit", "namespace": "default", "labels": {"for": "disks"}},
    "data": {"most": "100"},
}


def documents(name, policy, binding=(), operations=("CREATE", "UPDATE"), resources=("disks",)):
    rule = {"apiGroups": [GROUP], "apiVersions": ["v1"], "operations": [*operations], "resources": [*resources]}
    head = {"apiVersion": API, "metadata": {"name": name}}
    bound = {"policyName": name, "validationActions": ["Deny"], **dict(binding)}
    return [
        head | {"kind": "ValidatingAdmissionPolicy", "spec": policy | {"matchConstraints": {"resourceRules": [rule]}}},
        head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": bound},
    ]


class PolicyComparison(CrdComparison):
    policies = None

    def compare(self, verb, answer, verdict, obj, live):
        verdict = self.policies.judged(verdict, self.kind, live, "status" if verb.startswith("status") else "")
        self.tally["warned"] += bool(verdict.warnings)
        if answer.is_success and bool(verdict.warnings) != ("Validation failed" in answer.headers.get("warning", "")):
            self.disagreements.append(f"it warns otherwise: {obj}")
        return super().compare(verb, answer, verdict, obj, live)

    def refused_otherwise(self, answer, verdict):
        """The server names one of the policies that deny, and words the errors of expressions in its own way."""
        said = answer.json()["message"].partition(" resulted in error")[0]
        if "ValidatingAdmissionPolicy" not in said:
            return super().refused_otherwise(answer, verdict)
        ours = [found.rule.partition(" resulted in error")[0] for found in verdict.violations]
        self.tally.update(re.findall(r"ValidatingAdmissionPolicy '(.*?)'", " ".join(ours)))
        is_same = any(said.endswith(each) for each in ours) or ("no params found" in said and "no params" in str(ours))
        is_same &= len(ours) > 1 or verdict.is_malformed == (answer.status_code != 422)
        return "" if is_same else f"it is denied otherwise: {said}, and we say {ours}"


def test_against_the_api_server(api_server):
    http, specs = api_server.http, yamlio.read(Path(__file__).with_name("policies.yaml"))[0].value
    objects = [LIMIT, *(each for name, spec in specs.items() for each in documents(name, **spec))]
    comparison = PolicyComparison(http, DISKS, Counter())
    comparison.policies = Policies(lambda kind: [each for each in objects if Ref.of(each).group_kind == kind])
    urls = {"ConfigMap": "/api/v1/namespaces/default/configmaps"}
    urls["ValidatingAdmissionPolicy"] = f"/apis/{API}/validatingadmissionpolicies"
    urls["ValidatingAdmissionPolicyBinding"] = f"/apis/{API}/validatingadmissionpolicybindings"
    try:
        for each in objects:
            http.post(urls[each["kind"]], json=each).raise_for_status()
        comparison.wait()
        deadline, large = time.monotonic() + 60, comparison.object("probe", spec={"size": 101})
        while "failed expression" not in http.post(comparison.url, json=large, params={"dryRun": "All"}).text:
            assert time.monotonic() < deadline, "the policies do not come into force"
            time.sleep(0.2)
        time.sleep(1.5)  # The server compiles new policies once a second.
        disks = [
            comparison.object("a", {"labels": {"team": "a"}}, spec=spec, status={"state": state})
            for spec, state in (
                ({"size": 10, "access": "private", "tags": {"owner": "a"}}, "up"),
                ({"size": 100, "access": "Public", "tags": {"owner": ""}}, "Up"),
                ({"size": 50, "access": "public"}, "down"),
            )
        ]
        generator = random.Random(0)
        for number in range(30):
            live_a_life(comparison, generator, disks, f"n{number}", 12)
    finally:
        for each in objects:
            http.delete(f"{urls[each['kind']]}/{each['metadata']['name']}")
        http.delete(comparison.crd_url)
    assert not comparison.disagreements, comparison.disagreements[0]
    assert all(comparison.tally[name] for name in (*specs.keys() - {"only-warns", "elsewhere"}, "warned"))


def test_a_match_condition_that_fails_is_named():
    """A server names any one of the policies that deny, so the comparison above meets this one only now and then."""
    policy = {"matchConditions": [{"name": "sized", "expression": "has(object.spec.size)"}]}
    objects, kind = documents("sized", policy), Catalogue([("crd", DISKS)]).find(f"{GROUP}/v1", "Disk")
    policies = Policies(lambda wanted: [each for each in objects if Ref.of(each).group_kind == wanted])
    disk = {"apiVersion": f"{GROUP}/v1", "kind": "Disk", "metadata": {"name": "a"}}
    (denial,) = policies.judged(admit(kind, disk), kind, None).violations
    assert "denied request: expression 'has(object.spec.size)' resulted in error: no such key" in denial.rule


SMALL = documents("small", {"validations": [{"expression": "object.spec.size <= 50", "message": "too large"}]})
SIZE = {
    "type": "object",
    "required": ["size"],
    "properties": {"size": {"type": "integer", "minimum": 1, "maximum": 99}},
}
SOURCE = f"""
items = [{{apiVersion = "{GROUP}/v1", kind = "Disk", metadata.name = "d", spec.size = option("params").oxr.spec.size}}]
"""
STEP = {
    "step": "kcl",
    "functionRef": {"name": "function-kcl"},
    "input": {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": SOURCE, "autoReady": True}},
}
TYPE = {"apiVersion": "example.org/v1", "kind": "Store"}
VERSION = {"name": "v1", "served": True, "referenceable": True}
TEST = {"name": "a", "expect": {"resources": {"d": {"kind": "Disk"}}}}
FILES = {
    "xr": [TYPE | {"metadata": {"name": "a", "namespace": "team"}, "spec": {"size": 60}}],
    "composition": [
        {
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "metadata": {"name": "store"},
            "spec": {"compositeTypeRef": TYPE, "mode": "Pipeline", "pipeline": [STEP]},
        }
    ],
    "xrd": [
        {
            "apiVersion": "apiextensions.crossplane.io/v2",
            "kind": "CompositeResourceDefinition",
            "metadata": {"name": "stores.example.org"},
            "spec": {
                "group": "example.org",
                "names": {"kind": "Store", "plural": "stores"},
                "versions": [VERSION | {"schema": {"openAPIV3Schema": {"properties": {"spec": SIZE}}}}],
            },
        }
    ],
    "policy": SMALL,
    "a.test": [{"version": 1, "composition": "composition.yaml", "xr": "xr.yaml", "tests": [TEST]}],
}
FILES["snapshot"] = [*FILES["xrd"], *FILES["composition"]]
FILES["snapshot"] += [TYPE | {"metadata": {"name": "b", "namespace": "team"}, "spec": {"size": 1}}]
FILES["snapshot"] += [DISKS]
FILES["governed"] = [*FILES["snapshot"], *SMALL]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, **files):
        for name, content in (FILES | files).items():
            Path(f"{name}.yaml").write_text(yaml.safe_dump_all(content))
        return subprocess.run(
            [FUNCTION_KCL, *line.split()], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    return command


@pytest.mark.parametrize(
    "line",
    [
        "render xr.yaml composition.yaml --validate",
        "test a.test.yaml",
        "check composition.yaml --xrd xrd.yaml --seed 0 --cases 20",
        "plan xr.yaml --snapshot snapshot.yaml --fail-on delete",
    ],
    ids=lambda line: line.split()[0],
)
def test_each_tool_enforces_a_policy(run, line):
    assert (without := run(line)).returncode == 0, without.stdout
    done = run(f"{line} --policy policy.yaml")
    assert (done.returncode, "denied request: too large" in done.stdout) == (1, True), done.stdout


def test_a_plan_has_the_policies_of_its_snapshot(run):
    done = run("plan xr.yaml --snapshot governed.yaml --fail-on delete")
    assert (done.returncode, "too large" in done.stdout) == (1, True), done.stdout


@pytest.mark.parametrize(
    ("policy", "code", "said"),
    [
        (SMALL[:1], 2, "has no ValidatingAdmissionPolicyBinding"),
        (SMALL[1:], 2, 'found no ValidatingAdmissionPolicy "small"'),
        ([LIMIT], 2, "found no ValidatingAdmissionPolicy or binding"),
        (documents("a", {"validations": [{"expression": "object.spec.size <"}]}), 2, "cannot be compiled"),
        (documents("a", {"validation": []}), 2, "validations"),
        (documents("a", {"validations": [{"expression": "request.userInfo.username == ''"}]}), 0, "who makes"),
        (documents("a", {"validations": [{"expression": "namespaceObject.spec == {}"}]}), 0, "Namespace team"),
        (documents("a", SMALL[0]["spec"], {"validationActions": ["Warn"]}), 0, "Validation failed for"),
    ],
)
def test_a_policy_that_cannot_deny_is_named(run, policy, code, said):
    done = run("render xr.yaml composition.yaml --validate --policy policy.yaml", policy=policy)
    assert (done.returncode, said in done.stdout) == (code, True), done.stdout
