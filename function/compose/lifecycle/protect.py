"""`protect`: fail rather than let Crossplane delete a resource that the program no longer outputs."""

from fnmatch import fnmatchcase

from function.common.errors import FunctionError
from function.common.wording import listed, quoted
from function.compose.state import State


def check_protected(state: State, patterns: list[str]) -> None:
    dropped = sorted(key for key in state.observed if key not in state.desired)
    doomed = [key for key in dropped if any(key == pattern or fnmatchcase(key, pattern) for pattern in patterns)]
    if doomed:
        raise FunctionError(
            f"spec.protect: {listed(map(quoted, doomed))} would be deleted, being observed but no longer desired; "
            "if that is intended, change spec.protect"
        )
