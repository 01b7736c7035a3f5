"""Whether a cluster would take an XRD or a Composition, and the CRDs that Crossplane makes of the XRD.

Fields that are not known here pass, since each release of Crossplane has a few of its own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from function.common.wording import quoted
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath
from function.objects.kubernetes import meta
from function.objects.values import Object, dig
from function.schemas import apiserver
from function.schemas.catalogue import KindSchema
from function.schemas.checks import crd_schema, names
from function.schemas.violations import Violation, duplicate, forbidden, required, unsupported
from function.schemas.xrd import SCOPES, Xrd

_STRING, _BOOLEAN = {"type": "string"}, {"type": "boolean"}
_OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_TEXT_MAP = {"type": "object", "additionalProperties": _STRING}
_COLUMN_CHOICES = {
    "type": ("boolean", "date", "integer", "number", "string"),
    "format": ("byte", "date", "date-time", "double", "float", "int32", "int64", "password"),
}
_STILL_STORED = (
    "was previously a storage version, and must remain in spec.versions until a storage migration ensures no data "
    "remains persisted in it and removes it from the CRD's status.storedVersions"
)
_SCALE_PATHS = {
    "specReplicasPath": (".spec.",),
    "statusReplicasPath": (".status.",),
    "labelSelectorPath": (".spec.", ".status."),
}


def _object(*needed: str, **properties: Any) -> Object:
    """A required field is a string unless it is given."""
    return _OPEN | {"properties": dict.fromkeys(needed, _STRING) | properties, "required": list(needed)}


def _list(items: Object, key: str = "") -> Object:
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key]} if key else {}
    return {"type": "array", "items": items} | keyed


def _kind(name: str, spec: Object) -> KindSchema:
    schema = {"type": "object", "properties": {"spec": spec}}
    return KindSchema("apiextensions.crossplane.io/v1", name, schema, "Crossplane", namespaced=False)


_NAMES = _object(
    "kind", "plural", singular=_STRING, listKind=_STRING, shortNames=_list(_STRING), categories=_list(_STRING)
)
_VERSION = _object(
    *("name", "referenceable", "served"),
    referenceable=_BOOLEAN,
    served=_BOOLEAN,
    deprecated=_BOOLEAN,
    deprecationWarning=_STRING | {"maxLength": 256},
    schema=_object(openAPIV3Schema=_OPEN),
    subresources=_object(scale=_object("specReplicasPath", "statusReplicasPath", labelSelectorPath=_STRING)),
    additionalPrinterColumns=_list(_object("jsonPath", "name", "type", priority={"type": "integer"})),
)
_XRD = _kind(
    "CompositeResourceDefinition",
    _object(
        *("group", "names", "versions"),
        names=_NAMES,
        claimNames=_NAMES,
        versions=_list(_VERSION),
        scope=_STRING | {"enum": list(SCOPES)},
        connectionSecretKeys=_list(_STRING),
        defaultCompositionRef=_object("name"),
        enforcedCompositionRef=_object("name"),
        defaultCompositionUpdatePolicy=_STRING | {"enum": ["Automatic", "Manual"]},
        defaultCompositeDeletePolicy=_STRING | {"enum": ["Background", "Foreground"]},
        conversion=_object("strategy", strategy=_STRING | {"enum": ["None", "Webhook"]}, webhook=_OPEN),
        metadata=_object(labels=_TEXT_MAP, annotations=_TEXT_MAP),
    ),
)
_REQUIREMENT = ("apiVersion", "kind", "requirementName")
_CREDENTIAL = _object(
    "name", "source", source=_STRING | {"enum": ["None", "Secret"]}, secretRef=_object("name", "namespace")
)
_STEP = _object(
    *("step", "functionRef"),
    functionRef=_object("name"),
    input=_OPEN | {"x-kubernetes-embedded-resource": True},
    credentials=_list(_CREDENTIAL, "name"),
    requirements=_object(
        requiredResources=_list(
            _object(*_REQUIREMENT, name=_STRING, namespace=_STRING, matchLabels=_TEXT_MAP), "requirementName"
        ),
        requiredSchemas=_list(_object(*_REQUIREMENT), "requirementName"),
    ),
)
_COMPOSITION = _kind(
    "Composition",
    _object(
        *("compositeTypeRef", "pipeline"),
        compositeTypeRef=_object("apiVersion", "kind"),
        mode=_STRING | {"enum": ["Pipeline"]},
        pipeline=_list(_STEP, "step") | {"minItems": 1, "maxItems": 99},
        writeConnectionSecretsToNamespace=_STRING,
    ),
)


def composition_violations(document: Object, old: Object | None = None) -> list[Violation]:
    value, found = _admitted(_COMPOSITION, document, old, "compositeTypeRef")
    for index, step in () if found else enumerate(value["spec"]["pipeline"]):
        for at, entry in enumerate(step.get("credentials", ())):
            if entry["source"] == "Secret" and "secretRef" not in entry:
                path = ("spec", "pipeline", index, "credentials", at, "secretRef")
                found.append(required(path, "the Secret source requires a secretRef"))
        for at, entry in enumerate(dig(step, "requirements", "requiredResources") or ()):
            if "name" in entry and "matchLabels" in entry:
                where = ("spec", "pipeline", index, "requirements", "requiredResources", at)
                found.append(forbidden(where, "name and matchLabels are mutually exclusive"))
    return found


def xrd_violations(document: Object, old: Object | None = None, stored_versions: Sequence[str] = ()) -> list[Violation]:
    """Return why a cluster would refuse an XRD. `stored_versions` are its CRD's, or else `old`'s referenceable one."""
    value, found = _admitted(_XRD, document, old, "group", "names", "claimNames", "enforcedCompositionRef")
    if any(each.fault != "transition" for each in found):
        return found
    xrd, before = Xrd.of(value | {"apiVersion": document.get("apiVersion")}, ""), old and Xrd.of(old, "")
    found += _scope_faults(xrd, before or None)
    found += _name_faults(xrd)
    found += _version_faults(xrd)
    found += _conversion_faults(xrd.document["spec"].get("conversion"))
    for version in stored_versions or ([before.referenceable] if before else []):
        if version and version not in xrd.versions:
            found.append(Violation(("spec", "versions"), ABSENT, f"{version} {_STILL_STORED}", "transition"))
    return found


def _admitted(
    kind: KindSchema, document: Object, old: Object | None, *immutable: str
) -> tuple[Object, list[Violation]]:
    """Return the document as it is stored, and what its schema refuses. An immutable field may still come or go."""
    verdict = apiserver.update(kind, document | {"spec": {}} if document.get("spec") is None else document, None, "")
    found = list(verdict.violations)
    for key in immutable:
        now, before = (dig(each, "spec", key) for each in (verdict.value, old))
        if None not in (now, before) and now != before:
            found.append(_immutable(key, now, before))
    return verdict.value, found


def _immutable(key: str, now: Any, before: Any) -> Violation:
    return Violation(("spec", key), now, f"Value is immutable (it is {quoted(before)})", "transition")


def _scope_faults(xrd: Xrd, before: Xrd | None) -> Iterator[Violation]:
    if before and before.scope != xrd.scope:
        yield _immutable("scope", xrd.scope, before.scope)
    is_stored = bool(meta(xrd.document, "uid"))  # A cluster shows a legacy XRD in either version.
    if xrd.legacy and str(xrd.document["apiVersion"]).endswith("/v2") and not is_stored and not before:
        yield unsupported(("spec", "scope"), xrd.scope, SCOPES[:2])
    for key, what in (("claimNames", "can offer claims"), ("connectionSecretKeys", "support connection secrets")):
        if key in xrd.document["spec"] and not xrd.legacy:
            yield forbidden(("spec", key), f"Only LegacyCluster composite resources {what}")


def _name_faults(xrd: Xrd) -> Iterator[Violation]:
    spec = xrd.document["spec"]
    if (name := meta(xrd.document, "name")) != f"{spec['names']['plural']}.{xrd.group}":
        yield Violation(("metadata", "name"), name, 'must be spec.names.plural+"."+spec.group', "metadata")
    if rule := names.dns_subdomain(xrd.group):
        yield Violation(("spec", "group"), xrd.group, rule)
    elif "." not in xrd.group:
        yield Violation(("spec", "group"), xrd.group, "should be a domain with at least one dot")
    for part in (part for part in ("names", "claimNames") if part in spec):
        for key in ("plural", "singular", "kind", "listKind", "shortNames", "categories"):
            given = spec[part].get(key, [])
            for text in [given] if isinstance(given, str) else given:
                is_unset = not text and key in ("singular", "listKind")
                rule = names.dns_1035_label(text.lower() if key in ("kind", "listKind") else text)
                if rule and not is_unset:
                    yield Violation(("spec", part, key), text, rule)
            if part == "claimNames" and given and isinstance(given, str) and given == spec["names"].get(key):
                yield Violation(("spec", part, key), given, "conflicts with composite resource name")


def _conversion_faults(conversion: Object | None) -> Iterator[Violation]:
    at, client = ("spec", "conversion", "webhook"), dig(conversion, "webhook", "clientConfig")
    versions, url = dig(conversion, "webhook", "conversionReviewVersions"), dig(client, "url")
    if dig(conversion, "strategy") != "Webhook":
        if client is not None or versions:
            yield forbidden(at, "should not be set when strategy is not set to Webhook")
    elif (url is None) == (dig(client, "service") is None):
        yield required((*at, "clientConfig"), "exactly one of url or service is required")
    elif url is not None and not str(url).startswith("https://"):
        yield Violation((*at, "clientConfig", "url"), ABSENT, "'https' is the only allowed URL scheme")
    elif not isinstance(versions, list) or not any(each in ("v1", "v1beta1") for each in versions):
        yield required((*at, "conversionReviewVersions"), "must include at least one of v1, v1beta1")


def _version_faults(xrd: Xrd) -> Iterator[Violation]:
    versions = xrd.document["spec"]["versions"]
    if sum(each["referenceable"] for each in versions) != 1:
        yield Violation(("spec", "versions"), ABSENT, "must have exactly one version marked as referenceable")
    seen = Counter(each["name"] for each in versions)
    for index, version in enumerate(versions):
        at: FieldPath = ("spec", "versions", index)
        if rule := names.dns_1035_label(name := version["name"]):
            yield Violation((*at, "name"), name, rule)
        elif seen[name] > 1:
            yield duplicate((*at, "name"), name)
        elif (own := dig(version, "schema", "openAPIV3Schema")) is None:
            yield required((*at, "schema", "openAPIV3Schema"))
        else:
            path = (*at, "schema", "openAPIV3Schema")
            yield from list(crd_schema.malformed(own, path)) or crd_schema.violations(xrd.schema(name), path)
        if "deprecationWarning" in version and not version.get("deprecated"):
            yield forbidden((*at, "deprecationWarning"), "can only be set for deprecated versions")
        yield from _path_faults(version, at)


def _path_faults(version: Object, at: FieldPath) -> Iterator[Violation]:
    """Yield those of the scale subresource and of the columns, which both point into an XR."""
    for key, text in (dig(version, "subresources", "scale") or {}).items():
        if (text or key != "labelSelectorPath") and not str(text).startswith(_SCALE_PATHS.get(key, "")):
            rule = f"should be a json path under {' or '.join(each[:-1] for each in _SCALE_PATHS[key])}"
            yield Violation((*at, "subresources", "scale", key), text, rule)
    for number, column in enumerate(version.get("additionalPrinterColumns", ())):
        where = (*at, "additionalPrinterColumns", number)
        if not column["name"]:
            yield required((*where, "name"))
        for key, choices in _COLUMN_CHOICES.items():
            if (column.get(key) or key == "type") and column[key] not in choices:
                yield unsupported((*where, key), column[key], choices)
        if not column["jsonPath"].startswith("."):
            yield Violation((*where, "jsonPath"), column["jsonPath"], "must be a simple json path starting with .")
