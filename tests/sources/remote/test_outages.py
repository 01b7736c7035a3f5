"""Which answers to a refresh leave the last good copy in use, and which end its use."""

import pytest

from function.common.errors import TransientError
from tests.sources.packages import Link, Repo, failure, load, package, says, tar
from tests.sources.servers import Reply, digest, git_backend, static

OLD = "a = 1\nb = 2\n"
FILES = {"/main.k": OLD.encode(), "/app.tgz": tar(package("app", says=OLD), "gz")}
NO_LENGTH = {"Content-Length": None}
KINDS = ["oci", "git", "archive", "file"]


@pytest.fixture
def cached(start, serve, registry, org, tmp_path):
    """Return a server, and a source on it that has been fetched once."""

    def cached(kind):
        if kind == "oci":
            registry.push(f"{org}/app:1", package("app", says=OLD))
            server = serve(registry.forward)
            source = f"oci://{server.host}/{org}/app:1"
        elif kind == "git":
            Repo(tmp_path / "repos/app", package("app", says=OLD))
            server = serve(git_backend(tmp_path / "repos"))
            source = f"git::{server.url}/app?ref=main"
        else:
            server = serve(static(FILES))
            source = f"{server.url}/{'main.k' if kind == 'file' else 'app.tgz'}"
        assert says(load(start(), source)) == OLD
        return server, source

    return cached


GARBLED = {
    "a web page": Reply(body=b"\n<!doctype html>\n<html>Back soon</html>\n", headers={"Content-Type": "text/html"}),
    "nothing": Reply(),
    "nothing, with no length": Reply(headers=NO_LENGTH),
}


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        *(pytest.param(kind, reply, id=f"{kind}: {name}") for kind in KINDS for name, reply in GARBLED.items()),
        pytest.param("oci", Reply(body=b"{}"), id="oci: other JSON"),
        pytest.param("archive", Reply(body=FILES["/app.tgz"][:-40], headers=NO_LENGTH), id="archive: cut off"),
    ],
)
def test_a_garbled_answer_is_an_outage(start, cached, tmp_path, kind, reply):
    server, source = cached(kind)
    server.answer = lambda request: reply
    sources = start(refresh_interval=0)
    assert (says(load(sources, source)), sources.stats()["sources_stale"]) == (OLD, 1)
    failure(start(cache_dir=tmp_path / "empty"), source, kind=TransientError)


@pytest.mark.parametrize("kind", KINDS)
def test_only_a_clear_no_ends_the_use_of_a_copy(start, cached, kind):
    server, source = cached(kind)
    good = server.answer
    for status in (400, 405, 409, 502):
        server.answer = lambda request, status=status: Reply(status)
        assert says(load(start(refresh_interval=0), source)) == OLD
    for status in (401, 403, 404):
        server.answer = good
        load(start(), source)
        server.answer = lambda request, status=status: Reply(status)
        assert failure(start(refresh_interval=0), source).startswith(f"source {source}: ")


def test_a_denied_checksum_file_is_a_clear_no(start, serve):
    server = serve(static(FILES | {"/SUM": digest(OLD.encode()).removeprefix("sha256:").encode()}))
    source = f"{server.url}/main.k?checksum=file:{server.url}/SUM"
    load(start(), source)
    server.answer = lambda request: Reply(403)
    assert "denied access" in failure(start(refresh_interval=0), source)


def test_a_tag_that_moves_to_a_refused_package_leaves_the_copy(start, cached, registry, org):
    _, source = cached("oci")
    registry.push(f"{org}/app:1", package("app") | {"out": Link("/etc")})
    assert says(load(start(refresh_interval=0), source)) == OLD


@pytest.mark.parametrize("status", [400, 403, 404, 405, 501])
def test_a_registry_need_not_take_head(start, cached, registry, org, status):
    server, source = cached("oci")
    server.answer = lambda request: Reply(status) if request.method == "HEAD" else registry.forward(request)
    registry.push(f"{org}/app:1", package("app", says="new"))
    assert says(load(start(refresh_interval=0), source)) == "new"


@pytest.mark.parametrize(
    ("bodies", "expected"),
    [
        (["a = 1\n", "a = 1\n"], OLD),
        (["c = 3\n", "c = 3\nd = 4\n"], OLD),
        (["c = 3\n", "c = 3\n"], "c = 3\n"),
        ([OLD], OLD),
    ],
    ids=["the start of the copy", "cut once", "the same twice", "unchanged"],
)
def test_a_program_with_no_length_is_compared(start, cached, bodies, expected):
    server, source = cached("file")
    left = list(bodies)
    server.answer = lambda request: Reply(body=left.pop(0).encode(), headers=NO_LENGTH)
    assert (says(load(start(refresh_interval=0), source)), left) == (expected, [])


def test_a_first_download_with_no_length_must_come_twice(sources, serve):
    bodies = [b"a = 1\n", *[OLD.encode()] * 3]
    source = f"{serve(lambda request: Reply(body=bodies.pop(0), headers=NO_LENGTH)).url}/main.k"
    assert "seems cut off" in failure(sources, source, kind=TransientError)
    assert says(load(sources, source)) == OLD
