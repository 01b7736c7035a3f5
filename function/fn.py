"""RunFunction: request → input → program → items → response. The one place where an error becomes a fatal result."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call import credentials, sanitizing
from function.call.caller import Call
from function.call.input import DEFAULT_TTL
from function.call.parsed import ParsedInput
from function.common.errors import FunctionError, TransientError, places
from function.common.log import logger
from function.common.units import format_size
from function.compose import aliases, response
from function.compose.aliases import Aliases
from function.compose.targets import DuplicateKeyError
from function.engine.output import Output
from function.items import reading
from function.like.quirks import Quirks
from function.objects import structs
from function.objects.values import Object
from function.parity import differences, engine_faults
from function.runtime import Runtime


class Function(Runtime):
    def run(self, req: pb.RunFunctionRequest, call: Call | None = None) -> pb.RunFunctionResponse:
        """Answer the request. A failure is one fatal result beside the request's own desired state and context."""
        call = call or Call()
        call.on_print = call.on_print or partial(_log_print, req)
        call.request, call.failure, call.in_program, ttl = req, None, False, DEFAULT_TTL
        try:
            parsed = self._inputs.read(req.input)
            ttl = parsed.input.spec.ttl
            rsp = self._checked(req, parsed, call)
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

    def _checked(self, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call) -> pb.RunFunctionResponse:
        """Answer, and hold that against the answer with, or without, the engine's faults."""

        def other(*, corrected: bool) -> tuple[pb.RunFunctionResponse, engine_faults.Corrections]:
            aside = _aside(call, corrected=corrected)
            return self._answer(req, parsed, aside), aside.corrections

        def uncorrected() -> pb.RunFunctionResponse:
            return other(corrected=False)[0]

        like, call.corrections, call.cached_results = self._like(call), (), ()
        try:
            rsp = self._answer(req, parsed, call)
        except FunctionError as error:
            is_repeat = isinstance(error, DuplicateKeyError) and error.identical
            if like.release and (is_repeat or (call.audit and error.kind == "crash")):
                for fault in engine_faults.find(None, partial(other, corrected=True), uncorrected):
                    raise error.reworded(*error.parts, ". ", *fault.parts) from None
            raise
        if like.release and call.audit and parsed.input.spec.source:
            call.engine_faults = engine_faults.find(rsp, partial(other, corrected=True), uncorrected)
        if call.corrections and call.cached_results not in self._unaffected:
            engine_faults.refuse_deletions(req, rsp, call.corrections, partial(self._uncorrected, req, parsed, call))
        return rsp

    def _uncorrected(self, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call) -> pb.RunFunctionResponse:
        """Answer with the program as it is written, and remember a cached result that the corrections do not affect.

        If both programs read the same, the two give the same output whenever that result is served again.
        """
        rsp = self._answer(req, parsed, aside := _aside(call, corrected=False))
        is_cached = all(len(each.cached_results) == 1 and each.cached_results[0] for each in (call, aside))
        if is_cached and call.documents() == aside.documents() and self.reads(req, call) == self.reads(req, aside):
            self._unaffected.add(call.cached_results)
        return rsp

    def _answer(self, req: pb.RunFunctionRequest, parsed: ParsedInput, call: Call) -> pb.RunFunctionResponse:
        return aliases.answer(req, lambda seen, keys: self._respond(seen, keys, parsed, call))

    def _respond(
        self, req: pb.RunFunctionRequest, keys: Aliases, parsed: ParsedInput, call: Call
    ) -> pb.RunFunctionResponse:
        """`req` is the request as the program sees it, with moved resources under their new keys."""
        output, like = self._output(req, parsed, call), self._like(call)
        compose = partial(self._compose, req, keys, parsed, output)
        is_cached = call.way == "cached"
        made_from = (parsed.token, output.identity(parsed.input.spec.target), like) if output and is_cached else None
        call.cached_results += (made_from,)
        if made_from:
            rsp = self._repeats.answer(req, keys, made_from, partial(compose, like, call.held))
        else:
            rsp, _ = compose(like, call.held)
        if call.compare and output and not like.release:
            call.differences = differences.find(rsp, parsed, lambda like: compose(like)[0])
        return rsp

    def _compose(
        self,
        req: pb.RunFunctionRequest,
        keys: Aliases,
        parsed: ParsedInput,
        out: Output | None,
        like: Quirks,
        held: dict[str, Object] | None = None,
    ) -> tuple[pb.RunFunctionResponse, bool]:
        made, warnings = reading.items_of(out, parsed.input.spec, like) if out else (deepcopy(parsed.manifests), [])
        return response.respond(req, parsed.input, made, self.settings.max_depth, like, warnings, keys, held)

    def _check_size(self, rsp: pb.RunFunctionResponse) -> None:
        if rsp.ByteSize() > (limit := self.settings.max_response_size):
            raise FunctionError(
                f"the response would be larger than {format_size(limit)} (--max-response-size), "
                "and Crossplane refuses one over 4 MiB; compose fewer or smaller resources",
                kind="limit",
            )


def _aside(call: Call, *, corrected: bool) -> Call:
    """Return a call for a second answer, which leaves no trace in the first."""
    return replace(call, corrected=corrected, compare=False, on_print=None, held={}, cached_results=())


def _log_print(req: pb.RunFunctionRequest, text: str) -> None:
    logger().info("the program printed", tag=req.meta.tag, text=credentials.hidden_in(text.removesuffix("\n"), req))
