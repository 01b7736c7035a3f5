"""One platform in the control plane: its documents, its objects, and what people do to them."""

import random
import re
import secrets
from dataclasses import dataclass

from function.objects.values import dig
from tests.real_crossplane.generated import platforms, providers
from tests.real_crossplane.generated.edits import Editor
from tests.real_crossplane.generated.platforms import KEY, XRD
from tests.real_crossplane.harness.tenant import COMPOSITIONS

ROOT_LABEL = "crossplane.io/composite"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_MACHINERY = re.compile("Ref|'crossplane'")
# Few of a document's fields can delete anything, so some of the edits keep to these.
_DECISIVE = re.compile(
    r"source\.\d+(\.(if|kind|apiVersion|metadata.*))?$|^metadata\.labels|[cC]omposition|^spec(\.crossplane)?$"
    r"|(region|tier|enabled|network)(\.default)?$"
)
_WEIGHTS = {"main": 9, "lean": 1, "part": 3, "one": 3, "two": 3, "new": 2, "org": 3}


@dataclass
class Edit:
    document: dict
    """As the generator has it, with items in place of a program."""
    description: str


class Platform:
    def __init__(self, api, seed, function):
        self.api, self.seed, self.rng = api, seed, random.Random(seed)
        self.name = f"p{seed}x{secrets.token_hex(2)}"  # A control plane may see a seed twice.
        self.group = f"{self.name}.example.org"
        self.documents = {each["metadata"]["name"]: each for each in platforms.documents(self.rng, self.name, function)}
        self._first = dict(self.documents)
        self.healthy = dict(self.documents)
        """As they were when nothing failed."""
        self.crds, self.objects, self.troubles = {}, {}, {}
        self.is_stuck = False
        others = (platforms.documents(random.Random(each), self.name, function) for each in range(12))
        examples = [*(each for found in others for each in found), *providers.DEFINITIONS, *self._phrases()]
        self.editor = Editor(self.rng, examples, self._schema)

    def of_kind(self, kind):
        return [each for each in self.documents.values() if each["kind"] == kind]

    def read_crds(self):
        """Crossplane has made them of the XRDs."""
        names = [f"{xrd['spec'][key].get('plural')}.{self.group}" for xrd in self.of_kind(XRD) for key in _names(xrd)]
        replies = (self.api.http.get(f"{CRDS}/{name}") for name in dict.fromkeys([*names, *self.crds]))
        self.crds = {reply.json()["metadata"]["name"]: reply.json() for reply in replies if reply.is_success}

    def read_xrs(self):
        """Return the XRs and the claims, in the stored version if that is served.

        Those of a kind that has no served version cannot be read, and are still there.
        """
        found = []
        for crd in self.crds.values():
            served = sorted(crd["spec"]["versions"], key=lambda each: (each["served"], each["storage"]))
            reply = self.api.http.get(f"/apis/{self.group}/{served[-1]['name']}/{crd['spec']['names']['plural']}")
            unreadable = (each for each in self.objects.values() if each["kind"] == crd["spec"]["names"]["kind"])
            found += reply.json()["items"] if reply.is_success else () if served[-1]["served"] else unreadable
        return found

    def is_xr(self, obj):
        crds = (crd["spec"]["names"] for crd in self.crds.values())
        return any(names["kind"] == obj["kind"] and "composite" in names["categories"] for names in crds)

    def path(self, obj):
        """Unlike `Api.path`, this does not wait for a version that may never be served."""
        if not obj["apiVersion"].startswith(self.group):
            return self.api.path(obj)
        metadata = obj["metadata"]
        scope = f"/namespaces/{metadata['namespace']}" if metadata.get("namespace") else ""
        plural = next(
            crd["spec"]["names"]["plural"] for crd in self.crds.values() if crd["spec"]["names"]["kind"] == obj["kind"]
        )
        return f"/apis/{obj['apiVersion']}{scope}/{plural}/{metadata['name']}"

    def apply(self, document, **query):
        """Apply as `kubectl apply --server-side --force-conflicts` does. Return why it was refused, if it was."""
        applied = platforms.as_applied(document, self.name)
        reply = self.api.try_apply(
            applied, self.path(applied), fieldManager="kubectl", fieldValidation="Strict", **query
        )
        if reply.is_success and not query:
            self.documents[document["metadata"]["name"]] = document
        return "" if reply.is_success else reply.text[:1000]

    def next_edit(self):
        """After an edit that broke something, people mostly take it back, and may try something else at once."""
        broken = [name for name, each in self.healthy.items() if each != self.documents[name]]
        if self.troubles and broken and self.rng.random() < 0.85:
            document, done = self.healthy[broken[0]], ["take back"]
        else:
            weights = [_WEIGHTS[name.replace(".", "-").rpartition("-")[2]] for name in self.documents]
            (document,), done = self.rng.choices(list(self.documents.values()), weights), []
            if (
                document != (first := self._first.get(document["metadata"]["name"], document))
                and self.rng.random() < 0.3
            ):
                document, done = first, ["roll back"]
            if document["kind"] != XRD and self.rng.random() < 0.05:
                name = f"{self.name}-{len(self.documents)}-new"
                document, done = document | {"metadata": document["metadata"] | {"name": name}}, ["copy"]
        for revision in self.api.list(COMPOSITIONS, "CompositionRevision", labelSelector=self._revisions())[:3]:
            self.editor.learn({"compositionRevisionRef": {"name": revision["metadata"]["name"]}})
        for _ in range(self.rng.choice([0, 1, 1] if done else [1, 1, 1, 2])):
            document, description = self._mutated(document)
            done.append(description)
        return Edit(document, f"{document['kind']} {document['metadata']['name']}: {', '.join(done)}")

    def _mutated(self, document):
        """The API server refuses so many random edits outright that only some of those are kept."""
        within = _is_decisive if self.rng.random() < 0.5 else lambda path: True
        while True:
            edited, description = self.editor.edit(document, within)
            if self.rng.random() < 0.3 or not self.apply(edited, dryRun="All"):
                return edited, description

    def kubectl_edit(self):
        """Change the spec or the labels of a live object, as another field manager. Return whether it was accepted."""

        def is_open(path):
            is_label = path[:2] == ("metadata", "labels") and not str(path[-1]).startswith("crossplane.io")
            return (is_label or (path[0] in ("spec", "data") and path[1:])) and not _MACHINERY.search(str(path))

        found = sorted(self.objects.values(), key=lambda each: (each["kind"], each["metadata"]["name"]))
        candidates = [each for each in found if each.get("spec") or each.get("data")]
        if not candidates or self.rng.random() < 0.6:
            return False
        chosen = self.rng.choice(candidates)
        edited, _ = self.editor.edit(chosen, is_open)
        if not dig(edited, "metadata", "labels", ROOT_LABEL):  # It tells whose an object is.
            edited["metadata"]["labels"] = chosen["metadata"].get("labels")
        return self.api.http.put(self.path(chosen), json=edited, params={"fieldManager": "kubectl-edit"}).is_success

    def remove(self):
        for obj in self.objects.values():
            self.api.http.delete(self.path(obj))
        for document in (*self.of_kind("Composition"), *self.of_kind(XRD)):
            self.api.delete(document)

    def _revisions(self):
        return f"crossplane.io/composition-name={self.name}-main"

    def _schema(self, obj):
        api_version, kind = obj.get("apiVersion"), obj.get("kind")
        for crd in (*self.crds.values(), *providers.DEFINITIONS, *_crossplanes_crds(self.api)):
            for version in crd["spec"]["versions"] if crd["spec"]["names"]["kind"] == kind else ():
                if api_version == f"{crd['spec']['group']}/{version['name']}":
                    return version["schema"]["openAPIV3Schema"]
        return None

    def _phrases(self):
        """Return pieces of documents with what no schema lists: annotations, other versions, and names to refer to."""
        annotations = [
            *({KEY: key} for key in ("database", "db", "net")),
            *({f"krm.kcl.dev/{name}": "db"} for name in ("moved-from", "depends-on")),
            {providers.EXTERNAL_NAME: "legacy"},
        ]
        items = [
            *({"metadata": {"annotations": each}} for each in annotations),
            *({"apiVersion": f"{providers.GROUP}/{version}"} for version in ("v1beta1", "v1alpha1")),
            {"metadata": {"name": "fixed", "labels": {"part": "other"}}},
        ]
        names = [{"name": each["metadata"]["name"]} for each in self.of_kind("Composition")]
        references = ("compositionRef", "defaultCompositionRef", "enforcedCompositionRef")
        return [
            {"source": items},
            {"document": {"metadata": {"annotations": {"crossplane.io/paused": "true"}}}},
            {"document": {"metadata": {"annotations": {"note": "text"}, "labels": {"channel": "beta"}}}},
            *({"matchLabels": {"channel": channel}} for channel in ("lean", "beta")),
            *(dict.fromkeys(references, name) for name in names),
        ]


def _is_decisive(path):
    return bool(_DECISIVE.search(".".join(map(str, path))))


def _names(xrd):
    spec = xrd.get("spec") or {}
    return [key for key in ("names", "claimNames") if isinstance(spec.get(key), dict)]


_crds = []


def _crossplanes_crds(api):
    if not _crds:
        plurals = ("compositions", "compositeresourcedefinitions")
        _crds.extend(api.http.get(f"{CRDS}/{plural}.apiextensions.crossplane.io").json() for plural in plurals)
    return _crds
