"""RunFunction: request → input → program → items → response. The one place where an error becomes a fatal result."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call import credentials, sanitizing
from function.call.input import DEFAULT_TTL
from function.call.options import DEFAULT_OPTIONS, CallOptions
from function.call.parsed import ParsedInput
from function.common.checkpoints import watched
from function.common.errors import FunctionError, TransientError, stack_of
from function.common.log import logger
from function.compose import aliases, response
from function.compose.aliases import Aliases
from function.compose.response import StepResult
from function.compose.response_cache import ResponseCache
from function.compose.state import State
from function.correction_guard import CorrectionGuard
from function.engine.execution import Execution
from function.engine.processes.limits import Limits
from function.executor import Executor
from function.items import reading
from function.like.quirks import Quirks
from function.objects import structs
from function.outcome import Outcome
from function.settings import Settings


class Function:
    """Safe to call from many threads. Close it, or use it in a `with`, to end its processes."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.executor = Executor(settings, settings.engine.cache_bytes // 2)
        self._responses = ResponseCache(settings.engine.cache_bytes // 2)
        self._guard = CorrectionGuard(self.executor, self._answer)

    def run(self, req: pb.RunFunctionRequest, options: CallOptions = DEFAULT_OPTIONS) -> Outcome:
        """Answer the request. A failure is one fatal result beside the request's own desired state and context."""
        outcome = self._answer(req, options)
        try:
            self._guard.check(outcome)
        except FunctionError as error:
            return self._failed(outcome, error, outcome.response.meta.ttl.ToTimedelta().total_seconds())
        return outcome

    def _answer(self, req: pb.RunFunctionRequest, options: CallOptions) -> Outcome:
        executions: list[Execution] = []

        def step(seen: pb.RunFunctionRequest, keys: Aliases) -> StepResult:
            """`seen` is the request as the program sees it, with moved resources under their new keys."""
            executions.append(execution := self.executor.execute(seen, parsed, options))
            if execution.failure:
                raise execution.failure.with_traceback(None)
            with watched(Limits(self.settings.engine, options).check_composing):
                return self.compose(seen, keys, parsed, execution, self.executor.quirks(options))

        ttl = DEFAULT_TTL
        try:
            parsed = self.executor.parse(req)
            ttl = parsed.input.spec.ttl
            rsp, held, _ = aliases.answer(req, step)
            response.check_size(rsp.ByteSize(), self.settings.max_response_size)
            return Outcome(req, rsp, options, None, tuple(executions), held)
        except FunctionError as error:
            failure = error
        except RecursionError:
            failure = structs.too_deep("the request or the output", self.settings.max_depth)
        except Exception as error:
            logger().error("internal error", tag=req.meta.tag, error=type(error).__name__, stack=stack_of(error))
            failure = TransientError(f"internal error ({type(error).__name__}); see the function's log")
        return self._failed(Outcome(req, pb.RunFunctionResponse(), options, None, tuple(executions)), failure, ttl)

    def compose(
        self, req: pb.RunFunctionRequest, keys: Aliases, parsed: ParsedInput, execution: Execution, quirks: Quirks
    ) -> StepResult:
        """Turn the output into items, and those into the response. With no program, the manifests are the items."""
        spec, output = parsed.input.spec, execution.output

        def afresh() -> StepResult:
            items, warnings = reading.items_of(output, spec, quirks) if output else (deepcopy(parsed.manifests), [])
            state = State(req, keys, quirks)
            for warning in warnings:
                state.instructions.warn(warning)
            return response.respond(state, spec, items, self.settings)

        if output and execution.mode == "cached" and keys is aliases.NO_ALIASES:
            return self._responses.answer(req, (parsed.token, output.identity(spec.target), quirks.release), afresh)
        return afresh()

    def _failed(self, outcome: Outcome, error: FunctionError, ttl: float) -> Outcome:
        shown = failure = credentials.hide_in_failure(error, outcome.request)
        if self.settings.sanitizing and error is outcome.execution.failure:
            shown = sanitizing.for_users(failure, self.settings.sanitizing)
        return replace(outcome, response=response.fatal(outcome.request, shown, ttl), failure=failure, held={})

    def stats(self) -> dict[str, float]:
        stats = self.executor.stats()
        return stats | {"result_cache_bytes": stats["result_cache_bytes"] + self._responses.size}

    def close(self) -> None:
        self.executor.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
