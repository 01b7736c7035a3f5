"""What applying would do. Every request here is a read or a dry run."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Protocol

from function.common.errors import FunctionError
from function.kube.client import Cluster, UnknownKindError, each
from function.kube.transport import ApiError
from function.objects.diff import ABSENT, Change
from function.objects.kubernetes import CRD, GroupKind, Ref, batches, defined_kinds, with_metadata
from function.objects.redaction import masked
from function.objects.values import Object, merged
from function.tools.cluster.outcome import Action, Outcome, attempt
from function.tools.cluster.ownership import FIELD_MANAGER
from function.tools.cluster.preview import changes, preview


class Applier(Protocol):
    """Whoever would do the applying: we, or Crossplane."""

    def request(self, desired: Object, live: Object | None) -> tuple[Object, str]:
        """Return the object that it would send, and as which field manager."""

    def view(self, obj: Object) -> Object:
        """Return the object without what it adds for its own use."""

    def objections(self, live: Object) -> list[str]:
        """Say why it would not touch the live object."""

    def recreates(self, ref: Ref) -> bool:
        """Say whether it would delete the live object first."""


class Differ:
    """A dry run leaves nothing behind, so this keeps in mind what the earlier objects would have created."""

    def __init__(self, cluster: Cluster, applier: Applier) -> None:
        self._cluster = cluster
        self._applier = applier
        self._created: list[Ref] = []
        self._redefined: set[tuple[GroupKind, str]] = set()

    def diff_all(self, objects: Mapping[Ref, Object]) -> Iterator[Outcome]:
        def diff(get: Callable[[Ref], Object | None], ref: Ref) -> Outcome:
            return attempt(get, ref, partial(self._diff, objects[ref]), objects[ref])

        for batch in batches(objects):
            outcomes = list(each(partial(diff, self._cluster.getter(batch)), batch))
            for outcome in outcomes:
                if outcome.action is Action.CREATED:
                    self._created.append(outcome.ref)
                if outcome.ref.group_kind == CRD and outcome.is_difference:
                    self._redefined |= {(kind.group_kind, kind.version) for kind in defined_kinds(objects[outcome.ref])}
            yield from outcomes

    def _diff(self, desired: Object, live: Object | None) -> Outcome:
        ref, view = Ref.of(desired), self._applier.view
        request, manager = self._applier.request(desired, live)
        if live is None or self._applier.recreates(ref):
            notes = self._check_new(request, manager, replaces=live is not None)
            return Outcome(ref, Action.CREATED, notes, [Change((), ABSENT, masked(view(desired)))])
        try:
            found, notes = preview(self._cluster, request, live, manager, view)
        except FunctionError as error:
            notes = [self._excuse(ref, error)]
            found = changes(view(live), view(merged(live, desired)))
        return Outcome(
            ref, Action.CHANGED if found else Action.UNCHANGED, self._applier.objections(live) or notes, found
        )

    def _check_new(self, request: Object, manager: str, *, replaces: bool) -> list[str]:
        ref = Ref.of(request)
        if replaces:
            self._validate(request)
            return []
        try:
            self._cluster.apply(request, manager, force=True, dry_run=True)
        except FunctionError as error:
            excuse = self._excuse(ref, error)
            if (ref.group_kind, ref.version) not in self._redefined and ref.namespace:
                # Most of what makes an object invalid does so in any namespace.
                self._validate(with_metadata(request, namespace="default"))
            return [excuse]
        return []

    def _validate(self, obj: Object) -> None:
        """Raise only if the object is invalid. Creation checks that before it checks that the name is free."""
        try:
            self._cluster.create(obj, FIELD_MANAGER, dry_run=True)
        except ApiError as error:
            if error.is_invalid:
                raise

    def _excuse(self, ref: Ref, error: FunctionError) -> str:
        """Say why the dry run had to fail for now, or raise its error."""
        if isinstance(error, ApiError) and error.code in (403, 404):
            for needed in self._created:
                if needed.namespace in ("", ref.namespace) and _says_missing(str(error), needed):
                    return f"not fully checked: {needed} does not exist yet"
        is_by_schema = isinstance(error, UnknownKindError) or (isinstance(error, ApiError) and error.is_invalid)
        if is_by_schema and (ref.group_kind, ref.version) in self._redefined:
            return "not checked: its CRD is not applied yet"
        raise error


def _says_missing(message: str, ref: Ref) -> bool:
    """As in `namespaces "x" not found`, `serviceaccount "x" not found` and `no PriorityClass with name x was found`."""
    name = re.escape(ref.name)
    return bool(re.search(rf'(?i){re.escape(ref.kind)}\S* ("{name}" not|with name {name} was) found', message))
