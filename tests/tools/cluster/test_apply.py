import base64
import json

import pytest

from tests.tools.cluster.objects import config_map, crd, deployment, namespace, resource, secret, service
from tests.tools.cluster.sandbox import INVENTORY

RBAC = "rbac.authorization.k8s.io/v1"


def test_says_created_changed_or_unchanged(box):
    box.apply([config_map("same"), config_map("edited")]).ok()
    assert tuple(box.apply([config_map("same"), config_map("edited", key="new"), config_map("new")])) == (
        0,
        [
            "ConfigMap NS/same unchanged",
            "ConfigMap NS/edited changed",
            "ConfigMap NS/new created",
            "1 created, 1 changed, 1 unchanged",
        ],
        [],
    )
    assert box.get(config_map("edited"))["data"] == {"key": "new"}
    managers = box.get(config_map("new"))["metadata"]["managedFields"]
    assert [(entry["manager"], entry["operation"]) for entry in managers] == [("function-kcl", "Apply")]


def test_the_stored_format(box):
    box.apply([config_map("a"), resource(RBAC, "ClusterRole", box.ns)]).ok()
    assert box.get(config_map("a"))["metadata"]["annotations"] == {
        "cluster.krm.kcl.dev/owner": f"{box.ns}/app",
        "cluster.krm.kcl.dev/object": f"ConfigMap/{box.ns}/a",
    }
    inventory = box.get(config_map(INVENTORY))
    assert inventory["metadata"]["labels"] == {"cluster.krm.kcl.dev/inventory": "true"}
    assert inventory["data"] == {
        "format": "1",
        "owner": "app",
        "objects": f'["v1", "ConfigMap", "{box.ns}", "a"]\n["{RBAC}", "ClusterRole", "", "{box.ns}"]',
    }


def test_goes_in_a_working_order_and_waits_for_a_new_kind(box):
    home = f"{box.ns}-new"
    objects = [
        resource(f"{box.group}/v1", "Widget", "widget"),
        deployment("web"),
        config_map("settings"),
        crd(box.group, "Widget"),
        namespace(home),
    ]
    assert box.apply(objects, "-n", home).ok().lines == [
        "Namespace NS-new created",
        "CustomResourceDefinition.apiextensions.k8s.io widgets.NS.example.org created",
        "ConfigMap NS-new/settings created",
        "Widget.NS.example.org NS-new/widget created",
        "Deployment.apps NS-new/web created",
        "5 created",
    ]
    assert box.proxy.writes() == [
        f"PATCH {home}",
        "POST configmaps",
        f"PATCH widgets.{box.group}",
        "PATCH settings",
        "PATCH widget",
        "PATCH web",
    ]


def test_waits_for_a_kind_that_is_slow_to_be_served(box):
    def hide(request):
        asked = sum(seen.path == f"/apis/{box.group}/v1" for seen in box.proxy.requests)
        return (404, {}, b"") if request.path == f"/apis/{box.group}/v1" and asked <= 4 else None

    box.proxy.disturb = hide
    widget = resource(f"{box.group}/v1", "Widget", "widget")
    box.apply([widget, crd(box.group, "Widget")]).ok()
    assert box.exists(widget)


def test_a_crd_whose_names_are_taken_fails_at_once(box):
    box.put(crd(box.group, "Widget"))
    code, _, errors = box.apply([crd(box.group, "Widget", versions=("v2",), plural="others")])
    assert code == 2
    assert "its names are not accepted" in errors[0]


def test_a_field_and_the_schema_that_allows_it_arrive_together(box):
    def objects(*fields):
        schema = {"type": "object", "properties": {field: {"type": "string"} for field in fields}}
        widget = resource(f"{box.group}/v1", "Widget", "widget", spec=dict.fromkeys(fields, "x"))
        return [crd(box.group, "Widget", spec=schema), widget]

    box.apply(objects("a")).ok()
    assert box.apply(objects("a", "b")).ok().lines[-1] == "2 changed"


def test_sets_the_namespace_by_the_real_scope(box):
    other = box.put(namespace(f"{box.ns}-other"))["metadata"]["name"]
    objects = [
        config_map("default"),
        config_map("own", {"namespace": other}),
        resource(RBAC, "ClusterRole", box.ns, {"namespace": "ignored"}),
        crd(box.group, "Planet", scope="Cluster"),
        resource(f"{box.group}/v1", "Planet", "mars", {"namespace": "ignored"}),
    ]
    assert box.apply(objects).ok().lines[1:] == [
        "ConfigMap NS/default created",
        "ConfigMap NS-other/own created",
        "ClusterRole.rbac.authorization.k8s.io NS created",
        "Planet.NS.example.org mars created",
        "5 created",
    ]
    assert box.prune(objects).ok().lines[-1] == "5 unchanged"


def test_drops_status_and_what_the_server_set(box):
    definition = crd(box.group, "Widget")
    del definition["spec"]["versions"][0]["subresources"]  # So the server would store a status.
    exported = {"uid": "stale", "resourceVersion": "1", "creationTimestamp": None, "managedFields": [{"manager": "x"}]}
    widget = resource(f"{box.group}/v1", "Widget", "widget", exported, status={"ready": True})
    box.apply([definition, widget]).ok()
    assert "status" not in box.get(widget)


def test_an_unchanged_object_is_not_written(box):
    limits = {"resources": {"limits": {"cpu": "1000m", "memory": "1024Mi"}}}
    objects = [deployment("web", container=limits), service("web", type="NodePort"), secret("s", stringData={"a": "b"})]
    box.apply(objects).ok()
    box.set_status(deployment("web"), {"replicas": 1})
    assert box.apply(objects).ok().lines[-1] == "3 unchanged"
    assert box.proxy.writes() == []


def test_a_field_that_we_stop_setting_goes_away(box):
    env = {"env": [{"name": "A", "value": "1"}]}
    box.apply([config_map("c", {"labels": {"a": "1"}}, a="1", b="2"), deployment("web", container=env)]).ok()
    box.apply([secret("s", stringData={"a": "1", "b": "2"})]).ok()
    box.apply([config_map("c", a="1"), deployment("web"), secret("s", stringData={"a": "1"})]).ok()
    assert box.get(config_map("c"))["data"] == {"a": "1"}
    assert "labels" not in box.get(config_map("c"))["metadata"]
    assert "env" not in box.get(deployment("web"))["spec"]["template"]["spec"]["containers"][0]
    assert box.get(secret("s"))["data"] == {"a": base64.b64encode(b"1").decode()}


@pytest.mark.parametrize("unset", [{}, {"replicas": None}], ids=["absent", "null"])
def test_what_others_set_stays(box, unset):
    def objects(version):
        account = resource("v1", "ServiceAccount", "web", {"labels": {"v": version}, "finalizers": None})
        balancer = service("web", type="LoadBalancer", externalTrafficPolicy="Local", selector={"v": version})
        return [account, balancer, deployment("web", f"web:{version}", **unset)]

    def kept():
        account, balancer, workload = map(box.get, objects("0"))
        return {
            "label": account["metadata"]["labels"].get("theirs"),
            "annotation": account["metadata"]["annotations"].get("theirs"),
            "finalizers": account["metadata"].get("finalizers"),
            "secrets": account.get("secrets"),
            "cluster IP": balancer["spec"]["clusterIP"],
            "node port": balancer["spec"]["ports"][0]["nodePort"],
            "health-check port": balancer["spec"]["healthCheckNodePort"],
            "replicas": workload["spec"]["replicas"],
        }

    account, _, workload = objects("1")
    box.apply(objects("1")).ok()
    theirs = {"labels": {"theirs": "x"}, "annotations": {"theirs": "x"}, "finalizers": ["example.org/hold"]}
    box.edit(account, {"metadata": theirs, "secrets": [{"name": "token"}]})
    box.edit(workload, {"spec": {"replicas": 7}}, "/scale")
    before = kept()
    assert box.apply(objects("2")).ok().lines[-1] == "3 changed"
    assert kept() == before
    assert all(before.values())
    assert before["replicas"] == 7


def test_takes_back_a_field_that_someone_changed_and_says_so(box):
    box.apply([config_map("c", a="ours")]).ok()
    box.edit(config_map("c"), {"data": {"a": "theirs"}})
    lines = box.apply([config_map("c", a="ours")]).ok().lines
    assert lines[0] == 'ConfigMap NS/c changed (takes over data.a from "someone")'
    assert box.get(config_map("c"))["data"] == {"a": "ours"}


def test_one_failure_does_not_stop_the_rest(box):
    objects = [
        config_map("Bad_Name"),
        config_map("first"),
        resource("nowhere.example.org/v1", "Widget", "w"),
        resource("apps/v1beta1", "Deployment", "old"),
        deployment("typo", replica=1),
        config_map("lost", {"namespace": "nowhere"}),
        deployment("last"),
    ]
    code, lines, errors = box.apply(objects)
    assert (code, lines) == (
        2,
        ["ConfigMap NS/first created", "Deployment.apps NS/last created", "2 created, 5 failed"],
    )
    assert errors[0].startswith('Error: ConfigMap NS/Bad_Name: ConfigMap "Bad_Name" is invalid: metadata.name')
    assert errors[1:] == [
        'Error: ConfigMap nowhere/lost: namespaces "nowhere" not found',
        "Error: Widget.nowhere.example.org NS/w: the cluster has no kind Widget in nowhere.example.org/v1; "
        "is its CRD installed?",
        "Error: Deployment.apps NS/old: the cluster has no kind Deployment in apps/v1beta1; it serves apps/v1",
        "Error: Deployment.apps NS/typo: .spec.replica: field not declared in schema",
    ]
    assert box.proxy.writes().count("PATCH typo") == 1  # The server calls this a 500, but it will not pass.
    assert [json.loads(row)[3] for row in box.get(config_map(INVENTORY))["data"]["objects"].splitlines()] == [
        "first",
        "last",
    ]


def test_text_arrives_as_it_is(box):
    texts = {"emoji": "\U0001f680 é", "breaks": "a\x85b\u2028c\r\n", "control": "\x1b[31m\x7f\ufeff", "on": "012"}
    box.apply([config_map("c", **texts)]).ok()
    assert box.get(config_map("c"))["data"] == texts


@pytest.mark.parametrize("listing", ["complete", "a first page of others", "forbidden"])
def test_many_objects_of_a_kind_are_read_with_one_list_where_that_can_be(box, listing):
    objects = [secret(f"ours-{number}") for number in range(10)]
    box.apply(objects[2:]).ok()
    box.put(objects[1])
    for number in range(20 if "others" in listing else 0):
        box.put(secret(f"another-{number}"))
    if listing == "forbidden":
        box.proxy.disturb = lambda request: (403, {}, b"") if request.path.endswith("/secrets") else None
    assert box.apply(objects).lines[-1] == "1 created, 8 unchanged, 1 failed"
    reads = [request for request in box.proxy.requests if request.method == "GET" and "/secrets" in request.path]
    assert len(reads) == (1 if listing == "complete" else 11)


def test_select_narrows(box):
    objects = [config_map("a", {"labels": {"tier": "web"}}), config_map("b"), service("a")]
    assert box.apply(objects, "--select", "metadata.labels.tier == 'web'").ok().lines[0] == "ConfigMap NS/a created"
    assert [box.exists(obj) for obj in objects] == [True, False, False]
    assert tuple(box.apply(objects, "--select", "kind == 'Typo'")) == (0, [], ["Warning: --select matches no object"])


def test_a_missing_home_namespace(box):
    assert tuple(box.apply([config_map("a")], "-n", "nowhere")) == (
        2,
        [],
        [
            f"Error: the owner's inventory, ConfigMap nowhere/{INVENTORY}: "
            'cannot write it: namespaces "nowhere" not found'
        ],
    )
