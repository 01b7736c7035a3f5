import pytest

from tests.containers import kubelet
from tests.containers.installed.cluster import Cluster, Registry
from tests.containers.podman import IMAGE
from tests.programs import ROOT
from tests.real_crossplane.harness import control_plane
from tests.real_crossplane.harness.tenant import Tenant


@pytest.fixture(scope="package")
def packages(registry, tmp_path_factory):
    control_plane.binary("CROSSPLANE_CORE")
    return Registry(registry, tmp_path_factory.mktemp("packages"))


@pytest.fixture(scope="package")
def ours(packages):
    """The package, under the name that deploy/ gives it."""
    return packages.push("function-kcl-py:v0.1.0", ROOT / "package", IMAGE)


@pytest.fixture(scope="package")
def _cluster(node, packages, ours, tmp_path_factory):
    with (
        control_plane.running(tmp_path_factory.mktemp("control-plane"), deploys=True) as plane,
        kubelet.running(plane.api, node) as started,
    ):
        yield Cluster(plane, started, packages)


@pytest.fixture
def cluster(_cluster):
    yield _cluster
    _cluster.uninstall()
    assert set(_cluster.kubelet.exit_codes) <= {0}


@pytest.fixture
def xp(cluster):
    tenant = Tenant(cluster.plane, "function-kcl")
    yield tenant
    tenant.close()
