"""The blocks of a package's files, kept under a digest of their content so that a large package is split only once."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from function.engine.pruning import blocks
from function.engine.pruning.blocks import Block, UncertainError

BAKED = ".function-kcl-index"  # In the package's own folder.

_FORMAT = b"1"  # A change to how text is split needs a new one.
_WORTH_KEEPING = 256 * 2**10  # Less is split in a few milliseconds.
_MOST_KEPT = 256


@dataclass(frozen=True, eq=False)
class File:
    path: Path
    size: int
    digest: bytes
    blocks: list[Block]

    def read(self) -> bytes:
        if hashlib.sha256(text := self.path.read_bytes()).digest() != self.digest:
            raise UncertainError("its files are still changing")
        return text


class Index:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.made: dict[str, bytes] = {}
        """What is worth keeping and was not found, by name. An engine process can write nothing itself."""

    def files(self, paths: list[Path]) -> list[File]:
        """Return the files of one package."""
        texts = ((path, path.read_bytes()) for path in paths)
        files = [File(path, len(text), hashlib.sha256(text).digest(), []) for path, text in texts]
        name = hashlib.sha256(b"".join([_FORMAT, *(file.digest for file in files)])).hexdigest()
        is_large = sum(file.size for file in files) >= _WORTH_KEEPING
        if not (split := is_large and self._find(name, paths[0].parent)):
            split = [blocks.split(file.read()) for file in files]
            if is_large:
                self.made[name] = _sealed(name, json.dumps(split, separators=(",", ":")).encode())
        for file, found in zip(files, split, strict=True):
            file.blocks.extend(found)
        return files

    def _find(self, name: str, package: Path) -> list[list[Block]]:
        for path in (package / BAKED, *([self._folder / name] if self._folder else [])):
            with contextlib.suppress(OSError):
                content = path.read_bytes()
                if content == _sealed(name, body := content.partition(b"\n")[2]):
                    return [list(map(Block._make, file)) for file in json.loads(body)]
        return []


def _sealed(name: str, body: bytes) -> bytes:
    """Tie an index to its package, so that one that is outdated or damaged is never believed."""
    return b"%b\n%b" % (hashlib.sha256(name.encode() + body).hexdigest().encode(), body)


def keep(folder: Path, made: Mapping[str, bytes]) -> None:
    """Add indexes to the cache, and delete the oldest. They only save time, so a failure is no matter."""
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        for name, content in made.items():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                Path(scratch, name).write_bytes(content)
                Path(scratch, name).replace(folder / name)
        for path in sorted(folder.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
            if path.is_file():
                path.unlink()


def package_files(folder: Path) -> list[Path]:
    """Return the files that the engine takes for an imported folder, in its order."""
    names = (name for name in os.listdir(folder) if name.endswith(".k"))  # noqa: PTH208 - for thousands of files.
    return [folder / name for name in sorted(names) if not name.startswith("_") and not name.endswith("_test.k")]


def bake(folders: Iterable[Path]) -> None:
    """Write an index into every large package at or under the folders."""
    for package in (Path(place) for folder in folders for place, _, _ in os.walk(folder)):
        index = Index(None)
        with contextlib.suppress(UncertainError):
            index.files(package_files(package))
        for content in index.made.values():
            (package / BAKED).write_bytes(content)
