"""An XRD as a value, and the schemas of the CRDs that Crossplane makes of it."""

from dataclasses import dataclass, field
from typing import Any, Self

from function.objects.values import Object, dig, text_at
from function.schemas.structure import RULES

# Crossplane adds these to every XR's spec: the first since version 2, the others for a legacy XR.
MACHINERY = (
    *("crossplane", "claimRef", "compositionRef", "compositionSelector", "compositionRevisionRef"),
    *("compositionRevisionSelector", "compositionUpdatePolicy", "environmentConfigRefs", "resourceRefs"),
    *("publishConnectionDetailsTo", "writeConnectionSecretToRef"),
)
SCOPES = ("Namespaced", "Cluster", "LegacyCluster")
_LONGEST_NAME = 63  # An XR's name is used as a label's value.
_STRING = {"type": "string"}
_TIME = {"type": "string", "format": "date-time"}


@dataclass(frozen=True)
class Xrd:
    place: str
    group: str
    kind: str
    scope: str
    """Namespaced, Cluster or LegacyCluster."""
    claim_kind: str
    default_composition: str
    enforced_composition: str
    versions: dict[str, Object] = field(repr=False)
    """Each version's schema as its author wrote it."""
    referenceable: str
    """The version that Compositions name."""
    document: Object = field(repr=False)

    @classmethod
    def of(cls, document: Object, place: str) -> Self:
        spec = document.get("spec")
        versions = versions_of(document)
        usual_scope = "LegacyCluster" if text_at(document, "apiVersion").endswith("/v1") else "Namespaced"
        return cls(
            place=place,
            group=text_at(spec, "group"),
            kind=text_at(spec, "names", "kind"),
            scope=text_at(spec, "scope") or usual_scope,
            claim_kind=text_at(spec, "claimNames", "kind"),
            default_composition=text_at(spec, "defaultCompositionRef", "name"),
            enforced_composition=text_at(spec, "enforcedCompositionRef", "name"),
            versions={name: _map(entry, "schema", "openAPIV3Schema") for name, entry in versions.items()},
            referenceable=next((name for name, entry in versions.items() if entry.get("referenceable")), ""),
            document=document,
        )

    @property
    def legacy(self) -> bool:
        """Whether Crossplane's own fields are in `spec`, and not in `spec.crossplane`."""
        return self.scope == "LegacyCluster"

    def crd(self, *, claim: bool) -> Object:
        """Return the CRD that Crossplane makes for the XR or for its claim, as far as a catalogue reads it."""
        versions = [
            entry | {"schema": {"openAPIV3Schema": self.schema(name, claim=claim)}, "subresources": {"status": {}}}
            for name, entry in versions_of(self.document).items()
        ]
        names = dig(self.document, "spec", "claimNames" if claim else "names")
        scope = "Namespaced" if claim or self.scope == "Namespaced" else "Cluster"
        return {"spec": {"group": self.group, "names": names, "scope": scope, "versions": versions}}

    def schema(self, version: str, *, claim: bool = False) -> Object:
        """Return the CRD's schema. Crossplane keeps only some of the keywords of the root, spec and status."""
        own = self.versions[version]
        longest = dig(own, "properties", "metadata", "properties", "name", "maxLength")
        name = _STRING | {"maxLength": min(longest, _LONGEST_NAME) if isinstance(longest, int) else _LONGEST_NAME}
        spec = _part(own, "spec", self._claim_fields() if claim else self._xr_fields())
        spec |= _only(_map(own, "properties", "spec"), "x-kubernetes-preserve-unknown-fields")
        status = _part(own, "status", _status_fields(legacy=claim or self.legacy))
        fields = {"apiVersion": _STRING, "kind": _STRING, "metadata": _object({"name": name})}
        return _object(fields | {"spec": spec, "status": status}, "spec") | _only(own, "description", RULES)

    def _xr_fields(self) -> Object:
        reference = _strings("apiVersion", "kind", "name", *(() if self.scope == "Namespaced" else ("namespace",)))
        references = {"type": "array", "items": reference | {"required": ["apiVersion", "kind"]}}
        fields = _choice_fields(dig(self.document, "spec", "defaultCompositionUpdatePolicy"))
        fields["resourceRefs"] = references | {"x-kubernetes-list-type": "atomic"}
        if not self.legacy:
            return {"crossplane": _object(fields)}
        return fields | {
            "claimRef": _strings("apiVersion", "kind", "namespace", "name"),
            "writeConnectionSecretToRef": _strings("name", "namespace"),
        }

    def _claim_fields(self) -> Object:
        policy = dig(self.document, "spec", "defaultCompositeDeletePolicy")
        return _choice_fields(None) | {
            "compositeDeletePolicy": _enum(policy, "Background", "Foreground"),
            "resourceRef": _strings("apiVersion", "kind", "name"),
            "writeConnectionSecretToRef": _strings("name"),
        }


def versions_of(definition: Object) -> dict[str, Object]:
    """Return the versions of a CRD or an XRD by name."""
    versions = dig(definition, "spec", "versions")
    return {
        name: entry for entry in (versions if isinstance(versions, list) else ()) if (name := text_at(entry, "name"))
    }


def _map(value: Any, *keys: str) -> Object:
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def _only(schema: Object, *keywords: str) -> Object:
    return {keyword: schema[keyword] for keyword in keywords if keyword in schema}


def _part(root: Object, name: str, added: Object) -> Object:
    own = _map(root, "properties", name)
    return _object(_map(own, "properties") | added) | _only(own, "description", "required", "oneOf", RULES)


def _object(properties: Object, *required: str) -> Object:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _strings(*names: str) -> Object:
    return _object(dict.fromkeys(names, _STRING), *names)


def _enum(default: Any, *values: str) -> Object:
    return _STRING | {"enum": list(values)} | ({"default": default} if default else {})


def _choice_fields(update_policy: Any) -> Object:
    selector = _object({"matchLabels": {"type": "object", "additionalProperties": _STRING}}, "matchLabels")
    return {
        "compositionRef": _strings("name"),
        "compositionSelector": selector,
        "compositionRevisionRef": _strings("name"),
        "compositionRevisionSelector": selector,
        "compositionUpdatePolicy": _enum(update_policy, "Automatic", "Manual"),
    }


def _status_fields(*, legacy: bool) -> Object:
    fields = dict.fromkeys(("message", "reason", "status", "type"), _STRING) | {"lastTransitionTime": _TIME}
    fields["observedGeneration"] = {"type": "integer", "format": "int64"}
    condition = _object(fields, "lastTransitionTime", "reason", "status", "type")
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}
    status: Object = {"conditions": {"type": "array", "items": condition, **keyed}}
    if legacy:
        status["connectionDetails"] = _object({"lastPublishedTime": _TIME})
        status["claimConditionTypes"] = {"type": "array", "items": _STRING, "x-kubernetes-list-type": "set"}
    return status
