"""Answers a tool's questions about the runs of one program. function/engine/tracing.py asks them."""

import json
import signal
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from function.common.errors import SourceLocation
from function.engine import protocol_pb2 as protocol
from function.engine.causes import VOLATILE, Decision, Read
from function.engine.worker import answer, kcl
from function.engine.worker.frontend import loading, syntax
from function.engine.worker.frontend.syntax import Node
from function.engine.worker.tracing import values
from function.engine.worker.tracing.expressions import MISTAKES
from function.engine.worker.tracing.programs import ParsedProgram, Retracing
from function.engine.worker.tracing.values import APPENDED, UNDEFINED, List, Map, Value
from function.objects.values import dig

_MOST_REVERSALS, _MOST_AT_ONCE = 200, 3
_HEADER = {"apiVersion": None, "kind": None, "metadata": {"name": None, "annotations": None}}


class _DiffersError(Exception):
    """The trace did not arrive where KCL did."""


def serve(channel: int, job: protocol.Job) -> NoReturn:
    """Answer until the socket closes."""
    loaded, build = loading.load(job), job.build
    source = ParsedProgram(loaded.packages, {"modpath": loaded.root, "workdir": build.root})
    while True:
        question = json.loads(job.question)
        signal.alarm(question["seconds"])  # Nobody else can end this process while it is busy.
        try:
            found = _QUESTIONS[question["kind"]](_Call(source, build, question))
        except (*MISTAKES, _DiffersError, kcl.ParseError):
            found = None
        signal.alarm(0)
        answer.send(channel, protocol.Reply(result=protocol.Result(output=json.dumps(found).encode())))
        job = answer.accept(channel)


class _Call:
    def __init__(self, source: ParsedProgram, build: protocol.Build, question: Any) -> None:
        self.source, self.build, self.question = source, build, question
        self.drops_none = build.disable_none
        with_paths = question.get("reads", True)
        self.options = {
            name: values.wrap(_option(text), (name,) if with_paths else None) for name, text in question["options"]
        }

    def output(self, run: Retracing) -> Value:
        """Return the documents in a list. Beside `items`, the other variables count for nothing."""
        main = run.variables(next(each for each in self.source.packages if each.is_main))
        expected = self.question["documents"]
        results = [main.run(each) for each in main.suite.statements if each.node["type"] == "Expr"]
        bare = [each for each in results if each and isinstance(each.data, Map | List)]
        if run.stream:
            self.drops_none = False
            return run.stream
        names = [name for name in main.suite.writes if not name.startswith("_") or self.build.show_hidden]
        if "items" in names and len(expected) == 1 and "items" in expected[0]:
            names, expected[0] = ["items"], {"items": expected[0]["items"]}
        elif bare and (isinstance(bare[-1].data, List) or bare[-1].data.remake):
            return bare[-1] if isinstance(bare[-1].data, List) else Value(List(bare[-1:]))
        document = Map({name: main.get(name) for name in names})
        for each in bare[-1:] if names != ["items"] else ():  # A map that stands alone joins the variables.
            document.entries |= {key: values.member(each, key) for key in each.data.entries}
        return Value(List([Value(document, line=bare[-1].line if bare else None)]))

    def checked(self, run: Retracing) -> Value:
        if not _agrees(output := self.output(run), self.question["documents"], self.drops_none):
            raise _DiffersError
        return output


def _option(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _is_shown(value: Value, drops_none: bool) -> bool:
    return value.data is not UNDEFINED and not callable(value.data) and not (value.data is None and drops_none)


def _agrees(value: Value, real: Any, drops_none: bool) -> bool:
    data = value.data
    if isinstance(data, Map) and isinstance(real, dict):
        shown = {
            key for key, each in data.entries.items() if _is_shown(each, drops_none) and (key in real or key[:1] != "_")
        }
        return shown == real.keys() and all(_agrees(data.entries[key], real[key], drops_none) for key in shown)
    if isinstance(data, List) and isinstance(real, list):
        items = [each for each in data.items if _is_shown(each, drops_none)]
        return len(items) == len(real) and all(_agrees(*pair, drops_none) for pair in zip(items, real, strict=True))
    if isinstance(data, str) and isinstance(real, str) and data.removesuffix("\n") == real:
        return True  # Later engines cut a stream's last newline.
    is_volatile = any(type(each) is Read and each.path[0] == VOLATILE for each in value.causes)
    return is_volatile or (data == real and isinstance(data, bool) == isinstance(real, bool))


def _cause(cause: SourceLocation | Read | Decision) -> list[Any]:
    if isinstance(cause, Decision):
        return ["decision", cause.place, " ".join(cause.text.split()), cause.outcome, list(cause.reads), cause.offset]
    return ["read", *cause] if isinstance(cause, Read) else ["line", cause]


def _origins(call: _Call) -> Any:
    """Return the output as a tree of causes. Many are shared, so each one and each set goes by a number."""
    sets: dict[values.Causes, int] = {}

    def number(causes: values.Causes) -> int:
        return sets.setdefault(causes, len(sets))

    def node(value: Value) -> list[Any]:
        """Return its line, its causes, what is inside it, and what decided which entries it has."""
        data = value.data
        if isinstance(data, Map):
            inside = {key: node(each) for key, each in data.entries.items()}
            unset = [([key for key in path if key != APPENDED], number(why)) for path, why in data.unset]
            return [value.line, number(value.causes), inside, unset, data.sources]
        if isinstance(data, List):
            items = [node(each) for each in data.items if _is_shown(each, call.drops_none)]
            return [value.line, number(value.causes), items, [([], number(data.order))], []]
        return [value.line, number(value.causes), None, [], []]

    tree = node(call.checked(run := Retracing(call.source, call.options)))
    single: dict[Any, int] = {}
    listed = [[single.setdefault(each, len(single)) for each in causes] for causes in sets]
    return {"tree": tree, "misses": list(run.misses.items()), "sets": listed, "causes": list(map(_cause, single))}


def _omissions(call: _Call) -> Any:
    """Reverse the decisions that chose the items, and list the items that then appear, until the wanted ones have."""
    real = call.checked(Retracing(call.source, call.options))
    known = [_header(each, _HEADER) for each in _items(real)]
    first = _choices(real)
    pending: deque[tuple[Decision, ...]] = deque((each,) for each in first)
    found, tried, wanted = [], 0, set(call.question["keys"])
    while wanted and pending and (tried := tried + 1) <= _MOST_REVERSALS:
        decisions = pending.popleft()
        try:
            output = call.output(Retracing(call.source, call.options, frozenset(decisions)))
        except MISTAKES:
            continue
        for header in (_header(each, _HEADER) for each in _items(output)):
            if header not in known:
                known.append(header)
                wanted.discard(_key(header))
                found.append([list(map(_cause, decisions)), header])
        if len(decisions) < _MOST_AT_ONCE:
            seen = {(each.place, each.offset) for each in (*first, *decisions)}
            pending += ((*decisions, each) for each in _choices(output) if (each.place, each.offset) not in seen)
    return found


def _key(header: Any) -> Any:
    metadata = header.get("metadata")
    return dig(metadata, "annotations", "krm.kcl.dev/composition-resource-name") or dig(metadata, "name")


def _list_of_items(output: Value) -> Value:
    lone = output.data.items[0] if isinstance(output.data, List) and len(output.data.items) == 1 else Value(None)
    return values.member(lone, "items") if isinstance(lone.data, Map) and "items" in lone.data.entries else output


def _items(output: Value) -> list[Value]:
    found = _list_of_items(output)
    return [each for each in values.items(found) if isinstance(each.data, Map)] if isinstance(found.data, List) else []


def _choices(output: Value) -> list[Decision]:
    """Return the decisions on which it depends which items there are: conditions first, in the program's order."""
    found = _list_of_items(output)
    causes = values.shape(found)
    for item in found.data.items if isinstance(found.data, List) else ():
        causes |= values.shape(item)
        metadata = values.member(item, "metadata") if isinstance(item.data, Map) else item
        if isinstance(metadata.data, Map):
            causes |= values.everything(values.member(metadata, key) for key in ("name", "annotations"))
    decisions = [each for each in causes if type(each) is Decision]
    return sorted(decisions, key=lambda it: (it.outcome is None, it.place, it.offset, sorted(map(repr, it.reads))))


def _header(value: Value, wanted: Any) -> Any:
    if isinstance(value.data, Map):
        found = {
            key: _header(each, wanted and wanted[key])
            for key, each in value.data.entries.items()
            if key in (wanted or [key])
        }
        return {key: each for key, each in found.items() if each is not None}
    return value.data if isinstance(value.data, str) else None


def _coverage(call: _Call) -> Any:
    """Count the lines and branches that ran. A failed run counts as far as it came, if the trace fails there too."""
    run, failed = Retracing(call.source, call.options), call.question["failed"]
    run.may_read_files = not failed
    try:
        for package in call.source.packages:
            own = run.variables(package)
            for statement in own.suite.statements:
                for name in syntax.assigned(statement.node):
                    own.get(name)
                own.run(statement)
    except MISTAKES:
        if not run.failed_at or [Path(run.failed_at.file).name, run.failed_at.line] not in failed:
            raise
    else:
        if failed:
            raise _DiffersError
        call.checked(run)
    return {
        "lines": list(run.lines.items()),
        "reads": [[it.place, it.offset, [read.path for read in it.reads]] for it in run.decisions if it.reads],
        "branches": list(run.branches.items()),
    }


def _program_lines(call: _Call) -> Any:
    """List each file's lines that can run, and its conditions."""
    modules = [module for package in call.source.packages if not package.is_passive for module in package.modules]
    found = {}
    for module in modules:
        checks = {id(each) for node in module.nodes for each in syntax.walk([node.get("checks"), node.get("msg")])}
        nodes = [node for node in module.nodes if id(node) not in checks]
        conditions = [each for node in nodes for each in _conditions(node)]
        lines = {each["line"] for node in nodes for each in _visited(node)} | {each["line"] for each in conditions}
        texts = [[it["line"], it["start"], " ".join(module.source(it).split())] for it in conditions]
        found[module.path] = {"lines": sorted(lines), "conditions": sorted(texts)}
    return found


def _conditions(node: Node) -> Iterator[Node]:
    yield from filter(None, [node.get("cond"), node.get("if_cond"), *node.get("ifs", ())])
    if node.get("op") == "Filter":
        yield node["test"]


def _visited(node: Node) -> Iterator[Node]:
    """Yield the parts of a node that a run notes: statements, entries and elements."""
    kind = node.get("type")
    if kind in ("Expr", "Assert", "Assign", "AugAssign", "Unification") or (kind == "SchemaAttr" and node["value"]):
        yield node
    elif "operation" in node and node["value"]["type"] != "ConfigIfEntry":
        yield node["key"] or node["value"]
    elif kind in ("List", "ListIfItem", "ListComp"):
        elements = node.get("elts") or node.get("exprs") or filter(None, [node.get("elt")])
        yield from (each for each in elements if each["type"] != "ListIfItem")


_QUESTIONS = {"origins": _origins, "omissions": _omissions, "coverage": _coverage, "program_lines": _program_lines}
