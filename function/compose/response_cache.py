"""Serves the same response for a cached output, if nothing else that the response rested on has changed."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress

from cachetools import LRUCache
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.compose import request
from function.compose.response import StepResult

_OVERHEAD = 600  # Bytes for an entry's key and objects, so that tiny values are bounded too.


class ResponseCache:
    def __init__(self, most_bytes: int) -> None:
        self._lock = threading.Lock()
        self._known = LRUCache[Hashable, bytes](most_bytes, lambda data: len(data) + _OVERHEAD)

    @property
    def size(self) -> float:
        return self._known.currsize

    def answer(self, req: pb.RunFunctionRequest, identity: Hashable, compose: Callable[[], StepResult]) -> StepResult:
        """Return the known response, or compose one. `identity` stands for all but the request that it is made from."""
        key = identity, request.digest(req)
        with self._lock:
            known = self._known.get(key)
        if known:
            rsp = pb.RunFunctionResponse.FromString(known)
            rsp.meta.tag = req.meta.tag
            return StepResult(rsp)
        composed = compose()
        if composed.is_repeatable:
            with self._lock, suppress(ValueError):  # It is larger than the cache.
                self._known[key] = composed.response.SerializeToString()
        return composed
