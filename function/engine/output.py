"""What a program gave."""

import json
import re
import time
from dataclasses import dataclass, field
from typing import Any

KEEP_KEYS = "krm.kcl.dev/keep-keys"
# In JSON: the start of a string, or a key in a string of YAML. It begins with a fixed letter, which is fast to find.
_UNDERSCORED = re.compile(r"""_(?:(?<="_)[\w.*-]+|(?:(?<=[ '{]_)|(?<=\\n_))[\w.-]+(?='?:))""")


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
    whole: bytes | None = None
    """The text with the keys that start with `_`, if there may be any. Empty if that run failed."""
    spelled: frozenset[str] = frozenset()
    """What looks like such a key in the program's strings, or in what it reads."""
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


def underscored(as_json: str) -> set[str]:
    return set(_UNDERSCORED.findall(as_json))


def parse(text: bytes) -> list[Any]:
    documents = [json.loads(line) for line in text.split(b"\n") if line]
    # For a top-level list that holds more than maps, KCL 0.13 gives one array where 0.12 gives a stream.
    return documents[0] if len(documents) == 1 and isinstance(documents[0], list) else documents
