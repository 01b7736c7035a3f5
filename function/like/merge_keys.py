"""KCL writes the key `<<` without quotes, so function-kcl takes it for YAML's merge key."""

from typing import Any

from function.objects.values import Object


def resolved(value: Any) -> Any:
    if not isinstance(value, dict):
        return list(map(resolved, value)) if isinstance(value, list) else value
    result: Object = {}
    for key, inner in zip(value, map(resolved, value.values()), strict=True):
        parts = inner if isinstance(inner, list) else [inner]
        for part in reversed(parts) if key == "<<" and all(isinstance(p, dict) for p in parts) else [{key: inner}]:
            result |= part
    return result
