"""Finds the items among the documents that a program outputs, by function-kcl's rules."""

from typing import Any

from function.common.errors import FunctionError
from function.common.wording import listed, quoted, type_name
from function.objects.values import Object, dig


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
