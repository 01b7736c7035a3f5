"""How function-kcl reads an item's annotations, which is as a map of strings or not at all."""

from function.call.annotations import READY
from function.like.quirks import Quirks
from function.objects.values import Object, dig


def readable(resource: Object, quirks: Quirks) -> Object | None:
    """Return the annotations as Go reads them: null is "", and one number or boolean hides them all."""
    found = dig(resource, "metadata", "annotations")
    text = str if quirks.null_hides_annotations else str | None
    if not isinstance(found, dict) or not all(isinstance(value, text) for value in found.values()):
        return None
    return {name: value or "" for name, value in found.items()}


def take(resource: Object, name: str, quirks: Quirks) -> Object:
    """Remove `KEY` or `READY` if it can be read, and return it. An empty map stays."""
    if (found := readable(resource, quirks)) is None or (name == READY and name not in found):
        return {}
    resource["metadata"]["annotations"] = found
    return {name: found.pop(name)} if name in found else {}
