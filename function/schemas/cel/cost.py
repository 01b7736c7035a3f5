"""Estimates what a rule can cost at worst. The API server refuses a CRD whose rules could cost too much.

The estimate has the terms of Kubernetes' own that grow with a value. Where a size is not known it counts as nothing,
so the estimate is never the higher of the two.
"""

from collections import defaultdict
from math import ceil
from typing import Any, NamedTuple

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from function.schemas.cel import library
from function.schemas.cel.declarations import element, fields, largest, type_name

# The numbers of the fields in CEL's syntax.proto, of which the library ships no Python classes.
_CONSTANT, _IDENTIFIER, _SELECT, _CALL, _LIST, _STRUCT, _COMPREHENSION = range(3, 10)
_PARSED_EXPRESSION, _STRING_VALUE = 2, 6
_FREE = ("_&&_", "_||_")
_COMPARISONS = ("_==_", "_!=_")
_SAME_SIZE = ("lowerAscii", "upperAscii", "substring", "trim")
_PARSERS = ("url", "ip", "isIP", "cidr", "isCIDR", "quantity", "isQuantity", "semver", "isSemver")
_SCANS = ("isSorted", "sum", "min", "max", "indexOf", "lastIndexOf")


class _Value(NamedTuple):
    cost: int = 0
    size: int = 0
    schema: Any = None


def estimate(text: str, schema: Any) -> int:
    parsed = _parts(Packed.FromString(library.parsed(text)).value)[_PARSED_EXPRESSION][0]
    return _estimate(parsed, dict.fromkeys(("self", "oldSelf"), schema)).cost


def _parts(message: bytes) -> dict[int, list[Any]]:
    parts = defaultdict(list)
    unknown: Any = UnknownFieldSet(Empty.FromString(message))
    for field in unknown:
        parts[field.field_number].append(field.data)
    return parts


def _of(schema: Any, cost: int) -> _Value:
    return _Value(cost, largest(schema), schema)


def _read(size: int) -> int:
    return ceil(size / 10)


def _estimate(expression: bytes, scope: dict[str, Any]) -> _Value:
    kind, parts = next((kind, _parts(data[0])) for kind, data in _parts(expression).items() if kind >= _CONSTANT)
    if kind == _CONSTANT:
        return _Value(0, len(parts[_STRING_VALUE][0].decode()) if _STRING_VALUE in parts else 1)
    if kind == _IDENTIFIER:
        return _of(scope.get(parts[1][0].decode()), 1)
    if kind == _SELECT:
        operand = _estimate(parts[1][0], scope)
        if parts[3]:  # has()
            return _Value(operand.cost, 1)
        is_object = type_name(operand.schema) == "object"
        schema = fields(operand.schema).get(parts[2][0].decode()) if is_object else element(operand.schema)
        return _of(schema, operand.cost + bool(operand.schema))
    if kind == _CALL:
        return _call(parts[2][0].decode(), [_estimate(each, scope) for each in (*parts[1], *parts[3])])
    if kind == _LIST:
        return _Value(10 + sum(_estimate(each, scope).cost for each in parts[1]), len(parts[1]))
    if kind == _COMPREHENSION:
        items = _estimate(parts[2][0], scope)
        names = [name.decode() for name in (*parts[1], *parts[8]) if name]
        inner = scope | dict.fromkeys(names)
        if len(names) == 2 or type_name(items.schema) == "list":
            inner[names[-1]] = element(items.schema)
        each_item = sum(_estimate(parts[at][0], inner).cost for at in (5, 6))
        once = sum(_estimate(parts[at][0], scope).cost for at in (4, 7))
        return _Value(items.cost + once + items.size * each_item, items.size if _LIST in _parts(parts[4][0]) else 1)
    return _Value()


def _call(function: str, arguments: list[_Value]) -> _Value:
    first, second, *_ = [*arguments, _Value(), _Value()]
    cost = sum(each.cost for each in arguments)
    if function == "_?_:_":
        return _Value(first.cost + max(each.cost for each in arguments[1:]))
    if function == "_[_]":
        return _of(element(first.schema), cost + 1)
    if function in _COMPARISONS:
        sizes = [1 if type_name(each.schema) in ("int", "double", "bool") else each.size for each in arguments]
        return _Value(cost + _read(min(sizes)), 1)
    if function in _SAME_SIZE:
        return _Value(cost + _read(first.size), first.size)
    if function == "split":
        return _Value(cost + _read(2 * first.size), first.size if len(arguments) == 2 else 0)
    if function == "_+_" and type_name(first.schema) == "string":
        return _Value(cost + _read(first.size + second.size), first.size + second.size)
    return _Value(cost + _own_cost(function, first, second), 1 if function == "size" else 0)


def _own_cost(function: str, first: _Value, second: _Value) -> int:
    is_text = type_name(first.schema) == "string"
    if function in ("matches", "find", "findAll"):
        return _read(first.size + 1) * ceil(second.size / 4)
    if function == "contains":
        return _read(first.size) * _read(second.size)
    if function in ("startsWith", "endsWith"):
        return _read(second.size)
    if function == "@in":
        return second.size if type_name(second.schema) == "list" else min(second.size, 1)
    if function in _PARSERS or function in _SCANS:
        return _read(first.size) if is_text or function in _PARSERS else first.size
    return 0 if function in _FREE or is_text else 1
