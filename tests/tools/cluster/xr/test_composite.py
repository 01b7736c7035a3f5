"""An XR that no Crossplane manages."""

import base64
from pathlib import Path

import pytest

from function.common import yamlio
from tests.files import write
from tests.projects import PROVIDER_CRD
from tests.tools.cluster.objects import config_map, crd, resource, secret
from tests.tools.cluster.terminal import on_a_terminal
from tests.tools.cluster.xrs import KEY, files, xr

NAMED = 'items = [configMap(key, {a = "1"}, {name = key}) for key in oxr.spec.keys]'


def test_from_diff_to_delete(box):
    program = 'items = [configMap(key, {a = "1"}) for key in oxr.spec.keys]'
    both, one = xr(box, keys=["a", "b"]), xr(box, keys=["a"])
    assert box.run("diff", *files(both, program)).lines[-1] == "2 to create"
    assert box.run("apply", *files(both, program)).ok().lines[-1] == "2 created"
    assert tuple(box.run("diff", *files(both, program))) == (0, ["2 unchanged"], [])
    assert box.run("diff", *files(one, program)).lines[-1] == "1 unchanged, 1 to delete"
    assert box.run("apply", *files(one, program), "--prune", "--yes").ok().lines[-1] == "1 unchanged, 1 deleted"
    assert box.run("delete", *files(xr(box, keys=[]), program), "--yes").ok().lines[-1] == "1 deleted"
    assert box.names() == []


@pytest.mark.parametrize("xr_exists", [False, True])
def test_no_owner_reference_invites_the_garbage_collector(box, xr_exists):
    box.put(crd(box.group, "App"))
    composite = xr(box, keys=["a"])
    before = box.put(composite) if xr_exists else None
    box.run("apply", *files(composite, NAMED)).ok()
    metadata = box.get(config_map("a"))["metadata"]
    assert "ownerReferences" not in metadata
    assert metadata["annotations"][KEY] == "a"
    assert metadata["annotations"]["cluster.krm.kcl.dev/owner"] == f"{box.ns}/App.{box.group}/shop"
    assert box.get(composite) == before


def test_a_projects_function_runs_on_models_from_the_given_schemas(box):
    write("upbound.yaml", {"kind": "Project", "spec": {"repository": "registry.example/shop"}})
    write("functions/app/kcl.mod").write_text('[dependencies]\nmodels = {path = "model"}\n')
    write("functions/app/main.k").write_text(
        "import models.org.example.objectsm.v1beta1 as m\n"
        '_bucket = m.Bucket {spec.forProvider.region = "a"}\n'
        'items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "a", data.kind = _bucket.kind}]'
    )
    Path("crd.yaml").write_text(PROVIDER_CRD)
    step = {"functionRef": {"name": "shopapp"}, "input": None}
    box.run("apply", *files(xr(box), "", step), "--schemas=crd.yaml").ok()
    assert box.get(config_map("a"))["data"] == {"kind": "Bucket"}


def test_the_cluster_defaults_and_checks_the_xr(box):
    box.put(crd(box.group, "App", spec={"type": "object", "properties": {"size": {"type": "string", "default": "s"}}}))
    program = 'items = [configMap("a", {size = oxr.spec.size, at = oxr.metadata.namespace}, {name = "a"})]'
    box.run("apply", *files(xr(box), program)).ok()
    assert box.get(config_map("a"))["data"] == {"size": "s", "at": box.ns}
    code, _, (remark, error) = box.run("diff", *files(xr(box, size=1), program))
    assert code == 2
    assert remark == "App.NS.example.org NS/shop is not in the cluster, so it has no resources of Crossplane's."
    assert "spec.size in body must be of type string" in error


def test_observed_and_required_come_from_the_cluster(box, monkeypatch):
    monkeypatch.setattr("function.kube.client.PAGE_SIZE", 2)
    for name in "edcba":
        box.put(config_map(name, {"labels": {"for": box.ns}}))
    box.put(config_map("unlabelled", key="found"))
    box.put(secret("login", stringData={"password": "from the cluster"}))
    program = """
need = lambda fields: any { {apiVersion = "v1", kind = "ConfigMap", **fields} }
answers = {name = " ".join([r.Resource.metadata.name for r in found]) for name, found in params.requiredResources or {}}
items = [
    {apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "RequiredResources", requirements = {
        labelled = need({matchLabels = {"for" = oxr.metadata.namespace}})
        named = need({name = "unlabelled", namespace = oxr.metadata.namespace})
        missing = need({name = "missing", namespace = oxr.metadata.namespace})
    }}
    configMap("out", {
        **answers
        uid = params.ocds?.out?.Resource?.metadata?.uid or ""
        password = params.credentials.login.password
        schema = params.requiredSchemas.config.properties.immutable.type
    }, {name = "out"})
]"""
    step = {
        "credentials": [{"name": "login", "source": "Secret", "secretRef": {"namespace": box.ns, "name": "login"}}],
        "requirements": {"requiredSchemas": [{"requirementName": "config", "apiVersion": "v1", "kind": "ConfigMap"}]},
    }
    arguments = files(xr(box, {"namespace": box.ns}), program, step)
    box.run("apply", *arguments).ok()
    assert any("continue=" in request.target for request in box.proxy.requests)
    assert base64.b64decode(box.get(config_map("out"))["data"]["password"]) == b"from the cluster"
    Path("login.yaml").write_text(yamlio.dump([secret("login", {"namespace": box.ns}, stringData={"password": "own"})]))
    box.run("apply", *arguments, "--function-credentials", "login.yaml").ok()
    out = box.get(config_map("out"))
    assert out["data"] == {
        "labelled": "a b c d e",
        "named": "unlabelled",
        "missing": "",
        "uid": out["metadata"]["uid"],
        "password": base64.b64encode(b"own").decode(),
        "schema": "boolean",
    }


def test_a_required_kind_that_the_cluster_lacks(box):
    required = {"requirementName": "r", "apiVersion": "nowhere.example.org/v1", "kind": "Thing", "name": "t"}
    arguments = files(xr(box), "items = []", {"requirements": {"requiredResources": [required]}})
    code, _, (error,) = box.run("diff", *arguments)
    assert code == 2
    assert 'step "kcl": the cluster has no kind Thing' in error


def test_a_failed_render_prunes_nothing_but_does_not_block_delete(box):
    box.run("apply", *files(xr(box, keys=["a"]), NAMED)).ok()
    broken = files(xr(box), 'assert False, "broken"')
    result = box.run("apply", *broken, "--prune", "--yes")
    assert (result.code, box.proxy.writes()) == (2, [])
    assert "broken" in result.err
    assert box.run("diff", *broken).code == 2
    result = box.run("delete", *broken, "--yes").ok()
    assert result.err.startswith("Warning: deleting what the inventory lists, since the render failed")
    assert box.names() == []


def test_a_new_key_for_the_same_object_deletes_nothing(box):
    box.run("apply", *files(xr(box), 'items = [configMap("old", {}, {name = "a"})]')).ok()
    renamed = files(xr(box), 'items = [configMap("new", {}, {name = "a"})]')
    assert box.run("apply", *renamed, "--prune", "--yes").ok().lines[-1] == "1 changed"


def test_an_operation_is_refused(box):
    pipeline = [{"step": "s", "functionRef": {"name": "function-kcl"}}]
    Path("op.yaml").write_text(
        yamlio.dump([resource("ops.crossplane.io/v1alpha1", "Operation", "o", spec={"pipeline": pipeline})])
    )
    Path("functions.yaml").write_text("")
    assert box.run("apply", "op.yaml", "functions.yaml").err.startswith("Error: the Operation")


def test_select_narrows_an_xr(box):
    arguments = files(xr(box, keys=["a", "b"]), NAMED)
    assert box.run("apply", *arguments, "--select", "metadata.name == 'b'").ok().lines[0] == "ConfigMap NS/b created"
    assert box.run("apply", *arguments).ok().lines[-1] == "1 created, 1 unchanged"
    assert box.run("delete", *arguments, "--select", "metadata.name == 'a'", "--yes").ok().lines[-1] == "1 deleted"
    assert [box.exists(config_map(name)) for name in "ab"] == [False, True]


def test_a_cluster_scoped_kind_under_a_namespaced_xr(box):
    program = 'items = [{apiVersion = "v1", kind = "Namespace", metadata.name = oxr.metadata.namespace + "-own"}]'
    assert tuple(box.run("apply", *files(xr(box, {"namespace": box.ns}), program))) == (
        0,
        ["Namespace NS-own created", "1 created"],
        ["Warning: Namespace is cluster-scoped, so Crossplane would not let a namespaced XR compose it"],
    )


def test_an_xr_in_another_namespace_than_the_flag_s(box):
    result = box.run("apply", *files(xr(box, {"namespace": "prod"}), "items = []"), "-n", box.ns)
    assert tuple(result) == (2, [], ["Error: xr.yaml: the XR is in the namespace prod, but -n says NS"])


def test_the_xr_s_status_lasts_between_rounds_and_runs(box):
    """Without it, the second run would not want the resource that the status unlocks, and would prune it."""
    program = """
items = [
    {apiVersion = oxr.apiVersion, kind = oxr.kind, status.seen = "first" in params.ocds}
    configMap("first", {}, {name = "first"})
    if oxr.status?.seen:
        configMap("second", {}, {name = "second"})
]"""
    arguments = files(xr(box), program, autoReady=True)
    assert box.run("apply", *arguments, "--wait").ok().lines[-1] == "2 created"
    assert box.run("apply", *arguments, "--prune", "--yes").ok().lines[-1] == "2 unchanged"
    assert box.proxy.writes() == []


GATED = """
rules = lambda key: str, value: str { {annotations = {"krm.kcl.dev/${key}" = value}} }
items = [
    configMap("gate", {}, {name = "gate", **rules("ready-when", "data.open")})
    configMap("behind", {}, {name = "behind", **rules("depends-on", "gate")})
]"""


def test_wait_gives_up_and_says_who_waits_for_whom(box):
    box.run("apply", *files(xr(box, keys=["old"]), NAMED)).ok()
    code, lines, errors = box.run("apply", *files(xr(box), GATED), "--wait-timeout", "0s", "--prune", "--yes")
    assert (code, lines) == (2, ["ConfigMap NS/gate created", "1 created"])
    assert errors[-1] == "Error: the XR is not ready after 0s: behind waits for gate"
    assert box.exists(config_map("old"))


def test_a_resource_that_exists_is_not_pruned_for_what_it_depends_on(box):
    arguments = files(xr(box), GATED)
    result = box.run("apply", *arguments).ok()
    assert result.err == "Held back until what they depend on is ready: behind\n"
    box.edit(config_map("gate"), {"data": {"open": "yes"}})
    box.run("apply", *arguments).ok()
    box.remove(config_map("gate"))
    assert box.run("apply", *arguments, "--prune", "--yes").ok().lines[-1] == "1 created, 1 unchanged"


def test_wait_outlasts_a_failure_that_passes_but_not_a_refusal(box):
    def install(request):
        if sum(seen.path == f"/apis/{box.group}/v2" for seen in box.proxy.requests) == 2:
            box.put(crd(box.group, "Late", versions=("v2",)))

    box.proxy.disturb = install
    late = 'apiVersion = oxr.apiVersion.replace("/v1", "/v2"), kind = "Late", metadata.name = oxr.spec.name'
    program = "items = [{" + late + ', metadata.annotations = {"krm.kcl.dev/ready" = "True"}}]'
    result = box.run("apply", *files(xr(box, name="a"), program), "--wait").ok()
    assert result.lines[-1] == "1 created"
    assert "Waiting: Late.NS.example.org NS/a: the cluster has no kind Late" in result.err
    box.put(resource(f"{box.group}/v2", "Late", "b"))
    assert "refused" in box.run("apply", *files(xr(box, name="b"), program), "--wait").err.splitlines()[-1]


def test_a_terminal_shows_progress(box):
    def open_gate(request):
        if sum(seen.is_write for seen in box.proxy.requests) >= 2 and request.method == "GET":
            box.proxy.disturb = None
            box.edit(config_map("gate"), {"data": {"open": "yes"}})

    box.proxy.disturb = open_gate
    code, screen = on_a_terminal("apply", *files(xr(box), GATED, autoReady=True), "--wait")
    assert code == 0
    assert " Waiting: behind waits for gate" in screen
    assert screen.endswith("2 created\r\n")
