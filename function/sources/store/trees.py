"""Trees that are made in the cache from what is at hand, with no network."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from function.call.program import INLINE_FILE
from function.common.errors import FunctionError
from function.common.wording import quoted
from function.net.transfer import too_large
from function.sources.disk import MANIFEST, RealPath
from function.sources.store.cache import Lease, PackageCache, digest_of

_LONGEST_NAME = 255
_LONGEST_PATH = 512
_DEEPEST = 64
_MOST_FILES = 10_000


def inline(store: PackageCache, source: str, files: dict[str, str]) -> Lease:
    # Without a kcl.mod of its own, the engine would resolve imports from any that it finds further up.
    return of_texts(store, {MANIFEST: "", **_checked(files), INLINE_FILE: source})


def of_texts(store: PackageCache, contents: Mapping[str, str]) -> Lease:
    if leaving := [name for name in contents if name.startswith("/") or ".." in name.split("/")]:
        raise FunctionError(f"the path {quoted(leaving[0])} leaves its folder")

    def fill(folder: Path) -> None:
        for name, text in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode(errors="replace"))

    return store.ensure(digest_of("inline", sorted(contents.items())), fill)


def local_archive(store: PackageCache, archive: Path, limit: int) -> Lease:
    from function.sources.store.archive import unpack  # Its libraries are slow to load.

    if archive.stat().st_size > limit:
        raise too_large(limit)
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return store.ensure(digest_of("file", "", digest), lambda folder: unpack(archive, folder, limit))


def with_manifest(store: PackageCache, tree: Path, root: RealPath) -> Lease:
    """Copy a tree, adding an empty kcl.mod at the root, so that the engine takes none from above the cache."""
    inner = root.path.relative_to(tree)

    def fill(folder: Path) -> None:
        shutil.copytree(tree, folder, symlinks=True, dirs_exist_ok=True)
        (folder / inner / MANIFEST).touch()

    return store.ensure(digest_of("rooted", tree.parent.name, str(inner)), fill)


def _checked(files: dict[str, str]) -> dict[str, str]:
    checked: dict[str, str] = {}
    folders: set[str] = set()
    for name, text in files.items():
        path = PurePosixPath(name)
        if problem := _problem(name, path, checked):
            raise FunctionError(f"spec.files: the path {quoted(name)} {problem}")
        checked[str(path)] = text
        folders.update(map(str, path.parents[:-1]))
        if len(checked) + len(folders) > _MOST_FILES:
            raise FunctionError(f"spec.files: more than {_MOST_FILES} files and folders")
    if clash := folders & {*checked, MANIFEST, INLINE_FILE}:
        raise FunctionError(f"spec.files: {quoted(min(clash))} is both a file and a folder")
    return checked


def _problem(name: str, path: PurePosixPath, earlier: dict[str, str]) -> str:
    if path.is_absolute() or ".." in path.parts:
        return "leaves the program's folder"
    if not path.parts or name.endswith("/") or not name.isprintable():
        return "is not a file's name"
    too_long = len(name.encode()) > _LONGEST_PATH or any(len(part.encode()) > _LONGEST_NAME for part in path.parts)
    if too_long or len(path.parts) > _DEEPEST:
        return "is too long"
    if str(path) == INLINE_FILE:
        return "is taken by spec.source"
    return "is given twice" if str(path) in earlier else ""
