"""Set-up that every test shares."""

import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
            "FUNCTION_KCL_CACHE_DIR": home / "cache",
        }.items():
            patch.setenv(name, str(value))
        yield
