import codecs
import json
import subprocess

import grpc
import pytest
import trustme

from function.common.errors import FunctionError
from function.server.listener import tls
from tests.programs import need
from tests.server.calls import ECHO, echoed, failure
from tests.server.running import PATIENCE, RUN_FUNCTION, request, running


class Authority:
    """A CA, the server's files that it issued, and a client that it vouches for."""

    def __init__(self):
        ca = trustme.CA()
        server, self.client = ca.issue_cert("127.0.0.1"), ca.issue_cert("crossplane")
        self.files = {
            "tls.key": server.private_key_pem.bytes(),
            "tls.crt": server.cert_chain_pems[0].bytes(),
            "ca.crt": ca.cert_pem.bytes(),
        }

    def write(self, folder, **instead):
        for name, content in (self.files | instead).items():
            (folder / name).write_bytes(content)
        return folder

    def credentials(self, client=None):
        client = client or self.client
        key, certificate = client.private_key_pem.bytes(), client.cert_chain_pems[0].bytes()
        return grpc.ssl_channel_credentials(self.files["ca.crt"], key, certificate)


OURS, OTHERS = Authority(), Authority()


def accepts(server, credentials):
    with server.connect(credentials) as channel:
        try:
            return bool(channel.unary_unary(RUN_FUNCTION)(b"", timeout=PATIENCE))
        except grpc.RpcError:
            return False


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return OURS.write(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def secure(folder):
    with running(env={"TLS_SERVER_CERTS_DIR": folder}, credentials=OURS.credentials()) as server:
        yield server


@pytest.mark.parametrize(
    ("credentials", "accepted"),
    [
        (OURS.credentials(), True),
        (OURS.credentials(OTHERS.client), False),
        (grpc.ssl_channel_credentials(OURS.files["ca.crt"]), False),
        (None, False),
    ],
    ids=["Crossplane", "another CA's client", "no client certificate", "plaintext"],
)
def test_only_the_cas_clients_are_served(secure, credentials, accepted):
    assert accepts(secure, credentials) == accepted


def test_probes_need_no_certificate(secure):
    assert (secure.get("/readyz"), secure.get("/healthz")) == ("ok\n", "ok\n")


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_grpcurl_calls_it_through_reflection(secure, folder, version):
    body = {
        "meta": {"tag": "a-tag"},
        "observed": {"composite": {"resource": {"apiVersion": "a.org/v1", "kind": "X", "spec": {"n": 1}}}},
        "input": {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": ECHO}},
    }
    with OURS.client.private_key_and_cert_chain_pem.tempfile() as pem:
        command = [need("grpcurl"), "-cacert", folder / "ca.crt", "-cert", pem, "-key", pem, "-d", json.dumps(body)]
        command += [secure.address, f"apiextensions.fn.proto.{version}.FunctionRunnerService/RunFunction"]
        rsp = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE).stdout)
    assert (rsp["meta"]["tag"], rsp["desired"]["resources"]["echo"]["resource"]["data"]) == ("a-tag", {"n": 1})


@pytest.mark.parametrize("as_dependency", [False, True], ids=["directly", "as a dependency"])
def test_a_program_cannot_read_the_key(secure, folder, as_dependency):
    source = f'import file\nassert False, file.read("{folder}/tls.key")\nitems = []'
    req = request(source, spec={"dependencies": f'keys = {{ path = "{folder}" }}'} if as_dependency else {})
    assert "PRIVATE KEY" not in failure(req, secure.run(req)) + secure.log


def test_renewed_certificates_are_picked_up_once_they_are_whole(tmp_path):
    with running(f"--tls-server-certs-dir={OURS.write(tmp_path)}", credentials=OURS.credentials()) as server:
        assert echoed(server.run(request(ECHO, {"n": 1}))) == {"n": 1}

        OTHERS.write(tmp_path, **{"tls.key": OURS.files["tls.key"]})
        assert [accepts(server, ca.credentials()) for ca in (OURS, OTHERS)] == [True, False]
        assert len(server.events("keeping the previous TLS certificates")) == 1

        OTHERS.write(tmp_path)
        assert [accepts(server, ca.credentials()) for ca in (OURS, OTHERS)] == [False, True]
        assert not accepts(server, OTHERS.credentials(OURS.client))
        assert echoed(server.run(request(ECHO, {"n": 2}))) == {"n": 2}, "open connections go on"


def test_an_address_in_gos_form_needs_no_host(folder):
    with running("--address=:0", f"--tls-certs-dir={folder}", credentials=OURS.credentials()) as server:
        assert accepts(server, OURS.credentials())


def test_files_saved_on_windows_work(tmp_path):
    OURS.write(tmp_path, **{name: codecs.BOM_UTF8 + pem.replace(b"\n", b"\r\n") for name, pem in OURS.files.items()})
    with running(f"--tls-certs-dir={tmp_path}", credentials=OURS.credentials()) as server:
        assert echoed(server.run(request(ECHO, {"n": 1}))) == {"n": 1}


@pytest.mark.parametrize("exists", [True, False])
def test_insecure_with_a_folder_is_plaintext_only(folder, exists):
    with running(env={"TLS_SERVER_CERTS_DIR": folder if exists else folder / "missing"}) as server:
        assert all(accepts(server, None) for _ in range(20))
        assert not accepts(server, OURS.credentials())


@pytest.mark.parametrize(
    ("instead", "message"),
    [
        ({"ca.crt": b""}, "ca.crt holds no PEM certificate"),
        ({"ca.crt": OURS.files["tls.key"]}, "ca.crt holds no PEM certificate"),
        ({"tls.crt": b"\xff\xfe"}, "are not a PEM certificate and its unencrypted private key"),
        ({"tls.key": OTHERS.files["tls.key"]}, "are not a PEM certificate and its unencrypted private key"),
    ],
    ids=["empty CA", "key as CA", "damaged certificate", "another key"],
)
def test_unusable_files_are_named(tmp_path, instead, message):
    with pytest.raises(FunctionError, match=message):
        tls.credentials(OURS.write(tmp_path, **instead))
