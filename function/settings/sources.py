"""Where packages are kept, how long fetching may take, and what stands in for what."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

CACHE_DIR_VARIABLE = "FUNCTION_KCL_CACHE_DIR"


def _cache_dir_from_environment() -> Path | None:
    folder = os.environ.get(CACHE_DIR_VARIABLE)
    return Path(folder) if folder else None


@dataclass(frozen=True)
class SourceSettings:
    cache_dir: Path | None = field(default_factory=_cache_dir_from_environment)
    """None is the user's cache folder, or without one a private folder among the temporary files."""
    cache_size: int = 2**30
    max_package_size: int = 512 * 2**20
    """The most that one package may take, downloaded or unpacked."""
    fetch_timeout: float = 60.0
    refresh_interval: float = 300.0
    """How old the answer to "what does this tag or branch point at" may get. With 0, each process asks once."""
    dependencies_file: Path | None = None
    """Dependencies that every program gets."""
    replacements: tuple[tuple[str, Path], ...] = ()
    """A source without its tag or ref, or a dependency's key, and the local folder that stands in for it."""
    ca_files: tuple[Path, ...] = ()
    """Certificate authorities to trust beside the system's."""
    on_path: Callable[[Path], None] = lambda _: None
    """Told of each local path before it is looked at, whether or not anything is there."""
    on_files: Callable[[Iterable[Path]], None] = lambda _: None
    """Told of the local files and folders of each program that has been resolved."""
