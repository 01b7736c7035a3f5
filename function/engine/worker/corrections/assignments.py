"""Makes every top-level assignment take effect once.

When the engine reads a global whose last assignment it has not seen run, it runs that variable's statements then and
there, inside the reader's scopes, and later runs them again. The rewritten package never gives it a reason to:

- its statements come in the order of `order.py`, each under an `if` of its own that tests a variable;
- `_x = _x` follows the last assignment of `_x`, which the engine then remembers as final;
- a read that wants the value so far takes it from a map, which a lambda fills, so that it has no statements to run.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from function.engine import protocol_pb2 as protocol
from function.engine.worker.corrections.order import Order, Statement
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, RefusedError, Text, generated
from function.engine.worker.frontend.names import Names
from function.engine.worker.frontend.printing import Printer
from function.engine.worker.frontend.syntax import Node

_SO_FAR, _NOTE, _NAME, _VALUE, _COPY = (generated(name, "0") for name in ("so_far", "note", "name", "value", "copy"))
_PRELUDE = f"""\
{_SO_FAR}: {{str:any}} = {{}}
{_NOTE} = lambda {_NAME}, {_VALUE} -> any {{
    {_SO_FAR}[{_NAME}] = {_COPY} = {_VALUE}
    {_VALUE}
}}
"""


def may_replay(names: Names, order: Order) -> Statement | None:
    """Return the first statement that the engine could run early, again, or in a reader's scopes."""
    repeated = (order.writes[name][-1] for name in _unsettled(order))
    # Reading a variable that an untaken `if` would have assigned runs that `if` again.
    shadows = frozenset().union(*(use.shadows for use in names.globals))
    branches = (
        each
        for each in order.statements
        if each.guard and (each.guard.guard or any(use.name in shadows for use in (*each.reads, *each.guard.reads)))
    )
    return next(_moved_up(order), None) or next(repeated, None) or next(branches, None)


def rearrange(names: Names, order: Order, aliases: set[str], prelude: list[Text]) -> None:
    """Rewrite the package's files. Each of `aliases` gets a second name, and `prelude` comes before all else."""
    for use in order.early_reads:
        if not use.is_certain:
            raise RefusedError(
                use.module, use.line, f"`{use.name}` may be a global here, which is not final yet. Rename the local one"
            )
        use.rename(f"{_SO_FAR}.{generated(use.name)}")
    _Rewrite(names, order, aliases).write(prelude)


def refuse_moved_instances(names: Names, order: Order) -> None:
    """Refuse `instances()` of one that is read early: KCL's own tests list it twice, so no answer is beyond doubt."""
    asking = next((use for use in names.globals if use.names[-1] == "instances" and len(use.names) > 1), None)
    if not asking:
        return
    for statement in _moved_up(order):
        if any(use.name == asking.name and use.role == "call" for use in statement.reads):
            message = f"this is read before it is assigned, so {asking.name}.instances() lists it twice. Move it up"
            raise RefusedError(statement.module, statement.node["line"], message)


def _moved_up(order: Order) -> Iterator[Statement]:
    places = {statement: place for place, statement in enumerate(order.scheduled)}
    latest = -1
    for statement in order.statements:
        if places[statement] < latest:
            yield statement
        latest = max(latest, places[statement])


def refuse_overrides(names: Names, order: Order, build: protocol.Build) -> None:
    """Refuse an override of a variable that needs an added assignment, since it would replace that one too."""
    overridden = {re.split(r"[^\w]", spec.removeprefix("__main__:"), maxsplit=1)[0] for spec in build.overrides}
    for name in overridden.intersection(_unsettled(order)) if names.package.is_main else ():
        statement = order.writes[name][-1]
        message = f"config.overrides sets `{name}`, which is assigned more than once. Override a variable of its own"
        raise RefusedError(statement.module, statement.node["line"], message)


def _unsettled(order: Order) -> list[str]:
    """Return the variables that the engine may not know to be final when their last statement has run."""
    early = {use.name for use in order.early_reads}
    return [
        name
        for name, writes in order.writes.items()
        if name in early or (name.startswith("_") and len(writes) > 1 and _is_miscounted(name, writes))
    ]


def _is_miscounted(name: str, writes: list[Statement]) -> bool:
    """Return whether the engine may lose count of a variable's assignments, and so not know the last.

    It counts none under an untaken `if`, nor any to a member. From 0.12.4 on, it also takes one that builds on the
    value before for the last, until another such comes.
    """
    builds = [each.node["type"] != "Assign" or any(use.name == name for use in each.reads) for each in writes]
    is_skipped = any(each.guard or any(target["paths"] for target in syntax.targets(each.node)) for each in writes)
    return is_skipped or (any(builds) and not builds[-1])


class _Rewrite:
    def __init__(self, names: Names, order: Order, aliases: set[str]) -> None:
        self._package, self._order, self._aliases = names.package, order, aliases
        self._early = {use.name for use in order.early_reads}
        self._unsettled = set(_unsettled(order))
        self._imports = defaultdict(set)
        for use in names.imported:
            self._imports[id(use.statement)].add(use.name)
        self._loosen_types()
        self._printers = {module: Printer(module) for module in names.package.modules}
        self._spans = {key: span for module in names.package.modules for key, span in _spans(module)}

    def _loosen_types(self) -> None:
        """The type checker takes a variable for `any` above its first assignment, so one that moves up must be."""
        for statement in _moved_up(self._order):
            match statement.node:
                case {"type": "Assign", "ty": None, "targets": [{"name": name, "paths": []} as target]}:
                    if self._order.writes[syntax.name(name)][0] is statement:
                        statement.module.insert(target["end"], ": any", target["line"])

    def write(self, prelude: list[Text]) -> None:
        pending, done = iter(self._order.scheduled), set[int]()
        for module in self._package.modules:
            body = module.tree["body"]
            pieces = [*self._printers[module].between(0, self._spans[id(body[0])][0], closed=False)] if body else []
            if module is self._package.modules[0]:
                pieces += [Text("\n" + _PRELUDE * bool(self._early), module, 1), *prelude]
            borrowed: list[Text] = []
            for outermost in body:
                if outermost["type"] in syntax.DECLARATIONS:
                    pieces += self._whole(module, id(outermost))
                    continue
                for node in syntax.statements([outermost]):
                    while id(node) not in done:
                        done.add(id((statement := next(pending)).node))
                        pieces += self._printed(statement)
                        borrowed += self._borrow_imports(statement, module)
            module.rewritten = [*borrowed, *pieces]

    def _whole(self, module: Module, key: int) -> Iterator[Text]:
        start, end = self._spans[key]
        yield from self._printers[module].between(start, end, closed=end == len(module.text))
        yield Text("\n", module, 1)

    def _printed(self, statement: Statement) -> Iterator[Text]:
        module, node = statement.module, statement.node
        part = node["cond"] if node["type"] == "If" else node
        if statement.guard or node["type"] == "If":
            assignment = f"{generated('condition', statement.number)} = " * (part is not node)
            yield Text(_headers(statement) + assignment, module, node["line"])
            yield from self._printers[module].between(part["start"], part["end"])
        else:
            yield from self._whole(module, id(node))
        yield Text("".join(f"\n{line}" for line in self._after(statement)) + "\n", module, node["line"])

    def _after(self, statement: Statement) -> Iterator[str]:
        if statement.node["type"] == "If":
            reached = f"{_branch(statement.guard, in_else=statement.in_else)} and " if statement.guard else ""
            for in_else in (False, True)[: 1 + bool(statement.node["orelse"])]:
                test = f"{reached}{'not ' * in_else}{generated('condition', statement.number)}"
                yield f"{_branch(statement, in_else=in_else)} = True if {test} else False"
        for name in dict.fromkeys(syntax.assigned(statement.node)):
            is_last = self._order.writes[name][-1] is statement
            if name in self._early:
                yield f'{name} = {_NOTE}("{generated(name)}", {name})'
            if is_last and name in self._unsettled:
                yield f"{name} = {name}"
            if is_last and name in self._aliases:
                yield f"{generated(name)} = ${name}"

    def _borrow_imports(self, statement: Statement, into: Module) -> Iterator[Text]:
        """Yield the imports that a statement needs in the file that it has moved to."""
        for alias in sorted(self._imports[id(statement.node)]) if statement.module is not into else ():
            wanted = self._package.imported(statement.module, alias)
            if alias not in into.imports:
                module, found = next(
                    (module, each)
                    for module, each in self._package.statements()
                    if each["type"] == "Import" and module.imports.get(alias) is wanted and each["name"] == alias
                )
                into.imports[alias] = module.imports[alias]
                yield Text(f"{module.source(found).strip()}\n", module, found["line"])
            elif into.imports[alias] != wanted:
                raise RefusedError(
                    statement.module,
                    statement.node["line"],
                    f"an earlier file reads this variable, and imports another package as `{alias}`. "
                    "Import one of the two under another name",
                )


def _spans(module: Module) -> Iterator[tuple[int, tuple[int, int]]]:
    """Yield the text of each top-level statement, up to the start of the next."""
    body = module.tree["body"]
    starts = [_start(module, node) for node in body]
    for node, start, end in zip(body, starts, [*starts[1:], len(module.text)], strict=False):
        yield id(node), (start, end)


def _start(module: Module, node: Node) -> int:
    """Return where a statement starts. The tree leaves out what comes before a decorated schema's name or an alias."""
    if node["type"] == "TypeAlias":
        return module.text.rindex("type", 0, node["type_name"]["start"])
    return module.line_start(node["decorators"][0]["start"]) if node.get("decorators") else int(node["start"])


def _branch(condition: Statement, *, in_else: bool) -> str:
    return generated("else" if in_else else "then", condition.number)


def _headers(statement: Statement) -> str:
    """Return an `if` for the statement's branch, and its indentation, which the lines of a long statement depend on."""
    if not statement.guard:
        return ""
    indentations = [each.module.indentation(each.node["start"]) for each in (statement, *statement.guards())]
    *outer, own = sorted(set(indentations), key=len)
    tests = [_branch(statement.guard, in_else=statement.in_else), *["True"] * len(outer)]
    lines = "".join(f"{indentation}if {test}:\n" for indentation, test in zip(outer, tests, strict=False))
    return f"{lines}{own}" if outer else f"if {tests[0]}: "
