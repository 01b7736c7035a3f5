"""What a program gave."""

import json
import time
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Output:
    text: bytes
    """One JSON document a line."""
    printed: str
    assigns_items: bool
    """Whether the program has a variable `items`. Reliable only when the output has none."""
    made: float = field(default_factory=time.monotonic)
    token: object = field(default_factory=object)
    """The same for every call that the cache serves with this output."""

    def documents(self) -> list[Any]:
        """Return them freshly parsed, so that the caller may change them."""
        return parse(self.text)


def parse(text: bytes) -> list[Any]:
    documents = [json.loads(line) for line in text.split(b"\n") if line]
    # For a top-level list that holds more than maps, KCL 0.13 gives one array where 0.12 gives a stream.
    return documents[0] if len(documents) == 1 and isinstance(documents[0], list) else documents
