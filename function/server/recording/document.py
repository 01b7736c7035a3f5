"""What is written of a failed call. No secret is, and secret values get the digests that a snapshot's get."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from google.protobuf import json_format

from function.call.credentials import REGISTRY_CREDENTIAL, SHORTEST_SECRET
from function.call.recording import FORMAT, HEADER
from function.objects.copies import copy_hider
from function.objects.kubernetes import is_secret
from function.objects.redaction import Redactor, recognised_secrets
from function.objects.secrets.shapes import hide_shapes
from function.objects.values import Object, dig
from function.outcome import Outcome
from function.server.recording.programs import recorded_program, without_url_secrets
from function.settings import Settings
from function.sources.locations import cleaned_locations

_CODE = ("source", "files", "manifests")


def record(outcome: Outcome, settings: Settings) -> Object:
    """Return the file's document."""
    secrets: set[bytes] = set()
    redactor = Redactor(secrets.add)
    given = json_format.MessageToDict(outcome.request)
    given.get("credentials", {}).pop(REGISTRY_CREDENTIAL, None)
    _settle_input(given, settings.default_source)
    program = recorded_program(outcome.execution.program) if outcome.execution.program else {}
    # The program must run again as it is, and may compare what it observes with a password that is written in it.
    code = [dig(given, "input", "spec", field) for field in _CODE]
    redactor.public |= recognised_secrets([code, program])
    originals = [*map(dict, _secret_maps(given)), *_data_of_secrets(given)]
    for data in _secret_maps(given):
        data |= redactor.redacted({"kind": "Secret", "data": data})["data"]
    request = redactor.redacted(given)
    hide = _hiding(secrets, redactor)
    request |= {part: _in_texts(request[part], hide) for part in ("desired", "context") if part in request}
    # What was desired comes back as observed. The program goes by that, so only what is surely a credential changes.
    recognised = recognised_secrets(given) - redactor.public
    hide_copies = copy_hider(originals, recognised, redactor)
    for resource in (*_read_from_the_cluster(request), *_resources_of(request.get("desired", {}))):
        resource |= {"resource": hide_copies(resource["resource"])} if "resource" in resource else {}
    request |= {"context": hide_copies(request["context"])} if "context" in request else {}
    secrets |= {each.encode(errors="replace") for each in recognised}
    about = {
        "format": FORMAT,
        "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "failure": hide_shapes(_hiding(secrets, redactor)(str(outcome.failure)), redactor.recognised),
        "like": settings.like,
        "engine": outcome.execution.engine,
    }
    return HEADER | about | {"request": request} | program


def _resources_of(state: Object) -> list[Object]:
    return [state.get("composite", {}), *state.get("resources", {}).values()]


def _read_from_the_cluster(request: Object) -> Iterator[Object]:
    yield from _resources_of(request.get("observed", {}))
    for answer in (*request.get("extraResources", {}).values(), *request.get("requiredResources", {}).values()):
        yield from answer.get("items", ())


def _secret_maps(request: Object) -> Iterator[Object]:
    resources = (*_read_from_the_cluster(request), *_resources_of(request.get("desired", {})))
    yield from filter(None, (each.get("connectionDetails") for each in resources))
    yield from filter(None, (dig(each, "credentialData", "data") for each in request.get("credentials", {}).values()))


def _data_of_secrets(request: Object) -> Iterator[Object]:
    for each in _read_from_the_cluster(request):
        if is_secret(dig(each, "resource")) and isinstance(data := dig(each, "resource", "data"), dict):
            yield data


def _hiding(secrets: set[bytes], redactor: Redactor) -> Callable[[str], str]:
    """Return a function that hides the secrets in a text: a step may have copied one, or quoted it in a failure."""
    digests: dict[str, str] = {}
    for secret in list(filter(None, secrets)):
        digest = redactor.digest(secret)
        plain, encoded = digest.decode(), base64.b64encode(digest).decode()
        digests |= {plain: plain, encoded: encoded}  # Or a password like `secret` would be found in each.
        if len((text := secret.decode(errors="replace")).strip()) >= SHORTEST_SECRET:
            digests |= dict.fromkeys((text, text.strip(), json.dumps(text)[1:-1]), plain)
            digests[base64.b64encode(secret).decode()] = encoded
    pattern = re.compile("|".join(map(re.escape, sorted(digests, key=len, reverse=True))) or "(?!)")
    return lambda text: pattern.sub(lambda found: digests[found[0]], text)


def _in_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        # A user called `postgres` must not rename an API.
        kept = {key: value[key] for key in ("apiVersion", "kind", "ready") if isinstance(value.get(key), str)}
        return {key: _in_texts(item, change) for key, item in value.items()} | kept
    if isinstance(value, list):
        return [_in_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _settle_input(request: Object, default_source: str) -> None:
    """Take out the logins, and put in the source that only this server knows."""
    given = request.setdefault("input", {})
    if given.get("spec") is None:
        given["spec"] = {}
    spec = given["spec"] if isinstance(given["spec"], dict) else {}
    if default_source and not (spec.get("source") or spec.get("manifests")):
        spec["source"] = default_source
    for level in (spec, given):  # A faulty input may have them beside its spec.
        level.pop("credentials", None)
        level |= cleaned_locations(level, without_url_secrets)
