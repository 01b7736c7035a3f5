"""The container that a Function asks for, with the annotations of `crossplane render`'s Docker runtime."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass

from function.common.errors import FunctionError
from function.common.wording import listed, quoted

_PREFIX = "render.crossplane.io/runtime-docker-"
IMAGE_ANNOTATION = f"{_PREFIX}image"
_REFERENCE = re.compile(r"[A-Za-z0-9][\w.:/@-]*", re.ASCII)
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
_CHOICES = {"cleanup": ("Remove", "Stop", "Orphan"), "pull-policy": ("IfNotPresent", "Always", "Never")}


@dataclass(frozen=True)
class ContainerSpec:
    image: str
    name: str = ""
    """A container of this name is used again, if there is one."""
    cleanup: str = "Remove"
    pull_policy: str = "IfNotPresent"
    variables: tuple[str, ...] = ()
    """Each is NAME=VALUE."""
    publish_address: str = "127.0.0.1"
    target: str = ""
    """The host at which to call the published port."""
    network: str = ""
    """The container is called on this network, and publishes no port."""


def container_spec(image: str, annotations: Mapping[str, object]) -> ContainerSpec:
    def given(name: str) -> str:
        return str(annotations.get(_PREFIX + name) or "")

    def matching(name: str, pattern: re.Pattern[str]) -> str:
        if given(name) and not pattern.fullmatch(given(name)):
            raise FunctionError(f"{_PREFIX}{name}: {quoted(given(name))} is not a valid name")
        return given(name)

    def chosen(name: str) -> str:
        if (choice := given(name) or _CHOICES[name][0]) not in _CHOICES[name]:
            raise FunctionError(f"{_PREFIX}{name}: {quoted(choice)} is not one of {listed(_CHOICES[name])}")
        return choice

    if not _REFERENCE.fullmatch(image):
        raise FunctionError(f"{quoted(image)} is not the name of an image")
    variables = tuple(pair.lstrip() for pair in given("env").split(",") if pair.strip())
    # Docker would give a name that has no value the one of this machine.
    if not all(re.fullmatch(r"[\w.-]+=[^\0]*", pair) for pair in variables):
        raise FunctionError(f"{_PREFIX}env: expected NAME=VALUE, with commas between several")
    try:
        address = str(ipaddress.ip_address(given("publish-address") or ContainerSpec.publish_address))
    except ValueError as error:
        raise FunctionError(f"{_PREFIX}publish-address: {error}") from None
    if given("network") in ("host", "none"):
        raise FunctionError(f"{_PREFIX}network: the container would have no address of its own on {given('network')}")
    return ContainerSpec(
        image=image,
        name=matching("name", _NAME),
        cleanup=chosen("cleanup"),
        pull_policy=chosen("pull-policy"),
        variables=variables,
        publish_address=address,
        target=matching("target", re.compile(r"[\w.:-]+", re.ASCII)),
        network=matching("network", _NAME),
    )
