"""Separates a step's credentials into the function's own login and those for the program, and hides them in text."""

import base64
import re
from collections.abc import Mapping

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common.errors import FunctionError
from function.objects.redaction import scrubbed
from function.objects.values import Object

REGISTRY_CREDENTIAL = "kcl-registry"
SHORTEST_SECRET = 6  # Masking `true` or a port would only garble messages.
_URL_LOGIN = re.compile(r"(?<=://)[^/\s\"']*@|(?<=[?&]sshkey=)[^&\s\"']*")
_URL_STARTS = ("oci://", "git::", "http://", "https://", "github.com", "gitlab.com/", "bitbucket.org/")


def registry_login(req: pb.RunFunctionRequest) -> Mapping[str, bytes] | None:
    name = REGISTRY_CREDENTIAL
    return dict(req.credentials[name].credential_data.data) if name in req.credentials else None


def without_url_logins(text: str) -> str:
    return _URL_LOGIN.sub("", text)


def without_logins(spec: Object) -> Object:
    """Return an input's `spec` without its credentials, and without the logins and keys in its URLs."""
    rest = {name: value for name, value in spec.items() if name != "credentials"}
    for name, starts in (("source", _URL_STARTS), ("dependencies", "")):
        if isinstance(text := spec.get(name), str) and text.startswith(starts):
            rest[name] = without_url_logins(text)
    return rest


def hidden_in(text: str, req: pb.RunFunctionRequest) -> str:
    """Mask the credentials that a program can read, and so quote: in an `assert`, a `print` or a type error."""
    values = [
        base64.b64encode(value).decode()
        for name, credential in req.credentials.items()
        for value in credential.credential_data.data.values()
        if name != REGISTRY_CREDENTIAL and len(value) >= SHORTEST_SECRET
    ]
    return scrubbed(text, {"kind": "Secret", "data": dict(zip(values, values, strict=True))}) if values else text


def hide_in_failure(error: FunctionError, req: pb.RunFunctionRequest) -> FunctionError:
    parts = tuple(hidden_in(part, req) if isinstance(part, str) else part for part in error.parts)
    return error if parts == error.parts else error.reworded(*parts)
