"""One JSON object a line on standard error, with the keys that Crossplane's SDKs use."""

import logging
import sys
from contextvars import ContextVar

import structlog
from crossplane.function.proto.v1 import run_function_pb2 as pb
from structlog.typing import EventDict, Processor, WrappedLogger

from function.objects.structs import text_at

current_request: ContextVar[pb.RunFunctionRequest | None] = ContextVar("current_request", default=None)
"""The request that this thread serves. Most calls log nothing, so it is looked into only when a line is written."""


def configure(*, debug: bool) -> None:
    # Tracebacks are plain text: structlog's richer forms show local variables, which may hold credentials.
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(key="ts"),
        structlog.processors.format_exc_info,
        structlog.processors.EventRenamer("msg"),
        _name_the_call,
        structlog.processors.JSONRenderer(),
    ]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG if debug else logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    # Libraries stay at warnings even with --debug, since they log URLs and headers below that.
    libraries = logging.StreamHandler()
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *processors]
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[libraries], force=True)
    logging.captureWarnings(True)


def _name_the_call(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    if (req := current_request.get()) is None:
        return event
    xr = req.observed.composite.resource
    names = {
        "tag": req.meta.tag,
        "xr-version": text_at(xr, "apiVersion"),
        "xr-kind": text_at(xr, "kind"),
        "xr-namespace": text_at(xr, "metadata", "namespace"),
        "xr-name": text_at(xr, "metadata", "name"),
    }
    return {**event, **{key: name for key, name in names.items() if name}}
