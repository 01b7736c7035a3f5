"""Reads what `-f` names."""

import sys
from collections.abc import Sequence
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.units import format_size
from function.objects.values import Object
from function.workspace.documents import parse_objects, read_objects

STDIN = "-"
_STDIN_NAME = "standard input"
_SUFFIXES = (".yaml", ".yml", ".json")


def read_manifests(paths: Sequence[str], *, recursive: bool) -> list[tuple[str, Object]]:
    """Return the objects, each with its place for messages."""
    found = []
    for path in dict.fromkeys(paths):
        # A generator that failed, or a wrong folder, must not read as "the owner wants nothing".
        if not (objects := _read(path, recursive)):
            hint = "; pass -R to read its subfolders" if Path(path).is_dir() and not recursive else ""
            raise FunctionError(f"{_STDIN_NAME if path == STDIN else path}: holds no objects{hint}")
        found += objects
    return found


def _read(path: str, recursive: bool) -> list[tuple[str, Object]]:
    if path == STDIN:
        if len(data := sys.stdin.buffer.read(yamlio.MAX_FILE_SIZE + 1)) > yamlio.MAX_FILE_SIZE:
            raise FunctionError(f"{_STDIN_NAME}: larger than {format_size(yamlio.MAX_FILE_SIZE)}")
        return [found[:2] for found in parse_objects(yamlio.decode(data, _STDIN_NAME), _STDIN_NAME)]
    files = _files_in(Path(path), recursive) if Path(path).is_dir() else [Path(path)]
    return [found[:2] for file in files for found in read_objects(file)]


def _files_in(folder: Path, recursive: bool) -> list[Path]:
    """Unlike a glob, this fails on a folder that it cannot read, whose objects would otherwise be pruned."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
        files = [entry for entry in entries if entry.suffix.lower() in _SUFFIXES and not entry.is_dir()]
        subfolders = [entry for entry in entries if recursive and entry.is_dir() and not _leads_back(entry)]
    except OSError as error:
        raise FunctionError(f"{folder}: cannot read it: {error.strerror}") from None
    return files + [file for subfolder in subfolders for file in _files_in(subfolder, recursive)]


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.samefile(parent) for parent in folder.absolute().parents)
