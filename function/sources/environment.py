"""kpm's settings, from the variables and the file that kpm reads."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from function.common.errors import FunctionError
from function.sources.kclmod import typed
from function.sources.locations import Oci, oci_location
from function.sources.places import naming, read_text


@dataclass(frozen=True)
class Kpm:
    home: Path
    """Where `kcl mod` keeps the packages that it has downloaded."""
    registry: str
    prefix: str
    plain_http: bool | None

    @classmethod
    def from_environment(cls) -> "Kpm":
        data = os.environ.get("XDG_DATA_HOME") or user_folder(".local/share")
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


def user_folder(name: str) -> Path:
    """Return a folder in the user's home. A pod's user may have none, and then this one does not exist."""
    return Path("/", os.path.expanduser("~"), name)  # noqa: PTH111 - pathlib's raises.


def read_json(file: Path) -> dict[str, object]:
    """A file that is missing, empty or another user's says nothing."""
    try:
        content = json.loads(read_text(file).strip() or "{}")
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise FunctionError("not a JSON object")
    return content
