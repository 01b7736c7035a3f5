"""Turns a kubeconfig into an authenticated connection, by way of the official client.

Where that client differs from kubectl in a way that would reach another cluster, or act as another user, we correct it.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from typing import Any

import urllib3
import yaml
from kubernetes.client.configuration import Configuration
from kubernetes.client.rest import RESTClientObject
from kubernetes.config import kube_config

from function.common.errors import FunctionError

CONNECTIONS = 8


class NoAccessError(FunctionError):
    """The cluster cannot be reached or does not know us, so there is no use in trying the next object."""


@dataclass(frozen=True)
class Connection:
    """Where an API server is, and how to log in to it."""

    context: str
    server: str
    namespace: str
    headers: urllib3.HTTPHeaderDict
    pool: urllib3.PoolManager


def connect(kubeconfig: str | None, context: str | None) -> Connection:
    """Read the kubeconfig and run its credential plugin, if it has one."""
    paths = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    if not any(map(os.path.exists, map(os.path.expanduser, paths.split(os.pathsep)))):
        raise NoAccessError(f"there is no kubeconfig at {paths}; set KUBECONFIG or pass --kubeconfig")
    try:
        return _connect(paths, context)
    except yaml.YAMLError as error:  # Its own text quotes the line, which may hold a credential.
        mark = getattr(error, "problem_mark", None)
        problem = "not valid YAML" + (f" at line {mark.line + 1}" if mark else "")
    except (AttributeError, KeyError, TypeError):
        problem = "not in the form of a kubeconfig"
    except (kube_config.ConfigException, OSError, ValueError) as error:  # type: ignore[attr-defined]
        problem = " ".join(str(error).split())
    raise NoAccessError(f"kubeconfig {paths}: {problem}")


def _connect(paths: str, context: str | None) -> Connection:
    library: Any = kube_config  # It has no annotations.
    merged = library.KubeConfigMerger(paths)
    # kubectl takes the first file's current context. The client would take the last one's.
    context = context or next(filter(None, (file.get("current-context") for file in merged.config_files.values())), "")
    if not context:
        raise ValueError("it has no current context; pass --context")
    chosen = _entry(merged, "context", context)
    user = _entry(merged, "user", chosen["user"]) if chosen.get("user") else {}
    if not _entry(merged, "cluster", chosen["cluster"]).get("server"):
        raise ValueError(f"the cluster of context {context!r} has no server")

    configuration = Configuration(retries=False)
    configuration.connection_pool_maxsize = CONNECTIONS
    with _logged_errors_raised():
        loader = library.KubeConfigLoader(
            merged.config, context, config_base_path=None, config_persister=merged.save_changes
        )
        loader.load_and_set(configuration)
    if not configuration.verify_ssl:
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)

    headers = _impersonation(user)
    headers["User-Agent"] = "function-kcl"
    if token := configuration.api_key.get("BearerToken"):
        if not token.strip().isprintable():
            raise ValueError(f"the token of context {context!r} is not one line of text")
        headers["Authorization"] = token.strip()
    pool = RESTClientObject(configuration).pool_manager
    return Connection(context, configuration.host, chosen.get("namespace") or "default", headers, pool)


def _entry(merged: Any, section: str, name: str) -> dict[str, Any]:
    for entry in merged.config.value[f"{section}s"]:
        if entry["name"] == name:
            entry.name = name  # The client's errors quote this, which is otherwise the whole entry, token and all.
            entry.value[section] = {
                key: value for key, value in (entry.value[section] or {}).items() if value is not None
            }
            return dict(entry.value[section])
    raise ValueError(f"it has no {section} named {name!r}")


def _impersonation(user: dict[str, Any]) -> urllib3.HTTPHeaderDict:
    """Return the headers for `as`. The client ignores it, and would act with more rights than were asked for."""
    headers = urllib3.HTTPHeaderDict()
    wanted = {"User": [user.get("as")], "Uid": [user.get("as-uid")], "Group": user.get("as-groups") or []}
    wanted |= {f"Extra-{key.replace('/', '%2F')}": values for key, values in (user.get("as-user-extra") or {}).items()}
    for name, values in wanted.items():
        for value in filter(None, values):
            headers.add(f"Impersonate-{name}", str(value))
    return headers


@contextmanager
def _logged_errors_raised() -> Iterator[None]:
    """The client only logs that a credential plugin failed, and would go on without credentials."""
    errors = BufferingHandler(capacity=100)
    errors.setLevel(logging.ERROR)
    logging.root.addHandler(errors)
    try:
        yield
    finally:
        logging.root.removeHandler(errors)
    if errors.buffer:
        raise ValueError(f"the credential plugin failed: {errors.buffer[0].getMessage()}")
