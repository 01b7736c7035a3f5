"""Tests a trace's claims with the real KCL: it changes inputs and edits lines, and sees which fields change."""

import copy
import shutil
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from function.engine import strategy, tracing
from function.engine.causes import Decision, Read
from function.engine.options.reads import EVERYTHING
from function.engine.worker.frontend.modules import Module
from function.explanation.inputs import distinct
from function.explanation.steps import found_at, key_of
from function.objects.fieldpath import leaves

# Changes every scalar, and keeps its type.
_EDIT = """
_edited = lambda v: any -> any {
    _t = typeof(v)
    v + "x" if _t == "str" else (not v) if _t == "bool" else v + 1 if _t in ["int", "float"] else \\
        [_edited(e) for e in v] if _t == "list" else "x" if v in [None, Undefined] else \\
        v if _t == "function" else {k = _edited(e) for k, e in v if e != Undefined}
}
"""
_LITERALS = ("Config", "List", "Schema", "ListComp", "DictComp", "Lambda")


def items_in(execution):
    """Return by key where each item is, and the item. Items that share a key cannot be followed through a change."""
    documents = execution.output.documents() if execution.output else []
    has_items = len(documents) == 1 and isinstance(documents[0], dict) and isinstance(documents[0].get("items"), list)
    start, items = ((0, "items"), documents[0]["items"]) if has_items else ((), documents)
    found = [
        ((each.get("kind"), key_of(each)), (*start, at), each)
        for at, each in enumerate(items)
        if isinstance(each, dict)
    ]
    counts = Counter(str(key) for key, _, _ in found)
    return {str(key): (at, each) for key, at, each in found if counts[str(key)] == 1}


class Experiments:
    def __init__(self, execution, rng):
        self.task, self.rng, self.counts, self.wrong = execution.task, rng, Counter(), []
        self.options = dict(self.task.source(EVERYTHING))
        origins = tracing.origins(execution)
        self.fields = {
            (key, path): (value, origins.at(at, path))
            for key, (at, item) in (items_in(execution) if origins else {}).items()
            for path, value in leaves(item)
        }
        self.counts["traced" if origins else "cannot tell"] += 1
        for name in [name for name, (_, origin) in self.fields.items() if _is_volatile(origin)]:
            del self.fields[name]

    def change_inputs(self, most):
        """Change or remove one scalar. No field that does not name it may change."""
        paths = [("params", *path) for path, _ in leaves(self.options["params"])]
        named = {each.path for _, origin in self.fields.values() for each in _reads(origin)}
        self.rng.shuffle(paths)
        # Those that some field names are likeliest to be missed by another, and then come the others of the spec.
        for path in sorted(paths, key=lambda each: (each not in named, each[1:3] != ("oxr", "spec")))[:most]:
            for is_removal in (False, True) if isinstance(path[-1], str) else (False,):
                options = {**self.options, "params": copy.deepcopy(self.options["params"])}
                holder = found_at(options, path[:-1])
                if is_removal:
                    del holder[path[-1]]
                else:
                    holder[path[-1]] = _other(holder[path[-1]])
                after = items_in(strategy.execute(replace(self.task, source=lambda _, it=options: it)))
                self.counts["inputs changed" if after else "input changes refused"] += 1
                for (key, field), (value, origin) in self.fields.items():
                    if key in after and not _names(origin, path, is_removal=is_removal):
                        self.counts["fields that had to stay"] += 1
                        if (now := found_at(after[key][1], field)) != value:
                            self.wrong.append(f"{key} {field} at {origin.place}: {path} made {value!r} {now!r}")

    def edit_lines(self, most, folder):
        """Edit what one line gives. Each field that names it must change."""
        by_line = defaultdict(list)
        for name, (_, origin) in self.fields.items():
            by_line[origin.place].append(name)
        jobs = self.task.programs.pruned(self.task.jobs)
        for place in self.rng.sample(sorted(filter(None, by_line), key=str), min(most, len(by_line.keys() - {None}))):
            program = _with_edit(jobs, place, folder / f"edit{self.rng.random()}")
            if not program:
                self.wrong.append(f"{place} sets nothing, but is named for {by_line[place][0]}")
                continue
            after = items_in(strategy.execute(replace(self.task, jobs=replace(self.task.jobs, program=program))))
            self.counts["lines edited" if after else "line edits refused"] += 1
            for key, field in by_line[place] if after else ():
                self.counts["fields that had to change"] += 1
                if key in after and found_at(after[key][1], field) == self.fields[key, field][0]:
                    self.wrong.append(f"{key} {field}: editing {place} does not change it")


def _reads(origin):
    decided = (read for each in origin.causes if isinstance(each, Decision) for read in each.reads)
    return [*(each for each in origin.causes if isinstance(each, Read)), *decided]


def _is_volatile(origin):
    return any(each.path[0] == "volatile" for each in _reads(origin))


def _names(origin, path, *, is_removal):
    """As the user is told it, but that for a removal a map's keys count, which go without saying."""
    forms = (path, ("resource_list", "functionConfig", "spec", *path))
    reads = _reads(origin) if is_removal else distinct(_reads(origin))
    return any(
        form[: len(read.path)] == read.path if read.role != "shape" else is_removal and read.path in (form, form[:-1])
        for read in reads
        for form in forms
    )


def _other(value):
    return not value if isinstance(value, bool) else value + 1 if isinstance(value, int | float) else f"{value or ''}x"


def _with_edit(jobs, place, folder):
    """Return a copy of the program, in which each value that the line gives goes through `_edited`."""
    program, file = jobs.compiled(), place.path or jobs.program.root / place.file
    homes = [(jobs.program.root, program.root, None)]
    homes += [(old, dict(program.packages)[name], name) for name, old in jobs.program.packages]
    old, compiled, name = max(
        (each for each in homes if file.resolve().is_relative_to(each[0].resolve())),
        key=lambda it: len(it[0].resolve().parts),
    )
    shutil.copytree(compiled, folder, copy_function=shutil.copyfile, symlinks=True)
    target = folder / file.resolve().relative_to(old.resolve())
    module = Module(str(target), "", target.read_text())
    spans = {(each["start"], each["end"]) for node in module.nodes for each in _given(node, place.line)}
    if not (outermost := [it for it in spans if not any(it != o and o[0] <= it[0] and it[1] <= o[1] for o in spans)]):
        return None
    text = module.text
    for start, end in sorted(outermost, reverse=True):
        value = text[start:end].rstrip()
        text = f"{text[:start]}_edited({value}){text[start + len(value) :]}"
    target.write_text(text + _EDIT)
    if name:
        program = replace(program, packages=tuple((dict(program.packages) | {name: folder}).items()))
    else:
        entries = tuple(folder / Path(each).relative_to(program.root) for each in program.entries)
        program = replace(program, root=folder, entries=entries)
    return replace(program, fixed=(*program.fixed, folder))


def _given(node, line):
    """Yield the values that a node sets on the line. A collection that is spelt out is set by its own entries."""
    kind = node.get("type")
    if "operation" in node or kind in ("Assign", "AugAssign", "SchemaAttr"):
        found = [(node.get("key") or (node if kind else node["value"]), node["value"])]
    else:
        parts = [
            *node.get("elts", ()),
            *node.get("exprs", ()),
            node.get("elt"),
            node.get("op") == "Map" and node["test"],
        ]
        found = [(each, each["value"] if each["type"] == "Starred" else each) for each in filter(None, parts)]
    for label, value in found:
        if kind == "Expr" and value.get("func", {}).get("names", [""])[-1] == "yaml_stream":
            continue
        if value and label["line"] == line and value["type"] not in (*_LITERALS, "ConfigIfEntry", "ListIfItem"):
            yield value
