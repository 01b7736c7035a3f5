"""A cluster that refuses, falters or vanishes, and a run that is cut short."""

import itertools
import subprocess
import time
from pathlib import Path

import pytest

from tests.programs import FUNCTION_KCL
from tests.tools.cluster.objects import config_map, crd, namespace, resource, secret, service
from tests.tools.cluster.proxy import DROP
from tests.tools.cluster.sandbox import INVENTORY, until

RBAC = "rbac.authorization.k8s.io"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("function.kube.transport._ATTEMPTS", 3)
    monkeypatch.setattr("function.kube.transport._BACKOFF", lambda _: 0)


def test_a_forbidden_verb(box):
    rules = [
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "patch", "delete"]},
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]},
    ]
    binding = {"roleRef": {"kind": "Role", "name": "r"}, "subjects": [{"kind": "User", "name": "limited"}]}
    box.put(resource(f"{RBAC}/v1", "Role", "r", rules=rules))
    box.put(resource(f"{RBAC}/v1", "RoleBinding", "r", **binding))
    flags = "--kubeconfig", box.server.kubeconfig(Path("limited.conf"), user={"token": "limited"}, namespace=box.ns)
    until(lambda: box.diff([config_map("a")], *flags).code == 1, "the binding to take effect")
    assert tuple(box.apply([secret("s"), config_map("a")], *flags)) == (
        2,
        ["ConfigMap NS/a created", "1 created, 1 failed"],
        [
            'Error: Secret NS/s: secrets "s" is forbidden: '
            'User "limited" cannot patch resource "secrets" in API group "" in the namespace "NS"'
        ],
    )
    # The verbs that the docs name are enough for all three commands.
    assert box.prune([config_map("b")], *flags).ok().lines[-1] == "1 created, 1 deleted"
    assert box.delete([config_map("b")], *flags).ok().lines[-1] == "1 deleted"


@pytest.mark.parametrize("fault", [(429, {}, b"slow down"), (500, {}, b"{}"), (503, {}, b"<html>"), DROP])
def test_every_request_is_retried(box, impatient, fault):
    def fail_every_other(request):
        return fault if box.proxy.requests.count(request) % 2 else None

    box.apply([config_map("changed"), service("old")]).ok()
    box.proxy.disturb = fail_every_other
    objects = [config_map("changed", key="new"), config_map("new")]
    assert box.prune(objects).ok().lines[-1] == "1 created, 1 changed, 1 deleted"


def test_retry_after_is_honoured(box):
    times = []

    def throttle(request):
        if request.path == "/api/v1":
            times.append(time.monotonic())
        return (429, {"Retry-After": "1"}, b"") if len(times) == 1 else None

    box.proxy.disturb = throttle
    box.apply([config_map("a")]).ok()
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"metadata": {"name": "q", "labels": {"a": 1}}}, ".metadata.labels.a: expected string, got 1"),
        ({"spec": {"hard": {"cpu": "lots"}}}, "quantities must match the regular expression"),
    ],
)
def test_a_mistake_that_the_server_calls_its_own_fault_is_not_retried(box, fields, error):
    result = box.apply([resource("v1", "ResourceQuota", "q") | fields])
    assert result.err.startswith(f"Error: ResourceQuota NS/q: {error}")
    assert box.proxy.writes().count("PATCH q") == 1


def test_retries_end(box, impatient):
    busy = 503, {}, b'{"message": "etcd is\\nbusy"}'
    box.proxy.disturb = lambda request: busy if request.path.endswith("/a") else None
    assert tuple(box.apply([config_map("a"), config_map("b")])) == (
        2,
        ["ConfigMap NS/b created", "1 created, 1 failed"],
        ["Error: ConfigMap NS/a: the cluster answered 503: etcd is busy"],
    )


@pytest.mark.parametrize(
    ("fault", "problem"),
    [(DROP, "cannot be reached: Remote end closed"), ((200, {}, b"<html>"), "does not answer as a Kubernetes API")],
)
def test_a_cluster_that_vanishes_is_one_line_however_many_objects_remain(box, impatient, fault, problem):
    box.proxy.disturb = lambda request: fault if request.method == "PATCH" else None
    code, _, (line,) = box.apply([config_map(name) for name in "abcdefghijkl"])
    assert code == 2
    assert problem in line


def test_failed_discovery_does_not_read_as_gone(box, impatient):
    box.put(crd(box.group, "Widget"))
    box.apply([config_map("a"), resource(f"{box.group}/v1", "Widget", "w")]).ok()
    box.proxy.disturb = lambda request: (503, {}, b"") if box.group in request.path else None
    assert box.prune([config_map("a")]).code == 2
    box.proxy.disturb = None
    assert box.prune([config_map("a")]).ok().lines[-1] == "1 unchanged, 1 deleted"


def test_a_broken_aggregated_api_is_named_with_its_cause(box, impatient):
    spec = {"group": box.group, "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec["service"] = {"namespace": box.ns, "name": "missing"}
    broken = resource("apiregistration.k8s.io/v1", "APIService", f"v1.{box.group}", spec=spec)
    doomed = [namespace(f"{box.ns}-doomed")]
    box.apply(doomed).ok()
    box.put(broken)
    try:
        until(lambda: "conditions" in box.get(broken)["status"], "the server to try the service")
        until(lambda: box.server.http.get(f"/apis/{box.group}/v1").status_code == 503, "the API to be registered")
        cause = (
            'the API NS.example.org/v1 is not available (ServiceNotFound: service/missing in "NS" is not present); '
            "mend or delete the APIService v1.NS.example.org\n"
        )
        assert (
            box.delete(doomed).err == f"Error: Namespace NS-doomed: cannot tell what would be deleted with it: {cause}"
        )
        assert box.diff([resource(f"{box.group}/v1", "Metric", "m")]).err == f"Error: {cause}"
        box.apply([config_map("unaffected")]).ok()
    finally:
        box.remove(broken)
        until(lambda: box.group not in box.server.http.get("/apis").text, "the API to go")


def test_the_servers_warnings_are_shown_once_and_without_secrets(box):
    old = crd(box.group, "Widget")
    old["spec"]["versions"][0] |= {"deprecated": True, "deprecationWarning": 'say "Gadget", please'}
    box.put(old)
    widgets = [resource(f"{box.group}/v1", "Widget", name) for name in "ab"]
    for run in (box.diff, box.apply):
        assert run(widgets).err == 'Warning: say "Gadget", please\n'
    external = resource(
        "v1", "Service", "odd", spec={"type": "ExternalName", "externalName": "a", "externalIPs": ["10.0.0.1"]}
    )
    assert box.apply([external], owner="odd").ok().err.startswith("Warning: Service NS/odd: spec.externalIPs")

    refusal = 403, {"Warning": '299 - "hunter2 is weak"'}, b'{"message": "no"}'
    box.proxy.disturb = lambda request: refusal if request.method == "PATCH" and "secrets" in request.path else None
    login = resource("v1", "Secret", "login", stringData={"password": "hunter2"})
    assert box.apply([login], owner="other").err.startswith("Warning: Secret NS/login: *** is weak\n")


def test_two_runs_at_once_both_stay_in_the_inventory(box):
    other_row = f'["v1", "ConfigMap", "{box.ns}", "other"]'

    def get_in_first(request):
        if request.is_write and len(box.proxy.writes()) == 1:
            rows = box.get(config_map(INVENTORY))["data"]["objects"]
            box.edit(config_map(INVENTORY), {"data": {"objects": f"{rows}\n{other_row}"}})

    box.apply([config_map("a")]).ok()
    box.proxy.disturb = get_in_first
    box.apply([config_map("a"), config_map("b")]).ok()
    assert box.get(config_map(INVENTORY))["data"]["objects"].count("ConfigMap") == 3


@pytest.mark.parametrize("command", ["prune", "delete"])
def test_a_run_cut_off_after_any_write_completes_when_run_again(box, impatient, command):
    for allowed in itertools.count():
        home = f"{box.ns}-{allowed}"
        old = [namespace(home), secret("old", {"namespace": home})]
        new = [
            namespace(home),
            config_map("a", {"namespace": home}),
            service("b") | {"metadata": {"name": "b", "namespace": home}},
        ]
        box.apply(old if command == "prune" else new, "-n", home).ok()
        box.proxy.disturb = lambda _, allowed=allowed: DROP if len(box.proxy.writes()) > allowed else None
        was_cut_off = getattr(box, command)(new, "-n", home).code != 0
        box.proxy.disturb = None
        getattr(box, command)(new, "-n", home).ok()
        assert [box.exists(obj) for obj in (old[1], *new)] == [False, *[command == "prune"] * 3]
        assert box.exists(config_map(INVENTORY, {"namespace": home})) == (command == "prune")
        if not was_cut_off:
            break
    assert allowed >= 4


def test_what_a_killed_run_created_is_pruned_although_no_later_run_wants_it(box):
    def kill(request):
        if request.is_write and request.path.endswith("/second"):
            process.kill()
            return DROP
        return None

    box.proxy.disturb = kill
    process = subprocess.Popen([FUNCTION_KCL, "cluster", "apply", *box.manifests([secret("first"), service("second")])])
    assert process.wait() < 0
    box.proxy.disturb = None
    assert box.prune([config_map("other")]).ok().lines[1:] == ["Secret NS/first deleted", "1 created, 1 deleted"]
