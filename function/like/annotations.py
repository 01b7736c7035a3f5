"""How function-kcl reads an item's annotations, which is as a map of strings or not at all."""

from function.call.annotations import READY
from function.like.quirks import Quirks
from function.objects.values import Object, dig


def take(resource: Object, name: str, quirks: Quirks) -> Object:
    """Remove `KEY` or `READY` and return it, unless a number or a boolean hides it. An empty map stays."""
    found = dig(resource, "metadata", "annotations")
    text = str if quirks.null_hides_annotations else str | None
    is_readable = isinstance(found, dict) and all(isinstance(value, text) for value in found.values())
    if not is_readable or (name == READY and name not in found):
        return {}
    found = resource["metadata"]["annotations"] = {key: value or "" for key, value in found.items()}
    return {name: found.pop(name)} if name in found else {}
