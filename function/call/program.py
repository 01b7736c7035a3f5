"""A KCL program that is ready to compile: what `sources` makes and `engine` runs."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

INLINE_FILE = "prog.k"  # function-kcl's name for an inline source, which users know from its messages.


@dataclass(frozen=True)
class CompileOptions:
    """The package's profile, its settings files and the input's `config`, merged."""

    arguments: tuple[tuple[str, str], ...] = ()
    """Option names and their text (JSON, else a plain string). A repeated name takes its last value."""
    skipped_arguments: tuple[str, ...] = ()
    """Where an argument is that is not name=value."""
    overrides: tuple[str, ...] = ()
    path_selectors: tuple[str, ...] = ()
    sort_keys: bool = False
    show_hidden: bool = False
    disable_none: bool = False
    debug: bool = False
    strict_range_check: bool = False


@dataclass(frozen=True)
class Program:
    """Every path is absolute. Equal programs share one compile, and the engine itself notices edited `.k` files."""

    root: Path
    """The main package's folder, from which its imports are resolved."""
    entries: tuple[Path, ...]
    """The main package's `.k` files, in order. Never folders."""
    cwd: Path
    """Where a relative path in `file.read` starts."""
    packages: tuple[tuple[str, Path], ...] = ()
    """Import name and folder of every dependency, direct or not."""
    options: CompileOptions = CompileOptions()
    fixed: tuple[Path, ...] = ()
    """Folders of the program that never change, so need no check for edits. They are readable even inside the cache."""
    like: bool = False
    """Whether it runs as under function-kcl."""
    corrected: bool = True
    """Whether the engine's known faults are removed from its text first."""
    source: Path | None = field(default=None, compare=False)
    """The file or folder, at or below the root, that `spec.source` led to."""
    standalone: bool = False
    """As under `kcl run` or `kcl test`, its own arguments are its only options."""

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Hash once, since each call looks its program up several times, and paths are slow to hash."""
        return hash((self.entries, self.packages, self.options))

    @property
    def is_inline(self) -> bool:
        """Whether the files under its root are `spec.source` and `spec.files`."""
        return self.root in self.fixed and self.entries == (self.root / INLINE_FILE,)

    def editable(self) -> list[Path]:
        """Return its files and folders that a person may change."""
        own = (self.root, *self.entries, *(folder for _, folder in self.packages))
        return [path for path in own if not any(map(path.is_relative_to, self.fixed))]
