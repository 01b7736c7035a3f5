"""Signs that the engine itself may spoil a program's output. They decide only whether to look closer."""

import json

from function.engine import protocol_pb2 as protocol
from function.engine.output import underscored
from function.engine.worker.analysis import syntax
from function.engine.worker.analysis.syntax import Node


def find(modules: list[Node]) -> protocol.Hazards:
    nodes = list(syntax.walk(modules))
    joined = (part for node in nodes if node.get("type") == "JoinedString" for part in node["values"][1:])
    suffixes = {
        id(part)
        for part in (*joined, *(node["right"] for node in nodes if node.get("op") == "Add" and "right" in node))
    }
    texts = [
        f"x{node['value']}" if id(node) in suffixes else node["value"]
        for node in nodes
        if node.get("type") == "StringLit" and "_" in node["value"]
    ]
    keys = (name for node in nodes if "key" in node and syntax.is_label(node, "key") for name in node["key"]["names"])
    branches = (each for module in modules for each in module["body"] if each["type"] == "If")
    return protocol.Hazards(
        underscored=sorted(underscored(json.dumps(texts))),
        may_hide=any(key.startswith("_") for key in keys) or {"file"} in syntax.imports(modules).values(),
        appends_under_if=any(map(_appends, syntax.statements(branches))),
    )


def _appends(statement: Node) -> bool:
    if statement["type"] != "Assign":
        return bool(statement["type"] == "AugAssign")
    used = {syntax.names(node)[0] for node in syntax.walk(statement["value"]) if "names" in node}
    return not used.isdisjoint(syntax.assigned(statement))
