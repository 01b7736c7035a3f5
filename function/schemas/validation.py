"""The API server's verdict on one write, for callers that keep no store of objects.

A field that the schema lacks is a violation here even where the server would only drop it.
"""

from function.objects.values import Object
from function.schemas import apiserver, managed_fields
from function.schemas.catalogue import KindSchema
from function.schemas.checks.objects import NAMELESS
from function.schemas.violations import Verdict


def admit(kind: KindSchema, obj: Object, old: Object | None = None) -> Verdict:
    """Judge a creation, or an update of `old`. Where the status is a subresource, the object's own is ignored."""
    verdict = _strict(apiserver.update(kind, obj, old and apiserver.read(kind, old), "kubectl"))
    return verdict._replace(value=managed_fields.with_managers(verdict.value, ()))


def admit_applied(kind: KindSchema, desired: Object, observed: Object | None = None) -> Verdict:
    """Judge a composed resource, which Crossplane names if need be, and applies over what is there."""
    if observed and observed.get("apiVersion", kind.api_version) != kind.api_version:
        observed = None  # Only the cluster can convert it.
    verdict = _applied(kind, desired, observed, managed_fields.COMPOSED, "")
    return verdict._replace(violations=[found for found in verdict.violations if found != NAMELESS])


def admit_xr_status(kind: KindSchema, desired: Object, observed: Object) -> Verdict:
    """Judge the status that a pipeline desires for an XR."""
    if desired.get("status") in (None, {}):
        return Verdict(observed, [], [])
    return _applied(kind, {"status": desired["status"]}, observed, managed_fields.COMPOSITE, "status")


def _applied(kind: KindSchema, desired: Object, observed: Object | None, prefix: str, subresource: str) -> Verdict:
    """Where no managers tell whether a field that is no longer desired goes, only what is wrong either way counts."""
    live = apiserver.read(kind, observed) if observed else None
    manager = (live and managed_fields.applier(live, prefix, subresource)) or prefix
    verdict = _strict(apiserver.apply(kind, desired, live, manager, subresource=subresource))
    if not (live and verdict.violations and verdict.undecided):
        return verdict
    ours = apiserver.assume_applied(kind, live, live, manager, subresource=subresource)
    also = _strict(apiserver.apply(kind, desired, ours, manager, subresource=subresource))
    if not also.violations:
        return also
    common = [found for found in verdict.violations if found in also.violations]
    return verdict._replace(violations=common) if common and not also.unchecked else verdict


def _strict(verdict: Verdict) -> Verdict:
    return verdict._replace(violations=[*verdict.dropped, *verdict.violations], dropped=())
