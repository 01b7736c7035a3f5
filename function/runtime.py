"""What a function keeps between calls: its inputs, sources and engines. It finds and runs a request's program."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call import credentials
from function.call.caller import Call
from function.call.input import Spec
from function.call.parsed import ParsedInput, ParsedInputs
from function.call.program import Program
from function.common.errors import FunctionError
from function.common.secret_paths import absolute, secret_paths
from function.compose.repeats import Repeats
from function.engine.options import params
from function.engine.options.reads import Reads
from function.engine.output import Output
from function.engine.runner import Engine
from function.items import reading
from function.like.quirks import Quirks, quirks_of
from function.objects import structs
from function.objects.values import Object
from function.parity import engine_faults
from function.settings import Settings
from function.sources import Sources


class Runtime:
    """Safe to call from many threads. Close it, or use it in a `with`, to end its processes."""

    def __init__(self, settings: Settings) -> None:
        self.settings, engine = settings, settings.engine
        self._inputs = ParsedInputs(settings)
        self._sources = Sources(settings.sources, secret_paths(engine.secret_paths), absolute(engine.allow_read))
        # The cache holds packages that were fetched with other people's credentials.
        closed = (*engine.secret_paths, self._sources.store.folder)
        half = engine.cache_bytes // 2
        self._engine = Engine(replace(engine, secret_paths=closed, cache_bytes=half), self._sources.store)
        self._repeats = Repeats(half)
        self._unaffected = engine_faults.Unaffected()
        self._distrusted: set[Program] = set()

    def _output(self, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call) -> Output | None:
        """Run the program, if there is one."""
        spec, like = parsed.input.spec, self._like(call)
        call.engine = self._engine.version(spec.engine, like)
        if not spec.source:
            return None
        call.in_program = True
        program = call.program = self._program(req, parsed, call)
        if distrusted := bool(self._distrusted) and program in self._distrusted:
            call.plain = True
        options = functools.partial(params.options, req, parsed, self.settings.max_depth, like)
        output = self._engine.run(program, call.engine, options, call)
        if reading.needs_all_variables(output, spec, like):
            output = self._engine.run(program, call.engine, options, replace(call, plain=True, on_print=None))
            call.way, call.why = "plain", "with --like, it matters whether a variable follows `items`"
        call.why = "a shortcut was caught giving another answer" if distrusted else call.why
        call.in_program, call.documents, call.corrections = False, output.documents, output.corrections
        return output

    def _program(self, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call) -> Program:
        login = credentials.registry_login(req)
        program = self._sources.program(
            parsed.input, login, call.deadline, call.wanted, call.supplied, credential_names=req.credentials
        )
        return _as_run(program, parsed.input.spec, self._like(call), call.corrected)

    def _like(self, call: Call) -> Quirks:
        return quirks_of(self.settings.like if call.like is None else call.like)

    def evaluate(self, spec: Object, call: Call) -> list[Any]:
        """Run a program that is no Composition's, such as a test, and return its documents. Raises FunctionError."""
        req = pb.RunFunctionRequest()
        structs.fill(req.input, {"spec": spec})
        parsed = self._inputs.read(req.input)
        version = self._engine.version(parsed.input.spec.engine, self._like(call))
        call.program = replace(self._program(req, parsed, call), standalone=True)
        return reading.documents_of(self._engine.run(call.program, version, lambda _: {}, call), self._like(call))

    def reads(self, req: pb.RunFunctionRequest, call: Call | None = None) -> Reads:
        """Return what the request's program can read of its options, without running it. When in doubt, everything."""
        call, parsed = call or Call(), self._inputs.read(req.input)
        version = self._engine.version(parsed.input.spec.engine, self._like(call))
        return (
            self._engine.reads(self._program(req, parsed, call), version, call) if parsed.input.spec.source else Reads()
        )

    def program(self, req: pb.RunFunctionRequest, call: Call | None = None) -> Program | None:
        """Return the request's program on disk, if it has one."""
        parsed = self._inputs.read(req.input)
        return self._program(req, parsed, call or Call()) if parsed.input.spec.source else None

    def distrust(self, program: Program) -> None:
        """Give the program the plain run from now on."""
        self._distrusted.add(program)

    def replacement(self, name: str) -> Path | None:
        return self._sources.replacement(name)

    def start(self) -> None:
        """Start the engine now and not at the first call."""
        self._engine.start(self._engine.version("", quirks_of(self.settings.like)))

    def stats(self) -> dict[str, float]:
        stats = self._engine.stats() | self._sources.stats()
        stats["result_cache_bytes"] += self._repeats.size
        return stats | {"programs_distrusted": len(self._distrusted)}

    def close(self) -> None:
        self._engine.close()
        self._sources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()


def _as_run(program: Program, spec: Spec, quirks: Quirks, corrected: bool | None) -> Program:
    if (skipped := program.options.skipped_arguments) and not quirks.skips_malformed_arguments:
        raise FunctionError(f"{skipped[0]} must be name=value, or the program does not get it")
    corrected = not quirks.keeps_engine_faults if corrected is None else corrected
    if quirks.shows_environment or not corrected:
        program = replace(program, like=quirks.shows_environment, corrected=corrected)
    if not spec.config.arguments or not reading.takes_inline_path(spec, quirks):
        return program
    given = {tuple(argument.split("=", 1)) for argument in spec.config.arguments}
    rest = tuple(pair for pair in program.options.arguments if pair not in given)
    return replace(program, options=replace(program.options, arguments=rest))
