"""Programs that look like a bug to a careless rule, and are none."""

import pytest

from tests.tools.check.bugs import Bug
from tests.tools.check.long_run import subject_of, trial

ZONES = {"properties": {"zones": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"}}}
SETTINGS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": "default"}}

SOUND = {
    "an edit drops a resource": ('items = [managed("db", {}), if spec.description: managed("page", {})]', {}),
    "depends-on holds one back": (
        'items = [managed("db", {}), managed("app", {}) | {metadata.annotations: {"krm.kcl.dev/depends-on" = "db"}}]',
        {},
    ),
    "None is a value": (
        'items = [{apiVersion = "v1", kind = "Service", metadata.name = "db", spec.clusterIP = "None"}]',
        {},
    ),
    "a list's order is only content": ('items = [managed("db", {zones = spec.zones})]', {"spec": ZONES}),
    "a random value is made once": (
        'import crypto\nitems = [managed("db", {id = ocds.db?.Resource?.spec?.forProvider?.id or crypto.uuid()})]',
        {},
    ),
    "another resource's version is copied": (
        '_seen = "${ocds.db.Resource.metadata.resourceVersion}" if "db" in ocds else ""\n'
        'items = [managed("db", {}), managed("app", {restartFor = _seen})]',
        {},
    ),
    "the XR's version is copied to a resource": (
        'items = [managed("db", {tags.from = oxr.metadata.resourceVersion})]',
        {},
    ),
    "a password is read back from its Secret": (
        "import base64\nimport crypto\n"
        '_password = base64.decode(ocds.login.Resource.data.password) if "login" in ocds else crypto.uuid()\n'
        'items = [{apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData.password = _password}]',
        {},
    ),
    "a provider's defaults are read back": (
        '_config = "${ocds.db.Resource.spec.providerConfigRef.name}" if "db" in ocds else ""\n'
        'items = [managed("db", {}), managed("app", {config = _config})]',
        {},
    ),
    "a Service's address and ports are read back": (
        '_service = {apiVersion = "v1", kind = "Service", metadata.name = "web"}\n'
        "_seen = ocds.web?.Resource?.spec\n"
        '_url = "${_seen.ports[0].protocol}://${_seen.clusterIP}:${_seen.ports[0].nodePort}" if _seen else ""\n'
        'items = [_service | {spec = {type = "NodePort", ports = [{port = 80}]}}, managed("dns", {url = _url})]',
        {},
    ),
    "a free string meets a provider's enum": (
        'items = [database("db", {engine = spec.description})]',
        {"schemas": True},
    ),
    "the XR says which Composition it chose": (
        'items = [managed("db", {cloud = spec.crossplane.compositionSelector.matchLabels.cloud})]',
        {},
    ),
    "two fields are called status": (
        """_when = "status.health.status == 'Healthy' && status.sync.status == 'Synced'"\n"""
        'items = [managed("app", {}) | {metadata.annotations: {"krm.kcl.dev/ready-when" = _when}}]',
        {},
    ),
    "a kind that needs no condition still has a status": (
        '_budget = {apiVersion = "policy/v1", kind = "PodDisruptionBudget", metadata.name = "pdb"}\n'
        "items = [marked(_budget, ocds.pdb?.Resource?.status?.disruptionsAllowed in [0, 1])]",
        {},
    ),
    "a helper reads a field of every resource, and one has it": (
        "_ids = [each.Resource.status?.atProvider?.id for _, each in ocds if each.Resource.kind != 'Thing']\n"
        '_map = {apiVersion = "v1", kind = "ConfigMap", metadata.name = "settings"}\n'
        'items = [database("db", {}), _map, managed("app", {ids = [id for id in _ids if id]})]',
        {"schemas": True},
    ),
    "a whole status is copied": (
        'import json\n_other = ocds.app?.Resource?.status?.atProvider?.arn or ""\n'
        "_all = json.encode(ocds.db?.Resource?.status?.atProvider or {})\n"
        'items = [database("db", {}), managed("app", {}), managed("log", {copy = _all, other = _other})]',
        {"schemas": True},
    ),
    "a key is of either of two kinds": (
        "_status = ocds.db?.Resource?.status\n"
        '_claim = {apiVersion = "v1", kind = "PersistentVolumeClaim", metadata.name = "db"}\n'
        '_local = _claim | {spec = {accessModes = ["ReadWriteOnce"], resources.requests.storage = "1Gi"}}\n'
        '_state = _status?.phase or _status?.atProvider?.state or ""\n'
        'items = [_local if oxr.metadata.name == "local" else database("db", {}), managed("app", {db = _state})]',
        {"schemas": True},
    ),
    "a held-back resource lacks what it waits for": (
        '_waits = {metadata.annotations: {"krm.kcl.dev/depends-on" = "db"}}\n'
        "_size = ocds.replica?.Resource?.spec?.forProvider?.storage or (20 if ready('db') else None)\n"
        'items = [database("db", {}), database("replica", {storage = _size}) | _waits]',
        {"schemas": True},
    ),
    "usages order the teardown": (
        '_login = {apiVersion = "v1", kind = "Secret", metadata.name = "login"}\n'
        '_config = {apiVersion = "cloud.example.org/v1", kind = "ProviderConfig", metadata.name = "own"}\n'
        '_own = _config | {spec.credentials.secretRef.name = "login"}\n'
        '_user = managed("user", {}) | {spec.providerConfigRef = {kind = "ProviderConfig", name = "own"}}\n'
        'items = [_login, marked(_own, True), _user | {metadata.annotations: {"krm.kcl.dev/depends-on" = "login"}}]',
        {"input": {"usages": True}},
    ),
    "an operator's kind has its finalizer": (
        '_app = {apiVersion = "argoproj.io/v1alpha1", kind = "Application", metadata.name = "app"}\n'
        'items = [marked(_app | {metadata.finalizers = ["resources-finalizer.argocd.argoproj.io"]}, True)]',
        {},
    ),
    "a resource goes with what it requires": (
        """items = [
    {
        apiVersion = "meta.krm.kcl.dev/v1alpha1"
        kind = "RequiredResources"
        requirements.settings = {apiVersion = "v1", kind = "ConfigMap", name = "settings", namespace = "default"}
    }
    if option("params").requiredResources?.settings: managed("db", {})
]""",
        {"required": [SETTINGS]},
    ),
}


@pytest.mark.parametrize(("source", "fields"), SOUND.values(), ids=SOUND)
def test_no_finding(here, function, source, fields):
    result = trial(subject_of(Bug("", "", f"{source}\n", **fields), here, function), function, seed=0, cases=4)
    assert [each.finding for each in result.findings] == []
    assert result.coverage.keys
