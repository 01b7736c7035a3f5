"""Reads a git repository: the files of its working tree, and a copy of another revision. It writes nothing there."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from function.common.errors import FunctionError
from function.common.wording import quoted

_SUBMODULE = "160000"
# Without these, git may refresh its index, or fetch what a partial clone lacks.
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
_SETTINGS = ("core.splitIndex=false", "core.sparseCheckout=false", "core.fsmonitor=false")


def top_of(folder: Path) -> Path:
    """Return the root of the checkout that a folder is in."""
    return Path(_git(folder, "rev-parse", "--show-toplevel").rstrip("\n")).resolve()


def working_files(top: Path) -> list[Path]:
    """Return the files that are tracked or could be, from the root."""
    names = _git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return sorted(Path(name) for name in set(names) if name and (top / name).is_file())


def text_at_revision(revision: str, file: Path) -> str | None:
    """Return what a revision has at a path from the working folder."""
    commit = _commit(Path(), revision)
    try:
        return _git(Path(), "cat-file", "blob", f"{commit}:./{file.as_posix()}")
    except FunctionError:
        return None


def differs(revision: str, paths: Sequence[Path]) -> bool:
    """Return whether anything at some paths is not as in a revision. Those outside the checkout do not count."""
    top = top_of(Path())
    inside = [f":(literal){each.resolve()}" for each in paths if each.resolve().is_relative_to(top)]
    return bool(inside) and bool(
        # `git diff` would refresh the index. A patch is empty for a file that was only touched.
        _git(top, "diff-index", "--patch", _commit(top, revision), "--", *inside)
        or _git(top, "ls-files", "--others", "--exclude-standard", "--", *inside)
    )


def base_of(target: str, head: str) -> str:
    """Return what to compare with, where the commit `head` is to be merged into the commit `target`."""
    header = _git(Path(), "cat-file", "commit", "HEAD").partition("\n\n")[0]
    parents = [line.split()[1] for line in header.splitlines() if line.startswith("parent ")]
    # CI checks out a trial merge, whose first parent may be newer than the target that the event names.
    is_merge = parents[1:] == [head]
    try:
        return _commit(Path(), parents[0]) if is_merge else _git(Path(), "merge-base", "--", target, "HEAD").strip()
    except FunctionError:
        depth = 2 if is_merge else 0
        raise FunctionError(f"the clone lacks the pull request's base; check out with `fetch-depth: {depth}`") from None


@contextmanager
def exported(top: Path, revision: str) -> Iterator[tuple[Path, list[Path]]]:
    """Yield a temporary copy of a revision, and its files. A submodule is a link to the working tree's."""
    commit = _commit(top, revision)
    with TemporaryDirectory(prefix="function-kcl-") as scratch:
        copy, index = Path(scratch).resolve() / "revision", str(Path(scratch, "index"))
        copy.mkdir()
        _git(top, "read-tree", commit, GIT_INDEX_FILE=index)
        _git(top, "checkout-index", "--all", f"--prefix={copy}/", GIT_INDEX_FILE=index)
        files = []
        for entry in filter(None, _git(top, "ls-files", "-z", "--stage", GIT_INDEX_FILE=index).split("\0")):
            name = entry.partition("\t")[2]
            if entry.startswith(_SUBMODULE):
                (copy / name).rmdir()
                (copy / name).symlink_to(top / name)
            elif (copy / name).is_file():
                files.append(Path(name))
        yield copy, files


def _commit(top: Path, revision: str) -> str:
    try:
        return _git(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
    except FunctionError:
        is_shallow = _git(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    advice = ""
    if revision.startswith("origin/") and (branch := revision.removeprefix("origin/")) and not {"~", "^"} & set(branch):
        advice = f"; fetch it with `git fetch{' --depth=1' * is_shallow} origin {branch}:refs/remotes/{revision}`"
    elif is_shallow:
        advice = "; fetch the rest with `git fetch --unshallow`"
    raise FunctionError(
        f"the {'shallow clone' if is_shallow else 'repository'} has no revision {quoted(revision)}{advice}"
    )


def _git(folder: Path, *arguments: str, **environment: str) -> str:
    settings = [part for setting in _SETTINGS for part in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", *settings, *arguments],
            cwd=folder,
            env=os.environ | _READ_ONLY | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise FunctionError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        reason = next(iter(done.stderr.decode(errors="replace").splitlines()), "it failed")
        raise FunctionError(f"git {arguments[0]}: {reason.removeprefix('fatal: ')}")
    return os.fsdecode(done.stdout)
