"""Starts a function's container at its first use in a command, and calls it."""

import secrets
import sys
import time
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError
from function.common.units import format_duration
from function.common.wording import quoted
from function.crossplane.steps import Runner
from function.objects.values import dig, text_at
from function.workspace.containers import keeper
from function.workspace.containers.client import PORT, Client, find_client, last_lines
from function.workspace.containers.spec import ContainerSpec

_START_TIME = 60.0
_RETRY_AFTER = 30.0  # Each XR or test would wait for the same failure, but `--watch` must get over it.


def container_runner(spec: ContainerSpec, timeout: float) -> Runner:
    """Return what calls the function, once it answers."""
    with keeper.notes() as known:
        state = known.get(repr(spec))
        if not state or state.get("retry", float("inf")) < time.time():
            try:
                state = _start(spec, find_client())
            except FunctionError as error:
                state = {"failure": str(error), "retry": time.time() + _RETRY_AFTER}
            known[repr(spec)] = state
    if "failure" in state:
        raise FunctionError(state["failure"])
    from function.workspace.remote import call_remote  # gRPC is slow to import.

    def run(req: fnv1.RunFunctionRequest) -> fnv1.RunFunctionResponse:
        try:
            return call_remote(state["address"], timeout, req)
        except FunctionError as error:
            if dig(now := find_client().inspect("container", state["name"]), "State", "Running"):
                raise FunctionError(*error.parts, kind="outage") from None
            with keeper.notes() as known:
                known.pop(repr(spec), None)
            # Without its log, which may by now hold a request's credentials.
            raise FunctionError(f"the container of {spec.image} {_ending(now)} during a call", kind="outage") from None

    return run


def _start(spec: ContainerSpec, client: Client) -> dict[str, str]:
    from function.workspace.remote import answers

    image, name = _image(spec, client), spec.name or f"function-kcl-{secrets.token_hex(6)}"
    existing = client.inspect("container", name) if spec.name else None
    if existing and existing["Image"] != image["Id"]:
        raise FunctionError(f"the container {quoted(name)} was made from another image; remove it")
    # A function has nothing to save, and as a container's first process it may ignore SIGTERM.
    kill, remove = [client.path, "kill", name], [client.path, "rm", "--force", "--volumes", name]
    stop = {"Remove": [kill, remove], "Stop": [kill], "Orphan": []}[spec.cleanup]
    keeper.keep([client.path, "start", name] if existing else client.starting(spec, name), stop)
    deadline = time.monotonic() + _START_TIME
    while dig(container := client.inspect("container", name), "State", "Running"):
        if answers(address := _address(spec, container), within=2):
            return {"name": name, "address": address}
        if time.monotonic() > deadline:
            raise FunctionError(f"its container did not answer on port {PORT} within {format_duration(_START_TIME)}")
    log = last_lines(client.run("logs", "--tail=5", name), 5) if container and not existing else ""
    raise FunctionError(f"its container {_ending(container)} before it answered{log and f': {log}'}")


def _image(spec: ContainerSpec, client: Client) -> dict[str, Any]:
    image = None if spec.pull_policy == "Always" else client.inspect("image", spec.image)
    if not image and spec.pull_policy != "Never":
        print(f"Pulling {spec.image}", file=sys.stderr, flush=True)
        client.run("pull", "--quiet", spec.image, timeout=None)
        image = client.inspect("image", spec.image)
    if not image:
        raise FunctionError(f"{spec.image} is not on this machine, and its pull policy is {spec.pull_policy}")
    return image


def _address(spec: ContainerSpec, container: object) -> str:
    if spec.network:
        host, port = text_at(container, "NetworkSettings", "Networks", spec.network, "IPAddress"), str(PORT)
    else:
        binding = next(iter(dig(container, "NetworkSettings", "Ports", f"{PORT}/tcp") or ()), None)
        bound, port = text_at(binding, "HostIp"), text_at(binding, "HostPort")
        host = spec.target or {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound)
    if not host or not port:
        where = f"on the network {quoted(spec.network)}" if spec.network else "on this machine"
        raise FunctionError(f"its container has no port {where}")
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _ending(container: object) -> str:
    return f"exited with {dig(container, 'State', 'ExitCode')}" if container else "was removed"
