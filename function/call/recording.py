"""A call in a file, without its secrets. A stored format (docs/reference/formats.md): add keys, and change none."""

from pathlib import Path, PurePosixPath
from typing import Annotated

from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf import json_format
from pydantic import AfterValidator, Field

from function.common import yamlio
from function.common.errors import FunctionError
from function.common.input_models import Foreign, validate
from function.common.wording import quoted
from function.objects.values import Object, dig

FORMAT = 1
HEADER = {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "Recording"}


def _inside(name: str) -> str:
    if "\0" in name or name.startswith("/") or ".." in PurePosixPath(name).parts:
        raise ValueError("it leads out of its folder")
    return name


_Inside = Annotated[str, AfterValidator(_inside)]


class Recording(Foreign):
    time: str
    failure: str
    """Empty if the call succeeded."""
    dropped: list[str] = Field(default_factory=list)
    """Crossplane's keys of the live resources that the step stopped desiring."""
    like: str = ""
    engine: str = ""
    request: Object
    source: _Inside = ""
    """The file or folder among `files` that the input's source led to. Empty if they were not recorded."""
    files: dict[_Inside, str] = Field(default_factory=dict)
    packages: dict[_Inside, dict[_Inside, str]] = Field(default_factory=dict)
    """The files of dependencies, by import name."""

    def as_request(self) -> pb.RunFunctionRequest:
        return json_format.ParseDict(
            self.request, pb.RunFunctionRequest(), ignore_unknown_fields=True, max_recursion_depth=4 * yamlio.MAX_DEPTH
        )


def read_recording(path: Path) -> Recording:
    raw = yamlio.read_one(path)
    if any(dig(raw, name) != value for name, value in HEADER.items()):
        raise FunctionError(f"{path}: not a recording, which `function-kcl serve --record` writes")
    if raw.get("format") != FORMAT:
        raise FunctionError(
            f"{path}: this release reads recordings of format {FORMAT}, not {quoted(raw.get('format'))}"
        )
    recording = validate(Recording, raw, str(path))
    try:
        recording.as_request()
    except json_format.ParseError as error:
        raise FunctionError(f"{path}: request: {quoted(str(error))}") from None
    return recording
