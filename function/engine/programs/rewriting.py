"""A program without the engine's known faults, which engine/worker/corrections/ makes and the cache holds."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from function.call.program import Program
from function.common.changes import Stamps, stamp
from function.common.errors import SourceLocation
from function.engine import protocol_pb2 as protocol
from function.engine.programs.file_cache import stamps
from function.engine.programs.pruning import CachedTree, TreeCache, stored
from function.engine.wire import GENERATED

_OWN = "__main__"
_GENERATED_NAME = re.compile(rf"{GENERATED}\w*?__")
_GENERATED_ASSERT = re.compile(rf"{GENERATED}__(?:`|attribute )")


@dataclass(eq=False)
class Rewriting:
    files: Stamps
    tree: CachedTree | None
    """The copies, if any file has changed."""
    copied: Sequence[str]
    """The dependencies that have one."""
    facts: protocol.Rewritten
    corrections: Sequence[tuple[SourceLocation, str]] | None = None
    """Its faults with the places that messages give, once they have been asked for."""

    def holds(self) -> bool:
        is_intact = not self.tree or stamp(self.tree.folder) == self.tree.stamp
        return is_intact and bool(self.facts.watch) and self.files.unchanged()

    def applied(self, program: Program) -> Program:
        """Return the program with the copies in place of its files."""
        if not self.tree:
            return program
        folder = self.tree.folder
        packages = dict(program.packages) | {name: folder / name for name in self.copied if name != _OWN}
        program = replace(program, packages=tuple(packages.items()))
        entries = tuple(folder / entry for entry in self.facts.entries)
        return replace(program, root=folder / _OWN, entries=entries) if entries else program

    def restore(self, failed: protocol.Result) -> None:
        """Put the user's files, lines and names into the engine's diagnostics."""
        if _GENERATED_ASSERT.search(failed.error) and failed.failure == failed.REFUSAL:
            failed.failure = failed.CRASH
        if self.tree:
            in_copy = rf"{re.escape(str(self.tree.folder.resolve()))}/([^\n:]+?\.k)(?::(\d+))?"
            failed.error = _GENERATED_NAME.sub("", re.sub(in_copy, self._original, failed.error))

    def _original(self, found: re.Match[str]) -> str:
        copy, line = found[1], found[2]
        if line and (origins := self.facts.origins.get(copy)):
            index = min(int(line), len(origins.lines)) - 1
            return f"{origins.files[index]}:{origins.lines[index]}"
        return self.facts.originals.get(copy, copy) + f":{line}" * bool(line)


def rewrite(program: Program, job: Callable[[], protocol.Reply], store: TreeCache) -> Rewriting:
    started, facts = time.time_ns(), job().rewritten
    files = stamps(facts.watch, program, started)
    tree = stored(store, "rewritten", facts.files) if facts.files else None
    copied = sorted({path.partition("/")[0] for path in facts.files})
    facts.ClearField("files")
    # A message keeps the memory of a field that was cleared.
    return Rewriting(files, tree, copied, protocol.Rewritten.FromString(facts.SerializeToString()))
