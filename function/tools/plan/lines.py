"""Gives each of an XR's changes the lines that cause it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from function.explanation.absences import why_absent
from function.explanation.answers import SourceLine
from function.explanation.explainer import Explained, Explainer
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.simulator.changes import Change, ChangeLine
from function.tools.plan.retracing import Retracer
from function.tools.plan.xr_traces import XrTrace

_MOST_FIELDS = 50  # Of one resource.
_MOST_DELETIONS = 50  # Of one XR. The others get the line that made the resource.
_MOST_SEARCHES = 5


@dataclass
class Lines:
    _retracer: Retracer = field(default_factory=Retracer)
    _fruitless: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often no condition was found for a key. Where an edit has removed its item, each XR would search anew."""

    def added(self, changes: list[Change], old: XrTrace, new: XrTrace) -> list[Change]:
        explainer = partial(Explainer, with_code=False, retrace=self._retracer.origins)
        before, after = (explainer(each.simulation).of(each.answered) for each in (old, new))
        # One search serves all that a reconcile deletes.
        deleting = {key: each for each in new.reconciles if each.rendered for key in each.rendered.deleted}
        searches = iter(range(_MOST_DELETIONS))

        def of(change: Change) -> Iterable[ChangeLine]:
            if change.key is None or after.resource(change.key):
                return self._of_write(change, before, after)
            explained = after.explainer.of(deleting.get(change.key, after.reconcile))
            causes = self._leaving_out(change.key, change.ref.kind, explained) if next(searches, -1) >= 0 else ()
            return _lines((), *causes) if causes else _lines((), *before.lines_of(change.key), is_old=True)

        return [replace(each, lines=list(of(each))) for each in changes]

    def _of_write(self, change: Change, before: Explained, after: Explained) -> Iterator[ChangeLine]:
        key = change.key
        if change.action == "create":
            yield from _lines((), *after.lines_of(key))
        refusals = [each.path for each in after.reconcile.diagnostics if (each.key, each.code) == (key, "refused")]
        for path in refusals if change.refused else ():
            yield from _lines(path, after.line_of(key, path))
        for each in change.fields[:_MOST_FIELDS]:
            if each.new is not ABSENT:
                yield from _lines(each.path, _setting(after, key, each.path))
            elif leaving_out := [it for write in after.field(key, each.path).writes[-1:] for it in write.conditions]:
                yield from _lines(each.path, *(it.line for it in leaving_out if it.outcome is not None))
            else:
                yield from _lines(each.path, _setting(before, key, each.path), is_old=True)

    def _leaving_out(self, key: str, kind: str, after: Explained) -> Sequence[SourceLine]:
        ref = after.reconcile.ref
        general = ref.kind, key.replace(ref.name, "")
        if after.reconcile.rendered and self._fruitless[general] < _MOST_SEARCHES:
            if lines := why_absent(after, key, kind).lines():
                return lines
            self._fruitless[general] += 1
        return ()


def _setting(explained: Explained, key: str | None, path: FieldPath) -> SourceLine | None:
    """Return the line that sets a field. There is none for one such as a default of the API server's."""
    return explained.line_of(key, path) if explained.is_set(key, path) else None


def _lines(path: FieldPath, *lines: SourceLine | None, is_old: bool = False) -> Iterator[ChangeLine]:
    return (ChangeLine(path, each.place.file, each.place.line, is_old) for each in lines if each)
