"""Decides how much of a program can be done before the fork, and how early a child can leave."""

import functools
import re

from function.engine import protocol_pb2 as protocol
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import MAIN, Node

_IMPORTABLE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)


def decide(
    packages: dict[str, list[Node]], references: dict[str, set[tuple[str, ...]]], build: protocol.Build
) -> protocol.Layout:
    main = packages[MAIN]
    used = {part for package in references.values() for reference in package for part in reference[:2]}
    return protocol.Layout(
        preloads=_preloads(packages),
        # What was printed can be had only from an engine that has finished.
        exit=protocol.Layout.NONE if "print" in used or build.path_selectors else _exit(main, build, used),
        last_line=main[-1]["body"][-1]["line"] if main[-1]["body"] else 0,
        assigns_items="items" in syntax.variables(main),
        assigns_kind="kind" in syntax.variables(main),
    )


def shown_variables(main: list[Node], build: protocol.Build) -> set[str]:
    return {name for name in syntax.variables(main) if build.show_hidden or not name.startswith("_")}


def ends_in_items(main: list[Node], build: protocol.Build) -> bool:
    """Return whether `items` comes last in the output, where variables stand in the order of their first statement."""
    shown = shown_variables(main, build)
    statements = syntax.statements(syntax.top_level(main))
    order = list(dict.fromkeys(name for each in statements for name in syntax.assigned(each) if name in shown))
    return (sorted(order) if build.sort_keys else order)[-1:] == ["items"]


def bare_expressions(main: list[Node]) -> list[Node]:
    """Return the top-level expressions whose values are merged into the output, which a call's is not."""
    statements = syntax.statements(syntax.top_level(main))
    expressions = (each for statement in statements if statement["type"] == "Expr" for each in statement["exprs"])
    return [each for each in expressions if each["type"] != "Call"]


def ends_in_stream(main: list[Node]) -> bool:
    """Return whether the last statement is `manifests.yaml_stream(…)`, whose output replaces all other."""
    match _last_expression(main):
        case {"type": "Call", "func": {"type": "Identifier", "names": [module, "yaml_stream"]}}:
            return syntax.imports(main).get(module) == {"manifests"} and module not in syntax.variables(main)
    return False


def _last_expression(main: list[Node]) -> Node:
    match main[-1]["body"]:
        case [*_, {"type": "Expr", "exprs": [dict(expression)]}]:
            return expression
    return {}


def _exit(main: list[Node], build: protocol.Build, used: set[str]) -> protocol.Layout.Exit:
    last, bare, shown = _last_expression(main), bare_expressions(main), shown_variables(main, build)
    if ends_in_stream(main) and not bare and len(last["args"]) == 1 and not last["keywords"]:
        return protocol.Layout.STREAM
    if "yaml_stream" in used:
        return protocol.Layout.NONE
    if len(bare) == 1 and bare[0] is last and not shown:
        return protocol.Layout.EXPRESSION
    return protocol.Layout.ITEMS if "items" in shown and not bare else protocol.Layout.NONE


def _preloads(packages: dict[str, list[Node]]) -> list[protocol.Pair]:
    """Return the outermost packages that do nothing when they are evaluated, so that it cannot matter when that is."""
    imports = {
        package: set().union(*syntax.imports(modules).values()) & packages.keys()
        for package, modules in packages.items()
    }

    @functools.cache
    def is_passive(package: str) -> bool:
        return package != MAIN and _only_declares(packages, package) and all(map(is_passive, imports[package]))

    outermost = {
        each for package in packages if not is_passive(package) for each in imports[package] if is_passive(each)
    }
    members = {
        package: _public_member(packages[package]) for package in sorted(outermost) if _IMPORTABLE.fullmatch(package)
    }
    return [protocol.Pair(name=package, value=member) for package, member in members.items() if member]


def _only_declares(packages: dict[str, list[Node]], package: str) -> bool:
    others = {name for name, paths in syntax.imports(packages[package]).items() if paths & packages.keys()}

    def is_constant(statement: Node) -> bool:
        return (
            statement["type"] == "Assign"
            # A named type may be a schema, whose defaults and checks then run.
            and not any(node.get("type") == "Named" for node in syntax.walk(statement["ty"]))
            and not any(
                node.get("type") in ("Call", "Schema") or ("names" in node and syntax.names(node)[0] in others)
                for node in syntax.walk([statement["targets"], statement["value"]], into_lambdas=False)
            )
        )

    statements = syntax.top_level(packages[package])
    return all(each["type"] in syntax.DECLARATIONS or _is_doc(each) or is_constant(each) for each in statements)


def _is_doc(statement: Node) -> bool:
    return statement["type"] == "Expr" and all(each["type"] == "StringLit" for each in statement["exprs"])


def _public_member(modules: list[Node]) -> str:
    schemas = {statement["name"] for statement in syntax.top_level(modules) if statement["type"] == "Schema"}
    return min((name for name in schemas or syntax.variables(modules) if name[0].isalpha()), default="")
