"""Tells the operator, once for each Composition, that function-kcl would answer differently."""

import threading
import zlib
from collections.abc import Hashable

import structlog
from cachetools import LRUCache
from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.common.wording import listed
from function.server.peek import text_at
from function.settings.releases import BUNDLED

log = structlog.get_logger()

# Finding out takes composing twice, so only a step's first calls are looked at, and then a few.
_FIRST_CALLS = 20
_THEN_EVERY = 50
_MOST_REMEMBERED = 4096


class SwapNotices:
    def __init__(self, *, enabled: bool) -> None:
        self._enabled = enabled
        self._lock = threading.Lock()
        self._calls = LRUCache[Hashable, int](_MOST_REMEMBERED)
        self._told = LRUCache[str, bool](_MOST_REMEMBERED)

    def wants(self, req: pb.RunFunctionRequest) -> bool:
        if not self._enabled:
            return False
        composition = _composition(req)
        step = composition, hash(text_at(req.input, "spec", "source"))
        with self._lock:
            count = self._calls[step] = self._calls.get(step, 0) + 1
            return not self._told.get(composition) and (count <= _FIRST_CALLS or count % _THEN_EVERY == 0)

    def tell(self, req: pb.RunFunctionRequest, differences: list[str]) -> None:
        if not differences:
            return
        composition = _composition(req)
        with self._lock:
            if composition in self._told:
                return
            self._told[composition] = True
        log.warning(
            f"function-kcl {BUNDLED} would answer differently; to answer as it does, set --like or FUNCTION_KCL_LIKE",
            composition=composition,
            differences=listed(differences, "; "),
        )


def _composition(req: pb.RunFunctionRequest) -> str:
    """A request that no cluster sent may name none. Then the XR's kind and the program stand for it."""
    xr = req.observed.composite.resource
    return (
        text_at(xr, "spec", "crossplane", "compositionRef", "name")
        or text_at(xr, "spec", "compositionRef", "name")
        or f"{text_at(xr, 'kind')}-{zlib.crc32(text_at(req.input, 'spec', 'source').encode()):08x}"
    )
