"""The limits and choices under which KCL runs."""

import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class EngineSettings:
    workers: int = 0
    """How many programs run at once; 0 is one for each CPU, as far as the container's memory allows."""
    timeout: float = 30.0
    memory_limit: int = 0
    """Bytes for one run; 0 derives it from the container's memory limit."""
    max_output_size: int = 16 * 2**20
    engines: tuple[Path, ...] = ()
    """Folders that each hold another kcl-lib."""
    allow_env: tuple[str, ...] = ()
    """The variables that programs may read, as names or shell patterns."""
    allow_read: tuple[Path, ...] = ()
    secret_paths: tuple[Path, ...] = ()
    """Folders, beside the well-known ones, that no source or dependency may open to a program."""
    plain: bool = False
    """Compile on every call, pass every option whole, and cache nothing."""
    parked_budget: int = 0
    """Bytes for compiled programs; 0 derives it from the container's memory limit."""
    cache_bytes: int = 32 * 2**20
    cache_entries: int | None = None
    cache_ttl: float = 0.0
    forks: bool = sys.platform == "linux"
    """Whether a process may carry on after a fork. Where it may not, every call starts Python afresh."""
