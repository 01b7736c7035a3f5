"""Makes the same writes to a real API server and to our model of it, and says how the outcomes differ."""

import json
import re
import time
from collections import Counter

from function.objects.diff import diff
from function.objects.fieldpath import format_path
from function.schemas import apiserver, managed_fields
from function.schemas.catalogue import Catalogue
from tests.schemas.mutate import mutated

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
CROSSPLANE = f"{managed_fields.COMPOSED}/1"
_MERGE_PATCH = {"Content-Type": "application/merge-patch+json"}
_COMPARED_METADATA = ("labels", "annotations", "finalizers", "ownerReferences")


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


def send_apply(http, url, obj, manager=CROSSPLANE, *, force=True, **params):
    headers = {"Content-Type": "application/apply-patch+yaml"}
    return http.patch(url, json=obj, headers=headers, params={"fieldManager": manager, "force": force, **params})


class Comparison:
    """One kind, in the server and in the model. Each write returns what the server stored, if it took it."""

    def __init__(self, http, kind, url, tally=None):
        self.http, self.kind, self.url, self.tally = http, kind, url, Counter() if tally is None else tally
        self.disagreements = []

    def object(self, name, metadata=(), **fields):
        return {
            "apiVersion": self.kind.api_version,
            "kind": self.kind.kind,
            "metadata": {"name": name, **dict(metadata)},
            **fields,
        }

    def apply(self, obj, live=None, manager=CROSSPLANE, *, subresource="", force=True, **params):
        answer = send_apply(self.http, self._url_of(obj, subresource), obj, manager, force=force, **params)
        verdict = apiserver.apply(self.kind, obj, self._read(live), manager, subresource=subresource, force=force)
        verb = "status apply" if subresource else "second apply" if live else "first apply"
        return self.compare(verb if manager == CROSSPLANE else "apply by another", answer, verdict, obj, live)

    def update(self, obj, live=None, manager="provider", *, subresource="", **params):
        method, url = ("PUT", self._url_of(live, subresource)) if live else ("POST", self.url)
        answer = self.http.request(method, url, json=obj, params={"fieldManager": manager, **params})
        verdict = apiserver.update(self.kind, obj, self._read(live), manager, subresource=subresource)
        return self.compare("status update" if subresource else "update", answer, verdict, obj, live)

    def _read(self, live):
        return live and apiserver.read(self.kind, live)

    def _url_of(self, obj, subresource):
        return f"{self.url}/{obj['metadata']['name']}/{subresource}".removesuffix("/")

    def compare(self, verb, answer, verdict, obj, live):
        faults = verdict.violations
        self.tally[f"{verb} {'accepted' if answer.is_success else 'refused'}"] += 1
        self.tally["refused by a rule or as immutable"] += any(
            found.fault in ("rule", "transition") for found in faults
        )
        self.tally["refused for a null"] += any(found.value is None for found in faults)
        self.tally["refused for an emptied map or list"] += any("leaves null" in found.rule for found in faults)
        self.tally["with a rule unchecked"] += any(each.rule for each in verdict.unchecked)
        if answer.is_success and faults:
            problem = f"only we refuse it: {list(map(str, faults))}"
        elif answer.is_success:
            problem = self.stored_otherwise(answer.json(), verdict.value)
        elif faults:
            problem = self.refused_otherwise(answer, verdict)
        else:
            problem = f"only the server refuses it: {answer.json()['message'][:1500]}"
        if problem:
            self.tally[problem.partition(":")[0]] += 1
            self.disagreements.append(
                f"{verb} {self.kind.kind}: {problem}\n  {json.dumps(obj)}\n  was {json.dumps(live)}"
            )
        return answer.json() if answer.is_success else None

    def stored_otherwise(self, theirs, ours):
        if changes := diff(content(theirs), content(ours)):
            return f"it is stored otherwise: {changes}"
        changes = diff(_owners(theirs), _owners(ours))
        return f"its fields are owned otherwise: {changes}" if changes else ""

    def refused_otherwise(self, answer, verdict):
        status, faults = answer.json(), verdict.violations
        said = f"{status['message'][:1500]}\n  we say {list(map(str, faults))}"
        is_malformed = answer.status_code != 422
        if is_malformed != verdict.is_malformed and answer.request.method == "PATCH":
            return f"it is refused at another stage: {said}"
        if is_malformed:  # The server stops at the first such fault, and has no list of paths.
            return ""
        causes = status["details"]["causes"]
        theirs = {_path_of(cause) for cause in causes if "were not checked" not in cause["message"]}
        ours = {_plain(format_path(found.path)) for found in faults}
        # Which of several failed alternatives to show is a matter of taste.
        alternatives = [_plain(format_path(found.path)) for found in faults if "none valid" in found.rule]
        differing = [path for path in theirs ^ ours if not any(f"{path}.".startswith(f"{at}.") for at in alternatives)]
        return f"the paths differ: {differing}: {said}" if differing else ""


class CrdComparison(Comparison):
    """Installs a CRD. `refusal` says why the server would not have it."""

    def __init__(self, http, crd, tally=None, version=None):
        spec = crd["spec"]
        version = version or next(each["name"] for each in spec["versions"] if each["storage"])
        kind = Catalogue([("crd", crd)]).find(f"{spec['group']}/{version}", spec["names"]["kind"])
        scope = "/namespaces/default" if kind.namespaced else ""
        super().__init__(http, kind, f"/apis/{kind.api_version}{scope}/{spec['names']['plural']}", tally)
        self.crd_url = f"{CRDS}/{crd['metadata']['name']}"
        answer = http.post(CRDS, json=crd)
        self.refusal = "" if answer.is_success else answer.json()["message"]

    def wait(self):
        """For its first five seconds, the server holds each creation of a kind back by two."""
        deadline = time.monotonic() + 60
        while not self.http.get(self.url).is_success:
            assert time.monotonic() < deadline, f"{self.url} is not served"
            time.sleep(0.05)


def content(obj):
    return obj | {"metadata": {key: obj["metadata"].get(key) for key in _COMPARED_METADATA}}


def _owners(obj):
    """Read here on its own, so that a fault of the model's reader shows."""
    entries = obj["metadata"].get("managedFields", ())
    return {f"{each['manager']} {each['operation']} {each.get('subresource')}": each["fieldsV1"] for each in entries}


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


def live_a_life(comparison, random, documents, name, writes):
    """Apply a document as Crossplane does, and go on applying edits of it while others write to the object too.

    The other documents lend values to the edits. Each write starts from what the server has stored.
    """
    documents = [each | {"metadata": _named(each["metadata"], name)} for each in documents]
    desired, live = random.choice(documents), None
    for _ in range(writes):
        who = random.choices(["crossplane", "provider", "person", "status"], [6, 1, 1, 2])[0] if live else "crossplane"
        edit = mutated(random, desired, documents) if live or random.random() < 0.5 else desired
        part = "status" if who == "status" and comparison.kind.has_status and not comparison.kind.is_native else ""
        if who == "crossplane":
            stored = comparison.apply(edit, live)
            desired = edit if stored else desired if live else random.choice(documents)
        elif who == "person":
            stored = comparison.apply(edit, live, "kubectl", force=random.random() < 0.7)
        elif part and random.random() < 0.7:
            status = {key: value for key, value in edit.items() if key in ("apiVersion", "kind", "status")}
            stored = comparison.apply(status | {"metadata": {"name": name}}, live, subresource=part)
        else:
            written = {
                key: value for key, value in live.items() if key != "metadata" and (key == "status") == bool(part)
            }
            body = {key: value for key, value in live.items() if key not in written} | mutated(
                random, written, documents
            )
            stored = comparison.update(body, live, subresource=part)
        live = stored or live
    if live and live["metadata"].get("finalizers"):  # Its CRD could never be deleted.
        comparison.http.patch(f"{comparison.url}/{name}", json={"metadata": {"finalizers": None}}, headers=_MERGE_PATCH)


def _named(metadata, name):
    return {key: value for key, value in metadata.items() if key in _COMPARED_METADATA} | {"name": name}


def made_up(comparison, generator, count):
    """Return documents for a kind that has no examples, with values drawn from its schema."""
    parts = comparison.kind.schema.get("properties", {}).items()
    parts = [(key, schema) for key, schema in parts if key not in ("apiVersion", "kind", "metadata")]
    documents = []
    for _ in range(count):
        generator.slip = generator.choice([0, 0, 0, 0.03])
        fields = {key: generator.value(schema) for key, schema in parts}
        documents.append(comparison.object("a", generator.choice([generator.metadata(), _METADATA]), **fields))
    return documents


_METADATA = {
    "labels": {"team": "a"},
    "annotations": {"example.org/note": "<b>"},
    "finalizers": ["example.org/a", "example.org/b"],
    "ownerReferences": [{"apiVersion": "example.org/v1", "kind": "XR", "name": "a", "uid": "1", "controller": True}],
}


class NativeComparison(Comparison):
    """Go code has more rules and defaults than the model. What the model does say must be right."""

    _ALLOCATED = ("clusterIP", "clusterIPs", "nodePort")

    def __init__(self, http, api_version, kind, tally=None):
        base = f"/{'apis' if '/' in api_version else 'api'}/{api_version}"
        resource = next(each for each in http.get(base).json()["resources"] if each["kind"] == kind)
        url = f"{base}{'/namespaces/default' * resource['namespaced']}/{resource['name']}"
        super().__init__(http, Catalogue().find_or_native(api_version, kind), url, tally)

    def stored_otherwise(self, theirs, ours):
        """What only the server adds or only the model keeps, such as `false` for a missing field, is no difference."""
        changes = [
            change
            for change in diff(content(ours), content(theirs), partial=True)
            if change.path[0] != "status" and not set(change.path) & set(self._ALLOCATED)
            if change.old not in (None, "", False, [], {}) and "deprecated.daemonset" not in str(change.path)
        ]
        return f"it is stored otherwise: {changes}" if changes else ""

    def refused_otherwise(self, answer, verdict):
        return ""
