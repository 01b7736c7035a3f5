"""KCL's operators, subscripts and iteration, on values that carry their causes."""

import operator
from collections.abc import Callable
from typing import Any

from function.common.errors import SourceLocation
from function.engine.causes import Read
from function.engine.worker.tracing import values
from function.engine.worker.tracing.values import UNDEFINED, List, Map, Value

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": operator.pow,
    "LShift": operator.lshift,
    "RShift": operator.rshift,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "BitAnd": operator.and_,
}
_ORDERINGS = {"Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge}
_SIGNS: dict[str, Callable[[Any], Any]] = {"USub": operator.neg, "UAdd": operator.pos, "Invert": operator.invert}


def unary(name: str, value: Value) -> Value:
    return Value(not values.truth(value) if name == "Not" else _SIGNS[name](value.data), values.shape(value))


def binary(name: str, left: Value, right: Value) -> Value:
    if name == "BitOr" and not isinstance(left.data, int):
        return values.union(left, right)
    if name == "Add" and isinstance(left.data, List):
        return values.joined([left, right])
    if name == "Mul" and List in (type(left.data), type(right.data)):
        repeated, count = (left, right) if isinstance(left.data, List) else (right, left)
        return values.joined([*[repeated] * count.data, Value(List([], values.choosing(count.causes)))])
    return Value(_ARITHMETIC[name](left.data, right.data), left.history() | right.history())


def compare(name: str, left: Value, right: Value) -> Value:
    if name in ("In", "NotIn"):
        if isinstance(right.data, Map):
            entry = values.member(right, left.data)
            is_collection = isinstance(entry.data, Map)
            own = (Read(source, "shape") for source in entry.data.sources) if is_collection else ()
            holds, causes = left.data in right.data.entries, left.history().union(values.shape(entry), own)
        else:
            holds, causes = values.plain(left) in values.plain(right), values.everything([left, right])
        return Value(holds == (name == "In"), causes)
    # A collection differs from a scalar, such as None, whatever is in it.
    is_mixed = isinstance(left.data, Map | List) != isinstance(right.data, Map | List)
    causes = values.shape(left) | values.shape(right) if is_mixed else values.everything([left, right])
    if name in _ORDERINGS:
        return Value(_ORDERINGS[name](values.plain(left), values.plain(right)), causes)
    is_equal = not is_mixed and values.plain(left) == values.plain(right)
    return Value(is_equal == (name in ("Eq", "Is")), causes)


def subscript(value: Value, index: Value) -> Value:
    if isinstance(value.data, Map):
        return values.member(value, index.data).because(values.choosing(index.causes))
    if isinstance(value.data, List):
        item: Value = value.data.items[index.data]
        return item.because(value.causes | value.data.order | values.choosing(index.causes))
    return Value(value.data[index.data], value.history() | index.history())


def sliced(value: Value, bounds: list[Value]) -> Value:
    part, causes = slice(*(each.data for each in bounds)), values.everything(bounds)
    if isinstance(value.data, List):
        return Value(List(values.items(value)[part], values.shape(value) | values.choosing(causes)))
    return Value(value.data[part], value.history() | causes)


def entries(value: Value) -> list[tuple[Value, Value]]:
    """Return the keys, or the indexes, that a loop goes through, each with its value."""
    data = value.data
    if isinstance(data, Map):
        # A key is there for the reasons that its value is, but does not change with the value.
        return [(Value(key, value.causes | _key_causes(data, key)), values.member(value, key)) for key in data.entries]
    each = values.items(value) if isinstance(data, List) else [Value(letter, value.causes) for letter in data]
    return [(Value(index, order), item) for order in [values.shape(value)] for index, item in enumerate(each)]


def _key_causes(data: Map, key: str) -> values.Causes:
    chosen = (each for each in data.entries[key].causes if type(each) is not SourceLocation)
    return frozenset(each for each in chosen if type(each) is not Read or each.role != "value") | {
        Read(source, "shape") for source in data.sources
    }


def assigned(whole: Value, path: list[Value], change: Callable[[Value], Value]) -> Value:
    """Return the value with the part at the path changed."""
    if not path:
        return change(whole)
    segment, data = path[0], whole.data
    if isinstance(data, List):
        items = list(data.items)
        items[segment.data] = assigned(items[segment.data], path[1:], change)
        return whole._replace(data=List(items, data.order | values.choosing(segment.causes)))
    data = Map() if data is None or data is UNDEFINED else data
    new = assigned(data.entries.get(segment.data, Value(UNDEFINED)), path[1:], change)
    if data.remake:
        return values.union(whole, Value(Map({segment.data: new}, {segment.data: "Override"})))
    (data := data.copy()).entries[segment.data] = new.because(values.choosing(segment.causes))
    return whole._replace(data=data)
