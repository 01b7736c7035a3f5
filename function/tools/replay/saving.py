"""Writes a recorded call as an ordinary test, which expects what the replay gave."""

import base64
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.recording import Recording
from function.common import yamlio
from function.common.errors import FunctionError
from function.objects.kubernetes import KEY_ANNOTATION, Ref, meta
from function.objects.structs import to_dict
from function.objects.values import Object, dig, merged, text_at
from function.reports.test_file import SUFFIXES, as_test_file
from function.tools.replay.running import Replayed
from function.tools.replay.steps import ReplayedStep, has_xr


def places_for(given: Path, recording: Path) -> tuple[Path, Path]:
    """Return the test's file and the folder beside it for what it reads. Neither may exist."""
    given = given / recording.name.partition(".")[0] if given.is_dir() else given
    suffix = next((each for each in SUFFIXES if given.name.endswith(each)), "")
    folder = given.with_name(given.name.removesuffix(suffix or ".yaml") or "recorded")
    file = folder.with_name(folder.name + (suffix or SUFFIXES[0]))
    for path in filter(os.path.lexists, (file, folder)):
        raise FunctionError(f"--save: {path} exists already")
    return file, folder


def save(recording: Recording, step: ReplayedStep, replayed: Replayed, file: Path, folder: Path) -> None:
    req = recording.as_request()

    def near(path: Path) -> str:
        return os.path.relpath(path, file.parent)

    def written(name: str, documents: list[Object]) -> str | None:
        if not documents:
            return None
        (folder / name).write_bytes(yamlio.dump(documents).encode())
        return near(folder / name)

    observed = [
        merged(to_dict(each.resource), {"metadata": {"annotations": {KEY_ANNOTATION: key}}})
        for key, each in sorted(req.observed.resources.items())
    ]
    setup = {
        "xr": written("xr.yaml", [to_dict(req.observed.composite.resource)] if has_xr(req) else []),
        "composition" if has_xr(req) else "operation": near(step.file),
        "observed": written("observed.yaml", observed),
        "required": written("required.yaml", list({Ref.of(each): each for each in _world(req, step)}.values())),
        "context": to_dict(req.context),
        "steps": _stand_ins(req, step),
        "replace": {name: near(path) for name, path in step.packages.items()},
        "like": step.wiring.like,
        "engine": step.wiring.engine,
    }
    expect = (
        {"failure": _longest_text(replayed.failure)} if replayed.failure else {"golden": near(folder / "golden.yaml")}
    )
    test = {"name": f"the call recorded at {recording.time}", "expect": expect}
    file.write_bytes(as_test_file(setup, test).encode())


def _longest_text(failure: FunctionError) -> str:
    """Return a part of the message with no place in it: a test has other places, and an edit would move them."""
    return max((part.strip(":. \n") for part in failure.parts if isinstance(part, str)), key=len)


def _stand_ins(req: pb.RunFunctionRequest, step: ReplayedStep) -> Object:
    """Stand in for the other steps. The first gives all that the earlier ones had desired."""
    steps = step.pipeline.steps
    stand_ins: Object = {each.step: {"skip": True} for index, each in enumerate(steps) if index != step.index}
    resources = {key: to_dict(each.resource) for key, each in req.desired.resources.items()}
    if step.index:
        stand_ins[steps[0].step] = {"resources": resources, "xr": to_dict(req.desired.composite.resource)}
    return stand_ins


def _world(req: pb.RunFunctionRequest, step: ReplayedStep) -> Iterator[Object]:
    """Yield the objects that Crossplane read for the request."""
    for resource in (req.observed.composite, *req.observed.resources.values()):
        body = to_dict(resource.resource)
        if resource.connection_details and (reference := dig(body, "spec", "writeConnectionSecretToRef")):
            namespace = meta(body, "namespace") or text_at(reference, "namespace")
            yield _secret(namespace, text_at(reference, "name"), resource.connection_details)
    for credential in step.pipeline.steps[step.index].credentials:
        if secret := credential.secret_ref:  # The registry's login is not recorded, and so is empty.
            yield _secret(secret.namespace, secret.name, req.credentials[credential.name].credential_data.data)
    for answers in (req.extra_resources, req.required_resources):
        yield from (to_dict(each.resource) for name in sorted(answers) for each in answers[name].items)


def _secret(namespace: str, name: str, data: Mapping[str, bytes]) -> Object:
    encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "data": encoded}
