"""Guards the reads of `option("env")` and `option("PATH")`.

The map is followed through variables, and each use is guarded by what it reads: one name, the names with a prefix,
or all of them wherever the map goes out of sight. A variable's name may mean something else in another scope, so the
plugin is handed its value too, and lets any other map pass.
"""

import re
from collections.abc import Iterator, Sequence

from function.engine import protocol_pb2 as protocol
from function.engine.pruning.blocks import words
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import ParsedPackage
from function.engine.worker.frontend.names import Names
from function.engine.worker.frontend.schemas import Schemas
from function.engine.worker.guards.tree import GUARD, GuardedFile, PlacedNode, Wrap

_MENTION = re.compile(
    r"""\boption[ \t\\]*\((?!\s*(["'])(?!env\1|PATH\1)[\w.-]*\1\s*[,)])
    | (?:[=(,\[{:]|\b(?:or|and|else))\s*\$?option\b(?![ \t]*[(?:])""",
    re.VERBOSE,
)
_UNCALLED = re.compile(r"option\b(?![ \t]*[(?:])")
# Only the run can tell whether the name is a caller's variable, or a key under an `if`. So its type must not count.
_OPTION_AS_VALUE = (
    '(option if typeof(option) != "function" else (lambda original: any { '
    'lambda key, $type = "", required = False, default = None, help = "" { '
    f"original({GUARD}.option(key), type=$type, required=required, default=default, help=help) }} }})(",
    "))",
)
_KEY = f"{GUARD}_key"  # A key stays in KCL, since it may be any value where the map is not ours.
_TESTS = ("cond", "if_cond", "ifs", "test", "operand")  # These only ask whether the map is empty.


def may_be_in(text: str) -> bool:
    return "option" in text and bool(_MENTION.search(text))


def may_use(file: GuardedFile) -> bool:
    """Return whether a file may read one of the two, or use the function itself as a value anywhere."""
    text = file.module.text
    return may_be_in(text) or (bool(_UNCALLED.search(text)) and "option" in words(text.encode()))


class Options:
    def __init__(self, access: protocol.Access, packages: list[ParsedPackage], *, has_items: bool) -> None:
        """Without `items`, all public variables of the main package are the output."""
        self._packages, self._has_items = packages, has_items
        self._hidden, self._listable = list(access.hidden), access.listable
        self.aliases: set[tuple[ParsedPackage, str]] = set()
        """The variables, of any scope, that may hold the map, each after its package."""

    def may_name_alias(self, file: GuardedFile) -> bool:
        patterns = (rf"{'' if its is file.package else '[.]'}\b{re.escape(name)}\b" for its, name in self.aliases)
        return any(re.search(pattern, file.module.text) for pattern in patterns)

    def learn_aliases(self, file: GuardedFile) -> None:
        found = [name for value in self._uses(file) for name in _assigned_to(_outermost(value))]
        self.aliases.update((file.package, name) for name in found)

    def wraps(self, file: GuardedFile) -> Iterator[Wrap]:
        may_be_hidden = (None, "PATH") if "PATH" in self._hidden else (None,)  # A computed key has no literal.
        for node in file.references():
            if node.names == ["option"] and node.call:
                keys = [key for key in node.call.arguments("key") if key.literal in may_be_hidden]
                yield from (Wrap(key, f"{GUARD}.option(") for key in keys)
        yield from (Wrap(node, *_OPTION_AS_VALUE) for node in self._function_values(file))
        for value in self._uses(file):
            yield from self._guarding(file, value)

    def _function_values(self, file: GuardedFile) -> list[PlacedNode]:
        """Return each `option` that may be the built-in function as a value, and not a variable, key or attribute."""
        found = [node for node in file.references() if node.names == ["option"] and not node.call]
        if not found:  # This spares parsing all of a provider's models.
            return []
        schemas = Schemas([each for each in self._packages if each is file.package or not each.is_passive])
        names = Names(file.package, schemas)
        unsure = (use for local in names.locals if local.may_be_unset for use in local.uses)
        builtins = {id(use.names[0]) for use in (*names.globals, *unsure) if use.name not in names.variables}
        return [node for node in found if id(node["names"][0]) in builtins]

    def _stays_in_sight(self, file: GuardedFile, value: PlacedNode) -> bool:
        """Whether it is assigned to variables that are neither a schema's attributes nor the program's output."""
        names, scope = _assigned_to(value), _enclosing_body(value)
        is_shown = scope.kind == "Schema" if scope else file.package.is_main and not self._has_items
        return bool(names) and (not is_shown or all(name.startswith("_") for name in names))

    def _uses(self, file: GuardedFile) -> Iterator[PlacedNode]:
        """Yield each expression that may be the map. In `env.NAME` that is a part of an identifier."""
        imports = {each["name"] for each in file.nodes if each.kind == "Import"}
        anywhere = {name for _, name in self.aliases}
        for node in file.references():
            names = node.names
            if names == ["option"] and node.call:
                if any(key.literal == "env" for key in node.call.arguments("key")):
                    yield node.call
                continue
            count = int(names[0] in imports and len(names) > 1)  # As in `lib.env`.
            if names[count] in anywhere if count else (file.package, names[0]) in self.aliases:
                end = node["names"][count].end
                rest = {"attribute": names[count + 1], "identifier": node} if names[count + 1 :] else {}
                yield PlacedNode("", node.start, end, node.line, None, "", rest) if rest else node

    def _guarding(self, file: GuardedFile, value: PlacedNode) -> Iterator[Wrap]:
        again = file.source(value)
        if value.kind == "Call":
            again = f"option({file.source(value.arguments('key')[0])})"
        whole = _outermost(value)
        if key := _key(whole):
            if key.literal is None:
                yield Wrap(key, f"[{_KEY} for {_KEY} in [", f"] if not {GUARD}.entry({again}, {_KEY})][0]")
                return
            read = [name for name in self._hidden if name == key.literal]
        elif attribute := _attribute(whole):
            read = [name for name in self._hidden if name == attribute]
        elif prefixes := _prefixes(whole):
            read = [name for name in self._hidden if any(map(name.startswith, prefixes))]
        else:
            if not (self._listable or self._stays_in_sight(file, whole) or _is_only_tested(whole)):
                yield Wrap(_wrappable(value), f"({GUARD}.every({again}) or ")
            return
        if read:
            yield Wrap(_wrappable(value), f"({GUARD}.hidden({again}, {self._hidden.index(read[0])}) or ")


def _enclosing_body(node: PlacedNode) -> PlacedNode | None:
    """Return the nearest lambda or schema round the node."""
    body = node.parent
    while body and body.kind not in ("Lambda", "Schema"):
        body = body.parent
    return body


def _outermost(node: PlacedNode) -> PlacedNode:
    """Return the largest expression that gives the same map, or one merged with it."""
    while (parent := node.parent) and (
        parent.kind == "Paren"
        or (parent.kind == "Binary" and parent["op"] in ("Or", "And", "BitOr", "As"))
        or (parent.kind == "If" and node.role != "cond")
    ):
        node = parent
    return node


def _wrappable(value: PlacedNode) -> PlacedNode:
    """Return the value, or the quantifier that goes through it, since there it cannot stand in parentheses."""
    node: PlacedNode = value["identifier"] or value
    while node.parent and node.parent.kind in ("Selector", "Subscript") and node.role == "value":
        node = node.parent
    return node.parent if node.parent and node.parent.kind == "Quant" and node.role == "target" else value


def _assigned_to(node: PlacedNode) -> list[str]:
    statement = node.parent
    if statement and statement.kind == "Assign" and not any(target["paths"] for target in statement["targets"]):
        return [syntax.name(target["name"]) for target in statement["targets"]]
    return []


def _attribute(node: PlacedNode) -> str:
    if node.parent and node.parent.kind == "Selector":
        return syntax.names(node.parent["attr"])[0]
    return str(node["attribute"] or "")


def _key(node: PlacedNode) -> PlacedNode | None:
    """Return the KEY of `node[KEY]` or of `KEY in node`."""
    parent, key = node.parent, None
    if parent and parent.kind == "Subscript" and node.role == "value":
        key = parent["index"]
    elif parent and node.role == "comparators" and parent["ops"] in (["In"], ["NotIn"]):
        key = parent["left"]
    return key


def _is_only_tested(node: PlacedNode) -> bool:
    if node.parent and node.parent.kind == "Compare":
        return any(side.kind == "NameConstantLit" for side in (node.parent["left"], *node.parent["comparators"]))
    return node.role in _TESTS and not (node.role == "test" and node.parent and node.parent["op"] == "Map")


def _prefixes(node: PlacedNode) -> list[str]:
    """Return the P of a loop over the map that keeps only the names which pass `name.startswith("P")`."""
    loop = node.parent
    if loop and node.role == "iter":
        return next(filter(None, (_tested_prefixes(test, loop["targets"]) for test in loop["ifs"])), [])
    if loop and loop.kind == "Quant" and node.role == "target":
        test = loop["test"] if loop["op"] in ("Filter", "Any") else loop["if_cond"]
        return _tested_prefixes(test, loop["variables"]) if test else []
    return []


def _tested_prefixes(test: PlacedNode, variables: Sequence[PlacedNode]) -> list[str]:
    if test.kind == "Paren":
        return _tested_prefixes(test["expr"], variables)
    if test.kind == "Binary" and test["op"] in ("And", "Or"):
        left, right = (_tested_prefixes(test[side], variables) for side in ("left", "right"))
        return left or right if test["op"] == "And" else left and right and [*left, *right]
    name = syntax.name(variables[0]["names"][0])
    if test.kind == "Call" and test["func"].names == [name, "startswith"] and len(test["args"]) == 1:
        return [prefix] if (prefix := test["args"][0].literal) else []
    return []
