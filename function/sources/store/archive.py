"""Unpacks archives that strangers made.

Files are written first and links last, so nothing is ever written through a link, and every link is then followed to
see that it stays inside.
"""

import bz2
import errno
import gzip
import io
import lzma
import os
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import zstandard

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.net.transfer import too_large
from function.sources.store.cache import BLOCK, on_disk

_CHUNK = 256 * 1024
_DEEPEST = 64
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True),
}
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError),
    *(EOFError, ValueError, KeyError, RuntimeError, OverflowError),
)
_NAME_ERRORS = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EILSEQ)


class Damaged(FunctionError):
    """The file is not a whole archive."""


def unpack(archive: Path, folder: Path, limit: int, check: Callable[[], None] = lambda: None) -> None:
    unpacker = Unpacker(folder, limit, check)
    unpacker.add(archive)
    unpacker.finish()


def extract(archive: Path, name: str, folder: Path, limit: int, check: Callable[[], None]) -> bool:
    """Unpack one file, and return whether it was there. The rest may be anything, as in a container's image."""
    Unpacker(folder, limit, check, only=name).add(archive)
    return (folder / name).is_file()


class Unpacker:
    """Fills an empty folder from one archive or several. `check` raises when time is up."""

    def __init__(self, folder: Path, limit: int, check: Callable[[], None], only: str = "") -> None:
        self._folder = folder
        self._only = only
        self._limit = limit
        self._check = check
        self._size = 0
        self._links: dict[Path, str] = {}

    def add(self, archive: Path, below: str = "") -> None:
        """Unpack an archive. Its first bytes tell its kind, since names and media types are often wrong."""
        with archive.open("rb") as file, _failures("the archive"):
            magic = file.read(8)
            file.seek(0)
            decompress = next((opener for start, opener in _DECOMPRESSORS.items() if magic.startswith(start)), None)
            if magic.startswith(b"PK\x03\x04"):
                self._add_zip(file, below)
            elif decompress:
                with tempfile.TemporaryFile(dir=self._folder.parent) as plain:
                    self._copy(decompress(file), plain, self._limit)
                    plain.seek(0)
                    self._add_tar(plain, below)
            else:
                self._add_tar(file, below)

    def finish(self) -> None:
        for link, target in self._links.items():
            with _failures(self._shown(link)):
                link.symlink_to(target)
        dangling = []
        for link, target in self._links.items():
            self._check()
            with _failures(self._shown(link)):
                try:
                    real = Path(os.path.realpath(link, strict=True))
                except FileNotFoundError:
                    real = link.resolve()
                    dangling.append(link)
            if target.startswith("/") or not real.is_relative_to(self._folder):
                raise FunctionError(f"the link {self._shown(link)} leaves the package's own tree")
        for link in dangling:
            link.unlink()

    def _add_tar(self, file: IO[bytes], below: str) -> None:
        with tarfile.open(fileobj=_SmallReads(file), mode="r:") as tar:
            for member in tar:
                path = self._path(below, member.name)
                with _failures(quoted(member.name)):
                    if path and member.isdir():
                        path.mkdir(exist_ok=True)
                    elif path and member.issym():
                        self._links[path] = member.linkname
                    elif path:
                        self._write(path, self._content(tar, member, below))
            file.seek(tar.offset)
            if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile takes a cut for the end.
                raise EOFError

    def _content(self, tar: tarfile.TarFile, member: tarfile.TarInfo, below: str) -> IO[bytes]:
        if member.islnk() and (original := self._path(below, member.linkname)) and original.is_file():
            return original.open("rb")
        if member.isfile() and (content := tar.extractfile(member)):
            return content
        raise FunctionError(f"{quoted(member.name)} is not a file, a folder or a link to one")

    def _add_zip(self, file: IO[bytes], below: str) -> None:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                path = self._path(below, member.filename.replace("\\", "/"))
                with _failures(quoted(member.filename)):
                    if path and member.filename.endswith(("/", "\\")):
                        path.mkdir(exist_ok=True)
                    elif path and stat.S_ISLNK(member.external_attr >> 16):
                        self._links[path] = os.fsdecode(archive.open(member).read(BLOCK))
                    elif path:
                        self._write(path, archive.open(member))

    def _path(self, below: str, name: str) -> Path | None:
        """Return where a member goes, with the folders above it made. None is for one to skip."""
        self._check()
        relative = PurePosixPath(below, name)
        if self._only:
            return self._folder / self._only if str(relative).lstrip("/") == self._only else None
        if relative.is_absolute() or ".." in relative.parts:
            raise FunctionError(f"the file {quoted(name)} leaves the package's own tree")
        if len(relative.parts) > _DEEPEST:
            raise FunctionError(f"the file {quoted(name)} is more than {_DEEPEST} folders deep")
        self._size += BLOCK
        path = self._folder / relative
        # macOS adds a binary ._main.k beside main.k, which would be compiled.
        skipped = not relative.parts or relative.name.startswith("._") or relative.parts[0] == "__MACOSX"
        with _failures(quoted(name)):
            if not skipped and not path.parent.is_dir():
                self._size += BLOCK * len(relative.parent.parts)
                path.parent.mkdir(parents=True)
        if self._size > self._limit:
            raise too_large(self._limit)
        return None if skipped else path

    def _write(self, path: Path, content: IO[bytes]) -> None:
        with content, path.open("wb") as file:
            self._size += on_disk(self._copy(content, file, self._limit - self._size + BLOCK)) - BLOCK

    def _copy(self, source: IO[bytes], target: IO[bytes], room: int) -> int:
        while chunk := source.read(_CHUNK):
            self._check()
            if target.tell() + len(chunk) > room:
                raise too_large(self._limit)
            target.write(chunk)
        return target.tell()

    def _shown(self, path: Path) -> str:
        return quoted(str(path.relative_to(self._folder)))


class _SmallReads(io.RawIOBase):
    """A file that refuses large reads, since tarfile reads an extended header whole, whatever size it claims."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        if not 0 <= size <= 2 * _CHUNK:
            raise ValueError
        return self._file.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)


@contextmanager
def _failures(subject: str) -> Iterator[None]:
    """Tell a bad archive from a bad disk, whose errors pass through."""
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        number = getattr(error, "errno", None)
        if number in _NAME_ERRORS:
            raise FunctionError(f"cannot unpack {subject}: {os.strerror(number)}") from None
        if number not in (None, errno.EINVAL):
            raise
        raise Damaged("not a tar or zip archive, or one that is damaged or cut off") from None
