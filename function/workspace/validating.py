"""Holds an XR against its XRD, as the API server does before any function sees it."""

from pathlib import Path

from function.common.errors import FunctionError
from function.common.log import logger
from function.common.wording import listed
from function.crossplane.errors import RejectedError
from function.objects.fieldpath import format_path
from function.objects.kubernetes import type_of
from function.objects.values import Object
from function.schemas.catalogue import Catalogue
from function.schemas.shaping import defaulted
from function.schemas.validation import admit
from function.schemas.violations import Violation


def admitted(xr: Object, catalogue: Catalogue, place: object, named: Path | None, *, strict: bool) -> Object:
    """Return the XR with its defaults. Only an XRD that the user `named` may refuse it, with RejectedError."""
    xrd, kind = catalogue.xrd(*type_of(xr)), catalogue.find(*type_of(xr))
    if named and not xrd:
        raise FunctionError(f"{named}: found no CompositeResourceDefinition for {' '.join(type_of(xr))}")
    if named and not kind:
        raise FunctionError(f"{named}: the XRD has no version {xr['apiVersion'].rpartition('/')[2]}, which the XR uses")
    if not xrd or not kind:
        return xr
    violations = admit(kind, {"spec": {}} | xr).violations
    if faults := sorted(_worded(each) for each in violations if each.fault != "unknown"):
        message = f"{place}: the XR is not valid for {xrd.place}: {listed(faults, '; ')}"
        if named or strict:
            raise RejectedError(message)
        logger().warning(message)
    if unknown := [format_path(each.path) for each in violations if each.fault == "unknown"]:
        logger().warning(f"{place}: a cluster would drop or refuse what {xrd.place} does not define: {listed(unknown)}")
    result: Object = defaulted(kind.root, xr)
    return result


def _worded(violation: Violation) -> str:
    """Test files expect this text under `failure`."""
    if violation.fault != "required":
        return str(violation)
    return f"{format_path(violation.path[:-1])}: {violation.path[-1]!r} is a required property"
