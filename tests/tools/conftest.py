import itertools

import pytest

from tests.apiserver import running
from tests.programs import need
from tests.tools.cluster.proxy import proxying
from tests.tools.cluster.sandbox import Sandbox

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def api_server(tmp_path_factory):
    programs = {"etcd": need("etcd"), "kube_apiserver": need("kube-apiserver")}
    with running(tmp_path_factory.mktemp("apiserver"), **programs) as server:
        yield server


@pytest.fixture
def box(api_server, tmp_path, monkeypatch):
    """A namespace and an API group of the test's own, which the kubeconfig reaches through a recording proxy."""
    monkeypatch.chdir(tmp_path)
    with proxying(api_server.http) as proxy:
        sandbox = Sandbox(api_server, proxy, f"test-{next(_numbers)}")
        kubeconfig = api_server.kubeconfig(tmp_path / "dev.conf", namespace=sandbox.ns, server=proxy.url)
        monkeypatch.setenv("KUBECONFIG", str(kubeconfig))
        yield sandbox
