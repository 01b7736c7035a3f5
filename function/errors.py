"""The failures that users are told about. Any other exception is a bug of ours."""

import traceback


class FunctionError(Exception):
    """A failure whose message names the cause and the place.

    The message ends up in an XR's status, so it is the same from call to call and holds no credential.
    """


class TransientError(FunctionError):
    """A failure that may pass by itself (network, time limit, a dead worker), so Crossplane must not cache it."""


def places(error: Exception) -> list[str]:
    """Return where a bug was raised, outermost first. Its text, or a frame's variables, could hold a credential."""
    return [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
