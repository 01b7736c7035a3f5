"""Reads a pipeline step's input once, since Crossplane sends the same few again and again."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from google.protobuf.struct_pb2 import Struct

from function import manifests, structs
from function.errors import FunctionError
from function.input import KCLInput, parse_input
from function.settings import Settings
from function.structs import Object
from function.units import format_size

_MOST_BYTES = 8 * 2**20  # Of serialized inputs. Parsed, they take a few times that.
_OVERHEAD = 2048


class Step(NamedTuple):
    """Shared between calls, so never changed."""

    input: KCLInput
    manifests: list[Object]


class Steps:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._known: OrderedDict[bytes, Step] = OrderedDict()
        self._size = 0

    def read(self, raw: Struct) -> Step:
        key = raw.SerializeToString(deterministic=True)
        with self._lock:
            if step := self._known.get(key):
                self._known.move_to_end(key)
                return step
        step = self._parse(structs.to_dict(raw))
        with self._lock:
            self._size += 0 if key in self._known else len(key) + _OVERHEAD
            self._known[key] = step
            while self._size > _MOST_BYTES:
                self._size -= len(self._known.popitem(last=False)[0]) + _OVERHEAD
        return step

    def _parse(self, raw: Object) -> Step:
        settings = self._settings
        structs.check_depth([raw], settings.max_depth, "the input", slack=4)
        input = parse_input(raw, settings.default_source)
        spec = input.spec
        if (
            sum(len(text.encode()) for text in (spec.source, spec.manifests, *spec.files.values()))
            > settings.max_source_size
        ):
            raise FunctionError(
                "spec.source, spec.files and spec.manifests together are larger than "
                f"the limit of {format_size(settings.max_source_size)} (--max-source-size)"
            )
        objects = manifests.parse(spec.manifests, spec.target) if spec.manifests else []
        structs.check_depth(objects, settings.max_depth, "spec.manifests")
        return Step(input, objects)
