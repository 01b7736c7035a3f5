"""FUNCTION_KCL_SANITIZE_ERRORS: keeps a program's errors from those who can read an XR, unless they are marked."""

from itertools import pairwise

from function.common.errors import FunctionError
from function.settings import Sanitizing

_CHECK = "Check failed on the condition: "  # What KCL puts before the message of a schema's check.


def for_users(error: FunctionError, settings: Sanitizing) -> FunctionError:
    messages = (str(part).removeprefix(_CHECK) for before, part in pairwise(error.parts) if before == ": ")
    marked = (text.removeprefix(settings.marker) for text in messages if text.startswith(settings.marker))
    return error.reworded(next(marked, "").strip() or settings.message)
