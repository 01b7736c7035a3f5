from tests.rendering import function, here  # noqa: F401
