"""What applying a file does to an object that exists: what its author had set, and the file now lacks, goes."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress

from function.crossplane.pipelines import Pipeline
from function.crossplane.revisions import NAME_LABEL, Revision
from function.objects.kubernetes import annotations, labels, meta
from function.objects.secrets.finder import LAST_APPLIED
from function.objects.values import Object, dig, merge_patch, merged, non_empty
from function.schemas import field_sets, managed_fields
from function.schemas.violations import Verdict
from function.simulator import admission
from function.simulator.platform import Platform
from function.workspace.revisions import Revisions

_CLAIM_MANAGER = "apiextensions.crossplane.io/claim"
_NO_AUTHORS = ("crossplane", managed_fields.COMPOSITE, _CLAIM_MANAGER, "kubectl-edit", "kubectl-patch")
_NOT_THE_AUTHORS = (NAME_LABEL, "crossplane.io/composition-hash", LAST_APPLIED)
_CHOSEN = (
    "compositionRef",
    "compositionRevisionRef",
    "resourceRef",
    "resourceRefs",
    "claimRef",
    "writeConnectionSecretToRef",
)


def apply(platform: Platform, document: Object, live: Object | None) -> Verdict:
    """Apply the document as its author did before: server-side, or else as a patch."""
    author = _author(live) if live else None
    if not live or (managed_fields.is_tracked(live) and (not author or author.operation == "Apply")):
        return admission.apply(platform, document, live, author.name if author else "kubectl")
    return admission.edit(platform, live, _patch_for(document, live))


def sync_claim(platform: Platform, xr: Object, live: Object | None, *, is_whole: bool) -> Verdict:
    """Write what a claim says into its XR. A file alone lacks Crossplane's choices, which then stay."""
    if dig(xr, "spec", "compositionUpdatePolicy") != "Manual":
        xr = merge_patch(xr, {"spec": {"compositionRevisionRef": None}})
    if not live or (is_whole and managed_fields.applier(live, _CLAIM_MANAGER)):
        return admission.apply(platform, xr, live, _CLAIM_MANAGER)
    before = _without_crossplanes(managed_fields.applied_by(live, _CLAIM_MANAGER) or live)
    return admission.edit(platform, live, _patch(before, xr, live))


def apply_composition(history: Revisions, document: Object, pipeline: Pipeline) -> Revision:
    """Return the revision with a Composition's content, or else a new one, whose name has a made-up hash."""
    name, stored = meta(document, "name"), document
    known = [(each.name, each.definition) for each in history.revisions if each.composition == name]
    if live := history.compositions.get(name):
        stored = merge_patch(live, _patch_for(document, live)) | {"spec": document["spec"]}
        known.append((history.latest[name].name, live))
    content = _hashed(stored)
    made_up = f"{name}-{hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:7]}"
    revision = next((each for each, definition in reversed(known) if _hashed(definition) == content), made_up)
    return Revision(name, revision, stored, lambda: pipeline)


def _hashed(definition: Object) -> list[Object]:
    """Return what Crossplane's hash of a Composition is made of."""
    spec = {"mode": "Pipeline"} | {
        name: value for name, value in (definition.get("spec") or {}).items() if name != "revision"
    }
    parts = (labels(definition), annotations(definition))
    return [spec, *({key: value for key, value in part.items() if key not in _NOT_THE_AUTHORS} for part in parts)]


def _patch_for(document: Object, live: Object) -> Object:
    """Return the JSON merge patch that applying the document amounts to."""
    return _patch(_last_applied(live) or _without_crossplanes(live), document, live)


def _patch(before: Object, document: Object, live: Object) -> Object:
    written = _written(document)
    patch: Object = merged(_removals(_written(before), written, live), written)
    return patch


def _author(live: Object) -> managed_fields.Manager | None:
    """Return the manager that applies the object, or failing that the one that has the most of its content."""

    def size(manager: managed_fields.Manager) -> int:
        return sum(path[0] != "metadata" for path in field_sets.members(manager.fields))

    authors = [each for each in managed_fields.managers(live) if not each.subresource and each.name not in _NO_AUTHORS]
    return max(filter(size, authors), key=lambda each: (each.operation == "Apply", size(each)), default=None)


def _last_applied(live: Object) -> Object | None:
    if author := _author(live):
        return managed_fields.owned(live, author)
    with suppress(ValueError, TypeError):
        if isinstance(noted := json.loads(annotations(live).get(LAST_APPLIED, "")), dict):
            return noted
    return None


def _written(obj: Object) -> Object:
    """Return what an author sets: not the identity, the status or kubectl's own note."""
    metadata = _marks(obj, lambda key: key != LAST_APPLIED)
    body = {name: value for name, value in obj.items() if name not in ("apiVersion", "kind", "metadata", "status")}
    return body | {"metadata": non_empty(metadata)}


def _marks(obj: Object, is_kept: Callable[[str], bool]) -> Object:
    """Return some of the object's labels and annotations, as metadata."""
    parts = {part: dig(obj, "metadata", part) for part in ("labels", "annotations")}
    maps = {part: entries for part, entries in parts.items() if isinstance(entries, dict)}
    return {part: {key: each for key, each in entries.items() if is_kept(key)} for part, entries in maps.items()}


def _without_crossplanes(obj: Object) -> Object:
    def unchosen(fields: object) -> Object:
        return {name: value for name, value in fields.items() if name not in _CHOSEN} if type(fields) is dict else {}

    metadata = _marks(obj, lambda key: not key.startswith("crossplane.io/") or key.endswith("/paused"))
    spec = unchosen(obj.get("spec"))
    if "crossplane" in spec:
        spec["crossplane"] = unchosen(spec["crossplane"])
    return obj | {"metadata": metadata} | ({"spec": spec} if "spec" in obj else {})


def _removals(before: Object, now: object, live: object) -> Object:
    """Return a patch that removes what is no longer set. A map goes whole only if nobody else has a part of it."""
    removals: Object = {}
    for key, value in before.items():
        is_kept = isinstance(now, dict) and key in now
        if not is_kept and (not isinstance(value, dict) or value == dig(live, key)):
            removals[key] = None
        elif isinstance(value, dict) and (below := _removals(value, dig(now, key), dig(live, key))):
            removals[key] = below
    return removals
