import pytest

from tests.tools.cluster.objects import config_map, crd, deployment, namespace, owned_by, resource, secret, service
from tests.tools.cluster.sandbox import INVENTORY, until
from tests.tools.cluster.terminal import on_a_terminal

KEPT = config_map("kept")


def test_delete_goes_in_reverse_order_and_leaves_nothing(box):
    home = f"{box.ns}-new"
    widget = resource(f"{box.group}/v1", "Widget", "widget")
    objects = [config_map("a"), widget, namespace(home), deployment("web"), config_map("b"), crd(box.group, "Widget")]
    box.apply(objects, "-n", home).ok()
    assert box.delete(objects, "-n", home).ok().lines[-1] == "6 deleted"
    order = ["web", "widget", "b", "a", f"widgets.{box.group}", home, INVENTORY]
    assert box.proxy.writes() == [f"DELETE {name}" for name in order]
    assert box.delete(objects, "-n", home).ok().lines[-1] == "6 already gone"
    assert box.proxy.writes() == []


def test_something_already_gone_is_fine(box):
    objects = [config_map("a"), config_map("b"), config_map("c", {"finalizers": ["example.org/hold"]})]
    box.apply(objects).ok()
    box.remove(objects[0])
    assert box.delete(objects).ok().lines == [
        "ConfigMap NS/a already gone",
        "ConfigMap NS/c deleted (waits for the finalizer example.org/hold)",
        "ConfigMap NS/b deleted",
        "2 deleted, 1 already gone",
    ]
    assert box.names() == ["c"]


def test_delete_takes_what_the_manifests_no_longer_name_only_with_prune(box):
    box.apply([config_map("a"), service("unnamed")]).ok()
    assert (
        box.delete([config_map("a")]).ok().err
        == "Applied earlier, and left alone without --prune: Service NS/unnamed\n"
    )
    assert box.names("services") == ["unnamed"]
    box.delete([config_map("a")], "--prune").ok()
    assert (box.names("services"), box.names()) == ([], [])


def test_a_kind_that_went_with_its_crd_is_gone_and_a_mistyped_one_is_an_error(box):
    widget, definition = resource(f"{box.group}/v1", "Widget", "w"), box.put(crd(box.group, "Widget"))
    box.apply([widget]).ok()
    box.remove(definition)
    until(lambda: not box.get(definition))
    assert tuple(box.delete([widget, resource("v1", "ConfigMpa", "a")])) == (
        2,
        ["Widget.NS.example.org NS/w already gone", "1 already gone, 1 failed"],
        ["Error: ConfigMpa NS/a: the cluster has no kind ConfigMpa in v1"],
    )


def test_select_narrows_delete(box):
    objects = [config_map("a"), config_map("b")]
    box.apply(objects).ok()
    box.delete(objects, "--select", "metadata.name == 'a'").ok()
    assert box.names() == ["b", INVENTORY]


@pytest.mark.parametrize("command", [["delete"], ["apply", "--prune"]])
def test_without_a_terminal_yes_is_required(box, command):
    box.apply([KEPT, config_map("old")]).ok()
    result = box.run(*command, *box.manifests([KEPT]), stdin="y\n")
    assert tuple(result) == (2, [], ["Error: deleting needs --yes when there is no terminal to confirm it on"])
    assert box.proxy.requests == []


@pytest.mark.parametrize(
    ("command", "named", "answer", "code", "left"),
    [
        (["delete"], "old", "y", 0, ["kept"]),
        (["delete"], "old", "", 2, ["kept", "old"]),
        (["apply", "--prune"], "kept", "y", 0, ["kept"]),
        (["apply", "--prune"], "kept", "n", 2, ["kept", "old"]),
    ],
)
def test_on_a_terminal_deletions_are_listed_and_confirmed(box, command, named, answer, code, left):
    box.apply([KEPT, config_map("old")]).ok()
    exit_code, screen = on_a_terminal(*command, *box.manifests([config_map(named)]), answer=answer)
    assert f"To delete from dev:\r\n  ConfigMap {box.ns}/old\r\nDelete it? [y/N]" in screen
    assert (exit_code, box.names()) == (code, [INVENTORY, *left])


def test_prune_finds_kinds_and_namespaces_that_the_manifests_no_longer_have(box):
    box.put(namespace(f"{box.ns}-other"))
    box.put(crd(box.group, "Planet", scope="Cluster"))
    old = [secret("far", {"namespace": f"{box.ns}-other"}), resource(f"{box.group}/v1", "Planet", "mars")]
    box.apply([KEPT, *old]).ok()
    assert "left alone without --prune: Secret NS-other/far, Planet" in box.apply([KEPT]).ok().err
    assert all(map(box.exists, old))
    assert box.prune([KEPT]).ok().lines[1:] == [
        "Planet.NS.example.org mars deleted",
        "Secret NS-other/far deleted",
        "1 unchanged, 2 deleted",
    ]
    assert not any(map(box.exists, old))
    assert tuple(box.apply([KEPT])) == (0, ["ConfigMap NS/kept unchanged", "1 unchanged"], [])


def test_prune_leaves_copies_namesakes_and_other_owners_alone(box):
    box.put(namespace(f"{box.ns}-other"))
    box.apply([config_map("twin")], "-n", f"{box.ns}-other").ok()
    box.apply([config_map("other")], owner="App").ok()
    box.apply([KEPT, service("web"), config_map("retaken")]).ok()
    marks = {"annotations": box.get(service("web"))["metadata"]["annotations"]}
    box.remove(config_map("retaken"))
    others = [box.put(resource("v1", "Endpoints", "web", marks)), box.put(config_map("retaken", marks))]
    assert box.prune([KEPT]).ok().lines[1:] == ["Service NS/web deleted", "1 unchanged, 1 deleted"]
    assert all(map(box.exists, [others[1], config_map("other"), config_map("twin", {"namespace": f"{box.ns}-other"})]))
    assert not any("endpoints" in request.path for request in box.proxy.requests)


@pytest.mark.parametrize("still_served", [True, False])
def test_a_new_api_version_is_the_same_object(box, still_served):
    definition = crd(box.group, "Widget", versions=("v2", "v1"))
    box.put(definition)
    old, new = (resource(f"{box.group}/{version}", "Widget", "w", spec={"a": 1}) for version in ("v1", "v2"))
    dropped = resource(f"{box.group}/v1", "Widget", "dropped")
    box.apply([old, dropped]).ok()
    uid = box.get(new)["metadata"]["uid"]
    definition["spec"]["versions"][1]["served"] = still_served
    box.edit(definition, {"spec": definition["spec"]})
    until(lambda: bool(box.get(old)) == still_served)
    assert box.prune([new]).ok().lines[-1] == "1 changed, 1 deleted"
    assert box.get(new)["metadata"]["uid"] == uid
    assert box.prune([new]).ok().lines[-1] == "1 unchanged"


def test_an_object_that_two_groups_serve_is_the_same_object(box):
    subject = {"kind": "Pod", "name": "p", "namespace": box.ns}
    box.apply([resource("v1", "Event", "e", involvedObject=subject)]).ok()
    box.prune([resource("events.k8s.io/v1", "Event", "e", regarding=subject)]).ok()
    assert box.names("events") == ["e"]


def test_no_prune_with_select_or_after_a_failure(box):
    box.apply([KEPT, config_map("old")]).ok()
    assert tuple(box.prune([KEPT], "--select", "kind")) == (2, [], ["Error: --prune cannot be combined with --select"])
    code, _, errors = box.prune([KEPT, resource("v1", "ConfigMpa", "old")])
    assert (code, errors[0]) == (2, "Warning: nothing is pruned after a failure")
    assert box.exists(config_map("old"))


def test_prune_refuses_what_a_controller_has_taken(box):
    box.apply([KEPT, config_map("old")]).ok()
    box.edit(config_map("old"), {"metadata": owned_by(box.put(deployment("boss")))})
    assert "old: refused: it belongs to its controller" in box.prune([KEPT]).err
    assert box.exists(config_map("old"))


def test_a_namespace_goes_with_fixtures_and_dependents_of_ours(box):
    inside = {"namespace": f"{box.ns}-ours"}
    web = deployment("web") | {"metadata": {"name": "web", **inside}}
    box.apply([KEPT, namespace(inside["namespace"]), web]).ok()
    box.put(resource("v1", "ServiceAccount", "default", inside))
    box.put(config_map("kube-root-ca.crt", inside))
    child = box.put(config_map("child", inside | owned_by(box.get(web))))
    box.put(config_map("grandchild", inside | owned_by(child)))
    assert box.prune([KEPT]).ok().lines[-1] == "1 unchanged, 2 deleted"


@pytest.mark.parametrize("whose", ["nobody's", "a cluster-scoped controller's", "ours and still wanted"])
def test_a_namespace_does_not_take_other_objects_along(box, whose):
    ours = namespace(f"{box.ns}-ours")
    boss = owned_by(box.get(namespace(box.ns))) if "controller" in whose else {}
    precious = secret("precious", {"namespace": f"{box.ns}-ours", **boss})
    wanted = [KEPT, precious] if "ours" in whose else [KEPT]
    box.apply([ours, *wanted]).ok()
    box.put(precious)
    danger = "deleting it would also delete Secret NS-ours/precious"
    assert box.diff(wanted).lines[:2] == ["- delete Namespace NS-ours", f"  ! {danger}"]
    assert box.prune(wanted).err == f"Error: Namespace NS-ours: refused: {danger}\n"
    assert box.exists(ours)


def test_the_owner_s_namespace_stays_while_the_inventory_is_needed(box):
    objects = [namespace(f"{box.ns}-home"), config_map("far", {"namespace": box.ns})]
    box.apply(objects, "-n", f"{box.ns}-home").ok()
    assert f"would also delete ConfigMap NS-home/{INVENTORY}" in box.prune(objects[1:], "-n", f"{box.ns}-home").err
    assert box.exists(objects[0])


def test_a_crd_does_not_take_other_objects_along_however_many_pages_they_fill(box, monkeypatch):
    monkeypatch.setattr("function.kube.client.PAGE_SIZE", 2)
    ours = [crd(box.group, "Widget"), *(resource(f"{box.group}/v1", "Widget", name) for name in "abcde")]
    box.apply(ours).ok()
    theirs = box.put(resource(f"{box.group}/v1", "Widget", "z"))
    assert box.diff([KEPT]).lines[-2] == "  ! deleting it would also delete Widget.NS.example.org NS/z"
    assert sum("continue=" in request.target for request in box.proxy.requests) == 2
    code, lines, (error,) = box.delete(ours, "--adopt")
    assert (code, lines[-1]) == (2, "5 deleted, 1 failed")
    assert error.endswith("refused: deleting it would also delete Widget.NS.example.org NS/z")
    box.remove(theirs)
    assert box.delete(ours).ok().lines[-1] == "1 deleted, 5 already gone"


@pytest.mark.parametrize(
    ("data", "problem"),
    [({"format": "2"}, "its format 2 needs a newer function-kcl"), ({"objects": "[1"}, "it is damaged")],
)
def test_an_inventory_that_cannot_be_read_stops_everything(box, data, problem):
    box.apply([KEPT, config_map("old")]).ok()
    box.edit(config_map(INVENTORY), {"data": data})
    code, _, (error,) = box.prune([KEPT])
    assert (code, box.proxy.writes()) == (2, [])
    assert problem in error
