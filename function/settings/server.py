"""Where and how the server listens."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RecordSettings:
    folder: Path
    count: int
    size: int
    """Of all the files together."""


@dataclass(frozen=True)
class ServerSettings:
    address: str
    """`HOST:PORT`, `:PORT` or `unix:PATH`."""
    tls_dir: Path | None
    """None serves plaintext."""
    metrics_address: str
    """Empty serves no metrics and no probes."""
    max_request_size: int
    max_queue: int
    max_connection_age: float
    """0 sets no maximum."""
    shutdown_grace: float
    self_check: float = 0.0
    """Seconds between checks; 0 is none."""
    record: RecordSettings | None = None
