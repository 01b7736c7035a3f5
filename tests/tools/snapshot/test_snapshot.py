import base64
import json
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from function.common.errors import FunctionError
from function.crossplane.world import Selector, read_secret
from function.objects.kubernetes import BINDING, NAMESPACE, POLICY
from function.objects.redaction import holds_digest
from tests.files import kcl, write
from tests.projects import PROVIDER_CRD
from tests.tools.cluster.objects import config_map, crd, resource
from tests.tools.cluster.proxy import DROP

PASSWORD = "c0rrect-horse"


def names(objects):
    return sorted(each["metadata"]["name"] for each in objects)


def requiring(**wanted):
    item = {"apiVersion": "meta.krm.kcl.dev/v1alpha1", "kind": "RequiredResources", "requirements": wanted}
    text = json.dumps(item).replace('"$XR"', 'option("params").oxr.metadata.name')
    return kcl(f"items = [{text}]")


def test_it_holds_the_policies_and_what_they_read(platform, box):
    rule = {"apiGroups": [box.group], "apiVersions": ["*"], "resources": ["nothings"], "operations": ["CREATE"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": {"matchLabels": {"tier": "gold"}}},
        "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
        "validations": [{"expression": "true"}],
    }
    wanted = {"name": "limits", "namespace": box.ns, "parameterNotFoundAction": "Allow"}
    binding = {"policyName": box.ns, "validationActions": ["Deny"], "paramRef": wanted}
    box.put(config_map("limits"))
    platform.xr("shop")
    with ExitStack() as stack:
        for plural, spec in (("policies", policy), ("policybindings", binding)):
            url = f"/apis/admissionregistration.k8s.io/v1/validatingadmission{plural}"
            box.server.http.post(url, json={"metadata": {"name": box.ns}, "spec": spec}).raise_for_status()
            stack.callback(box.server.http.delete, f"{url}/{box.ns}")
        snapshot = platform.take()
    held = [names(snapshot.of_kind(kind)) for kind in (POLICY, BINDING, ("", "ConfigMap"))]
    assert (held, box.ns in names(snapshot.of_kind(NAMESPACE))) == ([[box.ns], [box.ns], ["limits"]], True)


def test_it_holds_the_xrs_and_all_that_their_pipelines_read(platform, box):
    box.put(crd(box.group, "Net", "Cluster"))
    box.put(crd(box.group, "Unused"))
    net = {"apiVersion": f"{box.group}/v1", "kind": "Net"}
    for name, tier in (("gold", "gold"), ("tin", "tin")):
        box.put(resource(*net.values(), name, {"labels": {"tier": tier}}))
    box.put(config_map("shop"))
    box.put(config_map("old"))
    own = {"apiVersion": "v1", "kind": "ConfigMap", "namespace": box.ns}
    platform.composition("app", requiring(own=own | {"name": "$XR"}, net=net | {"matchLabels": {"tier": "gold"}}))
    platform.composition("app-1", requiring(old=own | {"name": "old"}), kind="CompositionRevision")
    chosen = {"compositionRef": {"name": "app"}, "compositionRevisionRef": {"name": "app-1"}}
    platform.xr("shop", {"part": config_map("shop-part"), "gone": config_map("shop-gone")}, **chosen)
    platform.xr("blog")

    snapshot = platform.take()
    count = 13 + len(namespaces := names(snapshot.of_kind(NAMESPACE)))
    assert box.ns in namespaces
    assert platform.result.err.splitlines() == [
        "Reading from dev",
        "2 of App.NS.example.org",
        "2 XRs, nested ones included, have 1 composed resources",
        f"Wrote {count} objects to s.yaml",
    ]
    blog, shop = snapshot.xrs()
    assert (snapshot.state(blog).composed, snapshot.state(shop).composed) == (
        {},
        {"part": box.get(config_map("shop-part"))},
    )
    found = [snapshot.select(Selector("v1", "ConfigMap", box.ns, name)) for name in ("shop", "old", "blog")]
    assert list(map(names, found)) == [["shop"], ["old"], []]
    assert names(snapshot.select(Selector(*net.values(), labels={"tier": "gold"}))) == ["gold"]
    assert (names(snapshot.compositions), names(snapshot.revisions)) == (["app"], ["app-1"])
    kinds = {kind for _, kind in snapshot.catalogue.group_kinds()}
    assert kinds == {"App", "Net", "CompositeResourceDefinition", "Composition"}
    first, *_, last = yaml.safe_load_all(Path("s.yaml").read_text())
    assert (first["kind"], first["format"], first["context"], last["objects"]) == ("Snapshot", 1, "dev", count)

    tin = Selector(*net.values(), labels={"tier": "tin"})
    with pytest.raises(FunctionError, match=f"again with --include Net.{box.group}$"):
        snapshot.select(tin)
    snapshot = platform.take("--include", f"Net.{box.group}", "--include", f"{box.ns}/configmaps")
    assert (names(snapshot.select(tin)), snapshot.select(Selector("v1", "ConfigMap", box.ns, "no"))) == (["tin"], [])
    assert "binaryData" in snapshot.schema("v1", "ConfigMap")["properties"]


def test_filters_choose_xrs_and_nested_ones_come_along(platform, box):
    platform.define("Db")
    platform.define("XOld", "LegacyCluster", claimNames={"kind": "Old", "plural": "olds"})
    inner = platform.xr("inner", {"disk": config_map("disk")}, kind="Db")
    platform.xr(
        "shop",
        {"db": {key: inner[key] for key in ("apiVersion", "kind", "metadata")}},
        metadata={"labels": {"team": "a"}},
    )
    platform.xr("blog", metadata={"namespace": "default"})
    platform.xr("claimed", kind="XOld", metadata={"labels": {"crossplane.io/claim-namespace": box.ns}})
    platform.xr("bare", kind="XOld")
    for flags, expected in {
        (): ["bare", "blog", "claimed", "inner", "shop"],
        ("--kind", "apps"): ["blog", "inner", "shop"],
        ("--kind", f"Db.{box.group}", "--kind", "old"): ["bare", "claimed", "inner"],
        ("-n", box.ns): ["claimed", "inner", "shop"],
        ("-n", box.ns, "-n", "default", "-l", "team!=a"): ["blog", "claimed", "inner"],
        ("-l", "team in (a)", "--include", f"XOld.{box.group}"): ["inner", "shop"],
    }.items():
        snapshot = platform.take(*flags)
        assert names(snapshot.xrs()) == expected, flags
        assert [list(snapshot.state(xr).composed) for xr in snapshot.xrs() if xr["kind"] == "Db"] == [["disk"]]
    assert (list(platform.take("-n", "none").xrs()), platform.warnings) == ([], ["Warning: no XR matches"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--kind", "Ap"), '--kind: no XRD of the cluster defines "Ap"; the nearest is App'),
        (("--include", "Deployment"), '--include: the cluster has no kind "Deployment"; write it with its group'),
        (("-l", "a b"), "unable to parse requirement"),
        (("-n", ""), "-n is empty"),
        (("-o", "no/folder.yaml"), "no/folder.yaml: cannot write it: No such file or directory"),
    ],
)
def test_a_mistake_is_one_line(platform, flags, message):
    result = platform.run(*flags)
    assert (result.code, result.err[: len(message) + 7]) == (2, f"Error: {message}")


def test_no_secret_is_in_the_file(platform, box):
    box.put(crd(box.group, "Release"))
    platform.secret("conn", password=PASSWORD, host="db.example.org", token="postgres", empty="")
    platform.secret("login", username="robot", password="registry-pw")
    embedded = {"apiVersion": "v1", "kind": "Secret", "stringData": {"a": "embedded-value"}}
    spec = {
        "writeConnectionSecretToRef": {"name": "conn"},
        "values": {
            "url": f"postgres://app:{PASSWORD}@db.example.org",
            "b64": base64.b64encode(PASSWORD.encode()).decode(),
        },
        "manifest": embedded,
    }
    credentials = [{"name": "kcl-registry", "secretRef": {"namespace": box.ns, "name": "login"}}]
    platform.composition(
        "app", kcl("items = []", credentials=credentials, spec={"credentials": {"password": "inline-pw"}})
    )
    platform.composition("git", kcl("git::https://me:url-pw@127.0.0.1:1/r.git?ref=v1&sshkey=c3NoLWtleQ=="))
    platform.composition("space", kcl(" https://me:url-pw@127.0.0.1:1/a.k"))
    platform.composition("slash", kcl("https://me:a/url-pw@127.0.0.1:1/a.k"))
    applied = {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": '{"was": "applied-value"}'}}
    release = resource(f"{box.group}/v1", "Release", "chart", spec=spec)
    platform.xr("shop", {"chart": release}, metadata=applied, compositionRef={"name": "app"})

    snapshot, text = platform.take(), Path("s.yaml").read_text()
    for value in (PASSWORD, "embedded-value", "registry-pw", "inline-pw", "url-pw", "ssh-key", "applied-value"):
        assert value not in text
        assert base64.b64encode(value.encode()).decode() not in text
    details = {key: value.decode() for key, value in read_secret(snapshot, box.ns, "conn").items()}
    assert {key for key, value in details.items() if holds_digest(value)} == {"password", "host", "token"}
    values = snapshot.state(next(snapshot.xrs())).composed["chart"]["spec"]["values"]
    assert values["url"] == f"postgres://app:{details['password']}@db.example.org"
    assert base64.b64decode(values["b64"]).decode() == details["password"]
    assert '"git::https://127.0.0.1:1/r.git?ref=v1"' in text
    assert read_secret(platform.take(), box.ns, "conn")["password"].decode() != details["password"]


def test_a_password_that_is_in_no_secret_is_not_in_the_file_either(platform, box):
    box.put(crd(box.group, "Release"))
    platform.secret("db-x7k2p", host="db.example.org")
    lookup = requiring(db={"apiVersion": "v1", "kind": "Secret", "namespace": box.ns, "name": "$XR"})
    lookup["input"]["spec"]["source"] = lookup["input"]["spec"]["source"].replace("metadata.name", "spec.dbSecret")
    platform.composition("app", lookup, kcl('_values = {password = "in-the-program"}\nitems = []') | {"step": "two"})
    spec = {
        "values": "redis:\n  password: hush-chart\n",
        "env": [{"name": "API_TOKEN", "value": "hush-env"}, {"name": "ADMIN_PASSWORD", "value": "in-the-program"}],
        "args": ["-phush-the-xr"],
    }
    release = resource(f"{box.group}/v1", "Release", "chart", spec=spec)
    asked = {"adminPassword": "hush-the-xr", "dbSecret": "db-x7k2p"}
    platform.xr("shop", {"chart": release}, spec=asked, compositionRef={"name": "app"})

    snapshot = platform.take()
    assert "hush" not in Path("s.yaml").read_text()
    xr = next(snapshot.xrs())
    kept = snapshot.state(xr).composed["chart"]["spec"]
    assert kept["args"] == [f"-p{xr['spec']['adminPassword']}"]
    # What a plan needs in order to be right stays: the program's own text, and a name that it looks a Secret up by.
    assert (kept["env"][1]["value"], xr["spec"]["dbSecret"]) == ("in-the-program", "db-x7k2p")
    assert snapshot.select(Selector("v1", "Secret", box.ns, "db-x7k2p"))


def test_many_are_listed_in_pages_through_faults(platform, box, monkeypatch):
    monkeypatch.setattr("function.kube.client.PAGE_SIZE", 2)
    monkeypatch.setattr("function.tools.snapshot.recording._WORTH_A_LIST", 3)
    monkeypatch.setattr("function.tools.snapshot.recording._LOG_EVERY", 0)
    for index in range(5):
        platform.xr(f"xr-{index}", {"part": config_map(f"part-{index}")})
    box.edit(config_map("part-4"), {"metadata": {"labels": None}})
    faults = iter([DROP, (429, {}, b"{}"), (503, {}, b"{}")])
    box.proxy.disturb = lambda request: next(faults, None) if "continue=" in request.target else None

    snapshot = platform.take()
    assert [names(snapshot.state(xr).composed.values()) for xr in snapshot.xrs()] == [[f"part-{n}"] for n in range(5)]
    asked = [request.path.rpartition("/")[2] for request in box.proxy.requests if "configmaps" in request.path]
    assert (asked[:2], [name for name in asked if name != "configmaps"]) == (["configmaps"] * 2, ["part-4"])
    assert (next(faults, None), "1 of 1 composed resources read" in platform.result.err) == (None, True)


@pytest.mark.parametrize("broken", ["apps", "part", "wanted"])
def test_a_read_that_fails_leaves_the_last_snapshot_as_it_is(platform, box, monkeypatch, broken):
    monkeypatch.setattr("function.kube.transport._ATTEMPTS", 1)
    wanted = {"apiVersion": "v1", "kind": "ConfigMap", "namespace": box.ns, "name": "wanted", "requirementName": "w"}
    step = {"step": "ready", "functionRef": {"name": "function-auto-ready"}}
    platform.composition("app", step | {"requirements": {"requiredResources": [wanted]}})
    platform.xr("shop", {"part": config_map("part")})
    Path("s.yaml").write_text("the last one")
    box.proxy.disturb = lambda request: (500, {}, b'{"message": "etcd"}') if request.path.endswith(broken) else None
    result = platform.run()
    assert (result.code, result.err) == (2, "Error: the cluster answered 500: etcd\n")
    assert (Path("s.yaml").read_text(), sorted(map(str, Path().iterdir()))) == ("the last one", ["dev.conf", "s.yaml"])


def test_a_projects_functions_run_from_its_checkout(platform, box):
    write("shop/upbound.yaml", {"kind": "Project", "spec": {"repository": "registry.example/shop"}})
    write("shop/functions/app/kcl.mod").write_text('[dependencies]\nmodels = {path = "model"}\n')
    write("shop/functions/app/main.k").write_text(
        f"""import models.org.example.objectsm.v1beta1 as m
_name = m.Bucket {{spec.forProvider.region = "settings"}}.spec.forProvider.region
_wanted = {{apiVersion = "v1", kind = "ConfigMap", matchName = _name, matchNamespace = "{box.ns}"}}
items = [{{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "ExtraResources", requirements.a = _wanted}}]"""
    )
    Path("crd.yaml").write_text(PROVIDER_CRD)
    box.put(resource("v1", "ConfigMap", "settings"))
    platform.composition("app", {"step": "app", "functionRef": {"name": "shopapp"}})
    platform.xr("blog")
    snapshot = platform.take("--project=shop", "--schemas=crd.yaml")
    assert platform.warnings == []
    assert names(snapshot.select(Selector("v1", "ConfigMap", box.ns, "settings"))) == ["settings"]


def test_an_xrd_without_a_referenceable_version_does_not_stop_it(platform, box):
    platform.xr("blog")
    (xrd,) = platform.made
    versions = [xrd["spec"]["versions"][0] | {"referenceable": False}]
    box.put(
        resource(xrd["apiVersion"], xrd["kind"], xrd["metadata"]["name"], spec=xrd["spec"] | {"versions": versions})
    )
    assert names(platform.take().xrs()) == ["blog"]


def test_what_cannot_be_found_out_is_a_warning_and_never_reads_as_absent(platform, box):
    platform.secret("conn", password=PASSWORD)
    other = {"step": "other", "functionRef": {"name": "function-other"}}
    platform.composition("app", other, kcl('assert False, "not today"'))
    for name in ("blog", "shop"):
        platform.xr(name, spec={"writeConnectionSecretToRef": {"name": "conn"}})
    box.proxy.disturb = lambda request: (403, {}, b'{"message": "no"}') if "secrets" in request.path else None
    snapshot = platform.take()
    assert platform.warnings[:2] == [
        "Warning: reading Secret is forbidden, so the snapshot lacks some",
        'Warning: the function "function-other" cannot run here, so what it requires is not recorded',
    ]
    assert platform.warnings[2].startswith(
        'Warning: the Composition "app" fails here for App.NS.example.org NS/blog and 1 more'
    )
    state = snapshot.state(next(snapshot.xrs()))
    assert any(map(snapshot.lacks_connection_secret, (state.xr, *state.composed.values())))


def test_explain_reads_one_xr_of_the_cluster_and_writes_nothing(platform, box):
    part = '{apiVersion = "v1", kind = "ConfigMap", metadata.name = "part"}'
    source = f'items = [{part}] if option("params").oxr.spec.on else []'
    platform.composition("app", kcl(source))
    platform.xr("shop", {"part": config_map("shop-part")}, spec={"on": False}, compositionRef={"name": "app"})
    platform.xr("blog")
    result = box.run("--xr", f"App.{box.group}/{box.ns}/shop", "--resource", "part", command="explain").ok()
    assert '"part" is about to be deleted.' in result.out
    assert "spec.on of the XR, which is false" in result.out
    assert {request.method for request in box.proxy.requests} == {"GET"}
