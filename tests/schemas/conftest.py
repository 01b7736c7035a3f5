from tests.tools.cluster.conftest import api_server  # noqa: F401
