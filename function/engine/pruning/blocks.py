"""Splits KCL text into its top-level blocks, and finds the names in one, by the rules of the engine's lexer."""

import re
from typing import NamedTuple

DECLARATION, IMPORT, STATEMENT, TEXT = "declaration", "import", "statement", "text"

STRING = b"|".join(
    rb'"""(?>(?:[^"\\]++|\\.|"(?!""))*)"""|"(?!"")(?>(?:[^"\\\r\n]++|\\[^\r\n])*)"'.replace(b'"', quote)
    for quote in (b'"', b"'")
)
_COMMENT = rb"#[^\n]*+"
_CODE = rb"""[^"'#\\()\[\]{}\r\n]++"""
_PLAIN = rb"%b|%b|%b|[(\[{]%b[)\]}]|\\\r?\n|\r(?=\n)" % (_CODE, STRING, _COMMENT, _CODE)
# Each runs to a bracket that needs counting. The first also stops before a line that starts with code.
_OUTSIDE_BRACKETS = re.compile(rb"(?>(?:%b|\n(?=[ \t\r\n#]))*)" % _PLAIN, re.DOTALL)
_INSIDE_BRACKETS = re.compile(rb"(?>(?:%b|\n)*)" % _PLAIN, re.DOTALL)
_DEPTH = {b"(": 1, b"[": 1, b"{": 1, b")": -1, b"]": -1, b"}": -1}
_REST = rb"(?>(?:\s|%b)*)\Z" % _COMMENT
_NAME = rb"[A-Za-z_]\w*+"
# The parser takes two statements on one line. So a header ends its line, and an alias has no room for a call or a `=`.
_SCHEMA = re.compile(
    rb"""(?:schema|mixin|protocol) +\$?(%b) *(?:\[[^\n#"']*\])? *(?:\([\w. ]*\)| for [\w. ]+)? *: *(?:%b)?\r?\n"""
    % (_NAME, _COMMENT)
)
_ALIAS = re.compile(rb"""type +(%b) *=(?>(?:[\w .:|\[\]{}]|"[^"$\\\n]*")+)%b""" % (_NAME, _REST))
_IMPORT = re.compile(rb"import +(\.*+(?:%b\.)*(%b))(?: +as +(%b))?%b" % (_NAME, _NAME, _NAME, _REST))
_TEXT = re.compile(rb"(?:r?(?:%b))?%b" % (STRING, _REST), re.DOTALL)
_TOKEN = re.compile(rb"(%b)|%b|(%b)" % (STRING, _COMMENT, _NAME), re.DOTALL)
_WORD = re.compile(_NAME)
_SCHEMA_DOC = re.compile(rb"schema [\w .()]++:\r?\n +r?(%b)(?= *\r?\n)" % STRING, re.DOTALL)


class UncertainError(Exception):
    """Nothing can safely be pruned, for the reason given."""


class Block(NamedTuple):
    kind: str
    start: int
    end: int
    name: str = ""
    """What it declares or imports."""
    path: str = ""
    """Of an import."""


def split(text: bytes) -> list[Block]:
    blocks, start, at = [], 0, 0
    while at < len(text):
        end = _end(text, at)
        if text[at : at + 1] != b"@" or end == len(text):  # A decorator belongs to what follows it.
            blocks.append(_block(text, start, at, end))
            start = end
        at = end
    return blocks


def _end(text: bytes, at: int) -> int:
    depth = 0
    while depth >= 0 and (match := (_INSIDE_BRACKETS if depth else _OUTSIDE_BRACKETS).match(text, at)):
        stop, at = text[match.end() : match.end() + 1], match.end() + 1
        if not depth and stop in (b"\n", b""):
            return min(at, len(text))
        if stop not in _DEPTH:
            break
        depth += _DEPTH[stop]
    raise UncertainError("a file has syntax that the pruner does not know")


def _block(text: bytes, start: int, head: int, end: int) -> Block:
    if match := _SCHEMA.match(text, head, end) or _ALIAS.match(text, start, end):
        return Block(DECLARATION, start, end, match[1].decode())
    if match := _IMPORT.match(text, start, end):
        return Block(IMPORT, start, end, (match[3] or match[2]).decode(), match[1].decode())
    if _TEXT.match(text, start, end) and text.find(b"${", start, end) < 0:
        return Block(TEXT, start, end)
    if any(word == b"import" for _, word in _TOKEN.findall(text, start, end)):
        raise UncertainError("a file has syntax that the pruner does not know")
    return Block(STATEMENT, start, end)


def words(text: bytes) -> set[str]:
    """Return every word that may be a name."""
    found = set()
    for string, word in _TOKEN.findall(text):
        found.update(_WORD.findall(string) if b"${" in string else [word])
    return {word.decode() for word in found}


def without_docstring(declaration: bytes) -> bytes:
    """Return a schema with its docstring emptied, which is most of its text, and every line where it was."""
    match = _SCHEMA_DOC.match(declaration)
    if not match or b"${" in match[1]:
        return declaration
    return b'%b"""%b"""%b' % (declaration[: match.start(1)], b"\n" * match[1].count(b"\n"), declaration[match.end() :])
