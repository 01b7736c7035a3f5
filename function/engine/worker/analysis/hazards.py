"""Signs that the engine itself may spoil a program's output. They decide only whether to look closer."""

import json
import re
from collections.abc import Iterator

from function.engine import protocol_pb2 as protocol
from function.engine.output import underscored
from function.engine.pruning.blocks import STRING
from function.engine.worker.analysis import syntax
from function.engine.worker.analysis.syntax import Node

_IN_TEXT = re.compile(rb"""["']_|(?:\\n|\W)_[\w.-]*+\\?'? *(?::|\+?=)|\\[0-7xuUN]""")
_TOKEN = re.compile(
    rb"(?P<text>%b)|#[^\n]*+|(?P<close>[)\]}])|(?P<always>import +file\b|base64\.decode)" % STRING
    + rb"|(?P<open>[(\[]|lambda\b(?:(?:[:>|] *|\[)\{[\w :|.\[\]]*\}|[\w ,:|.\[\]>-])*+\{|\{)"
    # A key before its operator, or one that stands for itself. The `:` that ends an `if` is neither.
    + rb"|(?P<key>_[\w.\[\]$]*+[ \t]*(?:\+?=(?!=)|:(?! *\r?\n)))|(?P<alone>_\w*+(?=[ \t]*[,}#\r\n]))|[^\W_]\w*+",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rb"^[ \t]+(_\w+)\??: *[^\s#]", re.MULTILINE)
_SCHEMA_NAME = re.compile(rb"\b(?!(?:and|else|if|elif|in|is|not|or|assert)\b)[A-Za-z_]\w* *\Z")
_LONGEST_NAME = 80
_INSTANCE = b"Name {"
_PARSERS = {("json", "decode"), ("yaml", "decode"), ("yaml", "decode_all")}


def may_hide_keys(text: bytes) -> bool:
    """Return False only if `find` would find no such key. This takes a thirtieth of the time, as it needs no parser."""
    opened: list[bytes] = []
    attributes = set(_ATTRIBUTE.findall(text))
    for token in _TOKEN.finditer(text) if any(sign in text for sign in (b"_", b"\\", b"file", b"base64")) else ():
        at, in_map = token.start(), opened[-1:] in ([b"{"], [_INSTANCE])
        match token.lastgroup:
            case "open" if token[0] == b"{" and _SCHEMA_NAME.search(text, max(at - _LONGEST_NAME, 0), at):
                opened.append(_INSTANCE)
            case "open":
                opened.append(token[0])
            case "close":
                del opened[-1:]
            case "text" if _IN_TEXT.search(token[0]):
                return True
            case "key" if in_map:
                if opened[-1] != _INSTANCE or text[at - 1 : at] == b"." or token[0].rstrip(b" \t+=:") not in attributes:
                    return True
            case "alone" if in_map and text[:at].rstrip(b" \t")[-1:] in b"{,\n":
                return True
            case "always":
                return True
    return False


def find(modules: list[Node]) -> protocol.Hazards:
    nodes = list(syntax.walk(modules))
    joined = (part for node in nodes if node.get("type") == "JoinedString" for part in node["values"][1:])
    suffixes = {
        id(part)
        for part in (*joined, *(node["right"] for node in nodes if node.get("op") == "Add" and "right" in node))
    }
    strings = [node for node in nodes if node.get("type") == "StringLit" and "_" in node["value"]]
    texts = [f"x{node['value']}" if id(node) in suffixes else node["value"] for node in strings]
    # A lone "_" that a call takes is a separator, as in `replace("-", "_")` and `"_".join(parts)`.
    calls = [node for node in nodes if node.get("type") == "Call"]
    separators = {id(part) for call in calls for part in (*call["args"], call["func"].get("value"))}
    starts = (
        node["value"].startswith("_") and (node["value"] != "_" or id(node) not in separators)
        for node in strings
        if id(node) not in suffixes
    )
    called = {tuple(call["func"].get("names", ())) for call in calls}
    unseen_text = {"file"} in syntax.imports(modules).values() or (
        ("base64", "decode") in called and not called.isdisjoint(_PARSERS)
    )
    branches = (each for module in modules for each in module["body"] if each["type"] == "If")
    return protocol.Hazards(
        underscored=sorted(underscored(json.dumps(texts))),
        may_hide=any(key.startswith("_") for key in _keys(nodes)) or any(starts) or unseen_text,
        appends_under_if=any(map(_appends, syntax.statements(branches))),
    )


def _keys(nodes: list[Node]) -> Iterator[str]:
    """Leave out those that set a schema's private attribute, which is no data."""
    attributes = {node["name"] for node in nodes if node.get("type") == "SchemaAttr"}
    configs = (node["config"] for node in nodes if node.get("type") == "Schema" and "config" in node)
    of_instances = {id(entry) for config in configs for entry in _entries(config)}
    for node in nodes:
        if "key" in node and syntax.is_label(node, "key"):
            names = node["key"]["names"]
            yield from names[1:] if id(node) in of_instances and names[0] in attributes else names


def _entries(config: Node | None) -> Iterator[Node]:
    if config:
        for entry in config["items"]:
            yield from _entries(entry["value"]) if entry["value"]["type"] == "ConfigIfEntry" else [entry]
        yield from _entries(config.get("orelse"))


def _appends(statement: Node) -> bool:
    if statement["type"] != "Assign":
        return bool(statement["type"] == "AugAssign")
    used = {syntax.names(node)[0] for node in syntax.walk(statement["value"]) if "names" in node}
    return not used.isdisjoint(syntax.assigned(statement))
