"""Makes an assignment copy its value, as it does from KCL 0.12.4 on.

Before that, `b = a` gives the same map two names, and `b.x = 1` changes both. An assignment to several targets has
always copied, so one that matters gets a second target.
"""

from collections.abc import Iterator
from itertools import count

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, RefusedError, generated
from function.engine.worker.frontend.names import Names, Use
from function.engine.worker.frontend.syntax import Node


def correct(names: Names) -> Iterator[tuple[Module, int]]:
    """Yield the place of each assignment that is made to copy."""
    numbers = count()
    top = [(module, each) for module, node in names.package.statements() for each in syntax.statements([node])]
    scopes = [(top, names.globals, False)]
    for body in names.bodies:
        if body.node["type"] == "Lambda" and _mutated(statements := list(syntax.statements(body.node["body"]))):
            uses = [use for local in names.locals if local.body is body for use in local.uses]
            scopes.append(([(body.module, each) for each in statements], uses, True))
    for statements_, uses, is_local in scopes:
        mutated = _mutated([node for _, node in statements_])
        for module, node in statements_ if mutated else ():
            if node["type"] != "Assign" or len(node["targets"]) > 1:
                continue
            (name,), sources = syntax.assigned(node), {each[0] for each in syntax.references([node["value"]])}
            # A global is read only once it is final, so nothing changes it after that.
            if (name in mutated and sources) or (is_local and sources & mutated):
                if not node["targets"][0]["paths"] and name in mutated:
                    _check_intent(module, node, name, uses)
                _copy(module, node, generated("copy", f"{next(numbers)}c"))
                yield module, node["line"]


def _mutated(statements: list[Node]) -> set[str]:
    return {syntax.name(each["name"]) for node in statements for each in syntax.targets(node) if each["paths"]}


def _check_intent(module: Module, node: Node, name: str, uses: list[Use]) -> None:
    """Refuse a variable that is only a handle: its changes are meant for the original, and a copy would lose them."""
    source = node["value"]
    while source["type"] in ("Selector", "Subscript", "Paren") or source.get("op") == "Or":
        source = source.get("value") or source.get("expr") or source["left"]
    if source["type"] == "Identifier" and not any(
        use.name == name and use.role in ("read", "call") and len(use.names) == 1 for use in uses
    ):
        original = syntax.names(source)[0]
        raise RefusedError(
            module,
            node["line"],
            f"`{name}` is changed but never used as a whole. Up to 0.12.3, KCL changes `{original}` through it, and "
            f"later it does not. Assign to `{original}` itself, or write `{name} = {{**...}}` for a copy",
        )


def _copy(module: Module, node: Node, spare: str) -> None:
    if not node["ty"]:
        module.insert(node["start"], f"{spare} = ", node["line"])
    elif module.starts_line(node):  # An assignment with a type can have only one target.
        name = module.renamed(node["targets"][0]["name"])
        module.insert(node["end"], f"\n{module.indentation(node['start'])}{spare} = {name} = {name}", node["line"])
