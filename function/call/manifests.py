"""`spec.manifests`: plain YAML or JSON as items, each with a key that does not depend on its position."""

import re
from typing import Any

from function.call.annotations import KEY, SELECT
from function.call.input import INSTRUCTION_API
from function.common import yamlio
from function.common.errors import FunctionError
from function.common.wording import listed, quoted, type_name
from function.objects.kubernetes import opened
from function.objects.values import Object, dig, text_at

_NAME = "spec.manifests"
# Finding another syntax error, or the line of a List's entry, reads the whole text again. Only a failure pays for it.
_MOST_REREADS = 10
_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)


def parse(text: str, target: str = "Default", *, is_output: bool = False) -> list[Object]:
    """Return the objects, or raise one error that lists every fault."""
    text, documents, faults = _read(text)
    # What a failed template leaves, and it would delete everything.
    if is_output and not faults and not any(document.value for document in documents):
        raise FunctionError(
            f"{_NAME} holds no document, and there is no source; write {{kind: List, items: []}} for none"
        )
    objects = []
    first_with: dict[str, int] = {}
    for document in documents:
        for place, value in opened(document.value):
            if value in (None, {}):
                continue
            try:
                key = _give_key(value, target)
                if key in first_with and target in ("Default", "Resources"):
                    raise ValueError(
                        f"document {first_with[key]} has the key {quoted(key)} too; give one the annotation {KEY}"
                    )
            except ValueError as error:
                exact = place and len(faults) < _MOST_REREADS
                line = yamlio.locate(text, document.number, place)[0] if exact else document.line
                faults.append((line, f"document {document.number}, line {line}: {error}"))
                continue
            if key is not None:
                first_with[key] = document.number
            objects.append(value)
    if faults:
        raise FunctionError(f"{_NAME}: {listed((fault for _, fault in sorted(faults)), '; ')}")
    return objects


def _read(text: str) -> tuple[str, list[yamlio.Document], list[tuple[int, str]]]:
    """Parse the stream. The reader stops at a syntax error, so blank that document out and try the rest."""
    faults: list[tuple[int, str]] = []
    while len(faults) < _MOST_REREADS:
        try:
            return text, yamlio.parse(text, _NAME), faults
        except yamlio.YamlError as error:
            if faults and error.line <= faults[-1][0]:
                break
            faults.append((error.line, error.fault))
            text = _without_document_at(text, error.line)
    return text, [], faults


def _without_document_at(text: str, line: int) -> str:
    """Replace one document by null, keeping the numbers of the documents and lines after it."""
    chunks = _DOCUMENT_START.split(text)
    for index, chunk in enumerate(chunks):
        line -= chunk.count("\n")
        if line <= 0 or index == len(chunks) - 1:
            chunks[index] = ("--- ~" if index else "~") + "\n" * chunk.count("\n")
            break
    return "".join(chunks)


def _give_key(value: Any, target: str) -> str | None:
    """Return the object's key, which is added if need be, or None if it needs none."""
    if not isinstance(value, dict):
        raise ValueError(f"must be a map, not {type_name(value)}")
    if value.get("kind") == "List":
        raise ValueError(f"items must be a list, not {type_name(value['items'])}")
    annotations = dig(value, "metadata", "annotations") or {}
    if not isinstance(annotations, dict):
        raise ValueError(f"metadata.annotations must be a map, not {type_name(annotations)}")
    if target == "XR" or value.get("apiVersion") == INSTRUCTION_API or SELECT in annotations:
        return None
    if annotations.get(KEY) is None:
        value["metadata"]["annotations"] = annotations | {KEY: _default_key(value)}
    key = value["metadata"]["annotations"][KEY]
    if not isinstance(key, str):
        raise ValueError(f"the annotation {KEY} must be a string, not {type_name(key)}")
    return key


def _default_key(resource: Object) -> str:
    paths = (("apiVersion",), ("kind",), ("metadata", "name"))
    if missing := [".".join(path) for path in paths if not text_at(resource, *path)]:
        raise ValueError(f"needs {' and '.join(missing)} as text, or the annotation {KEY}")
    parts = (resource["kind"], resource["metadata"].get("namespace"), resource["metadata"]["name"])
    return "-".join(str(part) for part in parts if part).lower()
