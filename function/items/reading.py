"""Turns what a program put out into its items, as this function reads it or as function-kcl does."""

from typing import Any

from function.call.input import Spec
from function.engine.output import Output
from function.items import hidden_keys
from function.items.unwrapping import unwrap
from function.like import merge_keys, newlines
from function.like.quirks import Quirks
from function.objects.values import Object, dig
from function.sources.locations import is_inline


def items_of(output: Output, spec: Spec, quirks: Quirks) -> tuple[list[Object], list[str]]:
    """Return the items, and the warnings about them."""
    documents = output.documents()
    hidden = hidden_keys.take(documents, output.private)
    if quirks.passes_items_through_yaml and output.cut_short:
        newlines.mend_end(documents)
    if takes_inline_path(spec, quirks) and not output.partial:
        newlines.cut_end(documents)
    items = unwrap(documents, spec.target, assigns_items=output.assigns_items)
    if quirks.passes_items_through_yaml:
        newlines.cut_between(items, documents)
    warnings = [each for item in items for each in hidden_keys.put_back(item, hidden, quirks)]
    if quirks.passes_items_through_yaml and b'"<<"' in output.text:
        items = merge_keys.resolved(items)
    return items, warnings


def documents_of(output: Output, quirks: Quirks) -> list[Any]:
    """Return the output without its private keys, for a program that composes nothing."""
    documents = output.documents()
    hidden_keys.put_back({"documents": documents}, hidden_keys.take(documents, output.private), quirks)
    return documents


def takes_inline_path(spec: Spec, quirks: Quirks) -> bool:
    return quirks.has_inline_path and not spec.config.vendor and is_inline(spec.source)


def needs_all_variables(output: Output, spec: Spec, quirks: Quirks) -> bool:
    """Return whether it matters if any variable follows `items`, which only the plain run can tell."""
    if not output.partial or b'\\n"' not in output.text or not takes_inline_path(spec, quirks):
        return False
    return newlines.ends_in_block(dig(output.documents()[0], "items"))
