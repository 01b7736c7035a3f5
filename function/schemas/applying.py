"""What server-side apply makes of an object that exists, when Crossplane applies a function's answer to it."""

from typing import Any

from function.objects.values import Object, dig, merged, text_at

_OURS = ("apiextensions.crossplane.io/composed", "apiextensions.crossplane.io/composite")


def outcomes(desired: Object, observed: Object) -> list[Object]:
    """Return each object that could result.

    A field that is no longer desired goes if only Crossplane set it, and stays if a provider did. Without
    `managedFields` nothing tells which, so both are returned.
    """
    entries = dig(observed, "metadata", "managedFields")
    ours: Object = {}
    theirs: Object = {}
    for entry in entries if isinstance(entries, list) else ():
        if not isinstance(fields := dig(entry, "fieldsV1"), dict):
            continue
        if text_at(entry, "manager").startswith(_OURS):
            ours = merged(ours, fields)
        else:
            theirs = merged(theirs, fields)
    if ours:
        return [merged(_released(observed, ours, theirs), desired)]
    identity = {key: observed[key] for key in ("apiVersion", "kind", "metadata") if key in observed}
    return [merged(observed, desired), merged(identity, desired)]


def _released(value: Any, ours: Any, theirs: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, entry in value.items():
        mine, others = dig(ours, f"f:{key}"), dig(theirs, f"f:{key}")
        rest = _released(entry, mine, others) if mine else entry
        if mine is None or others is not None or (mine and isinstance(rest, dict) and rest):
            kept[key] = rest
    return kept
