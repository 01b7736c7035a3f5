"""Puts the keys that start with `_` back into a run's output, from what corrections/hidden_keys.py had it print."""

import json
import re
from typing import Any

from function.engine import protocol_pb2 as protocol
from function.engine.output import parse
from function.objects.values import dig


def reveal(result: protocol.Result, printed: str, build: protocol.Build) -> str:
    """Put the keys that the probe printed into the output, and return what the program itself printed."""
    if not build.probe.marker or build.probe.marker not in printed:
        return printed
    parts = re.split(f"{build.probe.marker}(.*)\n", printed)
    documents = parse(result.output)
    for whole in map(json.loads, parts[1::2]):
        if selected := [dig(whole, *path.split(".")) for path in build.path_selectors]:
            whole = selected if len(selected) > 1 else selected[0]
        _restore(documents, whole if isinstance(whole, list) else [whole])
    result.output = "\n".join(json.dumps(each, ensure_ascii=False) for each in documents).encode()
    result.revealed = True
    return "".join(parts[::2])


def _restore(shown: Any, whole: Any) -> None:
    if isinstance(shown, dict) and isinstance(whole, dict):
        for key, value in whole.items():
            if key in shown:
                _restore(shown[key], value)
            elif key.startswith("_"):
                shown[key] = value
    elif isinstance(shown, list) and isinstance(whole, list) and len(shown) == len(whole):
        for pair in zip(shown, whole, strict=True):
            _restore(*pair)
