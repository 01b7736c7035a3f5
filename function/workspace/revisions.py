"""The revisions of a snapshot's Compositions."""

from functools import partial

from function.common.wording import quoted
from function.crossplane.pipelines import parse_pipeline
from function.crossplane.revisions import NAME_LABEL, Revision
from function.objects.kubernetes import labels, meta
from function.objects.values import Object, dig
from function.workspace.snapshots import Snapshot


class Revisions:
    def __init__(self, snapshot: Snapshot) -> None:
        def revision(composition: str, name: str, definition: Object) -> Revision:
            place = f"{snapshot.name}: {definition['kind']} {quoted(meta(definition, 'name'))}"
            return Revision(composition, name, definition, partial(parse_pipeline, definition, place))

        self.compositions = {meta(each, "name"): each for each in snapshot.compositions}
        stored = sorted(snapshot.revisions, key=_number)
        self.revisions = [revision(labels(each).get(NAME_LABEL, ""), meta(each, "name"), each) for each in stored]
        """Oldest first."""
        self.latest = {each.composition: each for each in self.revisions}
        for name, each in self.compositions.items():
            # kubectl's output may have no revisions, and Crossplane may not have made the last one yet.
            if name not in self.latest or not _is_made_from(self.latest[name].definition, each):
                self.latest[name] = revision(name, "", each)
                self.revisions.append(self.latest[name])


def _number(revision: Object) -> int:
    number = dig(revision, "spec", "revision")
    return number if isinstance(number, int) else 0


def _is_made_from(revision: Object, composition: Object) -> bool:
    has_labels = all(labels(revision).get(key) == value for key, value in labels(composition).items())
    return has_labels and dig(revision, "spec", "pipeline") == dig(composition, "spec", "pipeline")
