"""The files of a call's program, since the replay's machine may lack them, and a tag may have moved."""

import os
import re
from contextlib import suppress
from pathlib import Path

from function.call.credentials import without_url_logins
from function.call.program import Program
from function.objects.values import Object
from function.sources.locations import redacted

_PROGRAM_BYTES = 2**20  # For all of its files. A package that does not fit is fetched again by the replay.
_MOST_ENTRIES = 5000  # To look at in one package's folder.
_MANIFESTS = ("kcl.mod", "kcl.mod.lock", "kcl.yaml")


def recorded_program(program: Program) -> Object:
    found: Object = {"packages": {}}
    room = _PROGRAM_BYTES
    if not program.is_inline and program.source and (files := _files(program.root, room)):
        found |= {"source": os.path.relpath(program.source, program.root), "files": files}
        room -= sum(map(len, files.values()))
    editable = program.editable()  # These cannot be fetched, so they come first.
    for name, folder in sorted(program.packages, key=lambda package: package[1] not in editable):
        if files := _files(folder, room):
            found["packages"][name] = files
            room -= sum(map(len, files.values()))
    return found


def without_url_secrets(text: str) -> str:
    """Remove the logins from URLs, and mask their queries, which may hold a token too."""
    return re.sub(r"""\?[^\s"']+""", lambda query: redacted(query[0]), without_url_logins(text))


def _files(folder: Path, room: int) -> dict[str, str]:
    """Return KCL's own files and the text files that they name, or nothing if those do not fit."""
    paths: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "vendor"]
        paths += (Path(parent, name) for name in names if not name.startswith(".") and not name.endswith("_test.k"))
        if len(paths) + len(folders) > _MOST_ENTRIES:
            return {}
    # A link out of the package could lead to a secret, which the program itself cannot read.
    paths = sorted(path for path in paths if path.is_file() and path.resolve().is_relative_to(folder.resolve()))
    own = [path for path in paths if path.suffix == ".k" or path.name in _MANIFESTS]
    if sum(path.stat().st_size for path in own) > room:
        return {}
    texts = _texts(own)
    code = "\n".join(texts.values())
    named = [path for path in paths if path not in texts and path.name in code]
    if sum(path.stat().st_size for path in (*own, *named)) > room:
        return {}
    texts |= {path: without_url_secrets(text) for path, text in texts.items() if path.name in _MANIFESTS}
    return {str(path.relative_to(folder)): text for path, text in (texts | _texts(named)).items()}


def _texts(paths: list[Path]) -> dict[Path, str]:
    texts = {}
    for path in paths:
        with suppress(UnicodeDecodeError):
            texts[path] = path.read_bytes().decode()
    return texts
