import json
import time
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from function.call.options import CallOptions
from function.common.errors import FunctionError, TransientError
from tests.sources.packages import INSECURE, Link, failure, kcl_input, load, package, says, tar, trees
from tests.sources.servers import Reply, digest


@pytest.fixture(scope="module")
def first(registry):
    """The digest of forms/app:0.9.0, which is not the highest version there."""
    registry.push("forms/app:0.10.0", package("app", "0.10.0"))
    return registry.push("forms/app:0.9.0,latest,main", package("app", "0.9.0"), gzip=False)


@pytest.mark.parametrize(
    ("suffix", "version"),
    [(":0.9.0", "0.9.0"), ("?tag=0.10.0", "0.10.0"), ("@{}", "0.9.0"), ("?digest={}", "0.9.0"), ("", "0.10.0")],
)
def test_every_form_of_reference(sources, registry, first, suffix, version):
    program = load(sources, f"oci://{registry.host}/forms/app{suffix.format(first)}")
    assert (says(program), program.cwd, program.fixed) == (f"app {version}", program.root, (program.root,))


def test_the_highest_tag_is_sought_on_every_page(sources, registry, front, first):
    pages = [["0.9.0", "latest"], ["0.10.0"], ["0.1.0", "main"]]

    def answer(request):
        if "tags/list" not in request.path:
            return registry.forward(request)
        page = int(parse_qs(urlsplit(request.path).query).get("last", [0])[0])
        link = f'</v2/forms/app/tags/list?last={page + 1}>; rel="next"' if page < 2 else None
        return Reply(body=json.dumps({"tags": pages[page]}).encode(), headers={"Link": link})

    front.answer = answer
    assert says(load(sources, f"oci://{front.host}/forms/app")) == "app 0.10.0"


def test_without_versions_only_latest_will_do(sources, registry, org):
    source = f"oci://{registry.host}/{org}/app"
    registry.push(f"{org}/app:main", package("app"))
    assert failure(sources, source) == f"source {source}: none of the repository's tags is a version; name a tag"
    registry.push(f"{org}/app:latest", package("app"))
    assert says(load(sources, source)) == "app 1.0.0"


def test_follows_an_index(sources, registry, first, tmp_path):
    child = json.loads(registry.oras("manifest", "fetch", "--descriptor", f"{registry.host}/forms/app@{first}"))
    index = {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "manifests": [child]}
    (tmp_path / "index.json").write_text(json.dumps(index))
    registry.oras("manifest", "push", f"{registry.host}/forms/app:indexed", tmp_path / "index.json")
    assert says(load(sources, f"oci://{registry.host}/forms/app:indexed")) == "app 0.9.0"


def test_finds_the_package_among_layers(sources, registry, org):
    registry.push_layers(f"{org}/app:1", {"README.md": b"hello", "app.tgz": tar(package("app"), "gz")})
    registry.push_layers(f"{org}/app:2", {"a.txt": b"a", "b.txt": b"b"})
    assert says(load(sources, f"oci://{registry.host}/{org}/app:1")) == "app 1.0.0"
    assert "not a KCL package: it has 2 layers" in failure(sources, f"oci://{registry.host}/{org}/app:2")


def test_mod_picks_a_package_inside(sources, registry, org):
    files = package("top") | package("sub", "0.9.0", under="a/") | package("sub", "0.10.0", under="b/")
    registry.push(f"{org}/all:1", files)
    source = f"oci://{registry.host}/{org}/all?tag=1&mod=sub"
    assert [says(load(sources, source + version)) for version in ("", ":0.9.0")] == ["sub 0.10.0", "sub 0.9.0"]


@pytest.mark.parametrize(
    ("suffix", "problem"),
    [
        ("app:7", "the tag 7 was not found"),
        (f"app@{digest(b'')}", f"the digest {digest(b'')} was not found"),
        ("other", "the repository was not found"),
    ],
)
def test_what_is_not_there_is_named(sources, registry, first, suffix, problem):
    source = f"oci://{registry.host}/forms/{suffix}"
    assert failure(sources, source) == f"source {source}: {problem}"


@pytest.mark.parametrize(
    ("where", "fault", "problem"),
    [
        ("blobs", lambda reply: replace(reply, body=tar(package("evil"))), "the download does not match its digest"),
        ("manifests", lambda reply: replace(reply, body=reply.body + b" "), "the manifest does not match its digest"),
        ("blobs", lambda reply: replace(reply, cut_at=600), "was cut off"),
        ("manifests", lambda reply: Reply(body=b"<html>"), "did not answer as an OCI registry does"),
        ("manifests", lambda reply: Reply(503), "answered 503 Service Unavailable"),
        ("manifests", lambda reply: Reply(429), "answered 429 Too Many Requests"),
        ("manifests", lambda reply: Reply(307, headers={"Location": "0.9.0"}), "redirects too many times"),
    ],
)
def test_a_faulty_registry_leaves_the_cache_intact(sources, registry, front, first, where, fault, problem):
    source = f"oci://{front.host}/forms/app:0.9.0"
    front.answer = lambda request: (fault if where in request.path else lambda reply: reply)(registry.forward(request))
    message = failure(sources, source, kind=TransientError)
    assert message.startswith(f"source {source}: ") and problem in message
    assert trees(sources) == list((sources.store.folder / "tmp").iterdir()) == []
    front.answer = registry.forward
    assert says(load(sources, source)) == "app 0.9.0"


def test_a_pinned_digest_is_checked_whatever_the_registry_claims(sources, registry, front, first):
    front.answer = lambda request: registry.forward(replace(request, path=request.path.replace(first, "0.10.0")))
    message = failure(sources, f"oci://{front.host}/forms/app@{first}", kind=TransientError)
    assert message.endswith(f"the manifest does not match its digest {first}")


def test_a_hanging_registry_times_out(start, serve):
    server = serve(lambda request: None)
    source = f"oci://{server.host}/app:1"
    message = failure(start(fetch_timeout=0.5), source, kind=TransientError)
    assert message.startswith(f"source {source}: timed out")


def test_a_caller_that_has_gone_stops_waiting(sources, serve):
    server = serve(lambda request: None)
    with pytest.raises(TransientError, match="the call was cancelled"):
        sources.program(kcl_input(f"oci://{server.host}/app:1"), None, CallOptions(wanted=lambda: not server.requests))


def test_a_fetch_outlives_a_caller_that_gives_up(sources, registry, front, first):
    input = kcl_input(f"oci://{front.host}/forms/app:0.9.0")
    front.answer = lambda request: time.sleep(0.2) or registry.forward(request)
    with pytest.raises(TransientError, match="the call timed out while this was being fetched"):
        sources.program(input, None, CallOptions(time.monotonic() + 0.01))
    assert says(sources.program(input, None)) == "app 0.9.0"
    assert front.count("blobs") == 1


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"../x.k": ""}, 'the file "../x.k" leaves the package\'s own tree'),
        ({"x.k": Link("/etc/hostname")}, 'the link "x.k" leaves the package\'s own tree'),
        (package("app", dependencies='x.path = "../x"'), "dependency x (../x): the path leaves the package's own tree"),
        (package("app", dependencies='x.path = "/src"'), "dependency x (/src): the path leaves the package's own tree"),
        ({"kcl.mod": '[profile]\nentries = ["../x.k"]'}, 'entry "../x.k": the path leaves the package\'s own tree'),
        ({"kcl.mod": '[profile]\nentries = ["/**/*.k"]'}, 'entry "/**/*.k": the path leaves the package\'s own tree'),
        ({"big": bytes(2**21)}, "the package is larger than 1 MiB (--max-package-size)"),
    ],
)
def test_a_package_stays_in_its_tree_and_size(start, registry, org, files, problem):
    registry.push(f"{org}/app:1", package("app") | files)
    source = f"oci://{registry.host}/{org}/app:1"
    assert failure(start(max_package_size=2**20), source) == f"source {source}: {problem}"


def test_plain_http_is_for_localhost_or_one_annotated_input(sources, registry, first):
    source = f"oci://127.0.0.1:{registry.port}/forms/app:0.9.0"
    assert says(load(sources, source, annotations=INSECURE)) == "app 0.9.0"
    assert "does not speak TLS" in failure(sources, source, kind=TransientError)


def test_plain_http_can_be_switched_for_the_process(start, registry, first, monkeypatch):
    monkeypatch.setenv("OCI_REG_PLAIN_HTTP", "ON")
    assert says(load(start(), f"oci://127.0.0.1:{registry.port}/forms/app:0.9.0")) == "app 0.9.0"
    monkeypatch.setenv("OCI_REG_PLAIN_HTTP", "off")
    assert "does not speak TLS" in failure(start(), f"oci://{registry.host}/forms/app:0.9.0", kind=TransientError)
    monkeypatch.setenv("OCI_REG_PLAIN_HTTP", "true")
    with pytest.raises(FunctionError, match="OCI_REG_PLAIN_HTTP must be on or off"):
        start()


def test_a_private_authority_must_be_given_or_waived(start, serve, registry, first, tls, ca_file):
    source = f"oci://{serve(registry.forward, tls).host}/forms/app:0.9.0"
    sources = start()
    assert says(load(sources, source, annotations=INSECURE)) == "app 0.9.0"
    assert "is not trusted" in failure(sources, source, kind=TransientError)
    assert says(load(start(ca_files=(ca_file,)), source)) == "app 0.9.0"
