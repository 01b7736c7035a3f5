import hashlib
import os
from pathlib import Path

import pytest
import trustme

from function.common.errors import TransientError
from tests.sources.packages import INSECURE, failure, load, package, says, tar, trees, write, zipped
from tests.sources.servers import PASSWORD, USER, Reply, basic, eventually, static, with_password

CODE = b"a = 1"
SHA256, MD5 = hashlib.sha256(CODE).hexdigest(), hashlib.md5(CODE).hexdigest()
FILES = {
    "/main.k": CODE,
    "/raw": CODE,
    "/SUMS": f"{'0' * 64}  other.k\n{SHA256} *./main.k\n".encode(),
    "/BSD": f"MD5 (main.k) = {MD5}\n".encode(),
    "/app.tgz": tar(package("app"), "gz"),
    "/tarball": tar(package("app"), "gz"),
    "/repo.zip": zipped(package("app", under="repo-main/app/")),
}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/main.k", "a = 1"),
        ("/raw?filename=x.k", "a = 1"),
        (f"/main.k?checksum=sha256:{SHA256.upper()}", "a = 1"),
        (f"/main.k?checksum={MD5}", "a = 1"),
        ("/main.k?checksum=file:{}/SUMS", "a = 1"),
        ("/main.k?checksum=file:{}/BSD", "a = 1"),
        ("/app.tgz", "app 1.0.0"),
        ("/tarball?archive=tar.gz", "app 1.0.0"),
        ("/repo.zip//repo-main/app", "app 1.0.0"),
        ("/repo.zip//*/app", "app 1.0.0"),
    ],
)
def test_files_and_archives(sources, serve, path, expected):
    server = serve(static(FILES))
    program = load(sources, server.url + path.format(server.url))
    assert says(program) == expected
    assert (program.root / "kcl.mod").is_file()


def test_passes_other_parameters_on_and_keeps_them_out_of_messages(sources, serve):
    server = serve(static(FILES))
    message = failure(sources, f"{server.url}/gone.k?sig=s3%2Fcr+3t&checksum={MD5}")
    assert message == f"source {server.url}/gone.k?sig=***&checksum={MD5}: {server.host} answered 404 Not Found"
    assert [request.path for request in server.requests] == ["/gone.k?sig=s3%2Fcr+3t"]


def test_a_wrong_checksum_is_refused(sources, serve):
    url = f"{serve(static(FILES)).url}/main.k?checksum="
    message = failure(sources, url + "0" * 32, kind=TransientError)
    assert message.endswith(f"does not match its checksum: expected {'0' * 32}, got {MD5}")
    assert "a checksum is md5:, sha1:" in failure(sources, f"{url}sha256:{MD5}")
    assert trees(sources) == []


def test_a_cut_off_program_is_never_run(sources, serve):
    server = serve(lambda request: Reply(body=CODE, cut_at=3))
    assert "was cut off" in failure(sources, f"{server.url}/main.k", kind=TransientError)


@pytest.mark.parametrize("headers", [{}, {"Content-Length": None}], ids=["with a length", "without"])
def test_a_download_stops_at_the_limit(start, serve, headers):
    server = serve(lambda request: Reply(body=bytes(2**17), headers=headers))
    assert "larger than 64 KiB" in failure(start(max_package_size=2**16), f"{server.url}/main.k")


def test_https_is_verified_and_never_left(start, serve, tls, ca_file):
    plain = serve(static(FILES))
    server = serve(lambda request: Reply(302, headers={"Location": f"{plain.url}/main.k"}), tls)
    source = f"{server.url}/main.k"
    assert "is not trusted" in failure(start(), source, kind=TransientError)
    assert "redirects to an address that is not https" in failure(start(ca_files=(ca_file,)), source)
    assert says(load(start(), source, annotations=INSECURE)) == "a = 1"


def test_a_login_is_sent_at_once_and_not_across_a_redirect(sources, serve):
    storage = serve(static(FILES))
    server = serve(with_password(lambda request: Reply(302, headers={"Location": f"{storage.url}/main.k"})))
    source = f"{server.url}/main.k"
    assert says(load(sources, source, credentials={"username": USER, "password": PASSWORD})) == "a = 1"
    assert [request.authorization for request in server.requests + storage.requests] == [basic(), None]
    assert "denied access" in failure(sources, source)
    message = failure(sources, f"http://{USER}:wrong@{server.host}/main.k")
    assert message.startswith(f"source http://***@{server.host}/main.k: {server.host} refused the login")


@pytest.mark.parametrize("stranger", [Reply(404), Reply(body=b"<html>Sign in"), Reply(302, headers={"Location": "/"})])
def test_a_server_that_never_asks_gets_the_login(sources, serve, stranger):
    server = serve(lambda request: Reply(body=CODE) if request.authorization == basic() else stranger)
    assert says(load(sources, f"{server.url}/main.k", credentials={"username": USER, "password": PASSWORD})) == "a = 1"


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_public_file_is_fetched_although_its_server_rejects_the_login(sources, serve, status):
    server = serve(lambda request: Reply(status) if request.authorization else Reply(body=CODE))
    assert says(load(sources, f"{server.url}/main.k", credentials={"password": "for another service"})) == "a = 1"


def test_netrc(start, serve, monkeypatch, tmp_path):
    server = serve(with_password(static(FILES), basic("me", "s3cr3t")))
    source, file = f"{server.url}/main.k", Path(os.environ["NETRC"])
    with_port = f"machine localhost login a password b\nmachine {server.host} login me"
    for text in (with_port, "default login a password b\nmachine localhost login me", "default login me"):
        file.write_text(f"{text} password s3cr3t\n")
        assert says(load(start(), source)) == "a = 1"
    assert "refused the login" in failure(start(), source, credentials={"password": "comes first"})
    file.write_text("s3cr3t")
    assert "no credentials are for" in failure(start(), source)
    monkeypatch.delenv("NETRC")
    monkeypatch.setenv("HOME", str(write(tmp_path, {".netrc": "default login me password s3cr3t"})))
    assert says(load(start(cache_dir=tmp_path / "other"), source)) == "a = 1"


def test_every_file_in_ssl_cert_dir_is_read(sources, serve, tls, ca_file, tmp_path, monkeypatch):
    files = {"a/README": "text", "a/other.crt": trustme.CA().cert_pem.bytes(), "b/company": ca_file.read_bytes()}
    write(tmp_path, files)
    monkeypatch.setenv("SSL_CERT_DIR", f"{tmp_path}/a:{tmp_path}/missing:{tmp_path}/b")
    assert says(load(sources, f"{serve(static(FILES), tls).url}/main.k")) == "a = 1"


def test_a_url_is_refreshed_by_its_etag(start, serve):
    content = "1"

    def answer(request):
        unchanged = request.headers["If-None-Match"] == f'"{content}"'
        return Reply(304) if unchanged else Reply(body=content.encode(), headers={"ETag": f'"{content}"'})

    server, sources = serve(answer), start(refresh_interval=0.05)
    assert says(load(sources, f"{server.url}/main.k")) == "1"
    eventually(lambda: len(server.requests) > 2)
    assert server.requests[-1].headers["If-None-Match"] == '"1"'
    content = "2"
    eventually(lambda: says(load(sources, f"{server.url}/main.k")) == "2")
