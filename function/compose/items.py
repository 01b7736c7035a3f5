"""An item of a program, with its key and the annotations that this function reads."""

from collections import defaultdict
from dataclasses import dataclass

from function.call import annotations, spelling
from function.call.annotations import ADOPTION, HANDOVER, KEY, MOVED_FROM, READY
from function.common.errors import FunctionError
from function.common.wording import listed, quoted, type_name
from function.compose.state import State
from function.like import annotations as like_annotations
from function.objects.kubernetes import KEY_ANNOTATION, meta, not_text
from function.objects.values import Object, dig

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
        return annotations.describe(self.body, self.key)


def read_items(state: State, bodies: list[Object], target: str) -> list[Item]:
    """Take this function's annotations off the bodies, and find their keys."""
    items = []
    for body in bodies:
        _tidy_metadata(body)
        item = Item(body, take_annotations(state, body), meta(body, "name"))
        if state.quirks.reads_annotations_as_strings and target != "XR":
            item.annotations |= like_annotations.take(body, KEY, state.quirks)
        if KEY in item.annotations:
            key = item.annotations[KEY]
            item.key = key if isinstance(key, str) else annotations.text(str(item), KEY, "" if key is None else key)
        items.append(item)
    check_spelling(state, items)
    return items


def take_annotations(state: State, body: Object) -> Object:
    """Take this function's annotations off. Under `--like`, function-kcl's own two stay until it would read them."""
    annotations.take(body, (ADOPTION, HANDOVER))  # Programs copy annotations, but these hold for one object only.
    return annotations.take(
        body, _NOT_FUNCTION_KCLS if state.quirks.reads_annotations_as_strings else annotations.DESCRIPTIONS
    )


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


def as_resources(state: State, items: list[Item]) -> list[Item]:
    """Settle the keys of items that are whole resources, and check that they differ."""
    by_key: dict[str, Item] = {}
    for item in items:
        if not state.quirks.reads_annotations_as_strings:
            _keep_live_key(state, item)
        if not item.key:
            state.instructions.object_to(_lacks_key(item))
        # Without `--like`, that is fatal too, but waits for the program to have its answers.
        if item.key in by_key and (item.key or state.quirks.allows_mistakes):
            problem = (
                f"two items have the key {quoted(item.key)}: {by_key[item.key]} and {item}; "
                f"give one of them another metadata.name, or its own key in the annotation {KEY}"
            )
            if not state.quirks.last_duplicate_wins:
                raise FunctionError(problem, key=item.key)
            state.instructions.warn(f"{problem}. The last one wins, as in function-kcl {state.quirks.release}")
        by_key[item.key] = item
    return items


def _lacks_key(item: Item) -> str:
    mend = f"give the annotation {KEY} a value" if KEY in item.annotations else f"give it a metadata.name or {KEY}"
    return (
        f'{item} has the key "", with which Crossplane fails once it exists; {mend}. '
        f"To keep one that exists already, then set its annotation {KEY_ANNOTATION} to that key"
    )


def _keep_live_key(state: State, item: Item) -> None:
    """Keep a resource under its name if function-kcl put it there, since a new key would delete it.

    Go reads annotations as strings, and one number or boolean hides them all, the key included.
    """
    if not_text(item.body, "annotations") or not isinstance(item.annotations.get(READY), str | None):
        name = meta(item.body, "name")
        if name in state.observed and item.key not in state.observed:
            item.key, state.stated_keys[name] = name, item.key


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
