"""Finds every file that the engine will load for a program."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from function.engine import protocol_pb2 as protocol
from function.engine.pruning import packages as pruning
from function.engine.pruning.blocks import STRING, UncertainError
from function.engine.worker import kcl, sandbox
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, ParsedPackage
from function.engine.worker.frontend.syntax import MAIN

_STRING_OR_COMMENT = re.compile(f"r(?:{STRING.decode()})|({STRING.decode()})|#[^\n]*+", re.DOTALL)
_REGEX_ALIAS = re.compile(r"^_regex_match = regex\.match\r?$", re.MULTILINE)  # In every file of `kcl import`.
# In text without strings: a top-level statement, a statement in a schema, a computed default, or a private attribute.
_ACTIVE = re.compile(
    r"^(?!schema |import |type |@)[^\s]|^[ \t]+(?:if |_\w*\??:|[\w.$\[\]\"]+ *[-+*/|]?=[^=])|\$\{|\.instances\b"
    r"|^schema \w+ *\[|\b(?:lambda|mixin)\b(?!\??:)|^import (?:file|template)\b"
    r"|[^=!<>]=(?!=)[^\n]*?\b(?!(?:True|False|None|Undefined)\b)[A-Za-z_]",
    re.MULTILINE,
)


class Loaded(NamedTuple):
    packages: list[ParsedPackage]
    root: str
    """Where the program's own imports start."""
    watch: set[str]
    """The paths whose change may change the packages."""
    files: list[str]
    """All that the engine loads, even if it then fails."""


def load(job: protocol.Job) -> Loaded:
    build, loader = job.build, pruning.Loader(job)
    with contextlib.suppress(UncertainError, OSError, ValueError):
        loader.load()
        files = loader.files()
        # Without Landlock, a file that only the engine found would run with no guards.
        if sandbox.has_landlock() or {*files} >= {*map(os.path.realpath, kcl.parse(build, only_files=True).files)}:
            return Loaded(_from_loader(loader), str(loader.roots[pruning.OWN]), loader.watch(), files)
    parsed = kcl.parse(build)
    return Loaded(_from_engine(parsed), parsed.root, {*parsed.watch(build), *loader.watch()}, parsed.files)


def _from_loader(loader: pruning.Loader) -> list[ParsedPackage]:
    made: dict[pruning.Package, ParsedPackage] = {}
    for found in loader.packages:  # A package comes after those that it imports.
        root, name = loader.roots[found.dependency], found.dependency or MAIN
        modules = {file: _module(file.path, f"{name}/{file.path.relative_to(root)}") for file in found.files}
        for (file, block), meaning in found.imports.items():
            modules[file].imports[block.name] = meaning if isinstance(meaning, str) else made[meaning]
        made[found] = _package(modules.values(), is_main=found is loader.packages[-1])
    return list(made.values())


def _from_engine(parsed: kcl.Parsed) -> list[ParsedPackage]:
    """Return what the engine's own loader finds. It knows links and vendored packages too, but parses everything."""
    made = {
        name: _package(
            (_module(path, _place(name, path, Path(parsed.root))) for path in (Path(it["filename"]) for it in modules)),
            is_main=name == MAIN,
        )
        for name, modules in parsed.packages.items()
    }
    for name, package in made.items():
        for module, tree in zip(package.modules, parsed.packages[name], strict=True):
            module.imports = {alias: made.get(path, path) for alias, (path, *_) in syntax.imports([tree]).items()}
    return list(made.values())


def _place(package: str, path: Path, root: Path) -> str:
    """Return where a copy of the file is found under the same import path."""
    if package == MAIN:
        return f"{MAIN}/{path.relative_to(root) if path.is_relative_to(root) else path.name}"
    parts = package.split(".")
    if (root / parts[0]).exists() or (root / f"{parts[0]}.k").exists():
        parts.insert(0, MAIN)
    is_lone_file = len(parts) > 1 and path.stem == parts[-1] and path.parent.name != parts[-1]
    return "/".join([*parts[: len(parts) - is_lone_file], path.name])


def _module(path: Path, copy: str) -> Module:
    return Module(str(path), copy, path.read_bytes().decode().removeprefix("\ufeff"))


def _package(modules: Iterable[Module], *, is_main: bool) -> ParsedPackage:
    modules = list(modules)
    return ParsedPackage(modules, is_main, not is_main and not any(_is_active(module.text) for module in modules))


def _is_active(text: str) -> bool:
    code = _STRING_OR_COMMENT.sub(_emptied, text)
    return bool(_ACTIVE.search(_REGEX_ALIAS.sub("", code)))


def _emptied(found: re.Match[str]) -> str:
    return "" if found[0].startswith("#") else ' "${"' if "${" in (found[1] or "") else ' ""'
