"""RunFunction from bytes to bytes. v1 and v1beta1 are the same on the wire, so one handler serves both."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import grpc
import structlog
from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf.message import DecodeError

from function.call import credentials
from function.call.options import CallOptions
from function.common.errors import FunctionError, TransientError
from function.common.units import format_size
from function.compose import response
from function.fn import Function
from function.objects.structs import text_at
from function.outcome import Outcome
from function.server import unparsed
from function.server.call_queue import CallQueue, QueueFullError
from function.server.deletions import Deletions
from function.server.recording.recorder import Recorder
from function.server.selfcheck import SelfCheck
from function.server.telemetry import logs
from function.server.telemetry.metrics import Metrics
from function.settings.server import ServerSettings

log = structlog.get_logger()

_QUIET = 0.2  # Seconds without a call. The calls of one reconcile come closer together.
_MOST_EVENTS = 8  # Kubernetes' client folds an object's events of one reason into one, from the tenth on.
_LAST_TASK = 1.0  # Seconds that a shutdown waits for each task in the background.


class Service:
    def __init__(self, function: Function, settings: ServerSettings) -> None:
        self._function = function
        self._max_request_size = settings.max_request_size
        self._queue = CallQueue(settings.max_queue)
        self._stopped = threading.Event()
        # A check gives way as soon as the calls could use its worker.
        workers = function.stats()["workers"]
        self._check = SelfCheck(function, lambda: self.under_way() < workers and not self._stopped.is_set())
        self._check_every = settings.self_check
        self._recorder = settings.record and Recorder(settings.record, function.settings)
        self._deletions = Deletions()
        self.metrics = Metrics(self._stats)
        self.out_of_time = threading.Event()
        """Set to end the calls that would outlast the shutdown."""
        self.answering = threading.Event()
        """While it is clear, finished calls keep their answers back."""
        self.answering.set()
        self.last_arrival = 0.0

    def under_way(self) -> int:
        return self._queue.taken

    @contextmanager
    def background_work(self) -> Iterator[None]:
        """Check and record in the background for as long as this is open."""
        tasks = [partial(self._check.keep_checking, self._check_every)] if self._check_every else []
        tasks += [partial(self._recorder.keep_writing)] if self._recorder else []
        threads = [threading.Thread(target=each, args=(self._stopped, self._is_idle), daemon=True) for each in tasks]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            for thread in threads:
                thread.join(_LAST_TASK)

    def _is_idle(self) -> bool:
        return not self.under_way() and time.monotonic() - self.last_arrival > _QUIET

    def _stats(self) -> dict[str, float]:
        stats = self._function.stats() | self._check.stats() | (self._recorder.stats() if self._recorder else {})
        return stats | {"calls_under_way": self.under_way()}

    def run_function(self, data: bytes, context: grpc.ServicerContext) -> bytes:
        started = self.last_arrival = time.monotonic()
        options = CallOptions(
            deadline=started + _working_time(context.time_remaining()),
            wanted=lambda: context.is_active() and not self.out_of_time.is_set(),
        )
        result, mode = "refused", "none"
        try:
            try:
                req = self._parse(data)
            except FunctionError as error:
                return _refuse(data, error, context)
            logs.current_request.set(req)
            result, outcome = self._answer(req, options)
            mode = outcome.execution.mode
            result = result if result == "success" or context.is_active() else "cancelled"
            self._report(result, outcome)
            log.debug(
                "call ended", way=mode, why=outcome.execution.reason, seconds=round(time.monotonic() - started, 6)
            )
            return (self._trace_deletions(outcome) if result == "success" else outcome.response).SerializeToString()
        finally:
            logs.current_request.set(None)
            self.metrics.record(result, mode, time.monotonic() - started)
            self.answering.wait()

    def _parse(self, data: bytes) -> pb.RunFunctionRequest:
        if len(data) > self._max_request_size:
            limit = format_size(self._max_request_size)
            raise FunctionError(f"the request is larger than the limit of {limit} (--max-recv-message-size)")
        try:
            return pb.RunFunctionRequest.FromString(data)
        except DecodeError:
            raise FunctionError("cannot decode the request: it is nested too deeply, or damaged") from None

    def _answer(self, req: pb.RunFunctionRequest, options: CallOptions) -> tuple[str, Outcome]:
        """Return the outcome, after the label that the metrics and the log give it."""
        try:
            with self._queue.place(text_at(req.input, "spec", "source")):
                outcome = self._function.run(req, options)
        except QueueFullError as error:
            return "refused", Outcome(req, response.fatal(req, error), options, error)
        if outcome.failure and self.out_of_time.is_set():
            late = TransientError("the function was shut down before the call finished (--shutdown-grace)")
            return "cancelled", replace(outcome, response=response.fatal(req, late), failure=late)
        return "fatal" if outcome.failure else "success", outcome

    def _report(self, result: str, outcome: Outcome) -> None:
        if printed := outcome.printed.removesuffix("\n"):
            log.info("the program printed", text=credentials.hidden_in(printed, outcome.request))
        if self._check_every:
            self._check.offer(outcome)
        if self._recorder and result == "fatal":
            self._recorder.offer(outcome)
        if outcome.failure:
            log.warning("call failed", outcome=result, error=str(outcome.failure))

    def _trace_deletions(self, outcome: Outcome) -> pb.RunFunctionResponse:
        """Log, count and record what the step no longer desires, and return the response with an event for each."""
        if not (deletions := self._deletions.find(outcome.request, outcome.response)):
            return outcome.response
        rsp = pb.RunFunctionResponse()
        rsp.CopyFrom(outcome.response)  # The self-check may hold the original.
        for each in deletions:
            names = {"kind": each.ref.full_kind, "name": each.ref.full_name, "uid": each.uid}
            about = {f"resource-{name}": value for name, value in names.items()}
            log.info("resource dropped", resource=each.key, **about, revision=each.revision, fate=each.fate)
            self.metrics.count_deletion(each.fate)
        if not self._function.settings.like:
            messages = list(map(str, deletions[:_MOST_EVENTS]))
            if more := len(deletions) - len(messages):
                messages.append(f"{more} more resources are no longer desired; the function's log names them")
            for message in messages:
                rsp.results.add(
                    severity=pb.SEVERITY_NORMAL, reason="Dropped", message=message, target=pb.TARGET_COMPOSITE
                )
        if self._recorder:
            self._recorder.offer(outcome, [each.key for each in deletions])
        return rsp


def _working_time(remaining: float) -> float:
    """Stop before the caller's deadline, so that it gets a result that says why and not a gRPC error.

    The margin grows with the deadline, because some clients round theirs up by a few percent when they send it.
    """
    return 0.9 * remaining - min(remaining / 10, 0.5)


def _refuse(data: bytes, error: FunctionError, context: grpc.ServicerContext) -> bytes:
    try:
        tag, answer = unparsed.fatal(data, error)
    except DecodeError:
        # With no desired state to hand back, a gRPC error is the one answer that surely changes nothing.
        log.warning("call failed", outcome="refused", error="the request is not a RunFunctionRequest")
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the request is not a RunFunctionRequest")
    log.warning("call failed", outcome="refused", error=str(error), tag=tag)
    return answer
