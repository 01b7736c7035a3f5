"""`render`, `test` and `check` on one platform, an App with a Network in it, where they must agree."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.common import yamlio
from tests.files import write
from tests.rendering import here  # noqa: F401

XR = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop", "namespace": "team"}, "spec": {}}
RENDER = ("render", "xr.yaml", "apis/app.yaml", "--compositions", "apis")
CHECK = ("check", "apis/app.yaml", "--compositions", "apis", "--cases", 3, "--workers", 1)
READY = {"conditions": [{"type": "Ready", "status": "True"}]}
SETTLED = {"settle": True, "expect": {"ready": True}}


@pytest.fixture(autouse=True)
def platform(here):  # noqa: F811
    shutil.copytree(Path(__file__).with_name("platform"), "apis")
    write("xr.yaml", XR)


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def edit(name, old, new):
    file = Path("apis", name)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def tried(test, **setup):
    files = {"xr": "xr.yaml", "composition": "apis/app.yaml", "compositions": "apis"}
    return run("test", write("a.test.yaml", {"version": 1, **files, **setup, "tests": [{"name": "it", **test}]}))


def documents(done):
    return [each.value for each in yamlio.parse(done.stdout, "stdout")]


def findings(*flags):
    return json.loads(run(*CHECK, "--output", "json", *flags).stdout)["findings"]


def test_render_prints_the_first_reconcile_of_the_root_whatever_it_follows():
    done = run(*RENDER)
    assert (done.stdout, done.stderr) == (run(*RENDER[:3]).stdout, "")
    assert [each["kind"] for each in documents(done)] == ["App", "Network"]


def test_render_settles_the_whole_platform():
    done = run(*RENDER, "--settle")
    app, network, server, gateway, vpc = documents(done)
    assert (done.stderr, gateway["kind"], vpc["spec"]["forProvider"]) == ("", "Gateway", {"cidr": "10.0.0.0/16"})
    assert server["spec"]["forProvider"]["vpcId"] == network["status"]["vpcId"]
    assert [each["status"] for each in app["status"]["conditions"] if each["type"] == "Ready"] == ["True"]


def test_render_says_what_keeps_it_from_settling():
    edit("network.yaml", "autoReady: true", "autoReady: false")
    assert "stays unready" in run(*RENDER, "--settle").stderr
    edit("network.yaml", "status.vpcId = _id", 'status.vpcId = (oxr.status?.vpcId or "") + "x"')
    assert "never stop changing" in run(*RENDER, "--settle").stderr
    assert "never stop changing" in tried(SETTLED).stdout


def test_a_test_gives_statuses_to_a_childs_resources_and_asserts_on_them():
    first = {"resources": {"network/vpc": {"spec": {"forProvider": {"cidr": "10.0.0.0/16"}}}}, "absent": ["server"]}
    second = {"readiness": {"network/vpc": True, "network/gateway": False}, "assert": "nested.network.xr.status.vpcId"}
    rounds = [
        {"expect": first},
        {"status": {"network/vpc": READY | {"atProvider": {"id": "vpc-1"}}}, "expect": second},
        {"expect": {"resources": {"server": {"spec": {"forProvider": {"vpcId": "vpc-1"}}}}}},
        {"patch": {"spec": {"public": False}}, "expect": {"absent": ["network/gateway"]}},
        {"settle": True, "expect": {"ready": True, "assert": "resources.server.spec.forProvider.vpcId == 'vpc-1'"}},
    ]
    done = tried({"rounds": rounds})
    assert done.exit_code == 0, done.stdout
    assert 'resource "network/gateway" should be absent' in tried({"expect": {"absent": ["network/gateway"]}}).stdout


@pytest.mark.parametrize("setup", [{"compositions": []}, {"nested": False}])
def test_nothing_is_absent_from_a_child_that_was_not_reconciled(setup):
    done = tried({"expect": {"absent": ["network/anything"]}}, **setup)
    assert (done.exit_code, '"network" was not reconciled' in done.stdout) == (1, True)


def test_a_test_that_gives_a_childs_status_stands_in_for_it():
    edit("network.yaml", "_id = ocds", "assert False\n          _id = ocds")
    server = {"server": {"spec": {"forProvider": {"vpcId": "mine"}}}}
    rounds = [{}, {"status": {"network": {"vpcId": "mine"}}, "expect": {"resources": server}}]
    assert tried({"rounds": rounds}).exit_code == 0


def test_a_childs_crash_shows_in_every_tool():
    edit("network.yaml", "= oxr.spec.cidr", "= oxr.spec.ranges.first")
    line = "apis/network.yaml:41"
    plain, strict, settled = run(*RENDER), run(*RENDER, "--validate"), run(*RENDER, "--settle")
    assert (plain.exit_code, strict.exit_code, settled.exit_code, settled.stdout) == (0, 1, 1, "")
    assert plain.stderr.startswith('Warning: in the nested XR "network": pipeline step "network" returned a fatal')
    assert line in plain.stderr
    assert line in tried({"expect": {"resources": {"network": {}}}}).stdout
    assert [(each["name"], each["resource"], each["line"]) for each in findings()] == [("crash", "network", 41)]


def test_a_child_that_cannot_run_here_is_named_and_played_by_a_provider():
    edit(
        "network.yaml", "  - step: network", "  - {step: other, functionRef: {name: function-other}}\n  - step: network"
    )
    settled, tested, checked = run(*RENDER, "--settle"), tried(SETTLED), run(*CHECK)
    assert [each["kind"] for each in documents(settled)] == ["App", "Network", "Server"]
    for done in (settled, tested, checked):
        assert (done.exit_code, 'in the nested XR "network": it is not reconciled here' in done.output) == (0, True)
    assert len(documents(run(*RENDER, "--settle", "--skip-step", "other"))) == 5
    assert "not reconciled" not in run(*CHECK, "--skip-step", "other").stdout


def test_check_finds_what_only_the_two_together_do():
    assert findings() == []
    edit("app.yaml", "spec.public = oxr.spec.public", "spec.public = oxr.spec.public and bool(_vpc)")
    edit("app.yaml", " or ocds.server?.Resource?.spec?.forProvider?.vpcId", "")
    found = findings("--save", "saved", "--ignore", "deletion:server")
    assert [(each["name"], each["resource"], each["file"]) for each in found] == [
        ("deletion", "network/gateway", "apis/network.yaml")
    ]
    assert run("test", "saved").exit_code == 1
    edit("app.yaml", " and bool(_vpc)", "")
    assert run("test", "saved").exit_code == 0


def test_check_knows_a_childs_status_fields():
    edit("app.yaml", "status?.vpcId", "status?.vpcID")
    (finding,) = findings()
    assert (
        finding["message"]
        == '"network" (Network) has no status.vpcID in its schema, but it is read; did you mean vpcId?'
    )


def test_a_null_fails_a_test_unless_it_opts_out_and_render_warns():
    edit("network.yaml", "if _id: status.vpcId = _id", "status.vpcId = _id or None")
    test = {"expect": {"resources": {"network": {}}}}
    refused, rendered = tried(test), run(*RENDER)
    assert (refused.exit_code, tried(test, validate=False).exit_code, rendered.exit_code) == (1, 0, 0)
    for said in (refused.stdout, rendered.stderr, findings()[0]["message"]):
        assert "status.vpcId: Invalid value" in said


def test_a_held_back_resource_is_validated_in_every_tool():
    metadata = 'metadata = {name = "web", annotations = {"krm.kcl.dev/depends-on" = "network"}}'
    edit(
        "app.yaml",
        "if _vpc:",
        f'{{apiVersion = "v1", kind = "Service", {metadata}, spec.prots = 1}}\n              if _vpc:',
    )
    for done in (run(*RENDER, "--validate"), tried({"expect": {"absent": ["web"]}}), run(*CHECK)):
        assert (done.exit_code, "spec.prots" in done.output) == (1, True)


def test_what_the_server_fills_in_is_read_back_in_every_tool():
    read = 'ocds.vpc.Resource.spec.providerConfigRef.name + ocds.vpc.Resource.metadata.uid if "vpc" in ocds else ""'
    edit("network.yaml", "_id = ocds", f"assert ({read}) != None\n          _id = ocds")
    service = '{apiVersion = "v1", kind = "Service", metadata.name = "web", spec.ports = [{port = 80}]}'
    edit("app.yaml", "if _vpc:", f"{service}\n              if _vpc:")
    read = "[web.spec.clusterIP[0], len(web.status.loadBalancer), web.metadata.generation + 1]"
    edit("app.yaml", "_vpc = ", f"web = ocds.web?.Resource\n          assert not web or {read}\n          _vpc = ")
    assert tried({"rounds": [{}, {"expect": {"ready": False}}]}).exit_code == 0
    assert [each.exit_code for each in (run(*RENDER, "--settle"), tried(SETTLED), run(*CHECK))] == [0, 0, 0]


def test_an_xrd_that_a_cluster_would_refuse_is_named():
    edit("app.yaml", "name: apps.example.org", "name: apps")
    done = run(*RENDER), run(*RENDER, "--validate"), tried(SETTLED), tried(SETTLED, validate=True), run(*CHECK)
    assert [each.exit_code for each in done] == [0, 1, 0, 1, 0]
    assert all("a cluster would refuse the XRD: metadata.name" in each.output for each in done)


def test_every_tool_says_where_function_kcls_answer_is_wrong():
    appends = ["_f = lambda { 0 }", "_l = [0]", "if False:", "    _l += [0]", "_l += [_f()]", "items = ["]
    edit("network.yaml", "items = [", "\n          ".join(appends))
    edit("network.yaml", "spec.forProvider = {}", "spec.forProvider.rules = _l")
    like = ("--like", "0.12.2")
    for done in (run(*RENDER, *like), tried(SETTLED, like=like[1])):
        assert done.exit_code == 0
        assert "function-kcl's answer is wrong" in done.output
        assert "apis/network.yaml:4" in done.output
    assert [(each["name"], each["file"]) for each in findings(*like)] == [("engine-fault", "apis/network.yaml")]
    assert findings() == []
