"""Puts the guards into a program's text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from function.engine import protocol_pb2 as protocol
from function.engine.worker import kcl, sandbox
from function.engine.worker.guards import builtins, options
from function.engine.worker.guards.paths import closed_files
from function.engine.worker.guards.plugin import PACKAGE
from function.engine.worker.guards.tree import GUARD, GuardedFile, Wrap, is_guard_call

IMPORT = f"\nimport {PACKAGE} as {GUARD}\n"
_ITEMS = re.compile(r"^[ \t]*items\b[^\n]*=|yaml_stream", re.MULTILINE)


class _File(NamedTuple):
    package: int
    path: str
    text: str


class UnguardedError(Exception):
    """The program cannot be guarded, and so must not run."""

    def __init__(self, path: str, line: int, message: str) -> None:
        super().__init__(message)
        self.path, self.line = path, line


def guarded(packages: Sequence[Mapping[str, str]], build: protocol.Build) -> dict[str, str]:
    """Given the texts of each package that a program loads, by path, return the new text of those that need guards."""
    files = [_File(number, *file) for number, texts in enumerate(packages) for file in texts.items()]
    access = build.access
    wanted = (builtins.VARIABLES if access.hidden else {}) | ({} if sandbox.has_landlock() else builtins.FILES)
    functions = builtins.Builtins((file.text for file in files), wanted)
    first = Path(build.entries[0]).resolve() if build.entries else None
    main = next((file.package for file in reversed(files) if Path(file.path) == first), None)
    has_items = any(_ITEMS.search(file.text) for file in files if file.package == main)
    reads = options.Options(access, None if has_items else main) if access.hidden and not access.own_options else None

    def may_need_guard(text: str) -> bool:
        return functions.may_be_in(text) or bool(reads and options.may_be_in(text))

    _check_overrides(build, wanted, bool(reads))
    modules = {file: GuardedFile(*file) for file in files if may_need_guard(file.text)}
    if reads:
        _follow_aliases(reads, modules, files)
    wraps = {each: [*functions.wraps(each), *(reads.wraps(each) if reads else ())] for each in modules.values()}
    if not all(module.parses for module in wraps):
        raise kcl.ParseError(1)
    changed = {module.path: _checked(module, its, functions) for module, its in wraps.items() if its}
    for _, path, text in files if changed else ():
        if (at := text.find(GUARD.lstrip("_"))) >= 0:
            raise UnguardedError(path, text.count("\n", 0, at) + 1, f"the name {GUARD} is reserved")
    return changed


def check_files(files: Iterable[str], build: protocol.Build) -> None:
    for file in closed_files(files, build.access):
        raise UnguardedError(
            "", 0, f"the program imports {file}, which is neither in its own packages nor given by --allow-read"
        )


def _check_overrides(build: protocol.Build, wanted: Iterable[tuple[str, str]], has_options: bool) -> None:
    """An override is code too, and the engine puts it in after the guards."""
    words = "|".join(member for _, member in wanted)
    for override in build.overrides:
        calls = words and re.search(rf"\.[\s\\$]*(?:{words})\b(?![./=:+\"'-])", override)
        if calls or (has_options and options.may_be_in(override)):
            raise UnguardedError("", 0, "config.overrides cannot read variables or files; do that in the program")


def _follow_aliases(reads: options.Options, modules: dict[_File, GuardedFile], files: list[_File]) -> None:
    """Find the variables that may hold `option("env")`, and add the modules that may name one."""
    known = -1
    while known < (known := len(reads.aliases)):
        naming = (file for file in files if file not in modules and reads.may_name_alias(file.package, file.text))
        modules |= {file: GuardedFile(*file) for file in naming}
        for module in modules.values():
            reads.learn_aliases(module)


def _checked(module: GuardedFile, wraps: list[Wrap], functions: builtins.Builtins) -> str:
    """Return the guarded text, having parsed it again to see that every guard is where it belongs."""
    after = GuardedFile(module.package, module.path, module.wrapped(wraps) + IMPORT)
    is_whole = after.parses and sum(map(is_guard_call, after.nodes)) == len(wraps)
    if not is_whole or any(functions.wraps(after)) or after.text.count("\n") != (module.text + IMPORT).count("\n"):
        raise UnguardedError(
            module.path,
            min(wrap.node.line for wrap in wraps),
            "this file reads a variable or a file in a way that cannot be checked against --allow-env and "
            "--allow-read; do it in a plain call, outside any string",
        )
    return after.text
