"""Checks a value against a CRD's schema by the API server's rules, where those differ from JSON Schema's."""

import functools
import json
import math
from collections.abc import Iterator
from typing import Any

import jsonschema
from jsonschema import ValidationError

from function.common.errors import FunctionError
from function.common.wording import printable, quoted
from function.objects import fieldpath
from function.objects.values import Object, dig

_BASE = jsonschema.Draft4Validator  # Which OpenAPI v3.0 follows.
_LONGEST_FAULT = 200
_ROUNDING = 1e-9  # The relative error that the API server forgives in a multiple.
_PATTERN_MEMORY = 256 * 2**20  # RE2's own limit refuses `\p{L}{1,1000}`, which Go takes.

Errors = Iterator[ValidationError]


def faults(value: Object, schema: Object, place: object) -> Iterator[str]:
    """Yield what is wrong with the value. `place` is the schema's file, for when the schema itself is wrong."""
    keywords = {
        "type": _type,
        "pattern": _pattern,
        "multipleOf": _multiple_of,
        "x-kubernetes-int-or-string": _int_or_string,
        "x-kubernetes-list-type": _list_type,
        "$ref": lambda *_: (),  # A CRD may hold no reference, and following one could reach the network.
    }
    validator = jsonschema.validators.extend(_BASE, keywords)(schema)  # type: ignore[no-untyped-call]
    try:
        for error in validator.iter_errors(value):
            yield f"{fieldpath.format_path(tuple(error.absolute_path))}: {error.message[-_LONGEST_FAULT:]}".lstrip(": ")
    except FunctionError as error:
        raise FunctionError(f"{place}: {error}") from None
    except (jsonschema.exceptions.UnknownType, ArithmeticError, AttributeError, TypeError):
        fault = jsonschema.exceptions.best_match(_BASE(_BASE.META_SCHEMA).iter_errors(schema))
        where = fieldpath.format_path(tuple(fault.absolute_path)) if fault else "its root"
        raise FunctionError(f"{place}: openAPIV3Schema is not a valid schema at {where}") from None


def _type(validator: Any, wanted: Any, value: Any, schema: Object) -> Errors:
    if not (value is None and schema.get("nullable")):
        yield from _BASE.VALIDATORS["type"](validator, wanted, value, schema)


def _int_or_string(validator: Any, is_set: bool, value: Any, schema: Object) -> Errors:
    if is_set:
        yield from _type(validator, ["integer", "string"], value, schema)


def _pattern(validator: Any, pattern: str, value: Any, schema: Object) -> Errors:
    if isinstance(value, str) and not _compiled(pattern).search(value.encode()):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


@functools.lru_cache
def _compiled(pattern: str) -> Any:
    """Go's patterns are RE2's. Python's own read `$` and `\\d` otherwise, and can take for ever to match."""
    import re2  # Loaded late, as many schemas have no pattern.

    options = re2.Options()
    options.log_errors = False
    options.max_mem = _PATTERN_MEMORY
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = printable(error.args[0].decode(errors="replace")[:_LONGEST_FAULT])
        raise FunctionError(f"the pattern {quoted(pattern)} is not valid in Kubernetes: {reason}") from None


def _multiple_of(validator: Any, factor: float, value: Any, schema: Object) -> Errors:
    if not validator.is_type(value, "number"):
        return
    if isinstance(value, int) and isinstance(factor, int):
        is_multiple = value % factor == 0
    else:
        times = value / factor
        is_multiple = math.isfinite(times) and math.isclose(times, round(times), rel_tol=_ROUNDING)
    if not is_multiple:
        yield ValidationError(f"{value!r} is not a multiple of {factor}")


def _list_type(validator: Any, kind: str, value: Any, schema: Object) -> Errors:
    if kind not in ("set", "map") or not isinstance(value, list):
        return
    seen = set()
    for index, entry in enumerate(value):
        keys = {key: dig(entry, key) for key in schema.get("x-kubernetes-list-map-keys", ())}
        identity = json.dumps(keys or entry, sort_keys=True)
        if identity in seen:
            yield ValidationError(f"{keys or entry!r} is a duplicate", path=[index])
        seen.add(identity)
