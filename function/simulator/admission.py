"""Puts a write to the API server's rules, as far as the platform has them and a snapshot's digests allow."""

import json
from functools import partial
from typing import Any

from function.common.errors import FunctionError
from function.objects.fieldpath import value_at
from function.objects.kubernetes import meta, type_of, with_metadata
from function.objects.redaction import holds_digest
from function.objects.values import Object, dig, merge_patch, same
from function.schemas import apiserver, managed_fields
from function.schemas.catalogue import schemaless
from function.schemas.violations import Unchecked, Verdict, Violation, required
from function.simulator.platform import Platform

REDACTED = "its value is redacted"


def apply(platform: Platform, applied: Object, live: Object | None, manager: str, subresource: str = "") -> Verdict:
    judge = partial(apiserver.apply, subresource=subresource, validate=platform.validate)
    try:
        verdict = judge(platform.kind(*type_of(applied)), applied, live, manager)
    except FunctionError as error:  # Its CRD is broken.
        if platform.enforce:
            raise
        verdict = judge(schemaless(*type_of(applied)), applied, live, manager)
        verdict = verdict._replace(unchecked=[Unchecked((), "", str(error))])
    if unserved := unserved_type(platform, applied):
        return verdict._replace(violations=[unserved], is_malformed=True)
    verdict = platform.with_policies(verdict, live, subresource)
    if not (doubtful := [found for found in verdict.violations if _rests_on_digest(found, verdict.value, live)]):
        return verdict
    return verdict._replace(
        violations=[found for found in verdict.violations if found not in doubtful],
        unchecked=[*verdict.unchecked, *(Unchecked(found.path, found.rule, REDACTED) for found in doubtful)],
    )


def update(platform: Platform, obj: Object, live: Object) -> list[Violation]:
    """Return why the API server would refuse to replace an object."""
    obj, live = (managed_fields.with_managers(each, ()) for each in (obj, live))  # Who owns what does not matter here.
    verdict = apiserver.update(platform.kind(*type_of(live)), obj, live, "", validate=platform.validate)
    found = platform.with_policies(verdict, live).violations
    return [each for each in found if not _rests_on_digest(each, live)]


def edit(platform: Platform, live: Object, patch: Object) -> Verdict:
    """Judge a person's merge patch. kubectl has the API server refuse the unknown fields in it."""
    kind, edited = platform.kind(*type_of(live)), merge_patch(live, patch)
    verdict = apiserver.update(kind, edited, apiserver.read(kind, live), "kubectl", validate=platform.validate)
    verdict = platform.with_policies(verdict, live)
    unknown = [found for found in verdict.dropped if value_at(patch, found.path) is not None]
    value = verdict.value | ({"status": edited["status"]} if "status" in edited else {})
    # Files may give an XR another layout than its XRD has.
    if (machinery := dig(edited, "spec", "crossplane")) and not unknown:
        value = value | {"spec": {"crossplane": machinery} | value.get("spec", {})}
    return verdict._replace(value=value, violations=[*unknown, *verdict.violations], dropped=())


def apply_xr_status(platform: Platform, live: Object, status: Object, before: Object) -> Verdict:
    """Judge Crossplane's apply of an XR's status. `before` counts as applied last, if the XR does not say."""
    text = json.dumps([with_metadata(live, resourceVersion=""), status, before])
    if text not in platform.verdicts:
        platform.verdicts[text] = _apply_xr_status(platform, live, status, before)
    verdict = platform.verdicts[text]
    return verdict._replace(value=with_metadata(verdict.value, resourceVersion=meta(live, "resourceVersion")))


def _apply_xr_status(platform: Platform, live: Object, status: Object, before: Object) -> Verdict:
    kind, manager = platform.kind(*type_of(live)), managed_fields.COMPOSITE
    identity = {name: live[name] for name in ("apiVersion", "kind")} | {"metadata": {"name": meta(live, "name")}}
    owned = apiserver.read(kind, live)
    if not managed_fields.applier(live, manager, "status"):
        owned = apiserver.assume_applied(kind, owned, identity | {"status": before}, manager, subresource="status")
    verdict = apply(platform, identity | {"status": status}, owned, manager, "status")
    is_tracked = managed_fields.is_tracked(live)
    return verdict._replace(value=(verdict.value if is_tracked else live) | {"status": verdict.value.get("status")})


def is_part_of(applied: Any, live: Any) -> bool:
    """Whether the object already has all that is applied."""
    if type(applied) is dict and type(live) is dict:
        return all(key in live and is_part_of(value, live[key]) for key, value in applied.items())
    return same(applied, live)


def unserved_type(platform: Platform, applied: Object) -> Violation | None:
    """Return why the API server has no endpoint for the object's apiVersion and kind, if it has none."""
    api_version, kind = type_of(applied)
    if platform.validate and not (api_version and kind):
        return required(("kind" if api_version else "apiVersion",))
    return platform.not_served(api_version, kind)


def _rests_on_digest(found: Violation, *objects: Object | None) -> bool:
    if found.fault in ("unknown", "type", "required", "controller") or not found.path:
        return False
    values = [value_at(each, found.path) for each in objects]
    return any(holds_digest(each) for each in values if isinstance(each, str) or found.path[0] == "data")
