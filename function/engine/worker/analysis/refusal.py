"""Tells an author's `assert` with a message from a crash, which the engine reports in the same form."""

import re
from collections.abc import Iterator

from function.engine.messages import Message
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import Node

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|[{}]")
# How the engine's own messages start. Needed only where an assert's message starts with a variable.
_ENGINE_SAYS = re.compile(
    r"invalid |unsupported |called `|list index |string index |expect |conflicting values |attribute '|Instance check "
    r"|'\w+' object |\w+\(\) (takes|missing|argument)"
)


def is_refusal(said: Message, module: Node) -> bool:
    """Return whether an `assert` in the file that failed can have said this."""
    asserts = (node for node in syntax.walk(module) if node.get("type") == "Assert" and node["msg"])
    return any(_is_here(each, said.line) and _can_say(each["msg"], said.text) for each in asserts)


def _can_say(message: Node, text: str) -> bool:
    pieces = [piece for piece in map(str.strip, _literals(message)) if piece]
    if message["type"] == "StringLit":
        return bool(pieces) and text.split() == " ".join(pieces).split()
    is_the_engines = _ENGINE_SAYS.match(text) and not (pieces and text.startswith(pieces[0]))
    return bool(text) and all(piece in text for piece in pieces) and not is_the_engines


def _is_here(statement: Node, line: int) -> bool:
    return bool(statement["line"] <= line <= max(node.get("line", 0) for node in syntax.walk(statement)))


def _literals(message: Node) -> Iterator[str]:
    """Yield text that is in the message whatever the variables hold."""
    match message:
        case {"type": "StringLit", "value": text}:
            yield from text.splitlines()  # Later engines dedent.
        case {"type": "JoinedString", "values": parts}:
            for part in parts:
                yield from _literals(part)
        case {"type": "Binary", "op": "Add", "left": left, "right": right}:
            yield from (*_literals(left), *_literals(right))
        case {"type": "Call", "func": {"type": "Selector", "attr": {"names": ["format"]}, "value": template}}:
            for text in _literals(template):
                yield from _PLACEHOLDER.split(text)
