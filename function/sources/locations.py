"""Source strings: what they point at, and how to name them in a message without their secrets."""

import base64
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import SplitResult, unquote, urlsplit

from function.common.errors import FunctionError
from function.common.wording import quoted
from function.net.transfer import Login
from function.oci.names import DIGEST

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst", ".tzst", ".zip")
SHORTHAND_HOSTS = ("github.com", "gitlab.com", "bitbucket.org")

# function-kcl's prefixes, on the untrimmed text. Anything else is a program.
_PREFIXES = ("oci://", "/", ".", "http://", "https://", "git::", "github.com", "gitlab.com/", "bitbucket.org/")
# No program starts with a word and `::`, `://` or `@`, or is nothing but an address on one of the shorthand hosts.
_ALMOST_A_LOCATION = re.compile(
    r"""[\s\ufeff]*(\w[\w.+-]*(::|://|(:[^\s"'#;]*)?@)|(github\.com|gitlab\.com|bitbucket\.org)/\S*\s*\Z)"""
)
_LONGEST = 16 * 1024  # Room for an ssh key.
_DEEPEST_GROUP = 20  # GitLab's limit.
_HOST = re.compile(r"(\w[\w.-]*|\[[0-9a-f:.]+\])(:[0-9]{1,5})?", re.ASCII | re.IGNORECASE)
_REPOSITORY = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_SCP = re.compile(r"\w[\w.-]*@\w[\w.-]*:[^-:].*", re.ASCII)
_BAD_REF = re.compile(r"^[-+/]|\.\.|@\{|[\x00-\x20\x7f~^:?*\[\\]")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# The first choice is a password that may have a / or ? in it that should have been escaped, or no scheme before it.
_USERINFO = re.compile(
    r"(?:(?<=://)|(?<=git::))[^/:@\[]*:(?!//|[0-9]+(?:[/?]|$)).*@|(?<=://)[^/?#]*@|^\w[\w.+-]*:(?!:|//).*@"
)
_IN_QUOTES = re.compile(r"""(?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')""")
_HARMLESS_PARAMETER = re.compile(r"(ref|tag|digest|mod|depth|archive|filename)=.*|checksum=(\w+:)?[0-9a-fA-F]+")


@dataclass(frozen=True)
class LocalPath:
    path: str


@dataclass(frozen=True)
class Oci:
    host: str
    """Empty for the default registry."""
    repository: str
    tag: str = ""
    digest: str = ""


class Xpkg(Oci):
    """A Crossplane package, of which one file is kept."""

    FILE = "package.yaml"


class Tags(Oci):
    """The list of a repository's tags."""

    FILE = "tags.json"


@dataclass(frozen=True)
class Git:
    url: str
    """A URL without its login, `user@host:path`, or a path on this machine."""
    ref: str = ""
    is_branch: bool = False
    """Whether a branch wins over a tag of the same name."""
    login: Login | None = None
    ssh_key: str = field(default="", repr=False)

    @property
    def is_local(self) -> bool:
        return self.url.startswith(("/", "."))

    @property
    def host(self) -> str:
        """The host that takes a login, which only one reached over HTTP does."""
        return urlsplit(self.url).netloc if self.url.startswith(("http://", "https://")) else ""


@dataclass(frozen=True)
class Http:
    url: str = field(repr=False)
    file_name: str = ""
    """Empty for an archive."""
    checksum: str = ""
    login: Login | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


Remote = Oci | Git | Http


@dataclass(frozen=True)
class Part:
    """Which package of a tree is meant: the one in a folder, or the one with a name and perhaps a version."""

    subdir: str = ""
    package: str = ""
    version: str = ""


@dataclass(frozen=True)
class PackageRef:
    location: LocalPath | Remote
    part: Part = Part()
    shorthand: "tuple[PackageRef, ...]" = field(default=(), compare=False)
    """For a git source in shorthand, all that it may mean, itself first. GitLab has groups within groups."""


def is_inline(source: str) -> bool:
    return not source.startswith(_PREFIXES)


def check_inline(source: str) -> None:
    """Refuse a mistyped location, whose password would otherwise be stored, compiled and quoted in an error."""
    if _ALMOST_A_LOCATION.match(source[:_LONGEST]):
        raise FunctionError(
            "spec.source is neither a KCL program nor a location (it is not shown, as it may hold a password); "
            f"a location starts, with no space before it, with one of: {' '.join(_PREFIXES)}"
        )


def redacted(source: str) -> str:
    """Return a location as a message may show it, without its login and its secret parameters."""
    text = _USERINFO.sub("***@", source[:_LONGEST].strip().partition("\n")[0])
    address, mark, query = text.partition("?")
    shown = (pair if _HARMLESS_PARAMETER.fullmatch(pair) else re.sub(r"(?<==).*|^[^=]*$", "***", pair, count=1)
             for pair in query.split("&"))  # fmt: skip
    return _UNPRINTABLE.sub("?", address + (mark and mark + "&".join(shown)))[:300]


def cleaned_locations(spec: Mapping[str, object], remove_logins: Callable[[str], str]) -> dict[str, str]:
    """Return an input's `source` and `dependencies` as a file may keep them, unless the source is a program.

    `remove_logins` deals with proper URLs. A password that is still there, in a mistyped one, is masked.
    """
    cleaned = {}
    source, dependencies = spec.get("source"), spec.get("dependencies")
    if isinstance(source, str) and (not is_inline(source) or _ALMOST_A_LOCATION.match(source[:_LONGEST])):
        cleaned["source"] = re.sub(r"[^\s\ufeff].*", _without_password, remove_logins(source))
    if isinstance(dependencies, str):
        cleaned["dependencies"] = _IN_QUOTES.sub(_without_password, remove_logins(dependencies))
    return cleaned


def _without_password(location: re.Match[str]) -> str:
    before, at, after = location[0].rpartition("@")
    return _USERINFO.sub(lambda login: "***@" if ":" in login[0] else login[0], before + at) + after


def safely_quoted(value: str) -> str:
    """Quote a value that should not be a URL, but may be one that was typed in the wrong place."""
    return quoted(redacted(value) if "@" in value or "/" in value else value)


def parse_source(source: str) -> PackageRef:
    """Read a source that is not inline."""
    text = _one_line(source.rstrip())  # A YAML block ends with a newline.
    if text.startswith(("/", ".")):
        return PackageRef(LocalPath(text))
    if text.startswith("oci://"):
        return PackageRef(*parse_oci(text))
    if text.startswith(("http://", "https://")):
        return _parse_http(text)
    return _parse_git(text.removeprefix("git::"))


def parse_oci(text: str) -> tuple[Oci, Part]:
    address, _, query = _one_line(text).removeprefix("oci://").partition("?")
    parameters = _parameters(query, "tag", "digest", "mod")
    host, _, path = address.partition("/")
    path, _, digest = path.partition("@")
    repository, _, tag = path.rstrip("/").partition(":")
    for name, value in (("tag", tag), ("digest", digest)):
        if value and parameters.setdefault(name, value) != value:
            raise FunctionError(f"it has two {name}s")
    package, _, version = parameters.get("mod", "").partition(":")
    location = oci_location(host, repository, parameters.get("tag", ""), parameters.get("digest", ""))
    return location, Part("", package, version)


def oci_location(host: str, repository: str, tag: str, digest: str = "") -> Oci:
    if (host and not _is_host(host)) or not _REPOSITORY.fullmatch(repository):
        raise FunctionError("expected oci://HOST/REPOSITORY, optionally followed by :TAG or @DIGEST")
    if tag and not _TAG.fullmatch(tag):
        raise FunctionError(f"{safely_quoted(tag)} is not a tag; a version must be exact, as there are no ranges")
    if digest and not DIGEST.fullmatch(digest):
        raise FunctionError("a digest is sha256: followed by 64 hexadecimal digits")
    return Oci(host.lower(), repository, tag, digest)


def git_location(url: str, ref: str = "", *, is_branch: bool = False, ssh_key: str = "") -> Git:
    """Accept only what git cannot take for an option or for a command to run, such as `ext::`."""
    if _BAD_REF.search(_one_line(ref)):
        raise FunctionError(f"{safely_quoted(ref)} is not a branch, tag or commit")
    login = None
    if _one_line(url).startswith(SHORTHAND_HOSTS) and not _SCP.fullmatch(url):
        url = f"https://{url}"
    if url.startswith(("http://", "https://")):
        url, login = _split_login(url)
    elif url.startswith(("ssh://", "git://")):
        if not re.fullmatch(r"(\w[\w.-]*)?", _split(url).netloc.rpartition("@")[0], re.ASCII):
            raise FunctionError("an ssh URL takes a user name and no password; use ?sshkey=")
    elif url.startswith("file://"):
        url = "/" + _one_line(unquote(url.removeprefix("file://").removeprefix("localhost/"))).lstrip("/")
    elif not url.startswith(("/", ".")) and not _SCP.fullmatch(url):
        raise FunctionError("a git URL starts with https://, http://, ssh://, file:// or user@host:")
    return Git(url, ref, is_branch, login, ssh_key)


def file_location(url: str) -> Http:
    """Take a URL as it is, for a file of any kind."""
    if not _one_line(url).startswith(("http://", "https://")):
        raise FunctionError("a URL starts with https:// or http://")
    address, login = _split_login(url)
    name = re.sub(r"[^\w.-]", "_", urlsplit(address).path.rpartition("/")[2], flags=re.ASCII)[-100:].strip(".")
    return Http(address, name or "download", "", login)


def _parse_git(text: str) -> PackageRef:
    address, subdir, query = _split_subdir(text)
    parameters = _parameters(query, "ref", "depth", "sshkey")
    try:
        ssh_key = base64.b64decode(parameters.get("sshkey", ""), validate=True).decode()
    except ValueError:
        raise FunctionError("sshkey is not a private key in base64") from None

    def reference(url: str, folder: str) -> PackageRef:
        if set(folder) & set("*?["):
            raise FunctionError("the folder of a git source cannot be a pattern")
        return PackageRef(git_location(url, parameters.get("ref", ""), ssh_key=ssh_key), folder_part(folder))

    if not address.startswith(SHORTHAND_HOSTS):
        return reference(address, subdir)
    host, *path = address.rstrip("/").split("/")
    if host not in SHORTHAND_HOSTS or len(path) < 2:
        raise FunctionError("expected HOST/OWNER/REPOSITORY, optionally followed by /FOLDER and ?ref=REF")
    candidates = tuple(
        reference(f"https://{host}/{'/'.join(path[:end]).removesuffix('.git')}.git", "/".join([*path[end:], subdir]))
        for end in (_gitlab_ends(path) if host == "gitlab.com" else [2])
    )
    return replace(candidates[0], shorthand=candidates)


def _gitlab_ends(path: list[str]) -> list[int]:
    """Return where the repository's name may end. At most one is right, as a group cannot be named like a project."""
    ends = range(2, min(len(path), _DEEPEST_GROUP + 1) + 1)
    return [end for end in ends if path[end - 1].endswith(".git")][:1] or [2, *reversed(ends[1:])]


def _parse_http(text: str) -> PackageRef:
    address, subdir, query = _split_subdir(text.partition("#")[0])
    address, login = _split_login(address)
    ours = re.compile("(archive|checksum|filename)=")
    pairs = query.split("&")
    parameters = _parameters("&".join(filter(ours.match, pairs)), "archive", "checksum", "filename")
    theirs = "&".join(pair for pair in pairs if not ours.match(pair))  # Untouched, since it may be signed.
    name = unquote(urlsplit(address).path.rpartition("/")[2])
    archive = parameters.get("archive", "").lower()
    if f".{archive}" in ARCHIVE_SUFFIXES or (archive not in ("false", "0") and name.endswith(ARCHIVE_SUFFIXES)):
        name = ""
    else:
        name = _one_line(parameters.get("filename", name))
        if not name.endswith(".k") or "/" in name:
            raise FunctionError(
                "a URL must name a .k file or an archive; add ?filename=main.k or ?archive=tar.gz, "
                "or put git:: before a repository's URL"
            )
    url = f"{address}?{theirs}" if theirs else address
    return PackageRef(Http(url, name, parameters.get("checksum", ""), login), folder_part(subdir))


def _one_line(text: str) -> str:
    if len(text) > _LONGEST or _UNPRINTABLE.search(text):
        raise FunctionError("a location is one line of printable text, of at most 16 KiB")
    return text


def _split_subdir(text: str) -> tuple[str, str, str]:
    address, _, query = text.partition("?")
    start = address.find("://") + 3 if "://" in address else 0
    rest, _, subdir = address[start:].partition("//")
    return address[:start] + rest, unquote(subdir), query


def folder_part(subdir: str) -> Part:
    if ".." in _one_line(subdir).split("/"):
        raise FunctionError("the folder after // may not contain ..")
    clean = posixpath.normpath(subdir.strip("/"))
    return Part("" if clean == "." else clean)


def _parameters(query: str, *known: str) -> dict[str, str]:
    """Read a query. An unknown parameter is refused: a misspelt `?tag=` would otherwise run another version."""
    parameters: dict[str, str] = {}
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if name not in known:
            raise FunctionError(f"it has an unknown parameter; the known ones are {', '.join(known)}")
        if name in parameters:
            raise FunctionError(f"the parameter {name} is given twice")
        parameters[name] = unquote(value)
    return parameters


def _is_host(host: str) -> bool:
    match = _HOST.fullmatch(host)
    return match is not None and int((match[2] or ":0")[1:]) < 2**16


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if _is_host(parts.netloc.rpartition("@")[2]):
            return parts
    except ValueError:
        pass
    raise FunctionError("its host or port is not valid; special characters in a password must be %-escaped")


def _split_login(url: str) -> tuple[str, Login | None]:
    parts = _split(url)
    userinfo, _, host = parts.netloc.rpartition("@")
    username, _, password = userinfo.partition(":")
    login = Login(unquote(username), unquote(password)) if userinfo else None
    return parts._replace(netloc=host.lower()).geturl(), login
