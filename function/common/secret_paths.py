"""The secret folders, which are closed both to programs and to what the server reads on an input's say-so."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def secret_paths(extra: Iterable[Path]) -> tuple[Path, ...]:
    return absolute([*_well_known(), *extra])


def absolute(paths: Iterable[Path]) -> tuple[Path, ...]:
    """Leave out the relative paths if the working directory has been deleted, since they then lead nowhere."""
    found = []
    for path in paths:
        with suppress(FileNotFoundError):
            found.append(Path(path).absolute())
    return tuple(found)


def _well_known() -> list[Path]:
    home = Path(os.environ.get("HOME", "/"))
    variables = (
        "TLS_SERVER_CERTS_DIR",
        "DOCKER_CONFIG",
        "KUBECONFIG",
        "NETRC",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "GOOGLE_APPLICATION_CREDENTIALS",
    )
    kpm = os.environ.get("KCL_PKG_PATH") or Path(
        os.environ.get("XDG_DATA_HOME") or home / ".local/share", "kcl/modules"
    )
    return [
        Path(kpm, ".kpm"),  # Its saved logins.
        *map(Path, ("/proc", "/sys", "/dev", "/run/secrets", "/var/run/secrets", "/tls")),
        *(home / name for name in (".docker", ".netrc", ".git-credentials", ".ssh", ".aws", ".kube", ".config/gcloud")),
        *(Path(path) for name in variables for path in os.environ.get(name, "").split(os.pathsep) if path),
    ]
