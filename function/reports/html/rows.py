"""Resources and differences as rows, each with the explanation of its field."""

import json
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from function.common import yamlio
from function.common.wording import printable
from function.common.yamlscalars import key_order
from function.explanation.answers import Field
from function.explanation.explainer import Explained
from function.objects.diff import ABSENT, FieldChange
from function.objects.fieldpath import FieldPath, format_path
from function.objects.redaction import Masked
from function.reports.differences import changed_lines
from function.reports.explanation_json import as_data
from function.reports.html.nodes import Row

Leaf = Callable[[FieldPath, Any], tuple[Any, Field | None]]
"""For a path and the value at it, the value to show and its explanation."""


def of_value(value: Any, leaf: Leaf, path: FieldPath = (), lead: str = "") -> Iterator[Row]:
    """Yield the YAML of a value whose secrets are masked."""
    indent = " " * len(lead)
    if not _has_parts(value):
        shown, field = leaf(path, value)
        yield Row(path, lead, _scalar(shown, indent), why=_why(field))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from of_value(item, leaf, (*path, index), f"{indent if index else lead}- ")
    else:
        for index, key in enumerate(sorted(value, key=key_order)):
            start, here, item = f"{indent if index else lead}{_key(key)}:", (*path, key), value[key]
            if _has_parts(item):
                yield Row(here, start)
                yield from of_value(item, leaf, here, indent if isinstance(item, list) else f"{indent}  ")
            else:
                shown, field = leaf(here, item)
                yield Row(here, f"{start} ", _scalar(shown, indent), why=_why(field))


def of_change(change: FieldChange, leaf: Leaf) -> Iterator[Row]:
    """Yield the path, the old value and the new one. The explanation is of the new one, or of its absence."""
    path, old, new = change
    yield Row(path, format_path(path))
    shown, field = (new, None) if _has_parts(new) else leaf(path, new)
    if isinstance(shown, Masked) and not isinstance(new, Masked) and old is not ABSENT:
        old = shown
    if all(isinstance(each, str) and "\n" in each for each in (old, shown)):
        yield Row(path, "", printable("\n".join(changed_lines(FieldChange(path, old, shown)))), "~", _why(field))
        return
    if old is not ABSENT:
        why = _why(field) if new is ABSENT else None
        yield from (each._replace(sign="-", why=why) for each in of_value(old, as_it_is, path, "  "))
    if new is not ABSENT:
        yield from (each._replace(sign="+") for each in of_value(new, leaf, path, "  "))


def as_it_is(_: FieldPath, value: Any) -> tuple[Any, None]:
    return value, None


def unexplained(explained: Explained) -> Leaf:
    """Show fields with no explanation. Without a trace, a copy of a secret can only be known by its value."""
    return lambda _, value: (_scrubbed(explained, value), None)


def explaining(explained: Explained, key: str | None, seen: list[Field]) -> Leaf:
    """Explain the fields of a resource, and add each to `seen`. One that the pipeline gave another value is not."""

    def leaf(path: FieldPath, value: Any) -> tuple[Any, Field | None]:
        field = explained.field(key, path)
        if isinstance(field.value, Masked) and value is not ABSENT:
            value = field.value
        elif not field.writes or field.value != value:
            return _scrubbed(explained, value), None
        seen.append(field)
        last = field.writes[-1] if field.writes else None
        is_untraced = last and last.step and not (last.line and last.line.is_kcl)
        if is_untraced and (shown := _scrubbed(explained, value)) is not value:
            return shown, None
        return value, field

    return leaf


def siblings_read(fields: Iterable[Field]) -> list[str]:
    """Return the keys of the observed resources that the fields come from."""
    inputs = (each for field in fields for write in field.writes for each in write.inputs)
    return sorted({each.name for each in inputs if each.kind == "observed" and each.name})


def as_page_data(answer: Any) -> Any:
    """Convert an answer for the page. Values are JSON text, since JavaScript would round a large number."""

    def convert(data: Any) -> Any:
        if isinstance(data, dict):
            return {
                name: json.dumps(part, ensure_ascii=False) if name == "value" else convert(part)
                for name, part in data.items()
            }
        return list(map(convert, data)) if isinstance(data, list) else data

    return convert(as_data(answer))


def _why(field: Field | None) -> Any:
    return as_page_data(field.writes) if field and field.writes else None


def _scrubbed(explained: Explained, value: Any) -> Any:
    is_changed = type(value) is str and (shown := explained.scrub(value)) != value
    return Masked(shown) if is_changed else value


def _has_parts(value: Any) -> bool:
    return bool(value) and isinstance(value, dict | list)


def _key(key: str) -> str:
    return json.dumps(key, ensure_ascii=False) if "\n" in (text := _scalar(key, "")) else text


def _scalar(value: Any, indent: str) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value)
    first, _, rest = _dumped(str.__str__(value) if isinstance(value, str) else value).partition("\n")
    return f"{first}\n{textwrap.indent(rest, indent)}" if rest else first


@lru_cache(maxsize=4096, typed=True)
def _dumped(value: str | float | None) -> str:
    if isinstance(value, str) and ("\n" not in value or printable(value) != value):
        text = printable(yamlio.dump([value]).removeprefix("--- ").removesuffix("\n"))
        return json.dumps(value, ensure_ascii=False) if "\n" in text else text  # The browser folds long lines.
    return yamlio.dump([value]).removeprefix("--- ").removesuffix("\n")
