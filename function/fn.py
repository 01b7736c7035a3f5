"""RunFunction: request → input → program → items → response. The one place where an error becomes a fatal result."""

import copy
import functools
from dataclasses import replace
from typing import Any, Self

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.caller import Call
from function.call.input import DEFAULT_TTL
from function.call.parsed import ParsedInput, ParsedInputs
from function.call.program import Program
from function.common.errors import FunctionError, TransientError, places
from function.common.log import logger
from function.common.lru import Lru
from function.common.secret_paths import absolute, secret_paths
from function.common.units import format_size
from function.compose import response
from function.compose.items import unwrap
from function.engine import params
from function.engine.output import Output
from function.engine.reads import Reads
from function.engine.runner import Engine
from function.objects import structs
from function.objects.values import Object
from function.settings import Settings
from function.sources import Sources


class Function:
    """Safe to call from many threads. Close it, or use it in a `with`, to end its processes."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._inputs = ParsedInputs(settings)
        engine = settings.engine
        self._sources = Sources(settings.sources, secret_paths(engine.secret_paths), absolute(engine.allow_read))
        # The cache holds packages that were fetched with other people's credentials.
        closed = (*engine.secret_paths, self._sources.cache_dir)
        half = engine.cache_bytes // 2
        self._engine = Engine(replace(engine, secret_paths=closed, cache_bytes=half))
        self._responses = Lru[bytes](half)

    def run(self, req: pb.RunFunctionRequest, call: Call | None = None) -> pb.RunFunctionResponse:
        """Answer the request. A failure is one fatal result beside the request's own desired state and context."""
        call = call or Call()
        call.on_print = call.on_print or functools.partial(_log_print, req)
        call.failure, ttl = None, DEFAULT_TTL
        try:
            step = self._inputs.read(req.input)
            ttl = step.input.spec.ttl
            rsp = self._respond(req, step, self._output(req, step, call), call)
            self._check_size(rsp)
            return rsp
        except FunctionError as error:
            call.failure = error
        except RecursionError:
            call.failure = structs.too_deep("the request or the output", self.settings.max_depth)
        except Exception as error:
            logger().error("internal error", tag=req.meta.tag, error=type(error).__name__, stack=places(error))
            call.failure = TransientError(f"internal error ({type(error).__name__}); see the function's log")
        return response.fatal(req, call.failure, ttl)

    def reads(self, req: pb.RunFunctionRequest, call: Call | None = None) -> Reads:
        """Return what the request's program can read of its options, without running it. When in doubt, everything."""
        call, step = call or Call(), self._inputs.read(req.input)
        if not step.input.spec.source:
            return Reads()
        return self._engine.reads(self._program(req, step, call), self._engine.version(step.input.spec.engine), call)

    def _output(self, req: pb.RunFunctionRequest, step: ParsedInput, call: Call) -> Output | None:
        """Run the program, if there is one."""
        version = self._engine.version(step.input.spec.engine)
        if not step.input.spec.source:
            return None
        options = functools.partial(params.options, req, step, self.settings.max_depth)
        return self._engine.run(self._program(req, step, call), version, options, call)

    def _program(self, req: pb.RunFunctionRequest, step: ParsedInput, call: Call) -> Program:
        name = params.REGISTRY_CREDENTIAL
        login = dict(req.credentials[name].credential_data.data) if name in req.credentials else None
        return self._sources.program(step.input, login, call.deadline, call.wanted)

    def _respond(
        self, req: pb.RunFunctionRequest, step: ParsedInput, output: Output | None, call: Call
    ) -> pb.RunFunctionResponse:
        """Compose, or repeat the answer to a cached output if nothing else that it rested on has changed."""
        key = (step.token, output.token, response.basis(req)) if output and call.way == "cached" else None
        if key and (known := self._responses.get(key)):
            rsp = pb.RunFunctionResponse.FromString(known)
            rsp.meta.tag = req.meta.tag
            return rsp
        rsp, reusable = response.respond(req, step.input, _items(step, output), self.settings.max_depth)
        if key and reusable:
            known = rsp.SerializeToString()
            self._responses.put(key, known, len(known))
        return rsp

    def _check_size(self, rsp: pb.RunFunctionResponse) -> None:
        if rsp.ByteSize() > (limit := self.settings.max_response_size):
            raise FunctionError(
                f"the response would be larger than {format_size(limit)} (--max-response-size), "
                "and Crossplane refuses one over 4 MiB; compose fewer or smaller resources",
                kind="limit",
            )

    def start(self) -> None:
        """Start the engine now and not at the first call."""
        self._engine.start()

    def stats(self) -> dict[str, float]:
        stats = self._engine.stats() | self._sources.stats()
        stats["result_cache_bytes"] += self._responses.size
        return stats

    def close(self) -> None:
        self._engine.close()
        self._sources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()


def _items(step: ParsedInput, output: Output | None) -> list[Object]:
    if not output:
        return copy.deepcopy(step.manifests)
    return unwrap(output.documents(), step.input.spec.target, assigns_items=output.assigns_items)


def _log_print(req: pb.RunFunctionRequest, text: str) -> None:
    logger().info("the program printed", tag=req.meta.tag, text=text.removesuffix("\n"))
