from tests.rendering import function, here  # noqa: F401
from tests.tools.plan.conftest import platform  # noqa: F401
