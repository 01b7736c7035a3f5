"""The revisions of a snapshot's Compositions."""

from functools import partial

from function.common.wording import quoted
from function.crossplane.pipelines import parse_pipeline
from function.crossplane.revisions import NAME_LABEL, Revision
from function.objects.kubernetes import labels, meta
from function.objects.values import Object, dig
from function.workspace.snapshots import Snapshot


def revisions_in(snapshot: Snapshot) -> list[Revision]:
    """Return them oldest first."""

    def revision(composition: str, name: str, definition: Object) -> Revision:
        place = f"{snapshot.name}: {definition['kind']} {quoted(meta(definition, 'name'))}"
        return Revision(composition, name, definition, partial(parse_pipeline, definition, place))

    stored = sorted(snapshot.revisions, key=_number)
    found = [revision(labels(each).get(NAME_LABEL, ""), meta(each, "name"), each) for each in stored]
    newest = {each.composition: each.definition for each in found}
    for each in snapshot.compositions:
        # kubectl's output may have no revisions, and Crossplane may not have made the last one yet.
        latest = newest.get(meta(each, "name"), {})
        if dig(latest, "spec", "pipeline") != dig(each, "spec", "pipeline") or not _has_labels(latest, each):
            found.append(revision(meta(each, "name"), "", each))
    return found


def _number(revision: Object) -> int:
    number = dig(revision, "spec", "revision")
    return number if isinstance(number, int) else 0


def _has_labels(revision: Object, composition: Object) -> bool:
    return bool(revision) and all(labels(revision).get(key) == value for key, value in labels(composition).items())
