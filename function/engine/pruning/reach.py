"""Decides which blocks stay, and writes them out with every line where it was.

KCL's scoping is not lexical, so no attempt is made to resolve a name: a word in any code that stays keeps every
declaration of that name, in every package.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from function.engine.pruning import blocks
from function.engine.pruning.blocks import DECLARATION, IMPORT, STATEMENT, Block, UncertainError
from function.engine.pruning.index import File
from function.engine.pruning.packages import MANIFEST, OWN, Loader, Package

LEAST_SIZE = 64 * 2**10  # Of what is imported from a dependency. Less compiles as quickly as it is pruned.

_REFLECTION = re.compile(rb"\.\s*instances\s*\(")


def pruned(loader: Loader) -> dict[str, bytes]:
    """Return the files of the dependencies that can be cut down, each by its path from the dependency's name on."""
    sizes: defaultdict[str, int] = defaultdict(int)
    for package in loader.packages:
        sizes[package.dependency] += sum(file.size for file in package.files)
    copied = {name for name, size in sizes.items() if size >= LEAST_SIZE} - loader.unusual - {OWN}
    # From 0.13 on, a package is loaded only if some code names it. So code that names an active one must all stay.
    cut = [package for package in loader.packages if package.dependency in copied and not package.imports_active]
    if not cut:
        return {}
    kept = _Kept(loader.packages, cut)
    files = {f"{name}/{MANIFEST}": (loader.roots[name] / MANIFEST).read_bytes() for name in copied}
    for package in loader.packages:
        if package.dependency in copied:
            texts = kept.texts(package) if package in cut else ((file, file.read()) for file in package.files)
            for file, text in texts:
                files[f"{package.dependency}/{file.path.relative_to(loader.roots[package.dependency])}"] = text
    return files


class _Kept:
    def __init__(self, packages: list[Package], cut: list[Package]) -> None:
        self._texts: dict[File, bytes] = {}
        self._blocks: defaultdict[File, dict[Block, bytes]] = defaultdict(dict)
        self._words: defaultdict[File, set[str]] = defaultdict(set)
        declared: defaultdict[str, list[tuple[File, Block]]] = defaultdict(list)
        pending: set[str] = set()
        for package in packages:
            for file in package.files:
                if package not in cut:
                    pending |= _words(file.read())
                    continue
                for block in file.blocks:
                    if block.kind == DECLARATION:
                        declared[block.name].append((file, block))
                    elif block.kind == STATEMENT:
                        pending |= self._keep(file, block)
        while pending:
            for file, block in declared.pop(pending.pop(), ()):
                pending |= self._keep(file, block)

    def texts(self, package: Package) -> Iterator[tuple[File, bytes]]:
        for file, block in self._imports(package):
            self._keep(file, block)
        if not (files := [file for file in package.files if file in self._blocks]):
            yield package.files[0], b""  # It may still be imported.
        for file in files:
            parts, end = [], 0
            for block, text in sorted(self._blocks[file].items(), key=lambda pair: pair[0].start):
                parts += [b"\n" * self._texts[file].count(b"\n", end, block.start), text]
                end = block.end
            yield file, b"".join(parts)

    def _keep(self, file: File, block: Block) -> set[str]:
        if file not in self._texts:
            self._texts[file] = file.read()
        text = self._texts[file][block.start : block.end]
        text = self._blocks[file][block] = blocks.without_docstring(text)
        words = set() if block.kind == IMPORT else _words(text)
        self._words[file] |= words
        return words

    def _imports(self, package: Package) -> list[tuple[File, Block]]:
        """Return those that kept code may need. The type checker shares a package's imports among its files."""
        meanings: defaultdict[str, set[Package | str]] = defaultdict(set)
        names: defaultdict[File, set[str]] = defaultdict(set)
        for (file, block), meaning in package.imports.items():
            meanings[block.name].add(meaning)
            names[file].add(block.name)
        shared = {name for name in meanings if len(meanings[name]) > 1}
        shared |= {name for file in package.files for name in (self._words[file] & meanings.keys()) - names[file]}
        return [
            (file, block) for file, block in package.imports if block.name in shared or block.name in self._words[file]
        ]


def _words(text: bytes) -> set[str]:
    if _REFLECTION.search(text):
        raise UncertainError("it asks a schema for its instances")
    return blocks.words(text)
