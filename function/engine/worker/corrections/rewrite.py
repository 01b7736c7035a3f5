"""Applies every correction to one program, and returns the files that the engine is to run in its place."""

from collections.abc import Iterator
from dataclasses import replace

from function.engine import protocol_pb2 as protocol
from function.engine.pruning.blocks import UncertainError
from function.engine.pruning.packages import MANIFEST
from function.engine.worker import kcl
from function.engine.worker.corrections import (
    arguments,
    assignments,
    attributes,
    builtins,
    copies,
    hidden_keys,
    shadowing,
)
from function.engine.worker.corrections.order import Order
from function.engine.worker.frontend import loading
from function.engine.worker.frontend.modules import Module, RefusedError, TextEdit, generated
from function.engine.worker.frontend.names import Names, Use
from function.engine.worker.frontend.printing import printed
from function.engine.worker.frontend.schemas import Schemas
from function.engine.worker.guards.rewrite import guard

_REPLAYED = "KCL may run this statement early, or again"
_SHADOWED = "KCL may take another variable for {} here"
_SHARED = "KCL gives one value two names here, and a change to either changes both"
_UNCONVERTED = "KCL does not convert an argument that is passed to this by keyword"

_NOT_UNDERSTOOD = (
    UncertainError,
    OSError,
    ValueError,
    RecursionError,
    LookupError,
    TypeError,
    AttributeError,
    StopIteration,
)

_Fault = tuple[Module, int, str]


def rewrite(job: protocol.Job) -> protocol.Rewritten:
    watch: set[str] = set()
    guarding = protocol.UNGUARDED
    try:
        loaded = loading.load(job)
        watch = loaded.watch
        guarding = guard(loaded, job.build)
        result = protocol.Rewritten(
            watch=watch, unchecked="" if loaded.packages else "it does not load", guarding=guarding
        )
        _rewrite(loaded, job, result)
        return result
    except kcl.ParseError:
        unchecked = "it does not parse"
    except RefusedError as error:
        refusal = protocol.Fault(file=error.file, line=error.line, text=str(error))
        return protocol.Rewritten(watch=watch, refusal=refusal)
    except _NOT_UNDERSTOOD as error:
        watch, unchecked = set(), f"{type(error).__name__}: {error}"
    # The program's own text stays, so the guards are not in it.
    guarding = protocol.UNGUARDED if guarding == protocol.GUARDED else guarding
    return protocol.Rewritten(watch=watch, unchecked=unchecked, guarding=guarding)


def _rewrite(loaded: loading.Loaded, job: protocol.Job, result: protocol.Rewritten) -> None:
    active = [package for package in loaded.packages if not package.is_passive]
    schemas = Schemas(active)
    program = [Names(package, schemas) for package in active]
    result.private.extend(hidden_keys.private_keys(program, schemas))
    if job.correct:
        # A message shows only the first few, and most of the values that are copied were never at risk.
        faults = sorted(dict.fromkeys(_correct(program, schemas, loaded, job.build)), key=lambda it: it[2] == _SHARED)
        result.faults.extend(protocol.Fault(file=module.path, line=line, text=text) for module, line, text in faults)
    elif result.guarding == protocol.GUARDED:
        for package in active:
            pins = builtins.pin_locations(package, job.build, loaded.root)
            package.modules[0].edits[:0] = [TextEdit(0, 0, pin) for pin in pins]
    modules = [module for package in loaded.packages for module in package.modules]
    changed = {module: _changed(module, result) for module in modules if module.edits or module.rewritten}
    main = [module for package in loaded.packages if package.is_main for module in package.modules]
    copied = {module.copy.partition("/")[0] for module in changed}
    result.files.update({f"{name}/{MANIFEST}": b"" for name in copied})
    for module in modules:
        if module.copy.partition("/")[0] in copied:
            result.files[module.copy] = changed.get(module, module).text.encode()
            result.originals[module.copy] = module.path
    result.entries.extend(module.copy for module in main if module.copy in result.files)
    if probe := hidden_keys.probe([changed.get(module, module) for module in main], job.build):
        result.probe.CopyFrom(probe)


def _correct(program: list[Names], schemas: Schemas, loaded: loading.Loaded, build: protocol.Build) -> Iterator[_Fault]:
    """Edit the modules, and yield each place at which the engine could have gone wrong."""
    callers = shadowing.attributes_of_callers(program, schemas)
    yield from map(_shadowed, shadowing.rename_locals(program, callers))
    if kcl.is_before("0.12.4"):
        builtins.refuse_before_0_12_4(program, schemas)
        yield from ((*place, _UNCONVERTED) for place in arguments.correct(program, schemas))
        yield from ((*place, _SHARED) for names in program for place in copies.correct(names))
    attributes.refuse_repeated_inserts(program, schemas)
    skips_mixins = not kcl.is_before("0.12.5")
    yield from ((*place, _REPLAYED) for place in attributes.correct(program, schemas, skips_mixins=skips_mixins))
    plans = []
    for names in program:
        order, prelude = Order(names), shadowing.alias_imports(names)
        early = set(order.early_reads)
        exposed = [use for use in shadowing.exposed_globals(names, callers) if use not in early]
        for use in exposed:
            use.rename(generated(use.name))
        if replayed := assignments.may_replay(names, order):
            yield replayed.module, replayed.node["line"], _REPLAYED
        yield from map(_shadowed, exposed)
        yield from ((text.module, text.line, _SHADOWED.format("an imported one")) for text in prelude)
        plans.append((names, order, {use.name for use in exposed}, prelude, replayed))
    is_copied = any(plan[-1] or any(module.edits for module in plan[0].package.modules) for plan in plans)
    for names, order, aliases, prelude, replayed in plans if is_copied else ():
        prelude += builtins.pin_locations(names.package, build, loaded.root)
        if replayed or aliases or prelude:
            assignments.refuse_moved_instances(names, order)
            assignments.refuse_overrides(names, order, build)
            assignments.rearrange(names, order, aliases, prelude)


def _shadowed(use: Use) -> _Fault:
    return use.module, use.line, _SHADOWED.format(f"`{use.name}`")


def _changed(module: Module, result: protocol.Rewritten) -> Module:
    """Return the module as it is rewritten, and note where its lines came from."""
    text, origins = printed(module)
    result.origins[module.copy].files.extend(each.path for each, _ in origins)
    result.origins[module.copy].lines.extend(line for _, line in origins)
    changed = replace(module, text=text, edits=[], rewritten=None)
    try:
        _ = changed.tree
    except kcl.ParseError as error:
        raise RefusedError(
            *origins[min(error.line, len(origins)) - 1],
            "KCL may get this statement wrong, and the function could not rewrite it. Put it on lines of its own",
        ) from None
    return changed
