"""From a program's output to its items and the warnings about them, read as function-kcl does or as we do."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from function.call.input import Spec
from function.call.parsed import ParsedInput
from function.call.program import Program
from function.common.errors import FunctionError
from function.compose.items import unwrap
from function.engine.output import Output
from function.objects.values import Object, dig
from function.parity import newlines, underscores
from function.settings.releases import Release
from function.sources.locations import is_inline


def read(output: Output | None, parsed: ParsedInput, like: Release | None) -> tuple[list[Object], list[str]]:
    """With no program, the manifests are the items."""
    if not output:
        return deepcopy(parsed.manifests), []
    spec, documents = parsed.input.spec, output.documents()
    hidden = underscores.take(documents, output.private)
    if like and output.cut_short:
        newlines.mend_end(documents)
    if takes_short_cut(spec, like) and not output.partial:
        newlines.cut_end(documents)
    items = unwrap(documents, spec.target, assigns_items=output.assigns_items)
    if like:
        newlines.cut_between(items, documents)
    warnings = [warning for item in items for warning in underscores.put_back(item, hidden, data=not like)]
    return _with_merges(items) if like and b'"<<"' in output.text else items, warnings


def documents_of(output: Output, like: Release | None) -> list[Any]:
    """Return the output without its private keys, for a program that composes nothing."""
    documents = output.documents()
    hidden = underscores.take(documents, output.private)
    underscores.put_back({"documents": documents}, hidden, data=not like)
    return documents


def takes_short_cut(spec: Spec, like: Release | None) -> bool:
    """From 0.12.2 on, function-kcl runs inline text by a way of its own, which loses more."""
    return bool(like and not like.before("0.12.2") and not spec.config.vendor and is_inline(spec.source))


def as_run(program: Program, spec: Spec, like: Release | None, corrected: bool | None) -> Program:
    """function-kcl skips an argument that is not name=value, and its short cut passes no `config.arguments`."""
    if (skipped := program.options.skipped_arguments) and not like:
        raise FunctionError(f"{skipped[0]} must be name=value, or the program does not get it")
    if like or corrected is False:
        program = replace(program, like=bool(like), corrected=bool(corrected))
    if not spec.config.arguments or not takes_short_cut(spec, like):
        return program
    given = {tuple(argument.split("=", 1)) for argument in spec.config.arguments}
    rest = tuple(pair for pair in program.options.arguments if pair not in given)
    return replace(program, options=replace(program.options, arguments=rest))


def needs_all_variables(output: Output, spec: Spec, like: Release | None) -> bool:
    """Return whether it matters if any variable follows `items`, which only the plain run can tell."""
    if not output.partial or b'\\n"' not in output.text or not takes_short_cut(spec, like):
        return False
    return newlines.ends_in_block(dig(output.documents()[0], "items"))


def _with_merges(value: Any) -> Any:
    """KCL writes the key `<<` without quotes, so function-kcl takes it for YAML's merge key."""
    if not isinstance(value, dict):
        return list(map(_with_merges, value)) if isinstance(value, list) else value
    result: Object = {}
    for key, inner in zip(value, map(_with_merges, value.values()), strict=True):
        parts = inner if isinstance(inner, list) else [inner]
        for part in reversed(parts) if key == "<<" and all(isinstance(p, dict) for p in parts) else [{key: inner}]:
            result |= part
    return result
