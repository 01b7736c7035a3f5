"""The cut-down copies of a program's dependencies, which function/engine/pruning/ makes and the cache holds."""

import hashlib
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from function.call.program import Program
from function.common.changes import Stamp, Stamps, stamp
from function.common.errors import FunctionError
from function.engine import protocol_pb2 as protocol
from function.engine.programs.file_cache import stamps
from function.engine.pruning import index

_RETRY = 60  # Seconds.


class CachedTree(Protocol):
    """Stays in the cache for as long as this object lives."""

    folder: Path
    stamp: Stamp


class TreeCache(Protocol):
    folder: Path

    def ensure(self, key: str, fill: Callable[[Path], object]) -> CachedTree: ...


@dataclass(eq=False)
class Pruning:
    files: Stamps
    tree: CachedTree | None = None
    copies: Mapping[str, Path] = field(default_factory=dict)
    """By the dependency's name. Empty if nothing is pruned."""
    whole_size: int = 0
    """The bytes that the engine would otherwise compile."""
    compile_error: FunctionError | None = None
    """The error that the whole packages give, once the pruned ones have failed to compile."""
    is_faulty: bool = False
    """The program compiles only with its dependencies whole."""
    expires: float = math.inf
    """When to try again, if the copies could not be written."""

    def holds(self) -> bool:
        is_intact = not self.tree or stamp(self.tree.folder) == self.tree.stamp
        return is_intact and time.monotonic() < self.expires and self.files.unchanged()

    def restore(self, text: str, program: Program) -> str:
        """Name the real files in the engine's words."""
        for name, folder in program.packages:
            text = text.replace(f"{self.copies[name]}/", f"{folder.resolve()}/") if name in self.copies else text
        return text


def indexes_in(store: TreeCache) -> Path:
    return store.folder / "indexes"


def prune(program: Program, job: Callable[[], protocol.Reply], store: TreeCache) -> Pruning:
    started, pruned = time.time_ns(), job().pruned
    if pruned.indexes:
        index.keep(indexes_in(store), pruned.indexes)
    files = stamps(pruned.watch, program, started)
    if pruned.files and files.settled:
        try:
            tree = stored(store, "pruned", pruned.files)
        except FunctionError:  # With a full disk, the whole packages still give the answer.
            return Pruning(files, expires=time.monotonic() + _RETRY)
        names = {path.partition("/")[0] for path in pruned.files}
        return Pruning(files, tree, {name: tree.folder / name for name in names}, pruned.whole_size)
    return Pruning(files)


def stored(store: TreeCache, purpose: str, files: Mapping[str, bytes]) -> CachedTree:
    key = hashlib.sha256(repr((purpose, sorted(files.items()))).encode()).hexdigest()
    return store.ensure(key, lambda folder: _write(folder, files))


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text)
