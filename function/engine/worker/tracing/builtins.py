"""Built-in functions. KCL itself works out their results, but for those that only move values about or are trivial."""

import functools
import json
import re
from collections.abc import Callable
from typing import Any

from function.engine import protocol_pb2 as protocol
from function.engine.causes import VOLATILE, Read
from function.engine.worker import kcl
from function.engine.worker.tracing import values
from function.engine.worker.tracing.values import UNDEFINED, List, Map, Value

_VOLATILE = re.compile(r"datetime\.(now|date|today|ticks)|crypto\.uuid")
_MOST_REMEMBERED = 2**14


def call(name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
    """`name` is as in `len` or `json.encode`, or as in `.split` for a method of the first argument."""
    if name in _STRUCTURAL and not keywords and (moved := _STRUCTURAL[name](*args)):
        return moved
    causes = values.everything([*args, *keywords.values()])
    if _VOLATILE.fullmatch(name):
        causes |= {Read((VOLATILE, name))}
    if name == ".format" and not keywords and (text := _formatted(*args)) is not None:
        return Value(text, causes)
    strings: list[str] = []
    given = [*(_source(each, strings) for each in args), *(f"{k}={_source(v, strings)}" for k, v in keywords.items())]
    module, dot, _ = name.partition(".")
    callee = f"_any({given.pop(0)}){name}" if not module else name
    imports = f"import {module}\n" if dot and module else ""
    return values.wrap(_evaluate(imports, f"{callee}({', '.join(given)})", json.dumps(strings))).because(causes)


def text_of(value: Value) -> str:
    data = value.data
    if type(data) in (str, int, bool) or data is None:
        return str(data)
    return "Undefined" if data is UNDEFINED else str(call("str", [value], {}).data)


def _formatted(template: Value, *args: Value) -> str | None:
    parts = template.data.split("{}")
    if len(parts) > len(args) + 1 or any("{" in part or "}" in part for part in parts):
        return None
    return str(parts[0] + "".join(text_of(arg) + part for arg, part in zip(args, parts[1:], strict=False)))


def _source(value: Value, strings: list[str]) -> str:
    """Return the value in KCL. Strings go through an option, which spares them from quoting."""
    data = value.data
    if isinstance(data, Map):
        pairs = (f"({_source(Value(key), strings)}) = {_source(each, strings)}" for key, each in data.entries.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(data, List):
        return "[" + ", ".join(_source(each, strings) for each in data.items) + "]"
    if isinstance(data, str):
        strings.append(data)
        return f"_s[{len(strings) - 1}]"
    return repr(data) if data is None or isinstance(data, int | float) else "Undefined"


@functools.lru_cache(_MOST_REMEMBERED)
def _evaluate(imports: str, expression: str, strings: str) -> Any:
    code = f"{imports}_s = option('s')\n_any = lambda x: any -> any {{ x }}\nresult = [{expression}]\n"
    build = protocol.Build(root="/", options=[protocol.Pair(name="s", value=strings)], show_hidden=True)
    result = kcl.execute(build, ["/builtin.k"], [code])
    if result.error:
        raise ValueError("a built-in function failed")
    return next(iter(json.loads(result.output)["result"]), UNDEFINED)


def _length(value: Value) -> Value:
    data = value.data
    sized = data.entries if isinstance(data, Map) else data.items if isinstance(data, List) else data.encode()
    return Value(len(sized), values.shape(value))


def _type(value: Value) -> Value | None:
    data = value.data
    if isinstance(data, Map):
        return Value(data.remake.name if data.remake else "dict", values.shape(value))
    return Value("list", values.shape(value)) if isinstance(data, List) else None


def _zip(*lists: Value) -> Value | None:
    if not all(isinstance(each.data, List) for each in lists):
        return None
    rows = [Value(List(list(row))) for row in zip(*map(values.items, lists), strict=False)]
    return Value(List(rows)).because(values.NONE.union(*map(values.shape, lists)))


def _sum(lists: Value, start: Value | None = None) -> Value | None:
    if start is None or not isinstance(start.data, List):
        return None
    return values.joined([start, *values.items(lists), Value(List([], values.shape(lists)))])


def _reduce(function: Value, given: Value, *start: Value) -> Value:
    folded: Value = functools.reduce(lambda *pair: function.data(list(pair), {}), values.items(given), *start)
    return folded.because(values.shape(given))


_STRUCTURAL: dict[str, Callable[..., Value | None]] = {
    "len": _length,
    "typeof": _type,
    "zip": _zip,
    "sum": _sum,
    "reduce": _reduce,
    "print": lambda *_: Value(None),
    "bool": lambda value: Value(values.truth(value), values.shape(value)),
    "str": lambda value: Value(text_of(value), value.history()) if type(value.data) in (str, int) else None,
    "list": lambda *args: args[0] if args and isinstance(args[0].data, List) else None,
    "dict": lambda *args: args[0] if args and isinstance(args[0].data, Map) and not args[0].data.remake else None,
}
