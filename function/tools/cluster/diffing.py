"""Finds out what applying would change. Every request here is a read or a dry run."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from function.common.errors import FunctionError
from function.kube.client import Cluster, UnknownKindError, each
from function.kube.results import Action, ObjectResult, attempt
from function.kube.transport import ApiError
from function.objects.diff import ABSENT, FieldChange
from function.objects.kubernetes import (
    CRD,
    KEY_ANNOTATION,
    GroupKind,
    Ref,
    with_metadata,
    without_owner,
)
from function.objects.redaction import masked
from function.objects.values import Object, dig, merged
from function.schemas.managed_fields import COMPOSED, Manager, appliers
from function.tools.cluster.applying import check_applicable
from function.tools.cluster.desired import batches, defined_kinds
from function.tools.cluster.ownership import FIELD_MANAGER, Owner, unmarked
from function.tools.cluster.preview import changes, preview


@dataclass(frozen=True)
class OurApplier:
    """Applies as `cluster apply` does."""

    owner: Owner

    def request(self, desired: Object, live: Object | None) -> tuple[Object, str]:
        """Return the object that it would send, and as which field manager."""
        return self.owner.mark(desired), FIELD_MANAGER

    def view(self, obj: Object) -> Object:
        """Return the object without what it adds for its own use."""
        return unmarked(obj)

    def objections(self, live: Object) -> list[str]:
        """Say why it would not touch the live object."""
        try:
            check_applicable(self.owner, live, adopt=False)
        except FunctionError as error:
            return [f"apply would be {error}"]
        return []

    def recreates(self, ref: Ref) -> bool:
        """Say whether it would delete the live object first."""
        return False


@dataclass(frozen=True)
class CrossplaneApplier:
    """Applies as Crossplane does, for an XR that it manages."""

    xr_uid: str
    deletes: Collection[Ref]

    def request(self, desired: Object, live: Object | None) -> tuple[Object, str]:
        """Send it as Crossplane's field manager, so that the fields that the Composition stops setting go."""
        names = (each.name for each in appliers(live or {}) if each.name.startswith(COMPOSED) or _sets_key(each))
        return desired, next(names, COMPOSED)

    def view(self, obj: Object) -> Object:
        return without_owner(obj, self.xr_uid)

    def objections(self, live: Object) -> list[str]:
        return []

    def recreates(self, ref: Ref) -> bool:
        """Whether its key changes. Crossplane then deletes it, although its name is still wanted."""
        return ref in self.deletes


def _sets_key(manager: Manager) -> bool:
    return dig(manager.fields, "f:metadata", "f:annotations", f"f:{KEY_ANNOTATION}") is not None


class Differ:
    """Diffs objects in the order of applying. It notes what each would create, as a dry run leaves nothing behind."""

    def __init__(self, cluster: Cluster, applier: OurApplier | CrossplaneApplier) -> None:
        self._cluster = cluster
        self._applier = applier
        self._created: list[Ref] = []
        self._redefined: set[tuple[GroupKind, str]] = set()

    def diff_all(self, objects: Mapping[Ref, Object]) -> Iterator[ObjectResult]:
        def diff(get: Callable[[Ref], Object | None], ref: Ref) -> ObjectResult:
            return attempt(get, ref, partial(self._diff, objects[ref]), objects[ref])

        for batch in batches(objects):
            results = list(each(partial(diff, self._cluster.getter(batch)), batch))
            for result in results:
                if result.action is Action.CREATED:
                    self._created.append(result.ref)
                if result.ref.group_kind == CRD and result.is_difference:
                    self._redefined |= {(kind.group_kind, kind.version) for kind in defined_kinds(objects[result.ref])}
            yield from results

    def _diff(self, desired: Object, live: Object | None) -> ObjectResult:
        ref, view = Ref.of(desired), self._applier.view
        request, manager = self._applier.request(desired, live)
        if live is None or self._applier.recreates(ref):
            notes = self._check_new(request, manager, replaces=live is not None)
            return ObjectResult(ref, Action.CREATED, notes, [FieldChange((), ABSENT, masked(view(desired)))])
        try:
            found, notes = preview(self._cluster, request, live, manager, view)
        except FunctionError as error:
            notes = [self._excuse(ref, error)]
            found = changes(view(live), view(merged(live, desired)))
        return ObjectResult(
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
