"""Checks and converts arguments by their declared types, as KCL does from 0.12.4 on.

Before that, a map that is passed by keyword does not become its schema, and so lacks the defaults. And a map that is
passed to a schema's parameter may lack required attributes.
"""

import json
from collections.abc import Iterator

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, RefusedError, generated
from function.engine.worker.frontend.names import Body, Names
from function.engine.worker.frontend.schemas import Schemas
from function.engine.worker.frontend.syntax import Node


def correct(program: list[Names], schemas: Schemas) -> Iterator[tuple[Module, int]]:
    """Yield the place of each lambda whose arguments are now converted."""
    by_keyword = {
        (syntax.names(callee)[-1], syntax.names(keyword["arg"])[0]): (module, keyword["line"])
        for module in (module for names in program for module in names.package.modules)
        for call in module.nodes
        for keyword in call.get("keywords") or call.get("kwargs") or ()
        if "names" in (callee := call.get("func") or call["name"]) and (keyword["value"] or {}).get("type") != "Schema"
    }
    for names, body in ((each, body) for each in program for body in each.bodies):
        for parameter, annotation, _ in syntax.parameters(body.node):
            name = syntax.names(parameter)[0]
            types = (node["value"]["names"] for node in syntax.walk(annotation) if node.get("type") == "Named")
            found = [it for each in types if (it := schemas.named(names.package, body.module, each))]
            if not annotation or not found:
                continue
            call = by_keyword.get((body.name, name))
            if call and body.node["type"] == "Lambda":
                _convert(body, parameter, annotation)
                yield body.module, parameter["line"]
            elif call and any(each["value"] for each in found[0].declarations()):
                raise RefusedError(*call, f"KCL leaves out the defaults of `{name}` unless it is passed by position")
            if body.node["type"] == "Schema" and body.node["body"] and annotation["type"] == "Named":
                for each in found[0].declarations():
                    if not each["is_optional"] and each["name"].removeprefix("$").isidentifier():
                        problem = f"attribute '{each['name']}' of {found[0].node['name']} is required"
                        test = f"${name}.${syntax.name(each['name'])} not in [None, Undefined] if ${name} != None"
                        schemas.of(body.node).append(f"assert {test}, {json.dumps(generated(problem))}")


def _convert(body: Body, parameter: Node, annotation: Node) -> None:
    """Start the lambda with `x: T = x`, which converts as passing by position does."""
    module, token, statements = body.module, parameter["names"][0], body.node["body"]
    if not statements:
        return
    if not module.starts_line(statements[0]):
        raise RefusedError(
            module,
            parameter["line"],
            f"KCL does not convert `{token}` to its type when it is passed by keyword. Pass it by position, or put the "
            "lambda's body on lines of its own",
        )
    name = module.renamed(token)
    conversion = f"{name}: {module.source(annotation)} = {name}"
    at = module.line_start(statements[0]["start"])
    module.insert(at, f"{module.indentation(statements[0]['start'])}{conversion}\n", parameter["line"])
