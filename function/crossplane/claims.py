"""The XR that Crossplane makes for a claim."""

import hashlib

from function.crossplane.composed import CLAIM_LABELS
from function.objects.kubernetes import meta
from function.objects.values import Object, dig, non_empty, text_at

# A claim's own fields, and those that only the XR's controller may set.
_NOT_PASSED_ON = (
    *("resourceRef", "compositeDeletePolicy", "writeConnectionSecretToRef", "publishConnectionDetailsTo"),
    *("claimRef", "resourceRefs", "crossplane"),
)
_LONGEST_PREFIX = 58  # With the suffix, a generated name fits a label.


def xr_for(claim: Object, xr_kind: str) -> Object:
    """Return the claim's XR. Its name's suffix, random in a cluster, depends on the claim alone so that it repeats."""
    name, namespace = meta(claim, "name"), meta(claim, "namespace") or "default"
    suffix = hashlib.sha256(f"{namespace}/{name}".encode()).hexdigest()[:5]
    metadata = {
        "name": text_at(claim, "spec", "resourceRef", "name") or f"{name}-"[:_LONGEST_PREFIX] + suffix,
        "labels": _unreserved(claim, "labels") | dict(zip(CLAIM_LABELS, (name, namespace), strict=True)),
        "annotations": _unreserved(claim, "annotations"),
    }
    given = claim["spec"] if isinstance(claim.get("spec"), dict) else {}
    spec = {field: value for field, value in given.items() if field not in _NOT_PASSED_ON}
    reference = {"apiVersion": claim["apiVersion"], "kind": claim["kind"], "name": name, "namespace": namespace}
    return claim | {
        "kind": xr_kind,
        "metadata": non_empty(metadata),
        "spec": spec | {"claimRef": reference},
    }


def _unreserved(claim: Object, field: str) -> Object:
    entries = dig(claim, "metadata", field) or {}
    return {key: value for key, value in entries.items() if not key.split("/")[0].endswith(("kubernetes.io", "k8s.io"))}
