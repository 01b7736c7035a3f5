"""Edits XRDs and Compositions, and compares whether a real API server and the model take them."""

import json
import subprocess
import time
from collections import Counter
from contextlib import contextmanager

import yaml

from function.schemas.definitions import composition_violations, xrd_violations
from tests.schemas.differential import CRDS, crd_of
from tests.schemas.mutate import mutated

_DRY = {"dryRun": "All"}
_KEPT = ("apiVersion", "kind", "metadata", "name", "spec")


class DefinitionComparison:
    def __init__(self, http):
        self.http, self.tally, self.disagreements = http, Counter(), []

    def compare(self, what, refusal, violations, document):
        self.tally[f"{what} {'refused' if refusal else 'accepted'}"] += 1
        if bool(refusal) != bool(violations):
            who = "only the server refuses it" if refusal else "only we refuse it"
            self.tally[who] += 1
            said = refusal[:1000] or list(map(str, violations))
            self.disagreements.append(f"{what}: {who}: {said}\n  {json.dumps(document)}\n  was null")

    def refusal(self, method, url, document, headers=None):
        answer = self.http.request(method, url, json=document, params=_DRY, headers=headers)
        return "" if answer.is_success else answer.json()["message"]

    def fields(self, properties):
        """Crossplane copies the fields of an XRD's spec into the CRD as they are, so this needs no Crossplane."""
        schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}}
        crd = crd_of("edited", schema)
        version = {"name": "v1", "served": True, "referenceable": True, "schema": {"openAPIV3Schema": schema}}
        xrd = crd | {"apiVersion": "apiextensions.crossplane.io/v2", "kind": "CompositeResourceDefinition"}
        xrd["spec"] = crd["spec"] | {"versions": [version]}
        self.compare("schema", self.refusal("POST", CRDS, crd), xrd_violations(xrd), properties)

    def documents(self, random, document, donors, count, cli):
        """Create edits of a document, and update it to them. The server has Crossplane's own CRDs."""
        kind = document["kind"]
        judge = composition_violations if kind == "Composition" else xrd_violations
        url = f"/apis/{document['apiVersion']}/{kind.lower()}s"
        edits = [document, *(mutated(random, document, donors, keep=_KEPT) for _ in range(count))]
        for edit in edits[: count // 2 + 1]:
            refusal = self.refusal("POST", url, edit) or self._crd_refusal(edit, cli)
            self.compare(f"new {kind}", refusal, judge(edit), edit)
        if judge(document) or not (answer := self.http.post(url, json=document)).is_success:
            return
        old, url = answer.json(), f"{url}/{document['metadata']['name']}"
        with self._installed(old, cli) as crd_url:
            for edit in edits[count // 2 + 1 :]:
                version = {"metadata": edit["metadata"] | {"resourceVersion": old["metadata"]["resourceVersion"]}}
                refusal = self.refusal("PUT", url, edit | version) or self._crd_refusal(edit, cli, crd_url)
                self.compare(f"edited {kind}", refusal, judge(edit, old), edit)
        self.http.delete(url)

    @contextmanager
    def _installed(self, document, cli):
        """Give the URL of an XRD's CRD. It has no conversion webhook, since none runs here."""
        if document["kind"] == "Composition":
            yield ""
            return
        crd = _converted(document, cli)[0][0]
        crd["spec"].pop("conversion", None)
        self.http.post(CRDS, json=crd).raise_for_status()
        yield (url := f"{CRDS}/{crd['metadata']['name']}")
        self.http.delete(url)
        deadline = time.monotonic() + 60
        while self.http.get(url).is_success:
            assert time.monotonic() < deadline, f"{url} is not deleted"
            time.sleep(0.1)

    def _crd_refusal(self, document, cli, installed=""):
        crds, failure = _converted(document, cli) if document["kind"] != "Composition" else ([], "")
        if crds and installed:
            replace = [{"op": "replace", "path": "/spec", "value": crds.pop(0)["spec"]}]
            failure = self.refusal("PATCH", installed, replace, {"Content-Type": "application/json-patch+json"})
        return failure or next(filter(None, (self.refusal("POST", CRDS, crd) for crd in crds)), "")


def _converted(xrd, cli):
    """Return the CRDs that Crossplane makes of an XRD, or why it cannot."""
    scope = "LegacyCluster" if xrd["apiVersion"].endswith("/v1") else "Namespaced"
    stored = xrd | {"spec": xrd["spec"] | {"scope": xrd["spec"].get("scope") or scope}}
    done = subprocess.run([cli, "xrd", "convert", "-"], input=json.dumps(stored), capture_output=True, text=True)
    crds = [crd for crd in yaml.load_all(done.stdout, yaml.CSafeLoader) if crd]
    for crd in crds:
        crd["metadata"].pop("ownerReferences", None)  # The XRD has no uid.
    return crds, done.stderr if done.returncode else ""
