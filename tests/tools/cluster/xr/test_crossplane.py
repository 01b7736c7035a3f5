"""An XR that Crossplane manages. The tests leave objects as its composite reconciler does."""

import hashlib

import pytest

from tests.tools.cluster.objects import config_map, crd, owned_by, resource
from tests.tools.cluster.xrs import KEY, files, xr

PROGRAM = "items = [configMap(key, values) for key, values in oxr.spec.maps]"
MAPS = {"a": {"x": "1", "y": "2"}, "b": {"x": "1"}}


class Managed:
    def __init__(self, box, layout):
        self.box, self.legacy, self.namespaced = box, layout == "legacy", layout == "namespaced"
        box.put(crd(box.group, "App", scope="Namespaced" if self.namespaced else "Cluster"))
        claim = {"crossplane.io/claim-name": "claim", "crossplane.io/claim-namespace": box.ns} if self.legacy else {}
        self.labels = {"crossplane.io/composite": "root", **claim}
        self.live = box.put(xr(box, {"labels": self.labels}, maps=MAPS))
        self.refs = []
        for key, data in MAPS.items():
            self.compose(key, config_map(f"root-{key}7x2q", {"generateName": "root-"}, **data))

    def compose(self, key, obj, owner=None):
        owner = owned_by(self.live) if owner is None else owner
        obj["metadata"] |= {"labels": self.labels, "annotations": {KEY: key}, **owner}
        digest = hashlib.sha256(f"shopApp.{self.box.group}".encode()).hexdigest()
        self.box.put(obj, manager=f"apiextensions.crossplane.io/composed/{digest}")
        where = {} if self.namespaced else {"namespace": self.box.ns}
        self.refs.append(
            {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": obj["metadata"]["name"], **where}
        )
        fields = {"resourceRefs": self.refs}
        self.box.edit(self.live, {"spec": fields if self.legacy else {"crossplane": fields}})

    def diff(self, maps, program=PROGRAM, *flags):
        result = self.box.run("diff", *files(xr(self.box, maps=maps), program), *flags)
        assert self.box.proxy.writes() == []
        return result


@pytest.fixture
def managed(box, request):
    return Managed(box, getattr(request, "param", "namespaced"))


@pytest.mark.parametrize("managed", ["namespaced", "cluster", "legacy"], indirect=True)
def test_crossplane_s_own_additions_are_no_noise_and_real_changes_show(box, managed):
    box.edit(config_map("root-a7x2q"), {"metadata": {"annotations": {"crossplane.io/external-name": "a"}}})
    assert tuple(managed.diff(MAPS)) == (0, ["2 unchanged"], [])

    result = managed.diff({"a": {"x": "3"}, "c": {"x": "1"}})
    name = "root-" + hashlib.sha256(f"{managed.live['metadata']['uid']}c".encode()).hexdigest()[:12]
    assert (result.code, result.err) == (1, "")
    assert [line for line in result.lines if not line.startswith("    + ")] == [
        "~ change ConfigMap NS/root-a7x2q",
        *("  data.x", '    - "1"'),
        *("  data.y", '    - "2"'),
        f"+ create ConfigMap NS/{name}",
        "- delete ConfigMap NS/root-b7x2q",
        "1 to create, 1 to change, 1 to delete",
    ]
    assert "ownerReferences" not in result.out


def test_the_program_sees_the_live_xr_s_status_and_connection_details(box, managed):
    box.set_status(managed.live, {"x": "from the status"})
    box.put(resource("v1", "Secret", "details", stringData={"host": "db"}))
    box.put(crd(box.group, "Database"))
    spec = {"writeConnectionSecretToRef": {"name": "details"}}
    managed.compose("db", resource(f"{box.group}/v1", "Database", "db", spec=spec))
    program = 'items = [configMap("b", {x = oxr.status.x, y = params.ocds.db.ConnectionDetails.host})]'
    lines = managed.diff(MAPS, program).lines
    assert lines[1:6] == ["  data.x", '    - "1"', '    + "from the status"', "  data.y", '    + "ZGI="']


def test_a_new_key_deletes_and_recreates_although_the_name_stays(managed):
    program = 'items = [configMap("a", oxr.spec.maps.a), configMap("renamed", {x = "1"}, {name = "root-b7x2q"})]'
    assert [line for line in managed.diff(MAPS, program).lines if not line.startswith("    + ")] == [
        "+ create ConfigMap NS/root-b7x2q",
        "- delete ConfigMap NS/root-b7x2q",
        "1 to create, 1 unchanged, 1 to delete",
    ]


def test_references_to_what_is_gone_or_another_s_are_no_deletions(box, managed):
    managed.compose("gone", config_map("gone"))
    box.remove(config_map("gone"))
    managed.compose("theirs", config_map("theirs"), owner=owned_by(box.put(config_map("boss"))))
    assert tuple(managed.diff(MAPS)) == (0, ["2 unchanged"], [])


def test_select_narrows_deletions(managed):
    assert managed.diff({}, PROGRAM, "--select", "data.y").lines == ["- delete ConfigMap NS/root-a7x2q", "1 to delete"]


def test_what_crossplane_would_refuse_is_an_error(managed):
    code, _, (error,) = managed.diff(MAPS, 'items = [{apiVersion = "v1", kind = "Namespace", metadata.name = "n"}]')
    assert code == 2
    assert "cluster-scoped" in error


@pytest.mark.parametrize("command", ["apply", "delete"])
def test_apply_and_delete_refuse(box, managed, command):
    result = box.run(command, *files(xr(box, maps={"new": {}}), PROGRAM), "--adopt", "--prune", "--yes")
    error = "Error: App.NS.example.org NS/shop: refused: its resources belong to their controller, Crossplane"
    assert (tuple(result), box.proxy.writes()) == ((2, [], [error]), [])
