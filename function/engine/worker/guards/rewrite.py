"""Puts the guards into a program's text."""

import contextlib
import re
from collections.abc import Collection

from function.engine import protocol_pb2 as protocol
from function.engine.worker import kcl, sandbox
from function.engine.worker.frontend.loading import Loaded
from function.engine.worker.frontend.modules import Module, ParsedPackage, RefusedError
from function.engine.worker.frontend.printing import printed
from function.engine.worker.guards import builtins, options
from function.engine.worker.guards.paths import closed_files
from function.engine.worker.guards.plugin import PACKAGE
from function.engine.worker.guards.tree import GUARD, GuardedFile, Wrap, is_guard_call

_IMPORT = f"\nimport {PACKAGE} as {GUARD}\n"
_ITEMS = re.compile(r"^[ \t]*items\b[^\n]*=|yaml_stream", re.MULTILINE)


def guard(loaded: Loaded, build: protocol.Build) -> protocol.Guarding:
    """Replace each module that needs guards by one that has them."""
    for file in closed_files(loaded.files, build.access):
        raise RefusedError(
            None, 0, f"the program imports {file}, which is neither in its own packages nor given by --allow-read"
        )
    files = [GuardedFile(package, module) for package in loaded.packages for module in package.modules]
    if not (texts := _guarded_texts(loaded.packages, files, build)):
        return protocol.NOT_NEEDED if files else protocol.UNGUARDED
    for module in (file.module for file in files):
        if (at := module.text.find(GUARD.lstrip("_"))) >= 0:
            raise RefusedError(module, module.text.count("\n", 0, at) + 1, f"the name {GUARD} is reserved")
    for package in loaded.packages:
        package.modules = [_guarded(each, texts[each.path]) if each.path in texts else each for each in package.modules]
    return protocol.GUARDED


def _guarded(module: Module, text: str) -> Module:
    guarded = Module(module.path, module.copy, text, module.imports | {GUARD: PACKAGE})
    guarded.insert(0, "", 1)  # A module with an edit is copied.
    return guarded


def _guarded_texts(packages: list[ParsedPackage], files: list[GuardedFile], build: protocol.Build) -> dict[str, str]:
    """Return the new text of those that need guards, by path."""
    access = build.access
    wanted = (builtins.VARIABLES if access.hidden else {}) | ({} if sandbox.has_landlock() else builtins.FILES)
    functions = builtins.Builtins((file.module.text for file in files), wanted)
    has_items = any(_ITEMS.search(file.module.text) for file in files if file.package.is_main)
    hides_options = bool(access.hidden) and not access.own_options
    reads = options.Options(access, packages, has_items=has_items) if hides_options else None
    _check_overrides(build, wanted, hides_options)
    examined = [file for file in files if functions.may_be_in(file.module.text) or (reads and options.may_use(file))]
    if reads:
        _follow_aliases(reads, examined, files)
    wraps = {file: [*functions.wraps(file), *(reads.wraps(file) if reads else ())] for file in examined}
    return {file.module.path: _wrapped(file, its, functions) for file, its in wraps.items() if its}


def _check_overrides(build: protocol.Build, wanted: Collection[tuple[str, str]], has_options: bool) -> None:
    """Refuse an override that needs a guard. It is code too, and the engine puts it in after the guards."""
    for override in build.overrides:
        calls = wanted and re.search(builtins.any_member(wanted) + r"(?![./=:+\"'-])", override)
        if calls or (has_options and options.may_be_in(override)):
            raise RefusedError(None, 0, "config.overrides cannot read variables or files; do that in the program")


def _follow_aliases(reads: options.Options, examined: list[GuardedFile], files: list[GuardedFile]) -> None:
    """Find the variables that may hold `option("env")`, and add the files that may name one to those examined."""
    known = -1
    while known < (known := len(reads.aliases)):
        examined += [file for file in files if file not in examined and reads.may_name_alias(file)]
        for file in examined:
            reads.learn_aliases(file)


def _wrapped(file: GuardedFile, wraps: list[Wrap], functions: builtins.Builtins) -> str:
    """Return the guarded text, having parsed it again to see that every guard is where it belongs."""
    module, outermost_first = file.module, sorted(wraps, key=lambda wrap: (wrap.node.start, -wrap.node.end))
    for node, _, after in reversed(outermost_first):
        module.insert(node.end, after, node.line)
    for node, before, _ in outermost_first:
        module.insert(node.start, before, node.line)
    text = printed(module)[0] + _IMPORT
    guarded = GuardedFile(file.package, Module(module.path, module.copy, text))
    with contextlib.suppress(kcl.ParseError):
        is_whole = sum(map(is_guard_call, guarded.nodes)) == len(wraps) and not any(functions.wraps(guarded))
        if is_whole and text.count("\n") == (module.text + _IMPORT).count("\n"):
            return text
    raise RefusedError(
        module,
        min(wrap.node.line for wrap in wraps),
        "this file reads a variable or a file in a way that cannot be checked against --allow-env and "
        "--allow-read; do it in a plain call, outside any string",
    )
