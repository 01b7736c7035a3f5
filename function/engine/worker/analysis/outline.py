"""Works out, from a program's syntax tree, what the function may skip for it."""

from pathlib import Path

from function.engine import protocol_pb2 as protocol
from function.engine.options.reads import ANY
from function.engine.worker import kcl
from function.engine.worker.analysis import flow, layout, masking, purity
from function.engine.worker.analysis.bindings import Bindings, bound_names
from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import MAIN, Node
from function.engine.worker.guards import plugin

# The differential test passes on these. The shortcuts lean on details that change even between patch releases.
_KNOWN_ENGINES = ("0.12.3", "0.12.4", "0.12.5", "0.13.0", "0.13.1", "0.13.2")
_WHOLE_MAPS = {(), (ANY,), ("params",), ("resource_list",)}
# The variables that say which part of the output counts.
_STRUCTURE = {"items", "kind", "functionConfig"}


def inspect(build: protocol.Build) -> protocol.Outline:
    if obstacle := ruled_out(version := kcl.version(), build):
        return protocol.Outline(obstacle=obstacle, watch=build.entries)
    parsed = kcl.parse(build)
    packages, watch = parsed.packages, parsed.watch(build)
    if obstacle := _obstacle(parsed, build):
        return protocol.Outline(obstacle=obstacle, watch=watch)

    references = {package: syntax.references(modules) for package, modules in packages.items()}
    outline = protocol.Outline(
        watch=watch,
        size=sum(Path(file).stat().st_size for file in parsed.files),
        impurity=purity.impurity(packages, references),
        layout=layout.decide(packages, references, build),
    )
    output, outline.reads_need_items = _output_variables(packages[MAIN], build)
    reached = _reached_by_options(packages, references)
    outline.items_last = layout.ends_in_items(packages[MAIN], build)
    elsewhere = {
        name for package in packages.keys() - reached.keys() for each in references[package] for name in each[:2]
    }
    found = flow.reads(reached, Bindings(packages), output, elsewhere)
    for path in found.touched | (whole := found.copied | found.escaped):
        outline.reads.add(keys=path, whole=path in whole)
    named = set().union(*references.values())
    outline.only_copies_bookkeeping = not outline.impurity and masking.only_copies(found, packages, named)
    # After 0.12.3 a stream loses its final newline, which the engine's own YAML functions keep.
    if version != "0.12.3" and outline.layout.exit == protocol.Layout.STREAM:
        outline.layout.exit = protocol.Layout.NONE
    if not version.startswith("0.12."):
        _mind_0_13(outline, packages)
    return outline


def ruled_out(version: str, build: protocol.Build) -> str:
    if version not in _KNOWN_ENGINES:
        return f"the shortcuts have not been tested on KCL {version}"
    if build.overrides:
        return "config.overrides rewrites the program"
    if build.debug and build.strict_range_check:
        return "with config.debug, config.strictRangeCheck also checks what is not read"
    return ""


def _mind_0_13(outline: protocol.Outline, packages: dict[str, list[Node]]) -> None:
    # A key that is filled in after the fork would override, and not merge, in `x | option("params")`.
    if any(read.whole and tuple(read.keys) in _WHOLE_MAPS for read in outline.reads):
        outline.unparkable = "on this engine, a program that uses all of `params` as one value cannot be parked"
    # It drops an import whose name seems to mean something else, and loading that package first would undo this.
    if any(syntax.imports(modules).keys() & bound_names(modules) for modules in packages.values()):
        del outline.layout.preloads[:]


def _obstacle(parsed: kcl.Parsed, build: protocol.Build) -> str:
    ours = {plugin.PACKAGE} if build.guarding == protocol.GUARDED else set()
    for package, modules in parsed.packages.items():
        if any(path.startswith("kcl_plugin.") for paths in syntax.imports(modules).values() for path in paths - ours):
            return "the program imports a plugin"
        if package != MAIN:
            place = parsed.route(package, build)[-1].resolve()
            files = [Path(module["filename"]) for module in modules]
            if not all(file.parent == place or file.resolve() == Path(f"{place}.k").resolve() for file in files):
                return f"the package {package} is not where its name says"
    return "" if parsed.packages else "the program does not parse"


def _output_variables(main: list[Node], build: protocol.Build) -> tuple[set[str], bool]:
    """Return the variables whose values can reach the output, and whether that takes `items` to be a list."""
    shown = layout.shown_variables(main, build)
    if layout.ends_in_stream(main):
        return set(), False
    if "items" in shown and not build.path_selectors and not layout.bare_expressions(main):
        return shown & _STRUCTURE, True
    return shown, False


def _reached_by_options(
    packages: dict[str, list[Node]], references: dict[str, set[tuple[str, ...]]]
) -> dict[str, list[Node]]:
    """Leave out the packages that no option's value can enter unescaped, which is the bulk of a typed program."""
    reached = {
        package
        for package, modules in packages.items()
        if package == MAIN
        or any(reference[0] == "option" for reference in references[package])
        or _defines_lambda(modules)
    }
    imports = {package: set().union(*syntax.imports(modules).values()) for package, modules in packages.items()}
    while importers := {package for package in packages.keys() - reached if imports[package] & reached}:
        reached |= importers
    return {package: modules for package, modules in packages.items() if package in reached}


def _defines_lambda(modules: list[Node]) -> bool:
    return any(each["type"] == "Assign" and each["value"]["type"] == "Lambda" for each in syntax.top_level(modules))
