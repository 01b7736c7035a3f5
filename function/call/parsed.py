"""Reads a pipeline step's input once, since Crossplane sends the same few again and again."""

import threading
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from cachetools import LRUCache, cached
from google.protobuf.struct_pb2 import Struct

from function.call import manifests
from function.call.input import KCLInput, parse_input
from function.common.errors import FunctionError
from function.common.units import format_size
from function.objects import structs
from function.objects.values import Object
from function.settings import Settings

_MOST_BYTES = 32 * 2**20
# A parsed input takes about this many times its serialized size, and this much more.
_GROWTH = 3
_MODEL_SIZE = 4096


class ParsedInput(NamedTuple):
    """Shared between calls, so never changed."""

    input: KCLInput
    manifests: list[Object]
    token: object
    """The same for every call with this input."""
    size: int


def input_parser(settings: Settings) -> Callable[[Struct], ParsedInput]:
    """Return a parser that remembers its results, and is safe to call from many threads."""
    known = LRUCache[bytes, ParsedInput](_MOST_BYTES, attrgetter("size"))
    remembered = cached(known, lambda given: given.SerializeToString(deterministic=True), threading.Lock())
    return remembered(lambda given: _parse(given, settings))


def _parse(given: Struct, settings: Settings) -> ParsedInput:
    raw = structs.to_dict(given)
    structs.check_depth([raw], settings.max_depth, "the input", slack=4)
    input = parse_input(raw, settings.default_source)
    spec = input.spec
    texts = (spec.source, spec.manifests, *spec.files.values())
    if sum(len(text.encode()) for text in texts) > settings.max_source_size:
        raise FunctionError(
            "spec.source, spec.files and spec.manifests together are larger than "
            f"the limit of {format_size(settings.max_source_size)} (--max-source-size)"
        )
    objects = manifests.parse(spec.manifests, spec.target, is_output=not spec.source) if spec.manifests else []
    structs.check_depth(objects, settings.max_depth, "spec.manifests")
    return ParsedInput(input, objects, object(), given.ByteSize() * _GROWTH + _MODEL_SIZE)
