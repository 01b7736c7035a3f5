"""Makes a name mean what it means where it is written.

The engine looks a name up in the scopes of the callers before the globals, in the attributes of a calling schema before
a lambda's own variables, and in a closure's variables before almost anything, `package.name` included. So wherever two
variables of one name could meet, a local one is renamed, and a global one is read through a second name.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count

from function.engine.worker.corrections import graphs
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, ParsedPackage, Text, generated
from function.engine.worker.frontend.names import Body, Local, Names, Use
from function.engine.worker.frontend.schemas import Schemas
from function.engine.worker.frontend.syntax import Node


def attributes_of_callers(program: list[Names], schemas: Schemas) -> dict[Body, set[str]]:
    """Return, for each lambda, the attributes of the schemas whose bodies may call it. Callees go by name alone."""
    lambdas = [body for names in program for body in names.bodies if body.node["type"] == "Lambda"]
    named, calls = defaultdict[str, list[Body]](list), defaultdict[Body, set[str]](set)
    for body in lambdas:
        named[body.name].append(body)
    for names in program:
        for use in (*names.globals, *names.imported, *(use for local in names.locals for use in local.uses)):
            if use.body and (use.role == "call" or syntax.name(use.names[-1]) in named):
                is_builtin = len(use.names) == 1 and use.name in syntax.BUILTINS
                callee = syntax.name(use.names[-1])
                calls[use.body.outermost()] |= set() if is_builtin else {callee if callee in named else ""}

    def callees(body: Body) -> list[Body]:
        return [each for name in calls[body.outermost()] for each in named.get(name, ())]

    found: dict[Body, set[str]] = defaultdict(set)
    for schema in (body for names in program for body in names.bodies if body.node["type"] == "Schema"):
        inside = [body for body in named[""] if body.outermost() is schema]
        for body in graphs.postorder([*callees(schema), *inside], callees):
            found[body] |= schemas.of(schema.node).visible
    return found


def rename_locals(program: list[Names], attributes: dict[Body, set[str]]) -> Iterator[Use]:
    """Rename each that could be mistaken for another, and yield where it is bound."""
    numbers, keywords = count(1), _keywords(program)
    by_keyword: set[str] = set()
    for names in program:
        times = Counter(local.name for local in names.locals) + Counter(names.variables)
        late = {_family(local) for local in names.locals if _is_captured_late(local)}
        for local in names.locals:
            has_namesake = times[local.name] > 1 and _family(local) not in late
            if local.can_rename and local.uses and _is_exposed(local, has_namesake, attributes):
                yield local.uses[0]
                if local.kind == "parameter" and local.name in keywords:
                    by_keyword.add(local.name)
                else:
                    _rename(local, generated(local.name, f"{next(numbers)}l"))
    # A call names such a parameter, and only its name says which lambda that is. So all of them are renamed alike.
    for name in by_keyword:
        namesakes = [
            local
            for names in program
            for local in names.locals
            if (local.name, local.kind) == (name, "parameter") and local.body and local.body.node["type"] == "Lambda"
        ]
        if all(local.can_rename for local in namesakes):
            for local in namesakes:
                _rename(local, generated(name, "p"))
            for module, keyword in keywords[name]:
                module.rename(keyword["arg"]["names"][0], generated(name, "p"), keyword["line"])


def _is_captured_late(local: Local) -> bool:
    """Return whether a lambda reads it from inside another that does not.

    Every release of KCL captures such a name only when the inner lambda is made. That is left as it is.
    """
    readers = {local.body, *(use.body for use in local.uses)}
    return any(body and body is not local.body and body.outer not in readers for body in readers)


def _family(local: Local) -> tuple[str, Body | None]:
    return local.name, local.body and local.body.outermost()


def _is_exposed(local: Local, has_namesake: bool, attributes: dict[Body, set[str]]) -> bool:
    is_in_closure = bool(local.body and not local.body.name)
    is_captured = any(use.body is not local.body for use in local.uses)
    if has_namesake and (is_in_closure or is_captured or local.may_be_unset):
        return True
    return any(use.body and local.name in attributes.get(use.body, ()) for use in local.uses if local.kind != "loop")


def _rename(local: Local, name: str) -> None:
    for use in {id(use.names[0]): use for use in local.uses}.values():
        use.rename(name)


def _keywords(program: list[Names]) -> dict[str, list[tuple[Module, Node]]]:
    """Return the keyword arguments of the calls that may go to a lambda, by name."""
    bound = {local.name for names in program for local in names.locals}.union(*(each.variables for each in program))
    found = defaultdict(list)
    for package, module in ((names.package, module) for names in program for module in names.package.modules):
        for call in (node for node in module.nodes if node.get("keywords")):
            callee = call["func"]
            parts = syntax.names(callee.get("attr", callee)) if callee["type"] in ("Identifier", "Selector") else []
            is_builtin = len(parts) > 1 and isinstance(package.imported(module, parts[0]), str)
            if not parts or (parts[-1] in bound and parts[-1] not in (*syntax.BUILTINS, "format") and not is_builtin):
                for keyword in call["keywords"]:
                    found[syntax.names(keyword["arg"])[0]].append((module, keyword))
    return found


def exposed_globals(names: Names, attributes: dict[Body, set[str]]) -> list[Use]:
    """Return the reads of globals, in lambdas and schemas, that a caller's variable could answer."""
    hidden = _hidden_by_callers(names)
    mutated = {use.name for use in names.globals if use.role == "mutate"}  # Some engines would give the alias a copy.
    return [
        use
        for use in names.globals
        if use.body and use.is_certain and use.name in names.variables and use.name not in mutated
        if use.name in hidden[use.body] or use.name in attributes.get(use.body, ())
    ]


def _hidden_by_callers(names: Names) -> dict[Body, set[str]]:
    """Return, for each lambda and schema, the globals that a local variable may hide while it runs."""
    anywhere = names.variables & {local.name for local in names.locals if local.kind != "attribute"}
    hidden = {body: set() if body.name else set(anywhere) for body in names.bodies}
    named = defaultdict(list)
    for body in names.bodies:
        named[body.name].append(body)
    references = [use for use in names.globals if use.name in named]
    is_growing = bool(anywhere)
    while is_growing:
        is_growing = False
        for use in references:
            # What is not called on the spot, such as a callback or an attribute's type, may run anywhere.
            passed = (use.shadows | (hidden[use.body] if use.body else set())) if use.role == "call" else anywhere
            for body in named[use.name]:
                is_growing |= not passed <= hidden[body]
                hidden[body] |= passed
    return hidden


def alias_imports(names: Names) -> list[Text]:
    """Read `package.name` through a global where a closure has a variable `name`, and return those globals."""
    taken = {local.name for local in names.locals if local.kind != "attribute"}
    made: dict[tuple[ParsedPackage, str], str] = {}
    prelude = []
    for use in names.imported:
        package, member = names.package.imported(use.module, use.name), syntax.name(use.names[1])
        if isinstance(package, ParsedPackage) and use.body and not use.body.name and use.is_certain and member in taken:
            if (package, member) not in made:
                made[package, member] = alias = generated(member, f"{len(made)}i")
                path = next(
                    each["rawpath"]
                    for module, each in names.package.statements()
                    if each["type"] == "Import" and module.imports.get(syntax.name(each["name"])) is package
                )
                prelude.append(Text(f"import {path} as {alias}_\n{alias} = {alias}_.${member}\n", use.module, use.line))
            use.module.replace(use.names[0].start, use.names[1].end, made[package, member], use.line)
    return prelude
