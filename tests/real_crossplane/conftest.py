import os
from pathlib import Path

import pytest

from tests.real_crossplane.harness import control_plane, network
from tests.real_crossplane.harness.function import serving
from tests.real_crossplane.harness.tenant import Tenant

RUNNING = os.environ.get("CROSSPLANE_PLANE")


@pytest.fixture(scope="session", autouse=True)
def _loopback_only():
    control_plane.binary("CROSSPLANE_CORE")
    if RUNNING:
        network.join(Path(RUNNING, "pid").read_text())
    else:
        network.isolate()


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    if RUNNING:
        yield control_plane.ControlPlane(Path(RUNNING))
    else:
        with control_plane.running(tmp_path_factory.mktemp("control-plane")) as started:
            yield started


@pytest.fixture(scope="session")
def server(plane):
    with serving(plane) as started:
        yield started


@pytest.fixture
def xp(plane, server):
    tenant = Tenant(plane, server.name)
    yield tenant
    tenant.close()
