from function.call.crd import crd_text
from function.common import yamlio
from function.compose import instructions
from tests import apiserver
from tests.programs import ROOT, need

FILE = ROOT / "package/input/krm.kcl.dev_kclinputs.yaml"


def test_the_file_is_current():
    assert FILE.read_text() == crd_text(), f"run: python -m function.call.crd > {FILE.relative_to(ROOT)}"


def test_every_field_is_described():
    def undescribed(schema):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            yield from undescribed(field) if "description" in field else [name]

    version = yamlio.read(FILE)[0].value["spec"]["versions"][0]
    assert list(undescribed(version["schema"]["openAPIV3Schema"])) == ["metadata"]


def test_every_instruction_is_named():
    assert [kind for kind in instructions._KINDS if kind not in crd_text()] == []


def test_kubernetes_accepts_it(tmp_path):
    with apiserver.running(tmp_path, etcd=need("etcd"), kube_apiserver=need("kube-apiserver")) as server:
        answer = server.http.post(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldValidation=Strict",
            json=yamlio.read(FILE)[0].value,
        )
    assert answer.status_code == 201, answer.text
