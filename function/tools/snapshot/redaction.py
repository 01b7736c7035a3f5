"""Takes the secrets out of a cluster's objects, and the logins out of its KCL inputs."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from function.objects.copies import copy_hider
from function.objects.index import ObjectIndex
from function.objects.kubernetes import COMPOSITION, COMPOSITION_REVISION, CRD, SECRET, XRD, Ref
from function.objects.redaction import Redactor, recognised_secrets
from function.objects.values import Object, dig
from function.sources.locations import cleaned_locations

_URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+:[^/@\s]*@|(?<=https://)[^/@\s]+@|(?<=[?&])sshkey=[^&\s\"']*&?")


def written_in(obj: Object) -> set[str]:
    """Return the seeming secrets of a Composition. They stay as they are, there and wherever they were copied to.

    A plan runs the Composition, and compares its answer with the live resources and with that of the user's file.
    """
    is_composition = Ref.of(obj).group_kind in (COMPOSITION, COMPOSITION_REVISION)
    return recognised_secrets(_without_logins(obj).get("spec")) if is_composition else set()


def without_secrets(objects: ObjectIndex, redactor: Redactor) -> Iterator[Object]:
    kinds = [kind for kind in objects.group_kinds() if kind not in (CRD, XRD)]
    recognised = {each for kind in kinds for obj in objects.of_kind(kind) for each in recognised_secrets(obj)}
    secrets = (secret.get("data") or {} for secret in objects.of_kind(SECRET))
    hide_copies = copy_hider(secrets, recognised, redactor)
    for group_kind in objects.group_kinds():
        for obj in objects.of_kind(group_kind):
            if group_kind in (CRD, XRD):  # A schema's examples and defaults are no secrets.
                yield obj | redactor.redacted({"metadata": obj["metadata"]})
            else:
                yield hide_copies(redactor.redacted(_without_logins(obj)))


def _without_logins(obj: Object) -> Object:
    if not isinstance(steps := dig(obj, "spec", "pipeline"), list):
        return obj
    steps = copy.deepcopy(steps)
    for step in steps:
        if dig(step, "input", "kind") in ("KCLInput", "KCLRun"):
            _remove_logins(step["input"].get("spec"))
    return obj | {"spec": obj["spec"] | {"pipeline": steps}}


def _remove_logins(spec: Any) -> None:
    """Remove an input's logins, since a digest would be sent to the host. The planning machine's own are used."""
    if not isinstance(spec, dict):
        return
    if isinstance(spec.get("credentials"), dict):
        spec["credentials"].pop("password", None)
    spec |= cleaned_locations(spec, lambda text: _URL_LOGIN.sub("", text).removesuffix("?").removesuffix("&"))
