"""The documents that a program put out, as the engine wrote them."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from function.common.errors import SourceLocation
from function.engine import protocol_pb2 as protocol


@dataclass(frozen=True)
class Output:
    text: bytes
    """One JSON document a line."""
    printed: str
    assigns_items: bool
    """Whether the program has a variable `items`. Reliable only when the output has none."""
    cut_short: bool = False
    """The string that ends it lacks a last newline, which the engine's YAML has."""
    partial: bool = False
    """Variables that stand after `items` may be missing."""
    private: Sequence[protocol.PrivateKeys] | None = field(default=None, compare=False)
    """Set if the text has keys that start with `_` which KCL would leave out: those of them that are no data."""
    corrections: Sequence[tuple[SourceLocation, str]] = field(default=(), compare=False)
    """Where the program was rewritten, and why. If there are none, it ran as it is written."""
    made: float = field(default_factory=time.monotonic)
    token: object = field(default_factory=object)
    """The same for every call that the cache serves with this output."""
    loose_token: object = None
    """If set, the same for outputs that differ only in the metadata of an item that is the XR."""

    def identity(self, target: str) -> object:
        """Return what is equal for outputs that compose alike. The target Default takes only the XR's status."""
        return (target == "Default" and self.loose_token) or self.token

    def documents(self) -> list[Any]:
        """Return them freshly parsed, so that the caller may change them."""
        return parse(self.text)


def parse(text: bytes) -> list[Any]:
    documents = [json.loads(line) for line in text.split(b"\n") if line]
    # For a top-level list that holds more than maps, KCL 0.13 gives one array where 0.12 gives a stream.
    return documents[0] if len(documents) == 1 and isinstance(documents[0], list) else documents
