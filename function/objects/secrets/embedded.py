"""Edits single values in YAML or JSON that is held in a string, such as a chart's values, and keeps the rest."""

import json
import re
from collections.abc import Iterable
from typing import Any

import yaml

_DEEPEST = 100
_STRUCTURED = re.compile(r"\A\s*[{\[]|\A(?=.*\n)(?s:.*?):\s")
_NEEDS_NO_QUOTES = re.compile(r"[\w*+/=@:.?&%-]+")


class Scalar(str):
    """A value with its place in the text."""

    start: int
    end: int
    style: str


def documents(text: str) -> list[Any]:
    """Return the text's maps and lists, with a Scalar for each value, or nothing if it is neither YAML nor JSON."""
    if not _STRUCTURED.match(text) or text.startswith("\ufeff"):  # The parser would not count that character.
        return []
    open_nodes: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append([])
                if len(open_nodes) > _DEEPEST:
                    return []
            elif isinstance(event, yaml.CollectionEndEvent):
                node: Any = open_nodes.pop()
                if isinstance(event, yaml.MappingEndEvent):
                    keys = node[::2]
                    if not all(isinstance(key, str) and "=" not in key for key in keys) or len({*keys}) < len(keys):
                        return []  # A script or a template, which only happens to parse.
                    node = dict(zip(keys, node[1::2], strict=True))
                open_nodes[-1].append(node)
            elif isinstance(event, yaml.NodeEvent):
                open_nodes[-1].append(_scalar(event) if isinstance(event, yaml.ScalarEvent) else None)
    except (yaml.YAMLError, UnicodeError):
        return []
    return [document for document in open_nodes[0] if isinstance(document, dict | list)]


def edited(text: str, edits: Iterable[tuple[Scalar, str]]) -> str:
    parts: list[str] = []
    done = 0
    for old, new in sorted({old.start: (old, new) for old, new in edits}.values(), key=lambda edit: edit[0].start):
        written = text[old.start : old.end]
        anchor = found[0] if (found := re.match(r"&\S+\s+", written)) else ""
        is_plain = not old.style and not old.isdigit() and _NEEDS_NO_QUOTES.fullmatch(new)
        after = written[len(written.rstrip()) :]  # A block takes its line ends with it.
        parts += text[done : old.start], anchor, new if is_plain else json.dumps(new, ensure_ascii=False), after
        done = old.end
    return "".join([*parts, text[done:]])


def _scalar(event: Any) -> Scalar:
    scalar = Scalar(event.value)
    scalar.start, scalar.end, scalar.style = event.start_mark.index, event.end_mark.index, event.style or ""
    return scalar
