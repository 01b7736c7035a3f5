"""One type for what happens to a resource, and to the thing behind it at its provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from function.crossplane.pipelines import machinery
from function.objects import diff
from function.objects.fieldpath import FieldPath
from function.objects.identity import ExternalIdentity, external_identity
from function.objects.kubernetes import Ref, condition_of, content, meta, same_kind
from function.objects.policies import OBSERVE_ONLY, deletes_external_resource, policies_of
from function.objects.redaction import masked
from function.objects.values import Object, dig, merged, text_at
from function.schemas.merging import identical
from function.schemas.scopes import is_native

Action = Literal["delete", "replace", "update", "create", "adopt", "move"]
"""Only a plan tells the last two from the others."""
Fate = Literal["destroyed", "orphaned", ""]


class ChangeLine(NamedTuple):
    """A line that causes a change."""

    path: FieldPath
    """The field that it is about. Empty for the whole resource."""
    file: str
    line: int
    is_old: bool
    """Whether it is a line of the program before the edit, which made what is now gone."""


@dataclass(frozen=True)
class Change:
    action: Action
    key: str | None
    """The composed resource's key. None for the XR itself."""
    ref: Ref
    old: Object | None = None
    new: Object | None = None
    fate: Fate = ""
    """What becomes of the thing behind a resource that is deleted or replaced."""
    notes: Sequence[str] = ()
    refused: bool = False
    """Whether the API server refuses it. Then `new` is what it would have stored."""
    xr: Ref | None = None
    known_fields: Sequence[diff.FieldChange] | None = None
    """Stands for `old` and `new`, where those are not kept."""
    lines: Sequence[ChangeLine] = ()
    """Only a tool that retraces the programs fills them in."""

    @property
    def is_risky(self) -> bool:
        return self.refused or self.action in ("delete", "replace")

    @property
    def fields(self) -> Sequence[diff.FieldChange]:
        """The fields that differ, with secret values masked. A resource's status is its provider's."""
        if self.known_fields is not None or self.old is None or self.new is None:
            return self.known_fields or ()
        old, new = content(self.old), content(self.new)
        # Masking is dear. It needs the type, and otherwise only the parts that differ.
        same = {name for name in old if name not in ("apiVersion", "kind") and identical(old[name], new.get(name))}
        return diff.diff(*(masked({name: each[name] for name in each.keys() - same}) for each in (old, new)))


def change(key: str, old: Object | None, new: Object | None) -> Change | None:
    """Tell what it means that a key's stored object goes from `old` to `new`."""
    if old is None or new is None:
        return deletion(key, old) if old else Change("create", key, Ref.of(new), None, new) if new else None
    if old is new or identical(content(old), content(new)):
        return None
    ref = Ref.of(new)
    if not same_kind(old, new):
        note = f"the {old['kind']} stays, unmanaged, until the XR is deleted"
        return Change("replace", key, ref, old, new, "orphaned", [note])
    before, after = _identity(old), _identity(new) or ExternalIdentity(ref.name)
    if before and before != after and policies_of(old) != OBSERVE_ONLY:
        note = f"the provider turns from the {before} to the {after}, and leaves the old one behind"
        return Change("replace", key, ref, old, new, "orphaned", [note])
    accounts = [text_at(each, "spec", "providerConfigRef", "name") or "default" for each in (old, new)]
    note = "if the other ProviderConfig leads to another account, the old external resource is left behind"
    return Change("update", key, ref, old, new, notes=[note] if accounts[0] != accounts[1] else ())


def deletion(key: str | None, old: Object) -> Change:
    return Change("delete", key, Ref.of(old), old, None, "destroyed" if deletes_external_resource(old) else "orphaned")


def changes(observed: Mapping[str, Object], desired: Mapping[str, Object]) -> list[Change]:
    """Tell what one answer would change, with no store: the fields that it does not set are taken to stay."""
    applied = {key: _over(observed.get(key), resource) for key, resource in desired.items()}
    return [
        found for key in sorted({*observed, *desired}) if (found := change(key, observed.get(key), applied.get(key)))
    ]


def _identity(resource: Object) -> ExternalIdentity | None:
    """Return what a managed resource stands for. No provider goes by an XR's or a native object's external name."""
    identity = external_identity(resource)
    has_parameters = dig(resource, "spec", "forProvider") is not None
    if not identity and has_parameters and condition_of(resource, "Ready").get("status") == "True":
        return ExternalIdentity(meta(resource, "name"))
    is_managed = identity and not is_native(Ref.of(resource).group) and not machinery(resource, "compositionRef")
    return identity if is_managed else None


def _over(live: Object | None, desired: Object) -> Object:
    if not live or not same_kind(live, desired):
        return desired
    kept = {name: meta(live, name) for name in ("name", "namespace") if meta(live, name)}
    applied: Object = merged(merged(live, desired), {"metadata": kept})
    return applied
