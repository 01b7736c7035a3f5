"""Set-up that every test shares."""

import itertools
import os
import signal

import pytest
from hypothesis import settings

from function.common.log import logger
from tests.apiserver import running
from tests.programs import need
from tests.tools.cluster.proxy import proxying
from tests.tools.cluster.sandbox import Sandbox

logger()  # Else `capture_logs`, if it came first, would leave structlog's own set-up behind, which prints to stdout.
# A script's background job starts with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
_numbers = itertools.count(1)


@pytest.fixture(scope="session", autouse=True)
def _closed_world(tmp_path_factory):
    """Keep tests away from the real default registry, cloud metadata servers, and the user's own files."""
    home = tmp_path_factory.mktemp("closed-world")
    nowhere = "127.0.0.1:1"
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("KCL_", "KPM_", "FUNCTION_KCL_", "AWS_", "GOOGLE_")) or name in ("DEBUG", "INSECURE"):
                patch.delenv(name)
        for name, value in {
            "KPM_REG": nowhere,
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://{nowhere}",
            "AWS_ENDPOINT_URL": f"http://{nowhere}",
            "GCE_METADATA_HOST": nowhere,
            "GCE_METADATA_IP": nowhere,
            "DOCKER_CONFIG": home / "docker",
            "KUBECONFIG": home / "kubeconfig",
            "KCL_PKG_PATH": home / "kcl",
            "XDG_DATA_HOME": home / "data",
            "FUNCTION_KCL_CONTAINERS": "none",
            "FUNCTION_KCL_CACHE_DIR": home / "cache",
        }.items():
            patch.setenv(name, str(value))
        yield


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
