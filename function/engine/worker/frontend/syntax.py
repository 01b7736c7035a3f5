"""Helpers for KCL's syntax tree, as the engine gives it in JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

Node = dict[str, Any]

MAIN = "__main__"
DECLARATIONS = ("Import", "Schema", "Rule", "TypeAlias")
BUILTINS = frozenset(
    """abs all_true any_true bin bool dict float hex int isnullish isunique len list max min multiplyof oct option ord
    pow print range reduce round sorted str sum typeof zip""".split()  # noqa: SIM905
)


def unwrap(node: Node) -> Any:
    """Replace the engine's wrapper round each node by the node, keeping only its line."""
    if "node" not in node or "end_column" not in node:
        return node
    inner = node["node"]
    if isinstance(inner, dict):
        inner["line"] = node["line"]
    return inner


def walk(tree: Any, *, into_lambdas: bool = True) -> Iterator[Node]:
    """Yield every node, in no particular order."""
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            yield item
            if into_lambdas or item.get("type") != "Lambda":
                pending += item.values()


def top_level(modules: Iterable[Node]) -> list[Node]:
    """Return the outermost statements of a package."""
    return [statement for module in modules for statement in module["body"]]


def statements(body: Iterable[Node]) -> Iterator[Node]:
    """Yield the statements of one scope, those under `if` too."""
    for statement in body:
        yield statement
        if statement["type"] == "If":
            yield from statements(statement["body"] + statement["orelse"])


def name(text: str) -> str:
    """Return the name without the `$` that lets a keyword be one."""
    return text.removeprefix("$")


def names(identifier: Node) -> list[str]:
    return [name(part) for part in identifier["names"]]


def targets(statement: Node) -> list[Node]:
    """Return what the statement assigns to, each with its variable's `name` and the `paths` into that."""
    match statement["type"]:
        case "Assign":
            return list(statement["targets"])
        case "AugAssign":
            return [statement["target"]]
        case "Unification":
            return [{"name": each, "paths": [], "line": statement["line"]} for each in statement["target"]["names"][:1]]
    return []


def assigned(statement: Node) -> list[str]:
    """Return the variables that the statement sets or changes."""
    return [name(target["name"]) for target in targets(statement)]


def defined(statement: Node) -> list[str]:
    """Return the variables, or the attribute, schema or rule, that the statement gives a value."""
    return [name(statement["name"])] if statement["type"] in ("SchemaAttr", "Schema", "Rule") else assigned(statement)


def parameters(function: Node) -> list[tuple[Node, Node | None, Node | None]]:
    """Return each parameter of a lambda or a schema, with its type and its default."""
    given = function["args"]
    return list(zip(given["args"], given["ty_list"], given["defaults"], strict=True)) if given else []


def else_entries(conditional: Node) -> list[Node]:
    """Return the entries after the `else` of an `if` in a map. An `elif` is one entry."""
    other = conditional["orelse"] or {"type": "Config", "items": []}
    return other["items"] if other["type"] == "Config" else [{"key": None, "value": other, "operation": "Union"}]


def variables(modules: Iterable[Node]) -> set[str]:
    """Return the names of a package's top-level variables."""
    return {each for statement in statements(top_level(modules)) for each in assigned(statement)}


def imports(modules: Iterable[Node]) -> dict[str, set[str]]:
    """Return the packages that each name stands for. Two files may use one name for different packages."""
    found: dict[str, set[str]] = {}
    for statement in statements(top_level(modules)):
        if statement["type"] == "Import":
            found.setdefault(name(statement["name"]), set()).add(statement["path"])
    return found


def is_label(node: Node, field: str) -> bool:
    """Return whether the field holds a name that refers to nothing, as the key in `{spec.replicas = 1}` does."""
    if field == "key":
        return "operation" in node and node["key"] is not None and node["key"].get("type") == "Identifier"
    return field in ("arg", "attr")


def references(modules: list[Node]) -> set[tuple[str, ...]]:
    """Return every dotted name that the code may refer to."""
    nodes = list(walk(modules))

    labels = {
        id(node[field]) for node in nodes for field in ("key", "arg", "attr") if field in node and is_label(node, field)
    }
    # A comprehension evaluates its key.
    labels -= {id(node["entry"]["key"]) for node in nodes if node.get("type") == "DictComp"}
    return {tuple(names(node)) for node in nodes if "names" in node and id(node) not in labels}
