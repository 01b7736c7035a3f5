"""Takes the secrets out of a cluster's objects: out of Secrets, out of their copies, and out of KCL inputs."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from function.objects.index import ObjectIndex
from function.objects.kubernetes import CRD, XRD
from function.objects.redaction import Redactor
from function.objects.values import Object, dig
from function.sources.locations import is_inline

# A connection Secret also holds hosts, ports and names. Elsewhere those are no secret, and a plan needs them.
_CREDENTIAL_KEY = re.compile(r"(?i)(pass(word|wd|phrase)?|secret|token|key|credentials?|kubeconfig)$")
_SHORTEST, _SHORTEST_WORD = 8, 16  # The password `postgres` is also the name of an engine.
_IDENTITY = ("apiVersion", "kind", "name", "generateName", "namespace", "labels")
_URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+:[^/@\s]*@|(?<=https://)[^/@\s]+@|(?<=[?&])sshkey=[^&\s\"']*&?")


def without_secrets(objects: ObjectIndex, redactor: Redactor) -> Iterator[Object]:
    hide_copies = _copy_hider(objects, redactor)
    for group_kind in objects.group_kinds():
        for obj in objects.of_kind(group_kind):
            steps = dig(obj, "spec", "pipeline")
            for step in steps if isinstance(steps, list) else ():
                if dig(step, "input", "kind") in ("KCLInput", "KCLRun"):
                    _remove_logins(step["input"].get("spec"))
            redacted = redactor.redacted(obj)
            yield redacted if group_kind in (CRD, XRD) else hide_copies(redacted)


def _remove_logins(spec: Any) -> None:
    """A digest would be sent to the host. With no login, the one of the machine that plans is used."""
    if not isinstance(spec, dict):
        return
    if isinstance(spec.get("credentials"), dict):
        spec["credentials"].pop("password", None)
    for field in ("source", "dependencies"):
        if isinstance(text := spec.get(field), str) and (field == "dependencies" or not is_inline(text)):
            spec[field] = _URL_LOGIN.sub("", text).removesuffix("?").removesuffix("&")


def _copy_hider(objects: ObjectIndex, redactor: Redactor) -> Callable[[Any], Any]:
    """A program may have put a password into a chart's values. It gets the digest that it has in its Secret."""
    digests: dict[str, str] = {}
    for secret in objects.of_kind(("", "Secret")):
        for key, encoded in (secret.get("data") or {}).items():
            with suppress(ValueError):
                text = base64.b64decode(encoded).decode()
                if _CREDENTIAL_KEY.search(key) and len(text.strip()) >= (
                    _SHORTEST_WORD if text.isalpha() else _SHORTEST
                ):
                    digest = redactor.digest(text.encode())
                    digests |= {text: digest.decode(), encoded: base64.b64encode(digest).decode()}
    if not digests:
        return lambda value: value
    by_start: dict[str, list[str]] = {}
    for text in digests:
        by_start.setdefault(text[:_SHORTEST], []).append(text)

    @lru_cache(2**16)  # A fleet's objects say much the same.
    def hide_in(value: str) -> str:
        windows = {value[at : at + _SHORTEST] for at in range(len(value) - _SHORTEST + 1)}
        for text in sorted((text for start in windows & by_start.keys() for text in by_start[start]), key=len)[::-1]:
            value = value.replace(text, digests[text])
        return value

    def hide(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in _IDENTITY else hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return [hide(item) for item in value]
        return hide_in(value) if isinstance(value, str) else value

    return hide
