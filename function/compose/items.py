"""From the documents that a program outputs to its items, by function-kcl's rules."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from function.call import annotations, spelling
from function.call.annotations import KEY, MOVED_FROM, READY
from function.common.errors import FunctionError
from function.common.wording import listed, quoted, type_name
from function.compose import like
from function.compose.state import State
from function.objects.kubernetes import meta
from function.objects.values import Object, dig, text_at

# function-kcl passes items through kyaml, which takes these for its own.
_KYAML_ANNOTATIONS = (
    "config.kubernetes.io/index",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/seqindent",
)
_NOT_FUNCTION_KCLS = [name for name in annotations.DESCRIPTIONS if name not in (KEY, READY)]


@dataclass
class Item:
    body: Object
    annotations: Object
    """The ones that this function reads, taken off the body."""
    key: str

    def __str__(self) -> str:
        """Name the item as its author would: `Service "web"`."""
        name = meta(self.body, "name") or self.key
        return f"{text_at(self.body, 'kind') or 'item'} {quoted(name) if name else 'without a name'}"


def unwrap(documents: list[Any], target: str, *, assigns_items: bool) -> list[Object]:
    """Return the items. `assigns_items` says whether the program's text assigns the variable `items`."""
    if len(documents) == 1 and _is_list_kind(documents[0]):
        entries = [] if documents[0].get("items") is None else _items_of(documents[0])
        if len(entries) == 1 and dig(entries[0], "items") is not None:
            entries = _items_of(entries[0])
    else:
        entries = [document for document in documents if document is not None]
        if len(entries) > 1:
            entries = [entry for entry in entries if not _is_kcl_run(entry)]
        elif entries and dig(entries[0], "items") is not None:
            entries = _items_of(entries[0])
        elif entries and isinstance(entries[0], dict) and target in ("Default", "Resources"):
            _check_lone_document(entries[0], assigns_items)
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict | None):
            hint = "; join lists with + or *" if isinstance(entry, list) else ""
            raise FunctionError(f"items[{index}] must be a map, not {type_name(entry)}{hint}")
    return [entry for entry in entries if entry]


def read_items(state: State, bodies: list[Object], target: str) -> list[Item]:
    """Take this function's annotations off the bodies, and find their keys."""
    items = []
    for body in bodies:
        _tidy_metadata(body)
        item = Item(body, take_annotations(state, body), meta(body, "name"))
        if state.like and target != "XR":
            item.annotations |= like.take(body, KEY, state.like)
        if KEY in item.annotations:
            key = item.annotations[KEY]
            item.key = "" if key is None else annotations.text(str(item), KEY, key)
        items.append(item)
    check_spelling(state, items)
    return items


def take_annotations(state: State, body: Object) -> Object:
    """Under `--like`, function-kcl's own two stay until the point at which it reads them."""
    return annotations.take(body, _NOT_FUNCTION_KCLS if state.like else annotations.DESCRIPTIONS)


def check_spelling(state: State, items: list[Item]) -> None:
    """Find annotations that were meant for this function, and that it would not follow."""
    carriers = defaultdict(list)
    for item in items:
        for part in ("annotations", "labels"):
            for name in found if isinstance(found := dig(item.body, "metadata", part), dict) else ():
                carriers[part, name].append(item)
    for (part, name), some in carriers.items():
        if part == "labels":
            if name not in _NOT_FUNCTION_KCLS:
                continue
            problem = f"{name} has no effect as a label; make it an annotation"
        elif meant := spelling.meant_by(name):
            problem = f"the annotation {quoted(name)} is unknown and has no effect; did you mean {meant}?"
            if meant == KEY:
                problem += f" That changes the key, so a resource that exists also needs {MOVED_FROM}"
        else:
            if spelling.is_unknown(name):
                state.instructions.warn(f"{listed(map(str, some))}: the annotation {quoted(name)} has no effect")
            continue
        state.instructions.object_to(f"{listed(map(str, some))}: {problem}", key=some[0].key)


def _is_list_kind(document: Any) -> bool:
    return dig(document, "kind") in ("List", "ResourceList") and ("items" in document or "functionConfig" in document)


def _is_kcl_run(document: Any) -> bool:
    return (dig(document, "apiVersion"), dig(document, "kind")) == ("krm.kcl.dev/v1alpha1", "KCLRun")


def _items_of(document: Object) -> list[Any]:
    items = document["items"]
    if not isinstance(items, list):
        raise FunctionError(f"items must be a list, not {type_name(items)}; write items = [...]")
    return items


def _check_lone_document(document: Object, assigns_items: bool) -> None:
    """Refuse output that is the program's variables and not a resource: passing it on would delete everything."""
    if document.get("kind") is not None:
        return
    lists = [name for name, value in document.items() if isinstance(value, list) and any(map(_is_resource, value))]
    if assigns_items:
        problem = "items is undefined or None"
    elif lists:
        problem = f"the program has no items, but has resources in {listed(map(quoted, sorted(lists)))}"
    elif document.get("apiVersion") is None and document.get("metadata") is None:
        problem = "the program has no items, and its output is not a resource"
    else:
        return
    raise FunctionError(f"{problem}: assign the resources to items, or write items = [] for none")


def _is_resource(value: Any) -> bool:
    # A kind alone may be a reference, such as a subject of a RoleBinding.
    return bool(dig(value, "kind") and (dig(value, "apiVersion") or dig(value, "metadata")))


def _tidy_metadata(body: Object) -> None:
    metadata = body.get("metadata")
    for path, value in (("metadata", metadata), ("metadata.annotations", dig(metadata, "annotations"))):
        if value and not isinstance(value, dict):
            raise FunctionError(f"{Item(body, {}, '')}: {path} must be a map, not {type_name(value)}")
    annotations.take(body, _KYAML_ANNOTATIONS)
    if metadata and not metadata.get("annotations"):
        metadata.pop("annotations", None)
    if not metadata:
        body.pop("metadata", None)
