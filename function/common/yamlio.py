"""The one YAML reader and writer.

Kubernetes and PyYAML disagree about plain scalars (`2024-01-01`, `1e3`, `y`, `1:30`), so libyaml only parses here,
and values are built from its events by Kubernetes' rules. Building them here also lets us stop at once at an alias
bomb, or at nesting that would overflow the C loader's stack: this reader runs inside the server too.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from function.common.errors import FunctionError
from function.common.units import format_size
from function.common.yamlscalars import format_float, key_order, must_quote, resolve

MAX_FILE_SIZE = 32 * 2**20
MAX_DEPTH = 200
_ALIAS_BUDGET = 8 * 2**20  # What aliases may add to one stream: their text, and _NODE_COST for each value.
_NODE_COST = 32
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_TAG = "tag:yaml.org,2002:"
_SPACE = re.compile(r"\s*")
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_HINTS = {  # What people cannot see, or pasted by accident, at or just before a syntax error.
    r"^ *\t": "indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "replace the no-break space (U+00A0) with a plain one",
    "^```": "remove the Markdown fence",
}


class Document(NamedTuple):
    value: Any
    """Plain JSON data. No part of it is shared with another."""
    number: int
    """From 1, counting empty documents too."""
    line: int
    """Where its content starts, from 1."""


class YamlError(FunctionError):
    def __init__(self, name: str, line: int, fault: str) -> None:
        super().__init__(f"{name}: {fault}")
        self.line = line
        self.fault = fault
        """The message without the file's name."""


def read(path: Path | str) -> list[Document]:
    return parse(read_text(path), str(path))


def read_one(path: Path | str, *, unique_keys: bool = False) -> Any:
    return parse_one(read_text(path), str(path), unique_keys=unique_keys)


def read_text(path: Path | str, limit: int = MAX_FILE_SIZE) -> str:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise FunctionError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from None
    if len(data) > limit:
        raise FunctionError(f"{path}: larger than {format_size(limit)}")
    return decode(data, str(path))


def parse(data: str | bytes, name: str, *, unique_keys: bool = False) -> list[Document]:
    """Return the documents of a YAML or JSON stream that are not empty.

    A repeated key takes its last value, as in Kubernetes, unless `unique_keys` makes it an error.
    """
    text = decode(data, name)
    documents = None if unique_keys else _parse_json(text)
    if documents is None:
        documents = _Builder(text, name, unique_keys).documents()
    return [document for document in documents if document.value is not None]


def parse_one(data: str | bytes, name: str, *, unique_keys: bool = False) -> Any:
    """Return the only document's value, or None if there is none."""
    documents = parse(data, name, unique_keys=unique_keys)
    if len(documents) > 1:
        raise FunctionError(f"{name}: line {documents[1].line}: expected one document, and here a second one starts")
    return documents[0].value if documents else None


def locate(text: str, number: int, path: Sequence[str | int]) -> tuple[int, bool]:
    """Return the line of the value at a path, or of its nearest parent, and whether it is a `|` block.

    `parse` must have accepted the text.
    """
    try:
        node = list(yaml.compose_all(text, yaml.CSafeLoader))[number - 1]
    except yaml.YAMLError:  # JSON that is not also YAML.
        return 1, False
    for step in path:
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in reversed(node.value) if key.value == step), node)
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
    return node.start_mark.line + 1, getattr(node, "style", "") == "|"


def dump(documents: Iterable[Any]) -> str:
    """Write JSON data as Crossplane's CLI does: `---` before each document, and keys in Go's order."""
    events: list[yaml.Event] = [yaml.StreamStartEvent()]
    for document in documents:
        events += yaml.DocumentStartEvent(explicit=True), *_events(document), yaml.DocumentEndEvent()
    text: str = yaml.emit([*events, yaml.StreamEndEvent()], Dumper=yaml.CDumper, allow_unicode=True)
    return re.sub(r"(?m)^\.\.\.\n", "", text)  # libyaml's end marker, which Kubernetes' splitter does not expect.


def dump_one(value: Any) -> str:
    """Write a map or a list with no `---` before it."""
    return dump([value]).removeprefix("---\n")


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with the line ends as they are, and make the folders above it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise FunctionError(f"{path}: cannot write it: {error.strerror}") from None


def json_as_yaml(value: Any) -> bytes:
    """Write JSON for a reader of YAML, which takes neither surrogate pairs nor some characters that JSON allows."""
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)).encode()


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key in sorted(value, key=key_order):
            yield _scalar_event(key)
            yield from _events(value[key])
        yield yaml.MappingEndEvent()
    elif isinstance(value, list | tuple):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar_event(value)


def _scalar_event(value: Any) -> yaml.Event:
    if isinstance(value, str):
        text, style = str(value), '"' if must_quote(value) else "|" if "\n" in value else None
    else:
        text, style = format_float(value) if isinstance(value, float) else json.dumps(value), None
    return yaml.ScalarEvent(None, None, (True, True), text, style=style)


def decode(data: str | bytes, name: str) -> str:
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise YamlError(name, line, f"line {line}: not UTF-8 or UTF-16 text; save it as UTF-8") from None
    # Files joined with `cat` keep their byte order marks.
    return text.replace("\n\ufeff", "\n").removeprefix("\ufeff")


def _parse_json(text: str) -> list[Document] | None:
    """Read what libyaml cannot: values one after another, and surrogate pairs. It reports whatever fails here."""
    decoder = json.JSONDecoder(parse_int=resolve, parse_float=resolve, parse_constant=str)
    documents: list[Document] = []
    line, counted, end = 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        if text[start] not in "{[":
            return None
        try:
            value, end = decoder.raw_decode(text, start)
            _check_json(value, 0)
        except (ValueError, RecursionError):
            return None
        line, counted = line + text.count("\n", counted, start), start
        documents.append(Document(value, len(documents) + 1, line))
    return documents


def _check_json(value: Any, depth: int) -> None:
    if isinstance(value, str):
        value.encode()  # Half a surrogate pair.
    elif isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_json(item, depth + 1)


class _Builder:
    """Builds values from libyaml's events. Its methods raise ValueError about the latest event."""

    def __init__(self, text: str, name: str, unique_keys: bool) -> None:
        self._data = text.encode(errors="surrogatepass")
        self._name = name
        self._unique_keys = unique_keys
        self._events = yaml.parse(self._data, yaml.CSafeLoader)
        self._anchors: dict[str, Any] = {}
        self._budget = _ALIAS_BUDGET
        self._line = 1

    def documents(self) -> list[Document]:
        documents: list[Document] = []
        try:
            for event in self._events:
                if isinstance(event, yaml.DocumentStartEvent):
                    self._anchors.clear()
                    first, line = self._next(), self._line
                    value = self._value(first, 0)
                    self._next()
                    documents.append(Document(value, len(documents) + 1, line))
        except yaml.MarkedYAMLError as error:
            line, problem = self._blame(error), self._explain(error)
        except yaml.reader.ReaderError as error:
            line = self._data.count(b"\n", 0, error.position) + 1  # The reader runs ahead of the documents.
            raise YamlError(self._name, line, f"line {line}: not YAML text: {error.reason}") from None
        except ValueError as error:
            line, problem = self._line, str(error)
        else:
            return documents
        raise YamlError(self._name, line, f"document {len(documents) + 1}, line {line}: {problem}")

    def _blame(self, error: yaml.MarkedYAMLError) -> int:
        """Return the line that needs the fix. An unclosed quote or bracket is noticed long after it."""
        unclosed = re.search("quoted scalar|flow|simple key", error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        return mark.line + 1 if mark else self._line

    def _explain(self, error: yaml.MarkedYAMLError) -> str:
        line = self._blame(error)
        nearby = b"\n".join(self._data.splitlines()[max(line - 2, 0) : line]).decode(errors="replace")
        hint = next((f"; {advice}" for pattern, advice in _HINTS.items() if re.search(pattern, nearby, re.M)), "")
        return f"invalid YAML: {error.problem} {error.context or ''}".rstrip() + hint

    def _next(self) -> Any:
        event: Any = next(self._events)
        self._line = event.start_mark.line + 1
        return event

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise ValueError(f"the alias *{event.anchor} has no complete anchor before it")
            return self._expand(self._anchors[event.anchor], depth)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif depth >= MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        else:
            value = []
            while not isinstance(item := self._next(), yaml.SequenceEndEvent):
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written: set[str] = set()
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key = _key(self._value(event, depth))
            if self._unique_keys and key in written:
                raise ValueError(f"the key {key!r} is given twice")
            written.add(key)
            value = self._value(self._next(), depth)
            if key == "<<" and not getattr(event, "style", None):
                for merged in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise ValueError("<< takes a map or a list of maps")
                    mapping.update(merged)
            else:
                mapping[key] = value
        return mapping

    def _expand(self, value: Any, depth: int) -> Any:
        self._budget -= _NODE_COST + (len(value) if isinstance(value, str) else 0)
        if self._budget < 0:
            raise ValueError(f"aliases expand to more than {format_size(_ALIAS_BUDGET)} (an alias bomb?)")
        if not isinstance(value, dict | list):
            return value
        if depth >= MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        if isinstance(value, list):
            return [self._expand(item, depth + 1) for item in value]
        return {self._expand(key, depth): self._expand(item, depth + 1) for key, item in value.items()}


def _scalar(event: yaml.ScalarEvent) -> Any:
    if event.tag == _TAG + "binary":
        return base64.b64decode(event.value).decode(errors="replace")
    typed = event.tag in (_TAG + "int", _TAG + "float", _TAG + "bool", _TAG + "null")
    return resolve(event.value) if typed or not (event.tag or event.style) else event.value


def _key(value: Any) -> str:
    if isinstance(value, dict | list) or value is None:
        raise ValueError("a key must be text, not null, a map or a list (is a {{ template }} left unrendered?)")
    return value if isinstance(value, str) else json.dumps(value)
