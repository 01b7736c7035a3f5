"""Git repositories as sources.

Nothing is checked out. One commit is fetched into a bare repository and exported as a tar, so no hook or filter runs
and the files pass the same checks as any archive's.
"""

import functools
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from function.common.errors import FunctionError
from function.common.log import logger
from function.common.wording import quoted
from function.net.transfer import Outage, Refusal
from function.sources.disk import MANIFEST, naming
from function.sources.kclmod.monorepo import needed_folders
from function.sources.locations import Git, Part, git_location, redacted
from function.sources.remote.fetch import Fetch, RemoteTree
from function.sources.remote.git_process import CommandFailed, GitProcess, git_process
from function.sources.store.archive import Unpacker, unpack
from function.sources.store.cache import digest_of, on_disk

_COMMIT = re.compile("[0-9a-f]{4,40}")
_LINK, _SUBMODULE = "120000", "160000"
_DEEPEST_SUBMODULE = 8


@dataclass(frozen=True)
class _Commit:
    origin: Git
    repository: Path
    id: str
    files: dict[str, tuple[str, str]]
    """The mode and the object of every path."""
    size: int
    """What its files take on disk, without those of submodules."""


def look_up(location: Git, part: Part, fetch: Fetch, requester: str) -> RemoteTree | None:
    """Return the tree of the commit that a reference points at, or None if that is the known one.

    `requester` stands for the reference and the credentials. A public repository may have a private submodule.
    """
    with git_process(location, fetch) as git:
        commit = _resolve(git, location)
    if commit == fetch.known:
        return None
    return RemoteTree(
        commit, digest_of("git", requester, commit), functools.partial(_fill, location, part, commit, fetch)
    )


def _resolve(git: GitProcess, location: Git) -> str:
    ref = location.ref or "HEAD"
    tag, branch = [f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}"], [f"refs/heads/{ref}"]
    names = [*(branch + tag if location.is_branch else tag + branch), f"{ref}^{{}}", ref]
    output = git.run(git.fetch.scratch / "none", "ls-remote", "--", _url(location), limit=git.fetch.silence)
    commits: dict[str, str] = {name: id for id, name in re.findall(r"^([0-9a-f]+)\t(.*)$", _text(output), re.MULTILINE)}
    if not commits:  # git takes a web page for a repository with no branches.
        raise Outage("the repository is empty, or the server did not answer as git does")
    if found := next((commits[name] for name in names if name in commits), None):
        return found
    if _COMMIT.fullmatch(ref.lower()):
        return ref.lower()
    raise Refusal(f"the branch or tag {quoted(ref)} was not found" if location.ref else "there is no default branch")


def _fill(location: Git, part: Part, id: str, fetch: Fetch, folder: Path) -> None:
    with git_process(location, fetch) as git:
        commit = _fetch(git, location, id)
        paths = _needed_paths(git, commit, part)
        # A source's entries and `file.read` may reach any file of its repository. Only a source has a subdir.
        if paths and part.subdir and commit.size <= fetch.settings.max_package_size:
            try:
                _unpack(git, commit, [], folder)
                return
            except Outage:
                raise
            except FunctionError as error:  # A bad link or submodule elsewhere need not be this package's problem.
                logger().warning("Unpacking only the package", source=redacted(location.url), reason=str(error))
                shutil.rmtree(folder)
                folder.mkdir()
        _unpack(git, commit, paths, folder)


def _unpack(git: GitProcess, commit: _Commit, paths: list[str], folder: Path) -> None:
    """Unpack those paths of the commit, or all of it if there are none."""
    unpacker = Unpacker(folder, git.fetch.settings.max_package_size, git.fetch.check)
    if paths:
        unpacker.add(_export(git, commit, paths))
    else:
        _add_whole(git, commit, unpacker, [])
    unpacker.finish()


def _fetch(git: GitProcess, location: Git, id: str) -> _Commit:
    repository = Path(tempfile.mkdtemp(dir=git.fetch.scratch))
    git.run(repository, "init", "--quiet", "--bare", "--template=")
    (repository / "info").mkdir()
    (repository / "info/attributes").write_text("* -export-ignore -export-subst -filter\n")
    fetching = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]
    try:
        git.run(repository, *fetching, "--depth=1", "--", _url(location), id)
    except CommandFailed:  # An abbreviated commit, or a server that gives out only whole branches.
        git.run(repository, *fetching, "--", _url(location), "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    try:
        listing = _text(git.run(repository, "ls-tree", "-r", "-l", "-z", f"{id}^{{commit}}"))
    except CommandFailed:
        raise FunctionError(f"the branch, tag or commit {id} was not found") from None
    entries = re.findall(r"([0-9]+) \w+ (\w+) +(\S+)\t([^\0]*)\0", listing)
    files = {path: (mode, object) for mode, object, _, path in entries}
    total = sum(on_disk(int(size)) for _, _, size, _ in entries if size.isdigit())
    return _Commit(location, repository, id, files, total)


def _needed_paths(git: GitProcess, commit: _Commit, part: Part) -> list[str]:
    """Return the paths that are enough for one package of a monorepo, or none if it takes the whole repository.

    kcl-lang/modules holds hundreds of megabytes, and most of its packages are a few kilobytes.
    """
    manifests = [path for path in commit.files if PurePosixPath(path).name == MANIFEST]
    leading_elsewhere = {path for path, (mode, _) in commit.files.items() if mode in (_LINK, _SUBMODULE)}
    has_submodules = any(mode == _SUBMODULE for mode, _ in commit.files.values())
    if part == Part() or leading_elsewhere.intersection(manifests) or (part.package and has_submodules):
        return []
    all_manifests = [f":(glob)**/{MANIFEST}"] if manifests else []
    skeleton = git.fetch.scratch / "skeleton"
    skeleton.mkdir()
    if manifests:
        unpack(_export(git, commit, all_manifests), skeleton, git.fetch.settings.max_package_size, git.fetch.check)
    folders = needed_folders(skeleton, part)
    shutil.rmtree(skeleton)
    if "." in folders or any(_overlap(folder, path) for folder in folders for path in leading_elsewhere):
        return []
    present = [folder for folder in sorted(folders) if any(_within(path, folder) for path in commit.files)]
    return [*all_manifests, *(f":(literal){folder}" for folder in present)]


def _add_whole(git: GitProcess, commit: _Commit, unpacker: Unpacker, above: list[str]) -> None:
    unpacker.add(_export(git, commit, []), "/".join(above))
    for path, url in _submodules(git, commit).items():
        with naming(f"submodule {quoted(path)}"):
            if len(above) == _DEEPEST_SUBMODULE:
                raise FunctionError(f"submodules are nested more than {_DEEPEST_SUBMODULE} deep")
            child = git_location(_join(commit.origin.url, url))
            if child.is_local and not commit.origin.is_local:
                raise FunctionError("it names a repository on this machine")
            if child.is_local:
                git.fetch.closed.check_repository(child.url)
            _add_whole(git, _fetch(git, child, commit.files[path][1]), unpacker, [*above, path])


def _submodules(git: GitProcess, commit: _Commit) -> dict[str, str]:
    """Return the URL of each submodule, by its path."""
    paths = {path for path, (mode, _) in commit.files.items() if mode == _SUBMODULE}
    if not paths or ".gitmodules" not in commit.files:
        return {}
    listing = git.run(commit.repository, "config", "--no-includes", "-z", "-l", f"--blob={commit.id}:.gitmodules")
    values = dict(entry.partition("\n")[::2] for entry in _text(listing).split("\0"))
    return {
        path: values.get(f"{key.removesuffix('.path')}.url", "")
        for key, path in values.items()
        if key.endswith(".path") and path in paths
    }


def _join(base: str, url: str) -> str:
    """Return a submodule's whole URL. A relative one starts from the repository, as if that were a folder."""
    if not url.startswith(("./", "../")):
        return url
    base, url = base.rstrip("/") + "/", url.removeprefix("./")
    while url.startswith("../"):
        base, url = re.sub(r"[^/:]+/$", "", base), url.removeprefix("../")
    return base + url


def _export(git: GitProcess, commit: _Commit, paths: list[str]) -> Path:
    return git.run(commit.repository, "archive", "--format=tar", commit.id, "--", *paths)


def _url(location: Git) -> str:
    return Path(location.url).absolute().as_uri() if location.is_local else location.url


def _text(output: Path) -> str:
    return os.fsdecode(output.read_bytes())


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _overlap(one: str, other: str) -> bool:
    return _within(one, other) or _within(other, one)
