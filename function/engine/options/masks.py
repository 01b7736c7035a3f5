"""Hides the XR's bookkeeping from a program that only copies it, so that a change there is no miss in the cache.

The program is given fixed stand-ins, and the real values are put back in its output.
"""

import re
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from cachetools import cached

from function.call.annotations import COMPOSED
from function.engine.options.arguments import OptionSource
from function.engine.options.reads import Reads
from function.engine.output import Output
from function.objects.kubernetes import type_of
from function.objects.values import dig

# Only a value that KCL, JSON and YAML all leave as it is.
_PLAIN = re.compile(r"[1-9][0-9]{0,17}|[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z")
_STAND_IN = f"masked-{secrets.token_hex(16)}-"  # No request can hold it.
_IN_OUTPUT = re.compile(rb"%b[0-9]+" % _STAND_IN.encode())


class Masks:
    """Puts stand-ins into the options of one call, and the real values back into its output."""

    def __init__(self, source: OptionSource) -> None:
        self._source = source
        self._xr_type = ("", "")
        self._hidden: dict[bytes, bytes] = {}

    def options(self, reads: Reads) -> Mapping[str, Any]:
        options = self._source(reads)
        if not isinstance(metadata := dig(options, "params", "oxr", "metadata"), dict):
            return options
        metadata = self._masked(metadata, "resourceVersion", 0)
        if isinstance(managers := metadata.get("managedFields"), list):
            metadata["managedFields"] = [self._masked(each, "time", at) for at, each in enumerate(managers, 1)]
        params = options["params"]
        self._xr_type = type_of(params["oxr"])
        return {**options, "params": params | {"oxr": params["oxr"] | {"metadata": metadata}}}

    def restore(self, output: Output) -> Output:
        if (text := _IN_OUTPUT.sub(lambda stand_in: self._hidden[stand_in[0]], output.text)) == output.text:
            return output
        is_in_xr = all(self._xr_type) and _carriers(output) <= {self._xr_type}
        token = output.token, *self._hidden.items()
        return replace(output, text=text, token=token, loose_token=output.token if is_in_xr else None)

    def _masked(self, holder: Any, key: str, number: int) -> Any:
        if not isinstance(holder, dict):
            return holder
        if not isinstance(value := holder.get(key), str) or not _PLAIN.fullmatch(value):
            return dict(holder)
        self._hidden[f"{_STAND_IN}{number}".encode()] = value.encode()
        return holder | {key: f"{_STAND_IN}{number}"}


@cached(WeakKeyDictionary(), key=lambda output: output)
def _carriers(output: Output) -> set[tuple[str, str] | None]:
    """Return the types of the items with stand-ins in their metadata alone, and None if there may be any elsewhere."""
    items = documents = output.documents()
    if len(documents) == 1:
        items = dig(documents[0], "items")
    if not isinstance(items, list):
        return {None}
    return {
        None
        if not isinstance(item, dict)
        or _STAND_IN in repr(item | {"metadata": None})
        or dig(item, "metadata", "annotations", COMPOSED) is not None
        else type_of(item)
        for item in items
        if _STAND_IN in repr(item)
    }
