"""Finds a request's program and runs it. It holds what lasts between calls: parsed inputs, sources and engines."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call import credentials
from function.call.options import DEFAULT_OPTIONS, CallOptions
from function.call.parsed import ParsedInput, input_parser
from function.call.program import Program
from function.common.errors import FunctionError, SourceLocation
from function.common.secret_paths import absolute, secret_paths
from function.engine.engines import Engines
from function.engine.execution import Execution
from function.engine.options import params
from function.engine.options.reads import Reads
from function.items import reading
from function.like.quirks import Quirks, quirks_of
from function.objects import structs
from function.objects.values import Object
from function.settings import Settings
from function.sources.programs import Sources


class Evaluation(NamedTuple):
    """What a program that composes nothing put out."""

    documents: list[Any]
    execution: Execution


class Executor:
    """Safe to call from many threads."""

    def __init__(self, settings: Settings, cache_bytes: int) -> None:
        self._settings, engine = settings, settings.engine
        self._parse = input_parser(settings)
        self._sources = Sources(settings.sources, secret_paths(engine.secret_paths), absolute(engine.allow_read))
        # The cache holds packages that were fetched with other people's credentials.
        closed = (*engine.secret_paths, self._sources.store.folder)
        self._engines = Engines(replace(engine, secret_paths=closed, cache_bytes=cache_bytes), self._sources.store)
        self._distrusted: set[Program] = set()

    def parse(self, req: pb.RunFunctionRequest) -> ParsedInput:
        return self._parse(req.input)

    def quirks(self, options: CallOptions) -> Quirks:
        return quirks_of(self._settings.like if options.like is None else options.like)

    def execute(self, req: pb.RunFunctionRequest, parsed: ParsedInput, options: CallOptions) -> Execution:
        """Run the program, if there is one. Only an engine that is not installed raises."""
        spec, quirks = parsed.input.spec, self.quirks(options)
        version = self._engines.version(spec.engine, quirks)
        if not spec.source:
            return Execution(engine=version)
        try:
            program = self._program(req, parsed, options)
        except FunctionError as error:
            return Execution(failure=error, engine=version)
        source = partial(params.options, req, parsed, self._settings.max_depth, quirks)
        if self._distrusted and program in self._distrusted:
            reason = "a shortcut was caught giving another answer"
        else:
            execution = self._engines.run(program, version, source, options)
            if not execution.output or not reading.needs_all_variables(execution.output, spec, quirks):
                return execution
            reason = "with --like, it matters whether a variable follows `items`"
        return replace(self._engines.run(program, version, source, replace(options, plain=True)), reason=reason)

    def evaluate(self, spec: Object, options: CallOptions = DEFAULT_OPTIONS) -> Evaluation:
        """Run a program that is no Composition's, such as a test. Raises if it cannot be found."""
        req, quirks = pb.RunFunctionRequest(), self.quirks(options)
        structs.fill(req.input, {"spec": spec})
        program = replace(self._program(req, self.parse(req), options), standalone=True)
        execution = self._engines.run(program, self._version(req, options), lambda _: {}, options)
        return Evaluation(reading.documents_of(execution.output, quirks) if execution.output else [], execution)

    def program(self, req: pb.RunFunctionRequest, options: CallOptions = DEFAULT_OPTIONS) -> Program | None:
        """Return the request's program on disk, if it has one."""
        parsed = self.parse(req)
        return self._program(req, parsed, options) if parsed.input.spec.source else None

    def reads(self, req: pb.RunFunctionRequest, options: CallOptions = DEFAULT_OPTIONS) -> Reads:
        """Return what the request's program can read of its options, without running it. When in doubt, everything."""
        program = self.program(req, options)
        return self._engines.reads(program, self._version(req, options), options) if program else Reads()

    def corrections(self, req: pb.RunFunctionRequest, options: CallOptions) -> Sequence[tuple[SourceLocation, str]]:
        """Return where the request's program would be corrected, without running it. Raises if it would be refused."""
        program = self.program(req, replace(options, corrected=True))
        return self._engines.corrections(program, self._version(req, options), options) if program else ()

    def _version(self, req: pb.RunFunctionRequest, options: CallOptions) -> str:
        return self._engines.version(self.parse(req).input.spec.engine, self.quirks(options))

    def _program(self, req: pb.RunFunctionRequest, parsed: ParsedInput, options: CallOptions) -> Program:
        spec, quirks, login = parsed.input.spec, self.quirks(options), credentials.registry_login(req)
        program = self._sources.program(parsed.input, login, options, credential_names=req.credentials)
        if (skipped := program.options.skipped_arguments) and not quirks.skips_malformed_arguments:
            raise FunctionError(f"{skipped[0]} must be name=value, or the program does not get it")
        corrected = not quirks.keeps_engine_faults if options.corrected is None else options.corrected
        if quirks.shows_environment or not corrected:
            program = replace(program, like=quirks.shows_environment, corrected=corrected)
        if spec.config.arguments and reading.takes_inline_path(spec, quirks):
            given = {tuple(argument.split("=", 1)) for argument in spec.config.arguments}
            rest = tuple(pair for pair in program.options.arguments if pair not in given)
            program = replace(program, options=replace(program.options, arguments=rest))
        return program

    def distrust(self, program: Program) -> None:
        """Give the program the plain run from now on."""
        self._distrusted.add(program)

    def replacement(self, name: str) -> Path | None:
        return self._sources.replacements.named(name)

    def start(self) -> None:
        """Start the engine now and not at the first call."""
        self._engines.start(self._engines.version("", self.quirks(DEFAULT_OPTIONS)))

    def stats(self) -> dict[str, float]:
        return self._engines.stats() | self._sources.stats() | {"programs_distrusted": len(self._distrusted)}

    def close(self) -> None:
        self._engines.close()
        self._sources.close()
