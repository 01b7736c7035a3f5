"""Sends one object to a real API server and to the validator, and says how their answers differ."""

import json
import re
import time
from collections import Counter

from function.objects.diff import diff
from function.objects.fieldpath import format_path
from function.schemas.catalogue import Catalogue
from function.schemas.validation import admit, admit_status

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_COMPARED_METADATA = ("labels", "annotations", "finalizers")


def crd_of(name, schema):
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{name}s.differential.example.org"},
        "spec": {
            "group": "differential.example.org",
            "scope": "Namespaced",
            "names": {"kind": name.title(), "plural": f"{name}s"},
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


class Comparison:
    """One CRD, installed in the server and in a catalogue."""

    def __init__(self, http, crd, tally=None):
        self.http, self.tally = http, Counter() if tally is None else tally
        self.disagreements = []
        spec = crd["spec"]
        version = next(each["name"] for each in spec["versions"] if each["storage"])
        self.kind = Catalogue([("crd", crd)]).find(f"{spec['group']}/{version}", spec["names"]["kind"])
        scope = "/namespaces/default" if self.kind.namespaced else ""
        self.url = f"/apis/{self.kind.api_version}{scope}/{spec['names']['plural']}"
        self.crd_url = f"{CRDS}/{crd['metadata']['name']}"
        answer = http.post(CRDS, json=crd)
        self.refusal = "" if answer.is_success else answer.json()["message"]

    def wait(self):
        """For its first five seconds, the server holds each creation of a kind back by two."""
        deadline = time.monotonic() + 60
        while not self.http.get(self.url).is_success:
            assert time.monotonic() < deadline, f"{self.url} is not served"
            time.sleep(0.05)

    def object(self, name, metadata=(), **fields):
        return {
            "apiVersion": self.kind.api_version,
            "kind": self.kind.kind,
            "metadata": {"name": name, **dict(metadata)},
            **fields,
        }

    def create(self, obj, *, keep=False):
        """Return the stored object, if the server took it."""
        return self._compare("create", "POST", self.url, obj, admit(self.kind, obj), keep)

    def update(self, obj, old):
        self._compare("update", "PUT", self._url_of(old), obj, admit(self.kind, obj, old), old=old)

    def update_status(self, obj, old):
        self._compare("status", "PUT", f"{self._url_of(old)}/status", obj, admit_status(self.kind, obj, old), old=old)

    def _url_of(self, obj):
        return f"{self.url}/{obj['metadata']['name']}"

    def _compare(self, verb, method, url, obj, verdict, keep=False, old=None):
        answer = self.http.request(method, url, json=obj, params={} if keep else {"dryRun": "All"})
        faults = [found for found in verdict.violations if found.fault != "unknown"]
        self.tally[f"{verb} {'accepted' if answer.is_success else 'refused'}"] += 1
        self.tally["refused by a CEL rule"] += any(found.fault in ("rule", "transition") for found in faults)
        self.tally["with a rule unchecked"] += any(each.rule for each in verdict.unchecked)
        if answer.is_success:
            problem = f"only we refuse it: {list(map(str, faults))}" if faults else _stored_otherwise(answer, verdict)
        else:
            problem = _refused_otherwise(answer, faults)
        if problem and self._is_list_for_format(faults):
            self.tally["a list where a format is wanted"] += 1
        elif problem:
            new, was = (json.dumps(each and _content(each))[:1500] for each in (obj, old))
            self.disagreements.append(f"{verb} {self.kind.kind}: {problem}\n  {new}\n  was {was}")
        return answer.json() if answer.is_success else None

    def _is_list_for_format(self, faults):
        """The server's validator overlooks that. Server-side apply, which Crossplane uses, refuses it, and so do we."""
        for found in faults:
            node = self.kind.root
            for step in found.path if found.fault == "type" and isinstance(found.value, list) else ():
                node = node.field(step) if isinstance(step, str) else node.items
            if "format" in node.keywords and node.types == ("string",):
                return True
        return False


def _stored_otherwise(answer, verdict):
    if changes := diff(_content(answer.json()), _content(verdict.value)):
        return f"it is stored otherwise: {changes}"
    warned = {_plain(path) for path in re.findall(r'unknown field \\"(.*?)\\"', answer.headers.get("warning", ""))}
    ours = {_plain(format_path(found.path)) for found in verdict.violations}
    return "" if warned == ours else f"the unknown fields are {warned}, not {ours}"


def _content(obj):
    return obj | {"metadata": {key: obj["metadata"].get(key) for key in _COMPARED_METADATA}}


def _refused_otherwise(answer, faults):
    status = answer.json()
    said = f"{status['message'][:1500]}\n  we say {list(map(str, faults))}"
    if not faults:
        return f"only the server refuses it: {said}"
    if answer.status_code != 422:  # It could not be decoded, which names no path.
        return "" if any(found.fault == "metadata" for found in faults) else f"it is refused otherwise: {said}"
    theirs = {_path_of(cause) for cause in status["details"]["causes"] if "were not checked" not in cause["message"]}
    ours = {_plain(format_path(found.path)) for found in faults}
    # Which of several failed alternatives to show is a matter of taste.
    alternatives = [_plain(format_path(found.path)) for found in faults if "any of the given" in found.rule]
    differing = [path for path in theirs ^ ours if not any(f"{path}.".startswith(f"{top}.") for top in alternatives)]
    return f"the paths differ in {differing}: {said}" if differing else ""


def _path_of(cause):
    """A few of the server's errors have their path only in their text."""
    field = cause.get("field", "").replace("<nil>", "")
    if inside := re.search(
        r'"\\?"?([^"\\]*)\\?" must (?:not )?validate|value must be of type .* in (\S+)$', cause["message"]
    ):
        field += f".{inside[1] or inside[2] or ''}"
    return _plain(field)


def _plain(path):
    """The server writes a map's keys in two ways, and for labels and the like names only the field."""
    dotted = re.sub(r"\[(.*?)\]", r".\1", path).strip(".")
    return re.sub(r"(metadata\.(?:labels|annotations|finalizers|ownerReferences)).*", r"\1", dotted)


def exercise(comparison, generator, count):
    """Create objects, and edit the spec and the status of those that the server takes."""
    parts = {
        key: schema
        for key, schema in comparison.kind.schema["properties"].items()
        if key not in ("apiVersion", "kind", "metadata")
    }
    for number in range(count):
        generator.slip = generator.choice([0, 0, 0.01, 0.05])
        fields = {key: generator.value(schema) for key, schema in parts.items() if key != "status"}
        name = generator.choice(["A", "a_b", "a" * 254]) if generator.chance(generator.slip) else f"n{number}"
        if (
            not (
                old := comparison.create(comparison.object(name, generator.metadata(), **fields), keep=number % 2 == 0)
            )
            or number % 2
        ):
            continue
        for _ in range(2):
            comparison.update(old | {key: generator.edited(parts[key], old[key]) for key in fields if key in old}, old)
        if "status" in parts and comparison.kind.has_status:
            comparison.update_status(old | {"status": generator.value(parts["status"])}, old)
