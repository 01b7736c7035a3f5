import pytest

from tests.rendering import function, here  # noqa: F401
from tests.tools.plan.platforms import composing, converged, save, xr, xrd


@pytest.fixture
def platform(here, function):  # noqa: F811
    """Save a snapshot of XRs under Compositions, and return its objects."""

    def make(*compositions, xrs=None, others=(), **options):
        compositions = [composing(each) if isinstance(each, str) else each for each in compositions]
        live = [
            found for each in xrs or [xr("a")] for found in converged(function, each, compositions, others, **options)
        ]
        objects = [xrd("XApp"), xrd("XPart"), *compositions, *live, *others]
        save(objects)
        return objects

    return make
