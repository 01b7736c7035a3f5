"""The revisions of a snapshot's Compositions, and the one that applying a Composition makes the latest."""

import hashlib
import json

from function.crossplane.pipelines import Pipeline
from function.crossplane.revisions import NAME_LABEL, Revision
from function.objects.kubernetes import annotations, labels, meta
from function.objects.secrets.finder import LAST_APPLIED
from function.objects.values import Object, merge_patch
from function.tools.plan.kubectl import patch_for
from function.workspace.revisions import revisions_in
from function.workspace.snapshots import Snapshot

_NOT_THE_AUTHORS = (NAME_LABEL, "crossplane.io/composition-hash", LAST_APPLIED)


class Revisions:
    def __init__(self, snapshot: Snapshot) -> None:
        self.compositions = {meta(each, "name"): each for each in snapshot.compositions}
        self.revisions = revisions_in(snapshot)

    def of(self, composition: str) -> list[Revision]:
        """Return them oldest first."""
        return [each for each in self.revisions if each.composition == composition]

    def latest(self, composition: str) -> Revision | None:
        return next(reversed(self.of(composition)), None)

    def applied(self, document: Object, pipeline: Pipeline) -> Revision:
        """Return the revision with a Composition's content, or else a new one, whose name has a made-up hash."""
        name, stored = meta(document, "name"), document
        known = [(each.name, each.definition) for each in self.of(name)]
        if live := self.compositions.get(name):
            stored = merge_patch(live, patch_for(document, live)) | {"spec": document["spec"]}
            known.append((known[-1][0], live))
        content = _content(stored)
        made_up = f"{name}-{hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:7]}"
        revision = next((each for each, definition in reversed(known) if _content(definition) == content), made_up)
        return Revision(name, revision, stored, lambda: pipeline)


def _content(definition: Object) -> list[Object]:
    """Return what Crossplane's hash of a Composition is made of."""
    spec = {"mode": "Pipeline"} | {
        name: value for name, value in (definition.get("spec") or {}).items() if name != "revision"
    }
    parts = (labels(definition), annotations(definition))
    return [spec, *({key: value for key, value in part.items() if key not in _NOT_THE_AUTHORS} for part in parts)]
