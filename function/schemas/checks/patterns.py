"""Go's patterns are RE2's. Python's own read `$` and `\\d` otherwise, and can take for ever to match."""

from functools import lru_cache
from typing import Any

from function.common.wording import printable, quoted

_MEMORY = 256 * 2**20  # RE2's own limit refuses `\p{L}{1,1000}`, which Go takes.
_LONGEST_REASON = 200


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """Return a pattern for bytes, or raise ValueError."""
    import re2  # Loaded late, as many schemas have no pattern.

    options = re2.Options()
    options.log_errors = False
    options.max_mem = _MEMORY
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = printable(error.args[0].decode(errors="replace")[:_LONGEST_REASON])
        raise ValueError(f"the pattern {quoted(pattern)} is not valid in Kubernetes: {reason}") from None


def matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text.encode()) is not None
