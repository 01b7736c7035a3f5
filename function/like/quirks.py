"""The releases of function-kcl that `--like` can answer as, and each thing that they do differently.

Code elsewhere asks for a quirk by name, and never for a release. docs/ lists the same quirks for users.
"""

from dataclasses import dataclass, fields
from functools import cache

from function.common.errors import FunctionError
from function.common.wording import quoted

# The KCL inside each, from kcl-lang.io/lib in its go.mod.
ENGINES = {
    "0.11.0": "0.11.0",
    "0.11.1": "0.11.0",
    "0.11.2": "0.11.1",
    "0.11.3": "0.11.1",
    "0.11.4": "0.11.1",
    "0.11.5": "0.11.2",
    "0.11.6": "0.11.2",
    "0.12.0": "0.12.3",
    "0.12.1": "0.12.3",
    "0.12.2": "0.12.3",
    "0.12.3": "0.12.5",
}
BUNDLED = "0.12.2"
"""The latest release that has the default engine, and so needs no other installed."""


@dataclass(frozen=True)
class Quirks:
    """How one release of function-kcl differs from this function. The default is this function's own behaviour."""

    release: str = ""
    engine: str = ""
    """The version of KCL inside it."""

    # Running the program
    keeps_engine_faults: bool = False
    shows_environment: bool = False
    """A program sees every variable that does not look like a credential."""
    skips_malformed_arguments: bool = False
    lacks_required_resources: bool = False
    """`params` has no `requiredResources`, unless the request has some."""
    has_inline_path: bool = False
    """An inline program gets no `config.arguments`, and its output loses its last newline."""

    # Reading its output
    passes_items_through_yaml: bool = False
    """A string that ends an item can lose its last newline, and the key `<<` merges."""
    drops_underscore_keys: bool = False
    reads_annotations_as_strings: bool = False
    """One that is a number or a boolean hides the key and the readiness, which then stay on the resource."""
    null_hides_annotations: bool = False

    # Composing
    allows_mistakes: bool = False
    """What loses something, or gives a wrong result, is a Warning and not fatal."""
    last_duplicate_wins: bool = False
    splits_patch_keys: bool = False
    """A patch is set leaf by leaf, at paths that are joined and parsed again."""
    keeps_null_metadata: bool = False
    """A label or an annotation that is null stays null."""
    reads_ready_last: bool = False
    """`ready` is read off the finished resources, and not off the items."""
    reads_ready_only_under_default: bool = False
    drops_xr_readiness: bool = False
    invents_an_xr: bool = False
    """A request with no XR gets a desired one with an empty type."""

    # Instructions
    sets_instructions_on_xr: bool = False
    """Under the target XR, an instruction is a patch like any other item."""
    last_instruction_wins: bool = False
    """A second Conditions, Events or Context replaces the first."""
    mangles_connection_details: bool = False
    """Bad base64 is cut short, and one detail that is no text drops them all."""
    needs_exact_condition_status: bool = False
    """It takes "true" for Unknown."""
    ignores_match_namespace: bool = False


NO_QUIRKS = Quirks()

# Every release has each quirk, but for these: the first release that has it, and the first that no longer does.
_RANGES = {
    "last_duplicate_wins": ("", "0.11.3"),
    "null_hides_annotations": ("", "0.11.5"),
    "reads_ready_only_under_default": ("", "0.11.6"),
    "ignores_match_namespace": ("", "0.11.6"),
    "lacks_required_resources": ("", "0.12.2"),
    "has_inline_path": ("0.12.2", ""),
}


@cache
def quirks_of(name: str) -> Quirks:
    """Look up a release, as `0.12.2` or `v0.12.2`. The empty name is this function itself."""
    if not name:
        return NO_QUIRKS
    if (release := name.removeprefix("v")) not in ENGINES:
        raise FunctionError(
            f"cannot answer like function-kcl {quoted(name)}, since its engine and behaviour are not known here. "
            f"Known: {', '.join(ENGINES)}"
        )
    order = list(ENGINES)
    has = {field.name: True for field in fields(Quirks) if field.type is bool}
    for quirk, (first, end) in _RANGES.items():
        has[quirk] = release in order[order.index(first) if first else None : order.index(end) if end else None]
    return Quirks(release, ENGINES[release], **has)
