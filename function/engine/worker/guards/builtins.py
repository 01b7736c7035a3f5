"""Guards the built-in functions that read a variable or reach a file."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from function.engine.worker.guards.tree import GUARD, GuardedFile, PlacedNode, Wrap, is_guard_call


class Guarded(NamedTuple):
    check: str
    """The plugin's function that the first argument goes through."""
    parameter: str


def _each(module: str, members: str, check: str, parameter: str) -> dict[tuple[str, str], Guarded]:
    return {(module, member): Guarded(check, parameter) for member in members.split()}


VARIABLES = _each("file", "read_env", "variable", "key")
# As under Landlock, `file.exists`, `file.size` and `file.abs` work on any path.
FILES = {
    **_each("file", "read readbase64", "read", "filepath"),
    **_each("crypto", "filesha256 filesha512 fileblake3", "read", "filepath"),
    **_each("file", "glob", "glob", "pattern"),
    **_each("file", "write append delete", "write", "filepath"),
    **_each("file", "mkdir", "write", "directory"),
    **_each("file", "cp mv", "write", "src"),
    **_each("json", "dump_to_file", "write", "data"),
    **_each("yaml", "dump_to_file dump_all_to_file", "write", "data"),
}
_GAP = r"[\s\\]"
_IMPORT = re.compile(rf"\bimport{_GAP}[\s\\.]*(file|crypto|json|yaml)\b(?:{_GAP}+as{_GAP}+\$?([^\s\\#;]+))?")


class Builtins:
    def __init__(self, texts: Iterable[str], guarded: dict[tuple[str, str], Guarded]) -> None:
        """An import in one file also holds in others, so each name for a module counts in the whole program."""
        imports = {found for text in texts for found in _IMPORT.findall(text)} if guarded else set()
        self._guarded = {
            (alias or module, member): guard
            for module, alias in imports
            for (its_module, member), guard in guarded.items()
            if its_module == module
        }
        self._mention = re.compile(any_member(self._guarded))

    def may_be_in(self, text: str) -> bool:
        return bool(self._guarded and self._mention.search(text))

    def wraps(self, file: GuardedFile) -> Iterator[Wrap]:
        """Yield one for each use that is not guarded yet."""
        for node in file.references():
            if not (guard := self._guarded.get(tuple(node.names[:2]))):  # type: ignore[arg-type]
                continue
            if guard.check == "write":
                if not _follows_guard(node.call or node):
                    yield Wrap(node.call or node, f"({GUARD}.write() or ")
            elif node.call:
                unguarded = (each for each in node.call.arguments(guard.parameter) if not is_guard_call(each))
                yield from (Wrap(each, f"{GUARD}.{guard.check}(") for each in unguarded)
            else:  # The function is used as a value.
                name = guard.parameter
                yield Wrap(node, f"(lambda {name} {{ ", f"({GUARD}.{guard.check}({name})) }})")


def any_member(functions: Iterable[tuple[str, str]]) -> str:
    """Return a pattern for the dot and the name of any of them."""
    return rf"\.[\s\\$]*(?:{'|'.join(member for _, member in functions)})\b"


def _follows_guard(node: PlacedNode) -> bool:
    return bool(node.role == "right" and node.parent and is_guard_call(node.parent["left"]))
