"""Takes the secrets out of a cluster's objects: out of Secrets, out of their copies, and out of KCL inputs."""

import re
from collections.abc import Iterator
from typing import Any

from function.objects.copies import copy_hider
from function.objects.index import ObjectIndex
from function.objects.kubernetes import CRD, XRD
from function.objects.redaction import Redactor
from function.objects.values import Object, dig
from function.sources.locations import is_inline

_URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+:[^/@\s]*@|(?<=https://)[^/@\s]+@|(?<=[?&])sshkey=[^&\s\"']*&?")


def without_secrets(objects: ObjectIndex, redactor: Redactor) -> Iterator[Object]:
    hide_copies = copy_hider((secret.get("data") or {} for secret in objects.of_kind(("", "Secret"))), redactor)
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
