"""The revisions of a snapshot's Compositions, and the one that applying a Composition makes the latest."""

import hashlib
import json

from function.crossplane.pipelines import Pipeline
from function.crossplane.revisions import NAME_LABEL, Revision
from function.objects.kubernetes import annotations, labels, meta
from function.objects.values import Object, merge_patch
from function.tools.plan.kubectl import patch_for
from function.workspace.revisions import revisions_in
from function.workspace.snapshots import Snapshot

_NOT_THE_AUTHORS = (NAME_LABEL, "crossplane.io/composition-hash", "kubectl.kubernetes.io/last-applied-configuration")


class Revisions:
    def __init__(self, snapshot: Snapshot) -> None:
        self.compositions = {meta(each, "name"): each for each in snapshot.compositions}
        self._revisions: dict[str, list[Revision]] = {}
        for each in revisions_in(snapshot):
            self._revisions.setdefault(each.composition, []).append(each)

    def revisions(self) -> list[Revision]:
        return [each for revisions in self._revisions.values() for each in revisions]

    def latest(self, composition: str) -> Revision | None:
        return self._revisions[composition][-1] if composition in self._revisions else None

    def applied(self, document: Object, pipeline: Pipeline) -> Revision:
        """Crossplane goes back to a revision that has the same content. A new one's name has a hash that is made up."""
        name, stored = meta(document, "name"), document
        known = [(each.name, each.definition) for each in self._revisions.get(name, ())]
        if live := self.compositions.get(name):
            stored = merge_patch(live, patch_for(document, live)) | {"spec": document["spec"]}
            known.append((known[-1][0], live))
        content = _content(stored)
        made_up = f"{name}-{hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:7]}"
        revision = next((each for each, definition in reversed(known) if _content(definition) == content), made_up)
        return Revision(name, revision, stored, lambda: pipeline)


def _content(definition: Object) -> list[Object]:
    """What Crossplane's hash is made of."""
    spec = {"mode": "Pipeline"} | {
        name: value for name, value in (definition.get("spec") or {}).items() if name != "revision"
    }
    parts = (labels(definition), annotations(definition))
    return [spec, *({key: value for key, value in part.items() if key not in _NOT_THE_AUTHORS} for part in parts)]
