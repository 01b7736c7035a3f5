"""Finds a repository's Compositions, XRDs and XRs, in the working tree and in a revision, and which of them differ."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from function.common import yamlio
from function.common.errors import FunctionError
from function.objects.header import check_object
from function.objects.kubernetes import Ref, meta, opened
from function.workspace import git
from function.workspace.definitions import steps_in
from function.workspace.documents import Found, Position
from function.workspace.folders import is_in_samples, kind_line
from function.workspace.program_files import program_folders
from function.workspace.projects.layout import Project, find_project
from function.workspace.runners import Wiring, may_be_embedded

_SUFFIXES = (".yaml", ".yml")


class RepositoryDocument(NamedTuple):
    found: Found
    file: Path
    """From the root of its checkout."""

    @property
    def is_sample(self) -> bool:
        """Whether it is there to show or to test something, and not to be applied."""
        return "status" in self.found.value or is_in_samples(self.file)


class DocumentVersions(NamedTuple):
    """One document, as the revision and the working tree have it."""

    old: RepositoryDocument | None
    new: RepositoryDocument | None

    @property
    def latest(self) -> RepositoryDocument:
        found = self.new or self.old
        assert found
        return found

    @property
    def differs(self) -> bool:
        return (self.old and self.old.found.value) != (self.new and self.new.found.value)


@dataclass
class Checkout:
    top: Path
    files: Sequence[Path]
    base: Path
    """The working folder's counterpart."""
    _projects: dict[Path, Project | None] = field(default_factory=dict)

    def path(self, file: Path) -> Path:
        """Return a file's path as messages name it."""
        return Path(os.path.relpath(self.top / file)) if self.base == Path() else self.top / file

    def wiring(self, composition: Found, shared: Wiring) -> Wiring:
        wiring = replace(shared, base=self.base, position=composition.position)
        if composition.position and any(may_be_embedded(step, wiring) for step in steps_in(composition)):
            if (folder := composition.position.path.parent) not in self._projects:
                self._projects[folder] = find_project(folder)
            return replace(wiring, project=self._projects[folder])
        return wiring

    def program_paths(self, composition: Found, shared: Wiring, replacements: Mapping[str, Path]) -> set[Path]:
        """Return what its programs are made of, from the root."""
        found = program_folders(steps_in(composition), self.wiring(composition, shared), replacements)
        return {each.relative_to(self.top) for each in found if each.is_relative_to(self.top)}


@dataclass
class GitRepository:
    old: Checkout
    new: Checkout
    folders: Sequence[Path]
    """Where to look for documents, from the root."""
    _texts: dict[Path, str] = field(default_factory=dict)
    _values: dict[str, list[yamlio.Document]] = field(default_factory=dict)

    @cached_property
    def changed(self) -> set[Path]:
        """The files that differ, or that only one side has."""
        old, new = set(self.old.files), set(self.new.files)
        same = (file for file in old & new if filecmp.cmp(self.old.top / file, self.new.top / file, shallow=False))
        return (old | new).difference(same)

    @cached_property
    def changed_paths(self) -> set[Path]:
        """The same, with the folders above them."""
        return {path for file in self.changed for path in (file, *file.parents)}

    def in_revision(self, path: Path) -> Path:
        """Return the revision's copy of a path in the working tree, if it has one."""
        real = path.resolve()
        copy = self.old.top / real.relative_to(self.new.top) if real.is_relative_to(self.new.top) else path
        return copy if copy.exists() else path

    def pairs(self, kinds: Iterable[tuple[str, str]]) -> dict[Ref, list[DocumentVersions]]:
        """Return the documents of some groups and kinds. Several files may have one of the same name."""
        wanted = set(kinds)
        old, new = defaultdict[Ref, list[RepositoryDocument]](list), defaultdict[Ref, list[RepositoryDocument]](list)
        for by_ref, checkout in ((old, self.old), (new, self.new)):
            for each in self._documents(checkout, wanted):
                by_ref[each.found.ref].append(each)
        return {ref: list(_paired(old[ref], new[ref])) for ref in old | new}

    def texts(self, checkout: Checkout) -> Iterator[tuple[Path, str]]:
        """Yield the YAML files of one side, each with its text."""
        for file in checkout.files:
            if file.suffix in _SUFFIXES and any(map(file.is_relative_to, self.folders)):
                source = (checkout if file in self.changed else self.new).top / file
                if source not in self._texts:
                    self._texts[source] = _text(source, is_changed=file in self.changed)
                yield file, self._texts[source]

    def _documents(self, checkout: Checkout, kinds: set[tuple[str, str]]) -> Iterator[RepositoryDocument]:
        has_kind, groups = kind_line(kind for _, kind in kinds), {group for group, _ in kinds}
        for file, text in self.texts(checkout) if kinds else ():
            if not has_kind.search(text) or not any(f"{group}/" in text for group in groups):
                continue
            try:
                found = list(self._parsed(text, checkout.path(file), kinds))
            except FunctionError:
                # A template is no YAML, and neither is many a test's file. An edit must not hide a document, though.
                is_edit = checkout is self.new and file in self.changed
                if is_edit and not is_in_samples(file):
                    raise
                continue
            yield from (RepositoryDocument(each, file) for each in found)

    def _parsed(self, text: str, path: Path, kinds: set[tuple[str, str]]) -> Iterator[Found]:
        if text not in self._values:
            self._values[text] = yamlio.parse(text, str(path))
        for document in self._values[text]:
            for inside, value in opened(document.value):
                if isinstance(value, dict) and Ref.of(value).group_kind in kinds and meta(value, "name"):
                    place = f"{path}: line {document.line}"
                    yield Found(place, check_object(value, place), Position(path, text, document.number, inside))


@contextmanager
def compared_with(revision: str, folders: Sequence[Path]) -> Iterator[GitRepository]:
    """With no folders, documents are looked for in the working folder."""
    top, inside = git.top_of(Path()), []
    for folder in folders or [Path()]:
        if not folder.resolve().is_relative_to(top):
            raise FunctionError(f"{folder}: it is not in the repository {top}")
        inside.append(folder.resolve().relative_to(top))
    with git.exported(top, revision) as (copy, files):
        for folder in (each for each in inside if not (top / each).exists() and not (copy / each).exists()):
            raise FunctionError(f"{folder}: neither the working tree nor {revision} has it")
        old = Checkout(copy, files, copy / Path().resolve().relative_to(top))
        try:
            yield GitRepository(old, Checkout(top, git.working_files(top), Path()), inside)
        except FunctionError as error:  # The copy is gone by the time that anyone reads this.
            raise error.reworded(str(error).replace(f"{copy}/", f"{revision}:")) from None


def _text(path: Path, *, is_changed: bool) -> str:
    try:
        return yamlio.read_text(path)
    except FunctionError:
        if is_changed and b"crossplane.io" in path.read_bytes():
            raise
        return ""


def _paired(old: list[RepositoryDocument], new: list[RepositoryDocument]) -> Iterator[DocumentVersions]:
    """Pair documents of one name by their files. Those that are left over have moved."""
    before = {each.file: each for each in old}
    moved = [each for each in new if each.file not in before]
    yield from (DocumentVersions(before.pop(each.file), each) for each in new if each.file in before)
    gone = list(before.values())
    yield from (DocumentVersions(gone.pop(0) if gone else None, each) for each in moved)
    yield from (DocumentVersions(each, None) for each in gone)
