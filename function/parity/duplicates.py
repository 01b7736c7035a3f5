"""KCL before 0.12.5 runs a `+=` inside a nested `if` twice. A duplicate that it may have made says so."""

from collections.abc import Callable
from itertools import filterfalse

from function.call.caller import Call
from function.common.errors import FunctionError
from function.compose.aliases import RekeyError
from function.compose.targets import DuplicateKeyError
from function.engine.runner import Engine
from function.engine.versions import repeated_append_hint, repeats_appends


def explained(
    error: DuplicateKeyError, engine: Engine, call: Call, answer_on: Callable[[str], object]
) -> FunctionError:
    """Blame the engine unless a mended one gives the duplicate too. `answer_on` makes the call on another version."""
    if not (error.identical and call.program and engine.may_repeat_appends(call.program, call.engine, call)):
        return error
    mended = next(filterfalse(repeats_appends, engine.versions()), "")
    try:
        if mended:
            answer_on(mended)
    except DuplicateKeyError:
        return error
    except RekeyError:
        pass
    except FunctionError:
        mended = ""
    return FunctionError(*error.parts, ". ", repeated_append_hint(call.engine, mended))
