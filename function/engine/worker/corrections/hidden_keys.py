"""Gets the keys that start with `_` out of a run, and says which of them are private.

KCL leaves all such keys out of its output. Showing them would also show every private variable, so the program instead
prints the parts of its output that have any, and worker/probes.py puts them back from there.
"""

import os
from collections.abc import Iterator

from function.engine import protocol_pb2 as protocol
from function.engine.worker.analysis import layout
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, RefusedError, generated
from function.engine.worker.frontend.names import Names
from function.engine.worker.frontend.printing import printed
from function.engine.worker.frontend.schemas import Schemas

_JSON, _TEXT, _VALUE = (generated(name, "h") for name in ("json", "text", "value"))


def private_keys(program: list[Names], schemas: Schemas) -> Iterator[protocol.PrivateKeys]:
    """Yield the private attributes of each schema, and the keys that the program uses as variables."""
    for schema in schemas.own:
        declared = schema.declarations()
        quoted = {each["name"] for each in declared if each["name"].is_quoted}
        attributes = {name for body in schema.bodies for name in body.attributes}
        private = {name for name in attributes if name.startswith("_")} - quoted
        if private and not schema.node["is_mixin"]:
            required = {syntax.name(each["name"]) for each in declared if not each["is_optional"]}
            is_open = any(body.node["index_signature"] for body in schema.bodies)
            public = set() if is_open and not required - private else attributes - private
            yield protocol.PrivateKeys(names=private, required=required - private, public=public)
    members = {
        syntax.name(name)
        for names in program
        for module in names.package.modules
        for node in (module.nodes if "._" in module.text else ())
        for name in (node["attr"]["names"] if node.get("type") == "Selector" else node.get("names", ())[1:])
        if module.text[name.end :][:40].lstrip()[:1] not in ("=", ":")
    }
    keys = [
        local
        for names in program
        for local in names.locals
        if local.kind == "key" and local.name.startswith("_") and not local.uses[0].names[0].is_quoted
    ]
    variables = {local.name for local in keys if any(use.role != "write" for use in local.uses)}
    # One that looks like an environment variable, or is only read as a member, may be data as well.
    capitals = {name for name in variables if name.isupper()}
    doubtful = {local.name for local in keys} & members | capitals
    if certain := variables - capitals:
        yield protocol.PrivateKeys(names=certain)
    if doubtful:
        yield protocol.PrivateKeys(names=doubtful, may_be_data=True)


def probe(main: list[Module], build: protocol.Build) -> protocol.Probe | None:
    """Return the main package's files with the prints added, unless its output has every key anyway."""
    trees = [module.tree for module in main]
    if build.show_hidden or not trees or layout.ends_in_stream(trees):
        return None
    if "print" in syntax.variables(trees):
        raise RefusedError(main[0], 1, "a variable named `print` hides the builtin, which the function needs")
    marker = os.urandom(16).hex()  # No request can hold it, and so forge a key.

    def printing(value: str) -> str:
        encoded = f"{_JSON}.encode({value}, ignore_none={build.disable_none})"
        return f"""[print("{marker}" + {_TEXT}) for {_TEXT} in [{encoded}] if '"_' in {_TEXT}]"""

    # Of several instances KCL outputs only the last, which it could not tell of an expression round one.
    instances = [each for tree in trees for each in tree["body"] if _is_bare_instance(each)]
    for module in main:
        for each in layout.bare_expressions([module.tree]):
            if each["type"] not in ("StringLit", "JoinedString") and (each["type"] != "Schema" or len(instances) < 2):
                module.insert(each["start"], f"[{_VALUE} for {_VALUE} in [", each["line"])
                module.insert(each["end"], f"] if len({printing(_VALUE)}) >= 0][0]", each["line"])
    files = [printed(module)[0] for module in main]
    shown = sorted(layout.shown_variables(trees, build))
    shown = ["items"] if "items" in shown and not build.path_selectors else shown
    # A variable that is read while one of its name is being assigned gives the value that the output holds.
    lines = [*(f"${name} = ${name}" for name in shown), printing("{" + ", ".join(f'"{n}" = ${n}' for n in shown) + "}")]
    files[-1] += f"\nimport json as {_JSON}\n(lambda {{\n    " + "\n    ".join(lines) + "\n})()\n"
    return protocol.Probe(files=files, marker=marker)


def _is_bare_instance(statement: syntax.Node) -> bool:
    return bool(statement["type"] == "Expr" and statement["exprs"][0]["type"] == "Schema")
