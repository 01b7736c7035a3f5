"""Logging, loaded when first used: structlog is slow to import, and most commands never log."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structlog.typing import EventDict, FilteringBoundLogger


def logger() -> "FilteringBoundLogger":
    import structlog

    def only_warnings(_logger: object, level: str, event: "EventDict") -> str:
        if level in ("debug", "info"):
            raise structlog.DropEvent
        details = [f"{name}={value!r}" for name, value in event.items() if name != "event"]
        return " ".join([f"{level.capitalize()}: {event['event']}", *details])

    if not structlog.is_configured():  # The server configures its own. Other commands keep stdout for their results.
        structlog.configure(processors=[only_warnings], logger_factory=lambda *_: structlog.PrintLogger(sys.stderr))
    bound: FilteringBoundLogger = structlog.get_logger()
    return bound
