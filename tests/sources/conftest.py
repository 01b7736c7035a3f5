import os
import ssl
import uuid
from contextlib import ExitStack, closing

import pytest
import trustme

from function.settings.sources import SourceSettings
from function.sources.programs import Sources
from tests.sources.servers import Server, running_registry


@pytest.fixture(autouse=True)
def _own_world(tmp_path, monkeypatch):
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("GIT_", "OCI_", "SSL_CERT_")):
            monkeypatch.delenv(name)
    for name in ("KCL_PKG_PATH", "DOCKER_CONFIG", "NETRC", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, stack):
    """Each call is like a new process on the same cache folder."""

    def start(**settings):
        settings.setdefault("cache_dir", tmp_path / "cache")
        return stack.enter_context(closing(Sources(SourceSettings(**settings))))

    return start


@pytest.fixture
def sources(start):
    return start()


@pytest.fixture
def serve(stack):
    return lambda answer, tls=None: stack.enter_context(closing(Server(answer, tls)))


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("registry"), password=False) as registry:
        yield registry


@pytest.fixture(scope="session")
def private_registry(tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("private-registry"), password=True) as registry:
        yield registry


@pytest.fixture
def org():
    """A part of the shared registries that is this test's own."""
    return uuid.uuid4().hex


@pytest.fixture
def front(serve, registry):
    """The registry, behind a server that counts requests and can be made to misbehave."""
    return serve(registry.forward)


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture(scope="session")
def ca_file(authority, tmp_path_factory):
    file = tmp_path_factory.mktemp("authority") / "ca.pem"
    authority.cert_pem.write_to_path(file)
    return file
