"""References from one managed resource to another.

A provider resolves `vpcIdRef` or `vpcIdSelector` once, writes the result to `vpcId`, and what a selector found to
`vpcIdRef`. It does not look again unless the reference or selector has `policy.resolve: Always`.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from function.objects.fieldpath import PathPattern, format_path, leaves, maps, value_at
from function.objects.identity import external_identity, external_name
from function.objects.kubernetes import Ref, is_being_deleted, meta
from function.objects.values import Object, dig, text_at

_PARAMETERS = ("spec", "forProvider")
_REFERENCE_FIELDS = {"name", "namespace", "policy"}


@dataclass(frozen=True)
class Reference:
    """One field of a live resource that its provider has resolved from another resource."""

    key: str
    parent: PathPattern
    """The way to the map that holds the field."""
    field: str
    """Such as `vpcIdRef` or `subnetIdRefs`."""
    values: frozenset[str]
    """What it resolved to, where that can be told."""

    @property
    def stem(self) -> str:
        return _stem(self.field)

    @property
    def path(self) -> PathPattern:
        return (*self.parent, self.field)

    def __str__(self) -> str:
        return format_path(self.path)


class References:
    """The references between an XR's observed resources."""

    def __init__(self, observed: Mapping[str, Object]) -> None:
        self._by_name: defaultdict[str, list[tuple[str, Reference]]] = defaultdict(list)
        self._by_value: defaultdict[str, list[Reference]] = defaultdict(list)
        self._named: defaultdict[str, list[Object]] = defaultdict(list)
        for key in sorted(observed):
            resource = observed[key]
            self._named[meta(resource, "name")].append(resource)
            identity = external_identity(resource)
            # What an Object or a Release wraps has fields such as `configMapRef`, which no provider resolves.
            if not is_being_deleted(resource) and not (identity and identity.wrapped_kind):
                self._index(key, resource)

    def to(self, target: Object) -> list[Reference]:
        """Return the references to a resource. They name no kind, so among namesakes their resolved values decide."""
        ref, own = Ref.of(target), _identifiers(target)
        if not ref.group:  # Kubernetes' own kinds are read anew each time.
            return []
        others = {value for each in self._named[ref.name] if Ref.of(each) != ref for value in _identifiers(each)}
        found = [
            reference
            for namespace, reference in self._by_name[ref.name]
            if ref.namespace in ("", namespace) and (reference.values & own or not reference.values & others)
        ]
        return list(dict.fromkeys(found + [each for value in sorted(own) for each in self._by_value[value]]))

    def _index(self, key: str, resource: Object) -> None:
        for parent, fields in maps(dig(resource, *_PARAMETERS), _PARAMETERS):
            for field, given in fields.items():
                if (stem := _stem(field)) == field:
                    continue
                reference = Reference(key, parent, field, frozenset(_resolved(fields, stem)))
                if field.endswith("Selector"):
                    if not _references_in(fields, stem):  # The one that it wrote was taken out.
                        for value in reference.values:
                            self._by_value[value].append(reference)
                elif reference.values or not field.endswith(("SecretRef", "ConfigMapRef")):
                    for entry in _entries(given):
                        namespace = text_at(entry, "namespace") or meta(resource, "namespace")
                        self._by_name[text_at(entry, "name")].append((namespace, reference))


def holds_for(reference: Reference, old: Object, new: Object) -> bool:
    """Whether it resolved to the old resource's external name, and the new one will have the same."""
    new_name = external_name(new) or meta(new, "name")
    return reference.values & _identifiers(old) == {new_name}


def is_set_by_program(reference: Reference, desired: Object) -> bool:
    """Whether the program gives the value itself, or has dropped the whole block that held it."""
    fields = value_at(desired, reference.parent)
    return not isinstance(fields, dict) or bool(_resolved(fields, reference.stem))


def is_resolved_always(reference: Reference, resource: Object) -> bool:
    """Whether the provider resolves it at each reconcile. Where there is a selector, its policy counts."""
    fields = value_at(resource, reference.parent)
    selector = dig(fields, f"{reference.stem}Selector")
    deciding = [selector] if isinstance(selector, dict) else _references_in(fields, reference.stem)
    return any(dig(each, "policy", "resolve") == "Always" for each in deciding)


def has_selector(reference: Reference, resource: Object) -> bool:
    return isinstance(dig(value_at(resource, reference.parent), f"{reference.stem}Selector"), dict)


def names_in(reference: Reference, resource: Object) -> list[str]:
    return [text_at(entry, "name") for entry in _references_in(value_at(resource, reference.parent), reference.stem)]


def _stem(field: str) -> str:
    return next((field.removesuffix(end) for end in ("Ref", "Refs", "Selector") if field.endswith(end)), field)


def _references_in(fields: Any, stem: str) -> list[Object]:
    return [entry for end in ("Ref", "Refs") for entry in _entries(dig(fields, stem + end))]


def _entries(given: Any) -> list[Object]:
    entries = given if isinstance(given, list) else [given]
    return [each for each in entries if text_at(each, "name") and each.keys() <= _REFERENCE_FIELDS]


def _resolved(fields: Object, stem: str) -> set[str]:
    return _texts([fields.get(stem), fields.get(f"{stem}s")])


def _identifiers(resource: Object) -> set[str]:
    """Return the values that a reference to it most often resolves to."""
    reported = [dig(resource, "status", "atProvider", name) for name in ("id", "arn", "name", "selfLink", "email")]
    return _texts([external_name(resource), *reported])


def _texts(value: Any) -> set[str]:
    return {leaf for _, leaf in leaves(value) if leaf and isinstance(leaf, str)}
