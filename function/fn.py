"""RunFunction: request → input → program → items → response. The one place where an error becomes a fatal result."""

import copy
import functools
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import Any, Self

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call import credentials
from function.call.caller import Call
from function.call.input import DEFAULT_TTL
from function.call.parsed import ParsedInput, ParsedInputs
from function.call.program import Program
from function.common.errors import FunctionError, TransientError, places
from function.common.log import logger
from function.common.lru import Lru
from function.common.secret_paths import absolute, secret_paths
from function.common.units import format_size
from function.compose import aliases, response
from function.compose.aliases import Aliases
from function.compose.targets import DuplicateKeyError
from function.engine.options import params
from function.engine.options.reads import Reads
from function.engine.output import Output
from function.engine.runner import Engine
from function.engine.versions import repeated_append_hint, repeats_appends
from function.objects import structs
from function.objects.values import Object
from function.parity import differences, items, sanitizing
from function.settings import Settings
from function.settings.releases import Release, release
from function.sources import Sources


class Function:
    """Safe to call from many threads. Close it, or use it in a `with`, to end its processes."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._inputs = ParsedInputs(settings)
        engine = settings.engine
        self._sources = Sources(settings.sources, secret_paths(engine.secret_paths), absolute(engine.allow_read))
        # The cache holds packages that were fetched with other people's credentials.
        closed = (*engine.secret_paths, self._sources.store.folder)
        half = engine.cache_bytes // 2
        self._engine = Engine(replace(engine, secret_paths=closed, cache_bytes=half), self._sources.store)
        self._responses = Lru[bytes](half)
        self._distrusted: set[Program] = set()

    def run(self, req: pb.RunFunctionRequest, call: Call | None = None) -> pb.RunFunctionResponse:
        """Answer the request. A failure is one fatal result beside the request's own desired state and context."""
        call = call or Call()
        call.on_print = call.on_print or functools.partial(_log_print, req)
        call.request, call.failure, call.in_program, ttl = req, None, False, DEFAULT_TTL
        try:
            parsed = self._inputs.read(req.input)
            ttl = parsed.input.spec.ttl
            rsp = aliases.answer(req, lambda seen, keys: self._respond(seen, keys, parsed, call))
            self._check_size(rsp)
            return rsp
        except FunctionError as error:
            call.failure = credentials.hide_in_failure(error, req)
        except RecursionError:
            call.failure = structs.too_deep("the request or the output", self.settings.max_depth)
        except Exception as error:
            logger().error("internal error", tag=req.meta.tag, error=type(error).__name__, stack=places(error))
            call.failure = TransientError(f"internal error ({type(error).__name__}); see the function's log")
        if call.in_program and self.settings.sanitizing:
            return response.fatal(req, sanitizing.for_users(call.failure, self.settings.sanitizing), ttl)
        return response.fatal(req, call.failure, ttl)

    def _output(self, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call, engine: str = "") -> Output | None:
        """Run the program, if there is one."""
        spec, like = parsed.input.spec, self._like(call)
        version = self._engine.version(engine or spec.engine, like)
        if not spec.source:
            return None
        call.in_program = True
        call.engine = version
        program = call.program = self._program(req, parsed, call)
        if distrusted := bool(self._distrusted) and program in self._distrusted:
            call.plain = True
        options = functools.partial(params.options, req, parsed, self.settings.max_depth, like)
        output = self._engine.run(program, version, options, call)
        if items.needs_all_variables(output, spec, like):
            output = self._engine.run(program, version, options, replace(call, plain=True, on_print=None))
            call.way, call.why = "plain", "with --like, it matters whether a variable follows `items`"
        call.why = "a shortcut was caught giving another answer" if distrusted else call.why
        call.in_program = False
        return output

    def _program(self, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call) -> Program:
        login = credentials.registry_login(req)
        program = self._sources.program(
            parsed.input, login, call.deadline, call.wanted, call.supplied, credential_names=req.credentials
        )
        return items.as_run(program, parsed.input.spec, self._like(call))

    def _respond(
        self, req: pb.RunFunctionRequest, keys: Aliases, parsed: ParsedInput, call: Call
    ) -> pb.RunFunctionResponse:
        """Run and compose, or repeat the answer to a cached output if nothing else that it rested on has changed."""
        like, output = self._like(call), self._output(req, parsed, call)
        compose = functools.partial(self._compose, req, keys, parsed)
        key = (parsed.token, output.token, like, response.basis(req, keys)) if output and call.way == "cached" else None
        if key and (known := self._responses.get(key)):
            rsp = pb.RunFunctionResponse.FromString(known)
            rsp.meta.tag = req.meta.tag
        else:
            try:
                rsp, reusable = compose(output, like)
            except DuplicateKeyError as error:
                raise self._explained(error, req, parsed, call) from None
            if key and reusable:
                self._responses.put(key, rsp.SerializeToString(), rsp.ByteSize())
        if call.compare and output and not like:
            call.differences = differences.find(rsp, parsed, lambda like: compose(output, like)[0])
        return rsp

    def _compose(
        self,
        req: pb.RunFunctionRequest,
        keys: Aliases,
        parsed: ParsedInput,
        output: Output | None,
        like: Release | None,
    ) -> tuple[pb.RunFunctionResponse, bool]:
        made, warnings = (
            items.read(output, parsed.input.spec, like) if output else (copy.deepcopy(parsed.manifests), [])
        )
        return response.respond(req, parsed.input, made, self.settings.max_depth, like, warnings, keys)

    def _explained(
        self, error: DuplicateKeyError, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call
    ) -> FunctionError:
        """Blame the engine for a duplicate if it may have run a statement twice, and no mended engine does the same."""
        spec, like, call = parsed.input.spec, self._like(call), replace(call, on_print=None)
        version = self._engine.version(spec.engine, like)
        if not (error.identical and spec.source):
            return error
        if not self._engine.may_repeat_appends(self._program(req, parsed, call), version, call):
            return error
        mended = next(filterfalse(repeats_appends, self._engine.versions()), "")
        try:
            if mended:
                self._compose(req, aliases.NO_ALIASES, parsed, self._output(req, parsed, call, mended), like)
        except DuplicateKeyError:
            return error
        except aliases.RekeyError:
            pass
        except FunctionError:
            mended = ""
        return FunctionError(*error.parts, ". ", repeated_append_hint(version, mended))

    def _like(self, call: Call) -> Release | None:
        return release(self.settings.like if call.like is None else call.like)

    def _check_size(self, rsp: pb.RunFunctionResponse) -> None:
        if rsp.ByteSize() > (limit := self.settings.max_response_size):
            raise FunctionError(
                f"the response would be larger than {format_size(limit)} (--max-response-size), "
                "and Crossplane refuses one over 4 MiB; compose fewer or smaller resources",
                kind="limit",
            )

    def evaluate(self, spec: Object, call: Call) -> list[Any]:
        """Run a program that is no Composition's, such as a test, and return its documents. Raises FunctionError."""
        req = pb.RunFunctionRequest()
        structs.fill(req.input, {"spec": spec})
        output = self._output(req, self._inputs.read(req.input), call)
        return output.documents() if output else []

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
        self._engine.start(self._engine.version("", release(self.settings.like)))

    def stats(self) -> dict[str, float]:
        stats = self._engine.stats() | self._sources.stats()
        stats["result_cache_bytes"] += self._responses.size
        return stats | {"programs_distrusted": len(self._distrusted)}

    def close(self) -> None:
        self._engine.close()
        self._sources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()


def _log_print(req: pb.RunFunctionRequest, text: str) -> None:
    logger().info("the program printed", tag=req.meta.tag, text=credentials.hidden_in(text.removesuffix("\n"), req))
