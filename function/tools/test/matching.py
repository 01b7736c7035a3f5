"""`assertResources`, by the rules of `up test run`: find the resource, then hold it against a Chainsaw assertion tree.

A map may have more keys than expected; a list must have the same length. A key or a text in parentheses is JMESPath.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import click
import jmespath

from function.common.errors import FunctionError
from function.common.wording import listed, nearest, quoted
from function.objects.diff import ABSENT, FieldChange
from function.objects.fieldpath import FieldPath, format_path
from function.objects.kubernetes import KEY_ANNOTATION, annotations, meta, type_of
from function.objects.values import Object, same
from function.reports.differences import format_changes
from function.tools.test.expectations import LEGEND

_SUMMARY_LENGTH = 240
_EACH = re.compile(r"~\w*\.(.*)")
_BINDING = re.compile(r"(.*?)\s*->\s*\w+")
_ESCAPED = re.compile(r"\\(.+)\\")
_EXPRESSION = re.compile(r"\((?:jp;)?(.+)\)")


class Mismatch(NamedTuple):
    """Why a render does not meet one of its assertions."""

    what: str
    hint: str = ""
    changes: Sequence[FieldChange] = ()

    def lines(self, legend: str = f" {LEGEND}") -> list[str]:
        lines = [self.what, f"  {self.hint}"] if self.hint else [self.what]
        if self.changes:
            lines[-1] += f"{legend}:"
        return lines + format_changes(self.changes, "  " * len(lines))

    def summary(self) -> str:
        """Return it in one line, with no colour."""
        return textwrap.shorten(click.unstyle(" ".join(self.lines(legend=""))), _SUMMARY_LENGTH, placeholder=" ...")


def mismatch(expected: Object, rendered: Sequence[Object], *, any_name: bool = False) -> Mismatch | None:
    """Return what is wrong. Only the first resource of that type, name and annotations is compared.

    With `any_name`, an expectation without a name is for a resource of any name. Otherwise it is for one without.
    """
    of_type = [each for each in rendered if type_of(each) == type_of(expected)]
    if actual := next((each for each in of_type if not any(_mistaken_identity(expected, each, any_name))), None):
        changes = list(_changes((), expected, actual))
        return Mismatch(f"{_name(actual)} differs", changes=changes) if changes else None
    missing = f"{_name(expected)} ({expected['apiVersion']}) was not rendered"
    if not of_type:
        return Mismatch(missing, f"rendered: {listed(dict.fromkeys(' '.join(type_of(each)) for each in rendered))}")
    if alike := _alike(expected, of_type):
        return Mismatch(missing, "the nearest differs", list(_mistaken_identity(expected, alike, any_name)))
    return Mismatch(missing, f"rendered of that kind: {listed(map(_name, of_type))}")


def _alike(expected: Object, of_type: Sequence[Object]) -> Object | None:
    """Return the resource that was most likely meant: the one with that key, or else the most similar name."""
    if same_key := [each for each in of_type if _name(each) == _name(expected) or len(of_type) == 1]:
        return same_key[0]
    named = {name: each for each in of_type if (name := meta(each, "name"))}
    return named[nearest(meta(expected, "name"), named)] if named and meta(expected, "name") else None


def _mistaken_identity(expected: Object, actual: Object, any_name: bool) -> Iterator[FieldChange]:
    if meta(expected, "name") != meta(actual, "name") and (meta(expected, "name") or not any_name):
        yield FieldChange(("metadata", "name"), meta(expected, "name") or ABSENT, meta(actual, "name") or ABSENT)
    if not all(isinstance(value, str) for value in annotations(expected).values()):
        return  # As with `(length(@)): 2`. Kubernetes' library then reads none of them.
    for key, value in annotations(expected).items():
        if value != (found := annotations(actual).get(key, ABSENT)):
            yield FieldChange(("metadata", "annotations", key), value, found)


def _name(resource: Object) -> str:
    name = annotations(resource).get(KEY_ANNOTATION) or meta(resource, "name")
    return f"{resource['kind']} {quoted(name)}" if name else str(resource["kind"])


def _changes(path: FieldPath, expected: Any, actual: Any) -> Iterator[FieldChange]:
    if isinstance(expected, dict):
        if not expected and actual is None:
            yield FieldChange(path, expected, actual)
        for key, value in expected.items():
            yield from _entry_changes(path, key, value, actual)
    elif isinstance(expected, list):
        if not isinstance(actual, list) or len(expected) != len(actual):
            yield FieldChange(path, expected, actual)
            return
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _changes((*path, index), *pair)
    else:
        wanted = _read(path, expected, actual)[1] if isinstance(expected, str) else expected
        if not _holds(wanted, actual):
            yield FieldChange(path, wanted, actual)


def _entry_changes(path: FieldPath, key: str, expected: Any, parent: Any) -> Iterator[FieldChange]:
    each = _EACH.fullmatch(key)
    text = each[1] if each else key
    is_result, actual = _read(path, bound[1] if (bound := _BINDING.fullmatch(text)) else text, parent)
    if not is_result:
        actual = parent.get(actual, ABSENT) if isinstance(parent, dict) else ABSENT
    path = (*path, key)
    if actual is ABSENT or (each and not isinstance(actual, dict | list)):
        yield FieldChange(path, expected, actual)
    elif each:
        for step, entry in actual.items() if isinstance(actual, dict) else enumerate(actual):
            yield from _changes((*path, step), expected, entry)
    else:
        yield from _changes(path, expected, actual)


def _read(path: FieldPath, text: str, value: Any) -> tuple[bool, Any]:
    """Return whether the text is an expression, and then its result, or else the text that it stands for."""
    if escaped := _ESCAPED.fullmatch(text):
        return False, escaped[1]
    if not (expression := _EXPRESSION.fullmatch(text)):
        return False, text
    try:
        return True, jmespath.search(expression[1], value)
    except (ValueError, TypeError, RecursionError):  # The library's own message may quote a Secret.
        raise FunctionError(
            f"assertResources: {format_path(path) or 'the resource'}: cannot evaluate {quoted(text)}; only standard "
            "JMESPath is known here, with no CEL, $bindings or Chainsaw functions"
        ) from None


def _holds(wanted: Any, actual: Any) -> bool:
    """Compare plain data, such as an expression's result, in which nothing is read as an expression again."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(key in actual and _holds(wanted[key], actual[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(actual, list) and len(wanted) == len(actual) and all(map(_holds, wanted, actual))
    return same(wanted, actual)
