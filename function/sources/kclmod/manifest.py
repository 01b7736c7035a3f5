"""kcl.mod, and the bare `[dependencies]` bodies of `spec.dependencies` and `--dependencies`."""

import re
from dataclasses import dataclass
from typing import Any, TypeVar

import tomli

from function.common.errors import FunctionError
from function.common.units import format_size
from function.common.wording import type_name
from function.sources.disk import MANIFEST, Disk, RealPath, naming, read_text
from function.sources.locations import (
    LocalPath,
    PackageRef,
    Part,
    git_location,
    oci_location,
    parse_oci,
    redacted,
    safely_quoted,
)

_KEYS = ("path", "git", "oci", "repo", "reg", "tag", "commit", "branch", "package", "version")
_LARGEST = 128 * 1024
_TYPE_NAMES = {str: "a string in quotes", bool: "true or false", list: "a list", dict: "a table"}
_T = TypeVar("_T", str, bool, list[Any], dict[str, Any])


@dataclass(frozen=True)
class Dependency:
    key: str
    reference: PackageRef
    shown: str = ""
    """How a message names it. An OCI dependency has none until the default registry has been filled in."""
    short_form: bool = False
    """True if its repository is under the default prefix, which is yet to be put before it."""


@dataclass(frozen=True)
class KclMod:
    profile: dict[str, Any]
    dependencies: tuple[Dependency, ...]


def import_name(key: str) -> str:
    return key.replace("-", "_")


def read_manifest(disk: Disk, folder: RealPath) -> KclMod:
    """Read a folder's kcl.mod. A folder without one has an empty one."""
    with naming(MANIFEST):
        file = disk.find(folder, MANIFEST)
        content = parse_toml(read_text(file.path)) if file else {}
        return KclMod(typed(content, "profile", dict), _dependencies(typed(content, "dependencies", dict)))


def parse_dependencies(text: str) -> tuple[Dependency, ...]:
    content = parse_toml(text)
    # People paste the table's heading too, or a whole kcl.mod.
    table = typed(content, "dependencies", dict)
    return _dependencies(table if "dependencies" in content else content)


def parse_toml(text: str) -> dict[str, Any]:
    """Read TOML 1.1 as kpm does, where an inline table may span lines. The standard library stops at 1.0."""
    if len(text) > _LARGEST:  # Dotted keys are slow to read, and this runs in the server.
        raise FunctionError(f"larger than {format_size(_LARGEST)}")
    text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        is_invisible = text[error.pos : error.pos + 1] == "\N{NO-BREAK SPACE}"
        problem = "a no-break space; type a plain one" if is_invisible else error.msg[:200]
        raise FunctionError(f"line {error.lineno}, column {error.colno}: invalid TOML: {problem}") from None
    except (RecursionError, ValueError):
        raise FunctionError("invalid TOML: a value is too deep or too long") from None


def typed(table: dict[str, Any], key: str, kind: type[_T]) -> _T:
    """Return a value of a table, or the empty one of its kind."""
    value = table.get(key)
    if value is not None and not isinstance(value, kind):
        raise FunctionError(f"{key} must be {_TYPE_NAMES[kind]}, not {type_name(value)}")
    return kind() if value is None else value


def strings(table: dict[str, Any], key: str) -> tuple[str, ...]:
    values = typed(table, key, list)
    if not all(isinstance(value, str) for value in values):
        raise FunctionError(f"{key} must be a list of strings")
    return tuple(values)


def _dependencies(table: dict[str, Any]) -> tuple[Dependency, ...]:
    dependencies = []
    for key in sorted(table):
        if not re.fullmatch(r"[\w.-]{1,200}", key):
            raise FunctionError(f"{safely_quoted(key)} is not a name for a dependency")
        with naming(f"dependency {key}"):
            dependencies.append(_dependency(key, table[key]))
    return tuple(dependencies)


def _dependency(key: str, entry: object) -> Dependency:
    if isinstance(entry, str):
        entry = {"version": entry}
    if not isinstance(entry, dict):
        raise FunctionError(f'expected a version in quotes, such as "1.31", or a table; not {type_name(entry)}')
    if entry and not entry.keys() & _KEYS:  # Or a misspelt `path` would fetch a stranger's package of that name.
        raise FunctionError("it has none of path, git, oci, repo and version")
    given = {name: typed(entry, name, str) for name in _KEYS}
    package, version = given["package"], given["version"]
    part = Part("", package or key, version) if package or version else Part()
    if given["path"]:
        return Dependency(key, PackageRef(LocalPath(given["path"]), part), redacted(given["path"]))
    if given["git"]:
        return _git_dependency(key, given, part)
    if given["oci"]:
        at, named = parse_oci(given["oci"])
        location = oci_location(at.host, at.repository, given["tag"] or at.tag, at.digest)
        return Dependency(key, PackageRef(location, part if part.package else named))
    if given["repo"]:
        return Dependency(key, PackageRef(oci_location(given["reg"], given["repo"], given["tag"]), part))
    location = oci_location("", package or key, given["tag"] or version)
    return Dependency(key, PackageRef(location, part), short_form=True)


def _git_dependency(key: str, given: dict[str, str], part: Part) -> Dependency:
    refs = [given[name] for name in ("tag", "commit", "branch") if given[name]]
    if len(refs) > 1:
        raise FunctionError("give at most one of tag, commit and branch")
    url = re.sub("^git://", "https://", given["git"])
    location = git_location(url, "".join(refs), is_branch=bool(given["branch"]))
    return Dependency(key, PackageRef(location, part), redacted(f"{url}?ref={refs[0]}" if refs else url))
