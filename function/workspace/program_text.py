"""Reads a pipeline's programs without running them: the paths that they read, and their literals."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.call.program import Program
from function.common import yamlio
from function.common.errors import FunctionError
from function.crossplane.errors import PipelineError
from function.crossplane.pipelines import Pipeline
from function.engine.options.reads import ANY, ENTRY, KeyPath, Reads, from_paths
from function.fn import Function
from function.objects import structs
from function.objects.fieldpath import leaves
from function.outcome import Outcome
from function.workspace.runners import KCL, Wiring, identify, runners_for

_STRING = re.compile(r'"""(.*?)"""|\'\'\'(.*?)\'\'\'|"((?:[^"\\\n]|\\.)*)"|\'((?:[^\'\\\n]|\\.)*)\'|#[^\n]*', re.DOTALL)
_SELECTOR = r"""\??\.([A-Za-z_]\w*)|\??\[\s*(?:["']([^"'\n]+)["']|([^\[\]\n]+))\s*\]"""
_CHAIN = re.compile(rf"([A-Za-z_]\w*)(?:\([^()\n]*\))?((?:{_SELECTOR})*)(?!\w)")
_BINDING = re.compile(r"(\w+)\s*(?::[^=\n]*)?=(?!=)\s*(?:lambda[^\n]*\n)?([^\n]*)|(\w+) in ([^\n]*)")
_CLOCK = re.compile(r"\bdatetime\.(now|date|today|ticks)\b")
_CODE = (("spec", "source"), ("spec", "files"))
_MOST_FILES = 200


@dataclass(frozen=True)
class ProgramText:
    """The programs of one pipeline, as text to search for what they read and compare."""

    code: str
    """Of the user's own files, without comments."""
    reads: Sequence[Reads]
    """Of `option("params")`, for each KCL step."""
    data: str
    """The other text in the steps' inputs."""

    @classmethod
    def of(cls, pipeline: Pipeline, wiring: Wiring, function: Function) -> Self:
        """Raise FunctionError if a step cannot run at all, since that is no finding about an XR."""
        code: list[str] = []
        reads, data = [], []
        outcomes: list[Outcome] = []
        runners = runners_for(pipeline, wiring, function, outcomes.append)
        for step, runner in zip(pipeline.steps, runners, strict=True):
            data += [str(value) for path, value in leaves(step.input) if path[:2] not in _CODE]
            if step.step in wiring.stand_ins or identify(step, wiring) != KCL:
                continue
            req, known = fnv1.RunFunctionRequest(), len(outcomes)
            structs.fill(req.input, step.input or {})
            with suppress(PipelineError):  # The runner completes the input, and the program may well need an XR.
                runner(req)
            if len(outcomes) > known:
                try:
                    program = function.executor.program(req, outcomes[-1].options)
                    reads.append(function.executor.reads(req, outcomes[-1].options).under("params") or Reads())
                except FunctionError as error:
                    raise error.reworded(f'pipeline step "{step.step}": ', *error.parts) from None
                code += _own_code(program) if program else ()
        return cls("\n".join(code), reads, "\n".join(data))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.code))

    @cached_property
    def literals(self) -> frozenset[str]:
        return frozenset([*strings_in(self.code), *self.data.split("\n")])

    @cached_property
    def literal_text(self) -> str:
        return "\n".join(re.sub(r"\$\{[^}]*\}", "\0", text) for text in self.literals)

    @cached_property
    def uses_clock(self) -> bool:
        return bool(_CLOCK.search(self.code))

    @cached_property
    def thresholds(self) -> list[int]:
        """The numbers that anything is compared with."""
        found = re.findall(r"(?:[=!<>]=|[<>])\s*(\d{1,5})(?![\w.])|(?<![\w.])(\d{1,5})\s*(?:[=!<>]=|[<>])", self.code)
        return list(dict.fromkeys(int(right or left) for right, left in found))

    def mentions(self, word: str) -> bool:
        return word in self.code or word in self.data

    def read(self, *path: str) -> list[Reads]:
        """Return what each program reads at a path of the params."""
        return reads_under(self.reads, *path)

    @cached_property
    def spelled(self) -> Reads:
        """The paths below any `status` that the text spells out. They count where the engine says "everything"."""
        text = f"{self.code}\n{self.data}"
        aliases: dict[str, set[KeyPath]] = {"status": {()}, "atProvider": {("atProvider",)}}
        for _ in range(3):
            for name, value, entry, whole in _BINDING.findall(text):
                found = next(_status_paths(value or whole, aliases), None)
                if found is not None and (name or entry) not in ("status", "atProvider"):
                    aliases.setdefault(name or entry, set()).add((*found, ENTRY) if entry else found)
        return from_paths({(path, False) for path in _status_paths(text, aliases)})

    def compared_with(self, *path: str) -> list[str | int]:
        """Return the literals that a field, or a variable that holds it, is compared with or looked up among."""
        if not self.mentions(path[-1]):
            return []
        text, name = f"{self.code}\n{self.data}", r"\??\.".join(map(re.escape, path))
        uses = "\n".join(line for line in text.split("\n") if path[-1] in line)
        held = re.findall(rf"""\b(\w+)\s*(?::[^=\n]*)?=(?!=)[^\n]*[.\["']{name}\b""", uses)
        subject = rf"""\b(?:{"|".join(dict.fromkeys([name, *held]))})\b(?:["']\])?"""
        value = r"""("[^"\n]*"|'[^'\n]*'|`?-?\d+\b|\[[^\]\n]*\])"""
        found = re.findall(rf"{subject}(?: or [^)\n]*\))?\s*(?:[=!<>]=|[<>]|(?:not )?in\b)\s*{value}", text)
        found += re.findall(rf"{value}\s*[=!]=\s*[\w.?]*{subject}", text)
        for table in re.findall(rf"\b(\w+)\??\[[\w.?]*{subject}\]", text):
            body = re.search(rf"\b{table}\s*(?::[^=\n]*)?=\s*\{{((?:[^{{}}]|\{{[^{{}}]*\}})*)\}}", text)
            keys = re.findall(r"""([\w.-]+)["']?\s*[:=]""", re.sub(r"\{[^{}]*\}", "", body[1])) if body else []
            found += (f'"{key}"' for key in keys)
        numbers = [int(each.lstrip("`")) for each in found if each[0] not in "\"'["]
        return list(
            dict.fromkeys([*(each for part in found for each in strings_in(part) if "$" not in each), *numbers])
        )


def reads_under(reads: Sequence[Reads], *path: str) -> list[Reads]:
    """Return what each of some programs reads at a path, leaving out those that read nothing there."""
    found = list(reads)
    for key in path:
        found = [below for each in found if (below := each.under(key))]
    return found


def strings_in(code: str) -> list[str]:
    return [match[match.lastindex] for match in _STRING.finditer(code) if match.lastindex]


def _status_paths(text: str, aliases: dict[str, set[KeyPath]]) -> Iterator[KeyPath]:
    for chain in _CHAIN.finditer(text):
        selectors = re.findall(_SELECTOR, chain[2])
        steps = [chain[1], *(name or key or (ENTRY if index.isdigit() else ANY) for name, key, index in selectors)]
        if re.match(r"\s*(=(?!=)|:)", text[chain.end() : chain.end() + 4]) and text[chain.end() :][:2] != ":\n":
            continue  # It is written, not read.
        start = steps.index("status") if "status" in steps and steps[0] not in aliases else 0
        yield from ((*prefix, *steps[start + 1 :]) for prefix in sorted(aliases.get(steps[start], ())))


def _own_code(program: Program) -> Iterator[str]:
    foreign = [folder for _, folder in program.packages if not program.root.is_relative_to(folder)]
    files = [*program.entries, *sorted(program.root.rglob("*.k"))]
    own = [file for file in files if not file.name.endswith("_test.k") and not any(map(file.is_relative_to, foreign))]
    for file in list(dict.fromkeys(own))[:_MOST_FILES]:
        yield _STRING.sub(lambda match: match[0] if match.lastindex else "", yamlio.read_text(file))
