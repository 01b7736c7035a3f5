"""Whether a program only copies the XR's own bookkeeping, as `{**oxr}` does. options/masks.py then hides it."""

from collections.abc import Iterable

from function.engine.options.reads import ANY, ENTRY, KeyPath
from function.engine.worker.analysis.bindings import bound
from function.engine.worker.analysis.paths import ReadPaths
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import Node

_BOOKKEEPING = tuple(("params", "oxr", "metadata", field) for field in ("resourceVersion", "managedFields"))
_XR_DEPTH = 2
# A copy may become a schema's config, whose fields are then variables to whatever code the schema runs.
_AS_VARIABLES = {"metadata", "resourceVersion", "managedFields", "time"}
# These hand a program an error's text, or every instance of a schema.
_UNFOLLOWED = {"catch", "instances"}


def only_copies(found: ReadPaths, packages: dict[str, list[Node]], references: Iterable[tuple[str, ...]]) -> bool:
    def covering(paths: set[KeyPath]) -> list[KeyPath]:
        return [path for path in paths for field in _BOOKKEEPING if _overlap(path, field)]

    if not (copied := covering(found.copied)) or min(map(len, copied)) < _XR_DEPTH or covering(found.escaped):
        return False
    if any(len(path) >= len(_BOOKKEEPING[0]) for path in covering(found.touched)):
        return False
    nodes = list(syntax.walk(list(packages.values())))
    members = {name for node in nodes if "names" in node for name in syntax.names(node)[1:]}
    members |= {name for node in nodes if node.get("type") == "Selector" for name in syntax.names(node["attr"])}
    if members & _UNFOLLOWED or any(map(_may_pick_by_value, nodes)):
        return False
    schemas = [node for node in nodes if _is_schema(node)]
    if any(map(_has_own_value, syntax.walk(schemas))) or _extends_a_value(nodes, schemas):
        return False
    return not schemas or _AS_VARIABLES.isdisjoint(reference[0] for reference in references)


def _is_schema(node: Node) -> bool:
    return node.get("type") in ("Schema", "Rule") and "checks" in node


def _has_own_value(node: Node) -> bool:
    """Return whether a schema gives such a field a value, into which a copy would be merged in place."""
    match node:
        case {"type": "SchemaAttr", "name": name, "value": dict()}:
            return syntax.name(name) in _AS_VARIABLES
        case {"index_signature": {"value": dict()}}:
            return True
    return node.get("type") in ("Assign", "AugAssign", "Unification") and bool(_AS_VARIABLES & {*syntax.assigned(node)})


def _extends_a_value(nodes: list[Node], schemas: list[Node]) -> bool:
    """Return whether the `base` of a `base {…}` may be a value, into which a copy would be merged in place."""
    only_schemas = {syntax.name(node["name"]) for node in schemas}
    only_schemas -= {name for node in nodes if not _is_schema(node) for name in bound(node)}
    instances = (node for node in nodes if node.get("type") == "Schema" and "config" in node)
    return any(syntax.names(node["name"])[-1] not in only_schemas for node in instances)


def _overlap(path: KeyPath, field: KeyPath) -> bool:
    return all(key in (ANY, ENTRY, name) for key, name in zip(path, field, strict=False))


def _may_pick_by_value(node: Node) -> bool:
    """Return whether this is a literal type that a version or a time could equal, and so choose within a union."""
    match node:
        case {"type": "Literal", "value": {"type": "Str", "value": str(text)}}:
            return text[:1].isdigit()
    return False
