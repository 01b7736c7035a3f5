"""Makes every assignment in a schema's body, and in its parents and mixins, take effect once.

An attribute is read lazily, as a global is. A read after its last assignment is made harmless by a further one that is
never taken, `if False: x = x`, since the engine then runs only that. A read before it cannot be moved, because children
and mixins add statements. Where the engine may get such a read wrong, the instance checks at its end that the read gave
the final value, and fails with the reason if not. Where that cannot be checked, it always fails.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.modules import Module, RefusedError, generated
from function.engine.worker.frontend.names import Names, Use
from function.engine.worker.frontend.schemas import Schema, Schemas
from function.engine.worker.frontend.syntax import Node

_Reads = dict[int, list[Use]]


@dataclass(eq=False)
class _Statement:
    body: Schema
    node: Node
    number: int
    guards: list[Node]
    """The `if` statements that it stands under, outermost first."""
    reads: list[Use]

    @property
    def outermost(self) -> Node:
        return self.guards[0] if self.guards else self.node

    def builds_on(self, name: str) -> bool:
        """Return whether the value that it gives the attribute may depend on the one before."""
        if self.node["type"] == "SchemaAttr" and self.node["op"] != "Assign":
            return True
        is_update = self.is_partial or self.node["type"] in ("AugAssign", "Unification")
        return bool(self.guards) or is_update or any(use.name == name for use in self.reads)

    @property
    def is_partial(self) -> bool:
        return any(target["paths"] for target in syntax.targets(self.node))

    @property
    def accumulates(self) -> bool:
        """Whether running it twice differs from running it once, as with `+=` and unlike `|=`."""
        if self.node["type"] == "AugAssign":
            return bool(self.node["op"] != "BitOr")
        value = self.node.get("value") or {}
        is_fallback = value.get("type") == "If" or value.get("op") in ("Or", "BitOr")
        return not is_fallback and any(use.name in syntax.defined(self.node) for use in self.reads)


def correct(program: list[Names], schemas: Schemas, *, skips_mixins: bool) -> Iterator[tuple[Module, int]]:
    """Edit the schemas, and yield the place of each statement that the engine could have run again."""
    reads: _Reads = defaultdict(list)
    for local in (local for names in program for local in names.locals if local.kind == "attribute"):
        for use in local.uses:
            if use.body is local.body:  # A lambda reads the attribute when it is called, and not lazily.
                reads[id(use.statement)].append(use)
    wanted: dict[tuple[Schema, str], _Statement] = {}
    needed_early: set[tuple[Schema, str]] = set()
    doubts: dict[tuple[Schema, str], tuple[Use, _Statement, bool]] = {}
    for schema in schemas.own:
        if schema.node["is_mixin"] or not (schema.node["body"] or schema.node["mixins"]):
            continue
        instance = _Instance(schema, reads)
        wanted |= instance.replayable()
        for use, reader, replayed in instance.early_reads():
            needed_early |= {(each.body, use.name) for each in replayed if each.number >= reader.number}
            is_uncheckable = instance.leaves_no_trace(use, reader.number, replayed) or (
                skips_mixins and instance.skips_a_mixin(use, reader, replayed)
            )
            if is_uncheckable or instance.may_differ(use, reader.number, replayed):
                checker = None if is_uncheckable else _checker(schema, reader.body, use.name)
                if not checker or (checker, use.name) not in doubts:
                    doubts[checker or schema, use.name] = use, replayed[-1], bool(checker)
    # Each body remembers values for itself, so another would run the statements again, after they were checked.
    needed_early -= {(body, name) for body, name in doubts if _is_read_elsewhere(body, name, reads)}
    for (body, name), last in wanted.items():
        if (body, name) not in needed_early and not body.package.is_passive and name.isidentifier():
            body.append(f"if False: ${name} = ${name}")
            yield body.module, last.node["line"]
    for (body, _), doubt in sorted(doubts.items(), key=lambda pair: _is_checked_last(pair[0][0], *pair[1][1:])):
        _add_check(body, *doubt)
        yield doubt[0].module, doubt[0].line


def refuse_repeated_inserts(program: list[Names], schemas: Schemas) -> None:
    """Refuse an instance's `x += [...]` if its schema adds to `x` too: the engine applies it after each assignment."""
    for package, module in ((names.package, module) for names in program for module in names.package.modules):
        for node in module.nodes if "+=" in module.text else ():
            entries = node["config"]["items"] if node.get("type") == "Schema" and "config" in node else ()
            for key in (each["key"] for each in entries if each["operation"] == "Insert" and "names" in each["key"]):
                name, schema = syntax.names(key)[0], schemas.named(package, module, node["name"]["names"])
                statements = syntax.statements(
                    each for it in (schema.bodies if schema else ()) for each in it.node["body"]
                )
                if any(each["type"] == "AugAssign" and syntax.defined(each) == [name] for each in statements):
                    message = f"KCL would add this to `{name}` twice, as its schema also adds to it. Set it with `=`"
                    raise RefusedError(module, key["line"], message)


def _is_read_elsewhere(schema: Schema, name: str, reads: _Reads) -> bool:
    others = {body for host in schema.hosts for body in host.bodies} - {schema}
    nodes = (node for body in others for node in (body.node, *syntax.statements(body.node["body"])))
    return any(use.name == name for node in nodes for use in reads.get(id(node), ()))


def _checker(schema: Schema, reader: Schema, name: str) -> Schema | None:
    """Return the reader if it can see the attribute's final value, in every schema that runs its body."""
    ends_there = all(
        [each for each in host.bodies if name in each.attributes or each is reader][-1] is reader
        for host in reader.hosts
    )
    is_alone = reader.hosts == [schema] == [reader] and not reader.node["index_signature"]
    return reader if (ends_there or is_alone) and not reader.package.is_passive else None


def _is_checked_last(schema: Schema, last: _Statement, is_checked: bool) -> bool:
    return is_checked and last.body is not schema


def _add_check(schema: Schema, use: Use, last: _Statement, is_checked: bool) -> None:
    owner = f" of {last.body.node['name']}" * (last.body is not schema)
    problem = (
        f"`{use.name}` is read here before line {last.node['line']}{owner} assigns it, so KCL would skip or repeat an "
        "assignment. Read it after its last assignment, or give it its value in one expression"
    )
    # A lambda gets the attribute as it is, and the schema itself the value that it remembers from the early read.
    test = f"(lambda -> any {{ ${use.name} }})() == ${use.name}" if is_checked else "False"
    claim = f"{test}, {json.dumps(generated(problem), ensure_ascii=False)}"
    if _is_checked_last(schema, last, is_checked):
        schema.append_check(claim, (use.module, use.line))
    else:
        schema.append(f"assert {claim}", (use.module, use.line))


class _Instance:
    """The statements that fill in one instance, in the order that they run."""

    def __init__(self, schema: Schema, reads: _Reads) -> None:
        self._statements: list[_Statement] = []
        self._reads = reads
        for body in schema.bodies:
            self._add(body, body.node["body"], [])
        self._writes: defaultdict[str, list[_Statement]] = defaultdict(list)
        for statement in self._statements:
            for name in syntax.defined(statement.node):
                self._writes[name].append(statement)
        self._accumulating = {id(each.outermost) for each in self._statements if each.guards and each.accumulates}

    def _add(self, body: Schema, nodes: list[Node], guards: list[Node]) -> None:
        for node in nodes:
            self._statements.append(_Statement(body, node, len(self._statements), guards, self._reads[id(node)]))
            if node["type"] == "If":
                self._add(body, node["body"] + node["orelse"], [*guards, node])

    def _replayed(self, name: str) -> list[_Statement]:
        """Return the statements that a lazy read may run: from the last one that sets the attribute outright."""
        writes = self._writes[name]
        return writes[next((at for at in reversed(range(len(writes))) if not writes[at].builds_on(name)), 0) :]

    def replayable(self) -> dict[tuple[Schema, str], _Statement]:
        """Return the attributes that a read after their last assignment could change, with that assignment."""
        return {
            (writes[-1].body, name): writes[-1]
            for name, writes in self._writes.items()
            if any(id(each.outermost) in self._accumulating for each in self._replayed(name))
            or (len(writes) > 1 and writes[-1].builds_on(name) and any(each.accumulates for each in writes))
            or (len(writes) > 1 and writes[-1].guards)
        }

    def early_reads(self) -> Iterator[tuple[Use, _Statement, list[_Statement]]]:
        """Yield each read before the attribute's last assignment, the statement that causes it, and what it may run."""
        for statement in self._statements:
            pending, cached = [(use, statement) for use in statement.reads], set[str]()
            while pending:
                use, reader = pending.pop()
                writes = self._writes.get(use.name)
                if not writes or use.name in cached or use.name in syntax.defined(reader.node):
                    continue
                if writes[-1].number >= statement.number:
                    cached.add(use.name)
                    yield use, statement, (replayed := self._replayed(use.name))
                    for each in replayed:
                        guards = (read for guard in each.guards for read in self._reads[id(guard)])
                        pending += [(read, each) for read in (*each.reads, *guards)]

    def skips_a_mixin(self, use: Use, reader: _Statement, replayed: list[_Statement]) -> bool:
        """Return whether an engine that skips a mixin once it has run a statement of it would lose others."""
        own = reader.body.bodies
        mixins = own[own.index(reader.body) + 1 :]
        touched = {each.body for each in replayed if each.body in mixins}
        run = {id(each.node) for each in replayed} | {id(guard) for each in replayed for guard in each.guards}
        has_others = any(each.body in touched and id(each.node) not in run for each in self._statements)
        return has_others or (bool(touched) and self.may_differ(use, reader.number, replayed))

    def may_differ(self, use: Use, time: int, replayed: list[_Statement]) -> bool:
        """Return whether the early read may give another value than the one that the attribute ends with."""
        to_come = [each for each in self._writes[use.name] if each.number >= time]
        is_recomputed = replayed[0].number >= time and not replayed[0].builds_on(use.name)
        if any(each.accumulates for each in to_come) and not is_recomputed:
            return True  # It runs now, and again in its place.
        # An `if` that is not taken gives the value as it is, without the assignments before it.
        return any(each.guards and each.number > to_come[0].number for each in replayed)

    def leaves_no_trace(self, use: Use, time: int, replayed: list[_Statement]) -> bool:
        """Return whether the early read may do harm that the attribute's own final value would not show."""
        to_come = [each for each in self._writes[use.name] if each.number >= time]
        # A condition that reads the attribute would see what its own branch gives it.
        is_own_guard = any(guard is use.statement for each in to_come for guard in each.guards)
        if is_own_guard and len(list(syntax.statements([use.statement]))) > 2:
            return True
        is_recomputed = replayed[0].number >= time and not replayed[0].builds_on(use.name)
        if not is_recomputed and any(each.accumulates and each.is_partial for each in to_come):
            return True  # A change in place shows in the value that was read, too.
        for index, each in enumerate(replayed):
            beside = (it for it in self._statements if it.outermost is each.outermost and it.accumulates)
            if each.guards and any(use.name not in syntax.defined(it.node) for it in beside):
                return True
            if each.guards and any(it.accumulates and it.number < time for it in replayed[index:]):
                return True
        return False
