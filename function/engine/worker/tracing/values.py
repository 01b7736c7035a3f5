"""KCL's values, each with the line that set it and its causes: inputs, decisions and earlier lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, NamedTuple

from function.common.errors import SourceLocation
from function.engine.causes import Decision, Read
from function.objects.fieldpath import FieldPath

Causes = frozenset[Any]
NONE: Causes = frozenset()


class _Undefined:
    def __bool__(self) -> bool:
        return False


UNDEFINED = _Undefined()


class Value(NamedTuple):
    data: Any
    causes: Causes = NONE
    """They hold for all that is inside it too."""
    line: SourceLocation | None = None

    def because(self, causes: Causes) -> "Value":
        return Value(self.data, self.causes | causes, self.line) if causes else self

    def at(self, line: SourceLocation) -> "Value":
        """Return it as set on that line. A scalar remembers the line that it had."""
        return Value(self.data, self.causes if isinstance(self.data, Map | List) else self.history(), line)

    def history(self) -> Causes:
        return self.causes | {self.line} if self.line else self.causes


@dataclass(slots=True)
class List:
    items: list[Value]
    order: Causes = NONE
    """What decided which items it has."""


@dataclass(slots=True)
class Map:
    """A map, or a schema's instance. It is changed only while it is built."""

    entries: dict[str, Value] = field(default_factory=dict)
    operators: dict[str, str] = field(default_factory=dict)
    """How each key merges into another map. The default is `Union`."""
    unset: tuple[tuple[FieldPath, Causes], ...] = ()
    """Why it lacks a path. The empty path stands for any key."""
    sources: tuple[FieldPath, ...] = ()
    """The maps in the options whose keys it has."""
    remake: Any = None
    """For a schema's instance: makes it again with more configuration."""

    def copy(self) -> "Map":
        return Map(dict(self.entries), dict(self.operators), self.unset, self.sources)

    def lacks(self, key: str) -> Causes:
        """Return why the key is not there."""
        found = [causes for path, causes in self.unset if not path or path[0] == key]
        return NONE.union(*found, (Read((*source, key)) for source in self.sources))

    def put(self, key: str, value: Value, operator: str) -> None:
        old = self.entries.get(key)
        if old is not None:
            value = combined(old, value, operator)
        elif self.unset and operator == "Union" and isinstance(value.data, Map):
            below = tuple((path[1:], causes) for path, causes in self.unset if not path or path[0] == key)
            value = value._replace(data=replace(value.data, unset=value.data.unset + below))
        self.entries[key], self.operators[key] = value, operator

    def update(self, other: Value) -> None:
        """Merge another map into this one."""
        if not isinstance(given := other.data, Map):
            self.skip((), choosing(other.causes))
            return
        for path, causes in (*given.unset, ((), choosing(other.causes))):
            if not path or path[0] not in given.entries:
                self.skip(path, causes, spared=given.entries)
        for key in self.entries.keys() - given.entries.keys() if given.sources else ():
            self.entries[key] = self.entries[key].because(frozenset(Read((*it, key), "choice") for it in given.sources))
        self.sources = tuple(dict.fromkeys(self.sources + given.sources))
        for key, value in given.entries.items():
            inherited = Value(value.data, value.causes | other.causes, value.line or other.line)
            self.put(key, inherited, given.operators.get(key, "Union"))

    def skip(self, path: FieldPath, causes: Causes, spared: Any = ()) -> None:
        """Note that the path would have been written, but for the causes."""
        if not causes:
            return
        if path and (old := self.entries.get(str(path[0]))):
            self.entries[str(path[0])] = skipped(old, path[1:], causes)
            return
        self.unset += ((path, causes),) if (path, causes) not in self.unset else ()
        for key in () if path else self.entries.keys() - spared:
            self.entries[key] = self.entries[key].because(causes)


APPENDED = "\0+"  # Ends a skipped path at which a list would only have grown.


def skipped(value: Value, path: FieldPath, causes: Causes) -> Value:
    if path == (APPENDED,) and isinstance(value.data, List):
        return value._replace(data=List(value.data.items, value.data.order | causes))
    if not path or not isinstance(value.data, Map):
        return value.because(causes)
    (copy := replace(value.data, entries=dict(value.data.entries))).skip(path, causes)
    return value._replace(data=copy)


def combined(old: Value, new: Value, operator: str) -> Value:
    """Return what an entry with `=`, `:` or `+=` makes of the value before it."""
    if operator == "Override":
        return new
    if new.data is None or new.data is UNDEFINED:
        return old.because(choosing(new.causes)) if old.data is not UNDEFINED else new.because(choosing(old.causes))
    if operator == "Insert" and isinstance(old.data, List):
        return joined([old, new]).at(new.line) if new.line else joined([old, new])
    return union(old, new)


def union(left: Value, right: Value) -> Value:
    if isinstance(left.data, Map) and (isinstance(right.data, Map) or not right.data):
        if left.data.remake:
            return left.data.remake(right).because(left.causes)._replace(line=right.line or left.line)  # type: ignore[no-any-return]
        (merged := Map()).update(left)
        merged.update(right)
        return Value(merged, line=right.line or left.line)
    if isinstance(left.data, List) and isinstance(right.data, List):
        old, new = items(left), items(right)
        both = [union(*pair) for pair in zip(old, new, strict=False)]
        return Value(List(both + old[len(both) :] + new[len(both) :], shape(left) | shape(right)), line=right.line)
    return right.because(choosing(left.causes)) if left.data is None or left.data is UNDEFINED else right


def items(value: Value) -> list[Value]:
    return [each.because(value.causes) for each in value.data.items]


def joined(lists: list[Value]) -> Value:
    return Value(List([item for each in lists for item in items(each)], NONE.union(*map(shape, lists))))


def member(value: Value, key: str) -> Value:
    found: Value | None = value.data.entries.get(key)
    return (Value(UNDEFINED, value.data.lacks(key)) if found is None else found).because(value.causes)


def choosing(causes: Causes) -> Causes:
    """Return the causes of a value as those of a choice that was made by it."""
    return causes and frozenset(
        Read(each.path, "choice") if type(each) is Read and each.role == "value" else each
        for each in causes
        if type(each) is not SourceLocation
    )


def reads(causes: Causes) -> frozenset[Read]:
    return NONE.union(*(each.reads if type(each) is Decision else (each,) for each in choosing(causes)))


def shape(value: Value) -> Causes:
    """Return what decided a scalar, or which entries a collection has."""
    data = value.data
    if isinstance(data, List):
        return data.order | choosing(value.causes)
    if isinstance(data, Map):
        own = (each for entry in data.entries.values() for each in _presence(entry))
        sources = (Read(source, "shape") for source in data.sources)
        return choosing(value.causes).union(own, sources, *(causes for _, causes in data.unset))
    return value.history()


def _presence(entry: Value) -> Causes:
    """Return the decisions that put an entry in its map. For `a.b = 1`, they are noted on `b` alone."""
    own = frozenset(each for each in entry.causes if type(each) is Decision)
    inside = entry.data.entries.values() if isinstance(entry.data, Map) else ()
    inner = list(takewhile(bool, map(_presence, inside)))  # One that is always there ends the search.
    return own.union(*inner) if len(inner) == len(inside) else own


def everything(values: Iterable[Value]) -> Causes:
    """Return the causes of the values and of all that is inside them."""
    return NONE.union(*(causes for value in values for causes in _all_causes(value)))


def _all_causes(value: Value) -> Iterator[Iterable[Any]]:
    data = value.data
    if isinstance(data, Map):
        yield from (value.causes, map(Read, data.sources), *(causes for _, causes in data.unset))
    else:
        yield value.causes | data.order if isinstance(data, List) else value.history()
    for each in data.entries.values() if isinstance(data, Map) else data.items if isinstance(data, List) else ():
        yield from _all_causes(each)


def truth(value: Value) -> bool:
    data = value.data
    return bool(data.entries if isinstance(data, Map) else data.items if isinstance(data, List) else data)


def wrap(plain: Any, path: FieldPath | None = None) -> Value:
    """Return JSON data as a value. With a path, it is that part of the options."""
    if isinstance(plain, dict):
        entries = {key: wrap(each, path and (*path, key)) for key, each in plain.items()}
        return Value(Map(entries, sources=(path,) if path else ()))
    if isinstance(plain, list):
        order = frozenset({Read(path, "shape")}) if path else NONE
        return Value(List([wrap(each, path and (*path, index)) for index, each in enumerate(plain)], order))
    return Value(plain, frozenset({Read(path)}) if path else NONE)


def plain(value: Value) -> Any:
    """Return a form of the value that `==` compares as KCL does."""
    data = value.data
    if isinstance(data, Map):
        return {key: plain(each) for key, each in data.entries.items()}
    if isinstance(data, List):
        return list(map(plain, data.items))
    return (data,) if isinstance(data, bool) else data  # To Python, True is 1.
