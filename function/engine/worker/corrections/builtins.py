"""Builtins that give a wrong value in silence, or that would notice that the program runs from a copy."""

import json
import re

from function.engine import protocol_pb2 as protocol
from function.engine.worker.frontend.modules import Module, ParsedPackage, RefusedError, Text, generated
from function.engine.worker.frontend.names import Names
from function.engine.worker.frontend.schemas import Schemas

_RAW_HELPER = re.compile(r"(?<!\{)\{\{~? *raw +[^\s}]")


def refuse_before_0_12_4(program: list[Names], schemas: Schemas) -> None:
    modules = [module for names in program for module in names.package.modules]
    for module in modules if any("template" in module.imports.values() for module in modules) else ():
        if found := _RAW_HELPER.search(module.text):
            raise RefusedError(
                module,
                module.text.count("\n", 0, found.start()) + 1,
                'this engine\'s templates give nothing for `{{raw x}}`. Write `{{{x}}}`, or set spec.engine to "0.13"',
            )
    for names in program:
        for use in (*names.globals, *names.imported):
            if use.names[-1] == "instances" and len(use.names) > 1:
                schema = schemas.named(names.package, use.module, use.names[:-1])
                if schema and schema.node["args"] and any(map(_changes_a_value, modules)):
                    raise RefusedError(
                        use.module,
                        use.line,
                        f"this engine forgets the arguments of {schema.node['name']}.instances() when one is changed. "
                        'Keep the instances in a list, or set spec.engine to "0.13"',
                    )


def _changes_a_value(module: Module) -> bool:
    return any(node.get("paths") or node.get("op") == "BitOr" for node in module.nodes)


def pin_locations(package: ParsedPackage, build: protocol.Build, root: str) -> list[Text]:
    """Replace the calls that ask where the program is by variables, and return those. A call may be in a string."""
    constants: list[str] = []
    for module in package.modules:
        answers = {"current": module.path, "modpath": root, "workdir": build.root}
        for node in module.nodes if any(member in module.text for member in answers) else ():
            match node:
                case {"type": "Call", "func": {"names": [alias, member]}} if member in answers:
                    if package.imported(module, alias) == "file":
                        alias = generated(member, f"{len(constants)}f")
                        constants.append(f"{alias} = {json.dumps(answers[member], ensure_ascii=False)}\n")
                        module.replace(node["start"], node["end"], alias, node["line"])
    return [Text(each.replace("${", "\\${"), package.modules[0], 1) for each in constants]
