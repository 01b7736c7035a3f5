from tests.rendering import function, here, render  # noqa: F401
