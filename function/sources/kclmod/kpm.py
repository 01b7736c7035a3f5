"""What kpm leaves on a machine: its settings, and the packages that `kcl mod` has downloaded."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from function.common.errors import FunctionError
from function.oci.names import highest
from function.sources.disk import MANIFEST, Disk, RealPath, naming, read_text
from function.sources.kclmod.manifest import Dependency, typed
from function.sources.locations import Git, Oci, oci_location


@dataclass(frozen=True)
class Kpm:
    """The settings of kpm, KCL's package manager."""

    home: Path
    """Where `kcl mod` keeps the packages that it has downloaded."""
    registry: str
    prefix: str
    plain_http: bool | None

    @classmethod
    def from_environment(cls) -> "Kpm":
        data = os.environ.get("XDG_DATA_HOME") or in_home(".local/share")
        home = Path(os.environ.get("KCL_PKG_PATH") or Path(data, "kcl/modules")).absolute()
        file = home / ".kpm/config/kpm.json"
        with naming(str(file)):
            saved = read_json(file)
            registry, prefix = typed(saved, "DefaultOciRegistry", str), typed(saved, "DefaultOciRepo", str)
            plain_http = typed(saved, "DefaultOciPlainHttp", bool) or None
        switch = os.environ.get("OCI_REG_PLAIN_HTTP", "").lower()
        if switch not in ("", "on", "off"):
            raise FunctionError("OCI_REG_PLAIN_HTTP must be on or off")
        registry = os.environ.get("KPM_REG") or registry or "ghcr.io"
        prefix = os.environ.get("KPM_REPO") or prefix or "kcl-lang"
        # KPM_REG often holds a proxy's path after the host.
        host, _, path = registry.strip("/").lower().partition("/")
        try:
            default = oci_location(host, f"{path}/{prefix.strip('/')}".strip("/"), "")
        except FunctionError:
            raise FunctionError(
                "KPM_REG must be a host such as ghcr.io, and KPM_REPO a path such as kcl-lang"
            ) from None
        return cls(home, default.host, default.repository, switch == "on" if switch else plain_http)

    def complete(self, location: Oci, *, short_form: bool = False) -> Oci:
        repository = f"{self.prefix}/{location.repository}" if short_form else location.repository
        return replace(location, host=location.host or self.registry, repository=repository)

    def is_plain_http(self, host: str) -> bool:
        return host.partition(":")[0] == "localhost" if self.plain_http is None else self.plain_http


def in_home(name: str) -> Path:
    """Return a path in the user's home. A pod's user may have none, and then this one does not exist."""
    return Path("/", os.path.expanduser("~"), name)  # noqa: PTH111 - pathlib's raises.


def read_json(file: Path) -> dict[str, object]:
    """Read a file of settings. One that is missing, empty or another user's says nothing."""
    try:
        content = json.loads(read_text(file).strip() or "{}")
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise FunctionError("not a JSON object")
    return content


def downloaded(disk: Disk, folder: RealPath | None, dependency: Dependency, location: Oci | Git) -> RealPath | None:
    """Return the dependency's copy, which kpm names `<name>_<tag or ref>`, if a vendor folder or its home has one."""
    present = disk.names(folder) if folder else []
    if not folder or not present or (isinstance(location, Oci) and location.digest):
        return None
    part = dependency.reference.part
    address, ref = (location.repository, location.tag) if isinstance(location, Oci) else (location.url, location.ref)
    repository = re.split("[/:]", address.rstrip("/"))[-1].removesuffix(".git")
    for name in filter(None, (repository, part.package, dependency.key)):
        suffixes = [child.removeprefix(f"{name}_") for child in present if child.startswith(f"{name}_")]
        for suffix in (ref, part.version) if ref or part.version else _unpinned(suffixes):
            found = suffix and suffix in suffixes and disk.find(folder, f"{name}_{suffix}")
            if found and (part.package or disk.find(found, MANIFEST)):
                return found
    return None


def is_pinned(location: Oci | Git) -> bool:
    return bool(location.tag) if isinstance(location, Oci) else bool(location.ref) and not location.is_branch


def is_commit(location: Oci | Git) -> bool:
    return isinstance(location, Git) and is_pinned(location) and bool(re.fullmatch("[0-9a-f]{7,40}", location.ref))


def _unpinned(suffixes: list[str]) -> list[str]:
    """Return the suffix that kpm gives a dependency with no version: the highest, or the default branch's commit."""
    commits = [suffix for suffix in suffixes if re.fullmatch("[0-9a-f]{7,40}", suffix)]
    return commits if len(commits) == 1 else [highest(set(suffixes) - set(commits)) or ""]
