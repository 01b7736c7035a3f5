"""What `function-kcl plan` says of a snapshot is what Crossplane then does."""

import subprocess

from function.objects.values import merged
from function.tools.plan.planner import UNKNOWN
from tests.programs import need
from tests.real_crossplane.generated import trials
from tests.real_crossplane.harness.rehearsal import converge, plan, rehearse, snapshot


def actions(planned):
    return {(xr["name"], each["key"], each["action"]) for xr in planned["xrs"] for each in xr["effects"]}


def test_generated_edits(plane, server, tmp_path):
    """`make plan-long` runs hundreds."""
    done = list(trials.run(plane, server.name, (1009, 1011, 1004, 1001), 3, tmp_path))
    assert [each for each in done if each.verdict != "agreed"] == []
    assert {"deleted or replaced", "changed"} <= {name for each in done for name in each.happened["news"]}


def test_the_move_that_a_plan_suggests_keeps_the_object(xp, tmp_path):
    def source(key, annotations="{}"):
        return f'items = [thing("{key}", {{size = 1}}, {annotations})]'

    xr = xp.xr(xp.composition(source("db")))
    db = xp.composed(xr, "db")["db"]
    converge(xp)
    renamed = plan(snapshot(xp, tmp_path), xp.draft(source("store")))
    assert actions(renamed) == {(xp.ns, "db", "delete"), (xp.ns, "store", "create")}
    assert 'krm.kcl.dev/moved-from: "db"' in renamed["xrs"][0]["effects"][0]["notes"][0]

    moved = rehearse(xp, xp.draft(source("store", '{"moved-from" = "db"}')), tmp_path)
    assert {action for _, _, action in actions(moved)} <= {"update"}
    assert not actions(rehearse(xp, xp.draft(source("store")), tmp_path))
    assert xp.resources(xr)["db"]["metadata"]["uid"] == db["metadata"]["uid"]


def test_a_migration_from_a_step_that_cannot_run_here(xp, tmp_path):
    old = xp.draft('items = [thing("db", {size = 1, tags.a = "b"}), thing("cache"), thing("same", {size = 1})]')
    old["spec"]["pipeline"][0]["step"] = "templates"
    xr = xp.xr(xp.publish(old))
    xp.patch(xp.composed(xr, "db")["db"], {"spec": {"providerDefault": True}})
    converge(xp)
    new = xp.draft('items = [thing("db", {size = 2}), thing("same", {size = 1})]')
    planned = rehearse(xp, new, tmp_path, flags=["--skip-step=templates"])
    assert actions(planned) == {(xp.ns, "db", "update"), (xp.ns, "cache", "delete")}


def test_a_claim_whose_program_reads_connection_details(xp, tmp_path):
    def draft(size):
        source = f"""
            import crypto
            _password = ocds?.db?.ConnectionDetails?.password or ""
            _ready = {{ready = "True"}}  # A claim gets its Secret only then.
            _secret = {{name = "db", namespace = oxr.spec.claimRef.namespace}}
            items = [
                thing("db", {{writeConnectionSecretToRef = _secret, size = {size}}}, _ready, "ClusterThing")
                thing("app", {{checksum = crypto.sha256(_password * {size})}}, _ready, "ClusterThing")
                instruction("CompositeConnectionDetails", {{data.password = _password}})
            ]
        """
        return merged(xp.draft(source, kind="XLegacy"), {"spec": {"writeConnectionSecretsToNamespace": xp.ns}})

    named = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db", "namespace": xp.ns}}
    secret = xp.apply(named | {"stringData": {"password": "correct horse"}})
    claim = xp.xr(xp.publish(draft(1)), claim="Legacy", writeConnectionSecretToRef={"name": "login"})
    xp.when(merged(named, {"metadata": {"name": "login"}}), lambda now: now.get("data") == secret["data"])
    saved = snapshot(xp, tmp_path)
    assert secret["data"]["password"] not in saved.read_text()

    assert not actions(plan(saved, draft(1)))
    (xr,) = plan(saved, draft(2))["xrs"]
    assert (xr["name"], xr["warnings"]) == (xp.get(claim)["spec"]["resourceRef"]["name"], [])
    assert {each["key"]: each["changes"] for each in xr["effects"]} == {
        "app": [{"path": "spec.checksum", "old": UNKNOWN, "new": UNKNOWN}],
        "db": [{"path": "spec.size", "old": 1, "new": 2}],
    }


def test_a_refused_change_is_marked_until_it_is_undone(xp, tmp_path):
    def draft(zone, size):
        return xp.draft(f'items = [thing("db", {{zone = "{zone}", size = {size}}})]')

    xp.xr(xp.publish(draft("a", 1)))
    converge(xp)
    for zone, size, refused in (("b", 2, True), ("b", 3, True), ("a", 3, False)):
        (effect,) = rehearse(xp, draft(zone, size), tmp_path)["xrs"][0]["effects"]
        assert effect.get("refused", False) == refused


def test_required_resources_come_from_the_snapshot_and_secrets_do_not(xp, tmp_path):
    def source(field):
        return f"""
            _asked = {{apiVersion = "v1", name = "settings", namespace = oxr.metadata.namespace}}
            _kinds = {{plain = "ConfigMap", secret = "Secret"}}
            items = [
                instruction("RequiredResources", {{requirements = {{k: _asked | {{kind = v}} for k, v in _kinds}}}})
                thing("db", {{size = params.requiredResources?.plain?[0]?.Resource?.data?.{field}}})
            ]
        """

    named = {"apiVersion": "v1", "metadata": {"name": "settings", "namespace": xp.ns}}
    xp.apply(named | {"kind": "ConfigMap", "data": {"small": "1", "large": "9"}})
    secret = xp.apply(named | {"kind": "Secret", "stringData": {"password": "correct horse"}})
    xp.xr(xp.composition(source("small")))
    converge(xp)
    assert actions(rehearse(xp, xp.draft(source("large")), tmp_path)) == {(xp.ns, "db", "update")}
    saved = (tmp_path / "snapshot.yaml").read_text()
    assert "password" in saved
    assert secret["data"]["password"] not in saved
    assert "correct horse" not in saved


def test_what_kubectl_prints_serves_as_a_snapshot(xp, tmp_path):
    def by_kubectl(xp, folder):
        kinds = "xapps,things,compositions,compositionrevisions,xrd"
        command = [need("kubectl"), "get", kinds, "-n", xp.ns, "-o", "yaml", f"--kubeconfig={xp.plane.kubeconfig}"]
        (folder / "all.yaml").write_bytes(subprocess.check_output([*command, f"--cache-dir={folder}"]))
        return folder / "all.yaml"

    xp.xr(xp.composition('items = [thing("db", {size = 1}), thing("cache", {kind = "redis"})]'))
    converge(xp)
    planned = rehearse(xp, xp.draft('items = [thing("db", {size = 2}), thing("queue")]'), tmp_path, by_kubectl)
    assert actions(planned) == {(xp.ns, "db", "update"), (xp.ns, "cache", "delete"), (xp.ns, "queue", "create")}
