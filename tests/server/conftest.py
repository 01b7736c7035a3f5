import pytest

from tests.server.running import running

pytest.register_assert_rewrite("tests.server.calls")


@pytest.fixture(scope="package")
def server():
    """One server for the tests that do it no lasting harm."""
    with running("--workers=2", "--max-recv-message-size=1", "--memory-limit=512Mi") as server:
        yield server
