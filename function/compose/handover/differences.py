"""How an external resource, as its provider reports it, differs from what a managed resource would make of it."""

from collections.abc import Iterator
from typing import Any

from function.common.wording import quoted
from function.compose.lifecycle.immutable import is_part
from function.objects.fieldpath import FieldPath, format_path
from function.objects.redaction import masked
from function.objects.values import Object, dig, merged

# These say where a value comes from. A provider writes what it resolved into the field beside them.
_REFERENCES = ("Ref", "Refs", "Selector")
# An update removes the entries of these maps that are not desired. Any other field that is not desired stays.
_WHOLE_MAPS = ("tags", "labels")


def differences(desired: Object, live: Object) -> list[str]:
    """Describe each field that taking over would change, or that cannot be compared. Secrets are masked."""
    # The live spec adds the CRD's defaults and the resolved references.
    wanted = merged(dig(live, "spec", "forProvider"), dig(desired, "spec", "forProvider"))
    reported = dig(live, "status", "atProvider")
    found: list[str] = []
    for name, value in sorted(masked(wanted).items()):
        is_where_it_was_found = name == "region" and dig(reported, name) is None
        if not is_where_it_was_found and not _is_reference(name, value):
            found += _compare((name,), value, dig(masked({name: dig(reported, name)}), name))
    return found


def _compare(path: FieldPath, wanted: Any, reported: Any) -> Iterator[str]:
    is_manifest = path[0] == "manifest"  # An Object's, in which a selector is content and labels are merged.
    if isinstance(wanted, dict) and isinstance(reported, dict | None):
        for name, value in sorted(wanted.items()):
            if is_manifest or not _is_reference(name, value):
                yield from _compare((*path, name), value, dig(reported, name))
        for name in sorted(reported or ()) if path[-1] in _WHOLE_MAPS and not is_manifest else ():
            if name not in wanted and not name.startswith(("crossplane-", "aws:", "goog-")):
                yield f"{format_path((*path, name))} is {quoted(dig(reported, name))} and would be removed"
    elif isinstance(wanted, list) and isinstance(reported, list) and len(wanted) == len(reported):
        are_texts = all(isinstance(each, str) for each in (*wanted, *reported))
        if is_manifest or not are_texts or sorted(wanted) != sorted(reported):  # A provider returns sets in any order.
            for index, pair in enumerate(zip(wanted, reported, strict=True)):
                yield from _compare((*path, index), *pair)
    elif not is_part(wanted, reported):
        now = "is not reported" if reported is None else f"is {quoted(reported)}"
        yield f"{format_path(path)} {now} and would become {quoted(wanted)}"


def _is_reference(name: str, value: Any) -> bool:
    # A secret's value is never reported, so setting one is a change that cannot be ruled out.
    return name.endswith(_REFERENCES) and not name.endswith("SecretRef") and isinstance(value, dict | list)
