"""Says what a path into a program's options is, in the user's words, and what value it had."""

from collections.abc import Iterable
from typing import Any

from function.common.wording import quoted
from function.engine.causes import Read
from function.explanation.answers import FieldInput, InputKind
from function.explanation.steps import found_at
from function.objects.diff import ABSENT
from function.objects.fieldpath import FieldPath, format_path
from function.objects.redaction import MASK, Masked, masked
from function.objects.values import Object, dig

_ROLES = ("value", "choice", "shape")


def distinct(reads: Iterable[Read]) -> list[Read]:
    """Return each path once. One that is read whole stands for all below it, and a map goes without saying."""
    roles: dict[FieldPath, Any] = {}
    for read in sorted(reads, key=lambda each: (_ROLES.index(each.role), str(each.path))):
        roles.setdefault(_in_params(read.path), read.role)
    maps = {path[:depth] for path in roles for depth, segment in enumerate(path) if isinstance(segment, str)}

    def is_covered(path: FieldPath, role: str) -> bool:
        above = {roles.get(path[:depth]) for depth in range(len(path))}
        is_implied = role == "shape" and path in maps
        return is_implied or "value" in above or (role != "value" and "choice" in above)

    return [Read(path, role) for path, role in roles.items() if not is_covered(path, role)]


def _in_params(path: FieldPath) -> FieldPath:
    return path[3:] if path[:4] == ("resource_list", "functionConfig", "spec", "params") else path


def without_secrets(options: Object) -> Object:
    """Return the options masked. Connection details, credentials and variables are secret whatever they are called."""

    def hide(value: Any, path: FieldPath) -> Any:
        place = _in_params(path)
        is_secret = (
            place[:1] == ("env",) or place[:2] == ("params", "credentials") or place[3:4] == ("ConnectionDetails",)
        )
        if isinstance(value, dict) and (is_secret or len(place) < 4):
            return {key: hide(each, (*path, key)) for key, each in value.items()}
        return Masked(MASK) if is_secret else value

    hidden: Object = hide(masked(options), ())
    return hidden


def described(read: Read, masked_options: Object) -> FieldInput:
    kind, name, path, where = _parts(read.path)
    value = masked_at(masked_options, read.path)
    if read.role == "shape" and isinstance(value, dict | list):
        value = list(value) if isinstance(value, dict) else len(value)
    label = f"{format_path(path)} of {where}" if path else where
    return FieldInput(kind, name, path, label, value, read.role)


def masked_at(value: Any, path: FieldPath) -> Any:
    """Return the part at the path, or ABSENT. A part of a masked value is masked."""
    for segment in path:
        value = value if isinstance(value, Masked) else found_at(value, (segment,))
    return value


def _parts(path: FieldPath) -> tuple[InputKind, str, FieldPath, str]:
    match path:
        case "params", "oxr", *rest:
            return "xr", "", tuple(rest), "the XR"
        case "params", "dxr", *rest:
            return "desired", "", tuple(rest), "the desired XR"
        case "params", "ocds" | "dcds" as group, str(key), *rest:
            kind: InputKind = "observed" if group == "ocds" else "desired"
            return kind, key, tuple(rest[rest[:1] == ["Resource"] :]), f"the {kind} resource {quoted(key)}"
        case "params", "ocds" | "dcds" as group:
            kind = "observed" if group == "ocds" else "desired"
            return kind, "", (), f"the {kind} resources"
        case "params", "ctx", *rest:
            return "context", "", tuple(rest), "the context"
        case "params", "requiredResources" | "extraResources", str(name), *rest:
            number = f" number {rest[0] + 1}" if rest and isinstance(rest[0], int) and rest[0] else ""
            return "required", name, tuple(rest[2:]), f"the required resource {quoted(name)}{number}"
        case "params", "credentials", *rest:
            return "credentials", "", tuple(rest), "the segment's credentials"
        case "params", *rest:
            return "params", "", tuple(rest), "the segment's params"
        case "volatile", str(name):
            return "volatile", name, (), f"{name}(), which differs from run to run"
    return "option", str(path[0]), path[1:], f"option({quoted(str(path[0]))})"


def default_at(schema: Object | None, path: FieldPath) -> Any:
    """Return what the schema puts at the path if it, or something that holds it, is left out."""
    found = ABSENT
    for segment in path:
        inner = dig(schema, "items") if isinstance(segment, int) else dig(schema, "properties", segment)
        schema = inner or dig(schema, "additionalProperties")
        if (found := found_at(found, (segment,))) is ABSENT and isinstance(schema, dict):
            found = schema.get("default", ABSENT)
    return found
