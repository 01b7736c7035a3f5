"""Validates YAML input against a pydantic model as Go would decode it, and words the errors for its author.

pydantic's own messages speak Python and quote the value, which may be a password.
"""

import re
from functools import cache
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from function.common.errors import FunctionError
from function.common.wording import listed, nearest, quoted, type_name

_EXPECTED = {
    "string_type": "a string",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "list_type": "a list",
    "dict_type": "a map",
    "model_type": "a map",
}


class Model(BaseModel):
    """Frozen, with camelCase keys and no coercion. A null field is an absent one."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        frozen=True,
        strict=True,
        defer_build=True,  # A command uses few of the models, and should not wait for the others.
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict) or None not in data.values():
            return data
        known = keys_of(cls)
        return {key: value for key, value in data.items() if value is not None or key not in known}


class Foreign(Model):
    """The part that we read of a type that belongs to another project."""

    model_config = ConfigDict(extra="ignore")


M = TypeVar("M", bound=Model)
T = TypeVar("T")


def _without_nulls(value: Any) -> Any:
    return [entry for entry in value if entry is not None] if isinstance(value, list) else value


Entries = Annotated[list[T], BeforeValidator(_without_nulls)]
"""A list whose null entries are skipped."""

OneOrMore = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
"""A list, or its only entry."""

Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
"""A map's value, where null is the empty string."""


def keys_of(model: type[BaseModel]) -> dict[str, Any]:
    """Return the model's keys as users write them, each with its type."""
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def validate(model: type[M], data: Any, subject: str) -> M:
    """Return the model, or raise one error that lists every fault after `subject`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = [_describe(model, fault) for fault in error.errors()]
        raise FunctionError(f"{subject}: {listed(faults, '; ')}") from None


def validate_field(type_: Any, data: Any, name: str, subject: str) -> Any:
    """Validate and return one required field of a map, whose other fields are ignored."""
    return vars(validate(_model_of_field(name, type_), data, subject))["value"]


@cache
def _model_of_field(name: str, type_: Any) -> type[Foreign]:
    return create_model(name, __base__=Foreign, value=(type_, Field(alias=name)))


def validate_version(model: type[M], data: Any, subject: str, what: str, version: int) -> M:
    """Validate a file of ours. One of another version may have any keys, so that is the only fault named."""
    if isinstance(data, dict) and data.get("version", version) != version:
        raise FunctionError(f"{subject}: this release reads {what} of version {version}, not {quoted(data['version'])}")
    return validate(model, data, subject)


def _describe(model: type[BaseModel], fault: ErrorDetails) -> str:
    place, kind, value = _place(fault["loc"]), fault["type"], fault["input"]
    if kind == "extra_forbidden":
        return _unknown_key(model, fault["loc"], value)
    if kind == "missing":
        return f"{place} is required"
    if kind == "literal_error":
        choices = fault["ctx"]["expected"].replace("'", "")
        return f"{place} must be {choices}, not {quoted(value) if isinstance(value, str) else type_name(value)}"
    if kind in _EXPECTED:
        hint = " (put it in quotes)" if kind == "string_type" and isinstance(value, int | float) else ""
        return f"{place} must be {_EXPECTED[kind]}, not {type_name(value)}{hint}".lstrip()
    reason = fault["msg"].removeprefix("Value error, ")
    return f"{place}: {reason}" if place else reason


def _unknown_key(model: type[BaseModel], loc: tuple[int | str, ...], value: object) -> str:
    parent, key = loc[:-1], str(loc[-1])
    for step in parent:
        if step in (keys := keys_of(model)):
            model = _model_in(keys[str(step)]) or model
    known = keys_of(model)
    for name, annotation in known.items():
        if name in ("spec", "config") and (child := _model_in(annotation)) and key in keys_of(child):
            return f"{_place(loc)} must be inside {_place((*parent, name))}, not beside it"
    if value is None and "password" in known:
        # YAML reads `{password:abc}` and `{password: a,bc}` as a key with no value.
        return f"{_place(parent)} has an unknown key with no value; the known keys are {', '.join(known)}"
    return f"{_place(loc)} is an unknown key; did you mean {nearest(key, known)}?"


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _place(loc: tuple[int | str, ...]) -> str:
    steps = (f".{step}" if re.fullmatch(r"[A-Za-z][\w-]{0,99}", str(step)) else f"[{quoted(step)}]" for step in loc)
    return "".join(steps).removeprefix(".")
