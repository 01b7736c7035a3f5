"""Admits the XR that a user gives, as the API server would.

With `--validate` (strict), any violation is a failure.
The validator is imported where a schema has been found, so that a render with none does not load it.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from function.common.errors import FunctionError
from function.common.log import logger
from function.common.wording import listed
from function.crossplane.errors import RejectedError
from function.objects.kubernetes import type_of
from function.objects.values import Object, dig
from function.schemas import apiserver
from function.schemas.catalogue import Catalogue, KindSchema, schemaless

if TYPE_CHECKING:
    from function.schemas.policies import Policies


def admitted(
    xr: Object,
    catalogue: Catalogue,
    place: object,
    named: Path | None,
    policies: "Policies | None" = None,
    *,
    strict: bool,
) -> Object:
    """Return the XR as the program gets it, or raise RejectedError."""
    xrd, kind, version = catalogue.xrd(*type_of(xr)), catalogue.find(*type_of(xr)), xr["apiVersion"].rpartition("/")[2]
    if named and not xrd:
        raise FunctionError(f"{named}: found no CompositeResourceDefinition for {' '.join(type_of(xr))}")
    if xrd and not kind and (named or strict):
        raise FunctionError(f"{xrd.place}: the XRD has no version {version}, which the XR uses")
    if not kind and not policies:
        return xr
    kind = kind or schemaless(*type_of(xr))
    from function.schemas.defaulting import defaulted
    from function.schemas.validation import admit

    verdict = admit(kind, xr)
    if policies:
        verdict = policies.judged(verdict, kind, None)
    if verdict.violations and (strict or (named and any(found.fault != "unknown" for found in verdict.violations))):
        raise RejectedError(_refusal(place, kind, listed(map(str, verdict.violations), "; ")))
    for violation in (*verdict.violations, *verdict.warnings):
        logger().warning(_refusal(place, kind, violation))
    for unchecked in () if verdict.violations else verdict.unchecked:
        logger().warning(f"{place}: {unchecked}")
    return verdict.value | {key: value for key, value in defaulted(kind.root, xr).items() if key == "status"}


def as_reconciled(xr: Object, catalogue: Catalogue, api_version: str, place: object) -> Object:
    """Return an admitted XR as Crossplane reads it in another version: pruned and defaulted by that one's schema."""
    xrd, kind = catalogue.xrd(*type_of(xr)), catalogue.find(api_version, xr["kind"])
    if xr["apiVersion"] == api_version or not xrd or not kind:
        return xr
    if dig(xrd.document, "spec", "conversion", "strategy") == "Webhook":
        raise FunctionError(f"{place}: a webhook would convert the XR to {api_version}; give it in that version")
    return apiserver.read(kind, xr)


def _refusal(place: object, kind: KindSchema, faults: object) -> str:
    return f"{place}: the XR is not valid{kind.place and f' for {kind.place}'}: {faults}"
