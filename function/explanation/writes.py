"""Who wrote a field, in order: programs' items, patches, annotations, other functions, Crossplane, the API server."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from function.call.annotations import CHECKSUM, KEEP, KNOWN_AS, MOVED_FROM, REPLACE_CHECKSUMS, REPLACE_ON, RESTART_ON
from function.common.errors import SourceLocation
from function.crossplane.composed import COMPOSITE_LABEL
from function.engine.causes import Read
from function.engine.tracing import Origin
from function.explanation.steps import Subject, TracedItem, TracedStep, found_at
from function.objects.diff import ABSENT
from function.objects.fieldpath import EVERY, FieldPath, parse_paths
from function.objects.kubernetes import meta
from function.objects.values import same
from function.simulator.trace import Reconcile

CANNOT_TELL = "cannot tell the line or the inputs: retracing the program did not give the answer that KCL gave"
_NAME, _NAMESPACE = ("metadata", "name"), ("metadata", "namespace")
_MADE_BY = {CHECKSUM: RESTART_ON, REPLACE_CHECKSUMS: REPLACE_ON, KNOWN_AS: MOVED_FROM}


class RawWrite(NamedTuple):
    """One setting of a field, before its secrets are masked and its lines are looked up."""

    step: TracedStep | None
    by: str
    value: Any
    origin: Origin | None = None
    in_input: FieldPath | None = None
    """Where in the step's input it is written, if no program wrote it."""
    doubt: str = ""


def writes(reconcile: Reconcile, steps: Sequence[TracedStep], subject: Subject, path: FieldPath) -> list[RawWrite]:
    found = [write for step in steps for write in _of_step(step, subject, path)]
    if any(each.value is not ABSENT and each.step for each in found):  # Then it matters little what else left it out.
        found = [it for index, it in enumerate(found) if it.value is not ABSENT or _is_removal(found, index)]
    if isinstance(subject, str) and reconcile.rendered and subject in reconcile.rendered.asked:
        found += _after_pipeline(reconcile, subject, path)
    return found


def _is_removal(found: Sequence[RawWrite], index: int) -> bool:
    return bool(index) and found[index - 1].value is not ABSENT


def _of_step(step: TracedStep, subject: Subject, path: FieldPath) -> Iterator[RawWrite]:
    value, final = found_at(step.before(subject), path), found_at(step.after(subject), path)
    where, base = step.base(subject)
    if where and found_at(base, path) is not ABSENT:
        yield RawWrite(step, "the base", value := found_at(base, path), in_input=(*where, *path))
    is_patch, items = step.target.startswith("Patch") or step.target == "XR", step.items_for(subject)
    for item in items if _can_write(step, subject, path) else ():
        own = found_at(item.body, path)
        if own is ABSENT and (final is not ABSENT or (is_patch and value is not ABSENT)):
            continue
        if is_patch and value is not ABSENT and step.spec.get("overwrite") is False:
            continue
        origin = step.origin(item, path)
        is_idle = (
            origin and _equal(own, value) and (_is_copy(origin, subject, path) if origin.place else not origin.causes)
        )
        if not is_idle:
            yield RawWrite(step, "a patch" * is_patch, own, origin, doubt="" if origin else CANNOT_TELL)
        value = own
    if kept := _kept(step, subject, path):
        read = Read(("params", "ocds", str(subject), "Resource", *path), "value")
        yield _by_annotation(step, kept, KEEP, final, read)
    elif not _equal(value, final):
        name = _MADE_BY.get(str(path[-1]), REPLACE_ON if path == _NAME else "") if path else ""
        if cause := step.annotated(subject, name):
            yield _by_annotation(step, cause, name, final)
        elif not isinstance(final, dict) or not items:
            by = "function-kcl itself" if step.has_program else "its input" if step.call.outcome else "its function"
            yield RawWrite(step, by, final, in_input=None if step.has_program else ())


def _can_write(step: TracedStep, subject: Subject, path: FieldPath) -> bool:
    if subject is None and step.target == "Default":
        return path[:1] == ("status",)
    if isinstance(subject, str) and step.target.startswith("Patch"):
        return path not in (("apiVersion",), ("kind",), _NAME)
    return True


def _is_copy(origin: Origin, subject: Subject, path: FieldPath) -> bool:
    """Whether a program only passed on what an earlier step gave it."""
    start = ("dxr",) if subject is None else ("dcds", subject, "Resource") if isinstance(subject, str) else ("ctx",)
    read = {each.path for each in origin.causes if isinstance(each, Read) and each.role == "value"}
    return read == {("params", *start, *path)} and not any(isinstance(each, SourceLocation) for each in origin.causes)


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, str) and isinstance(other, str):  # function-kcl loses some last newlines, and so does --like.
        return one.removesuffix("\n") == other.removesuffix("\n")
    return one is other or (one is not ABSENT and other is not ABSENT and same(one, other))


def _kept(step: TracedStep, subject: Subject, path: FieldPath) -> TracedItem | None:
    live = step.reconcile.observed
    observed = live.composed.get(subject) if live and isinstance(subject, str) else None
    if found_at(observed, path) in (ABSENT, None) or not (item := step.annotated(subject, KEEP)):
        return None
    with suppress(ValueError):
        for kept in parse_paths(str(item.annotation(KEEP))):
            if len(kept) <= len(path) and all(a in (b, EVERY) for a, b in zip(kept, path, strict=False)):
                return item if _equal(found_at(observed, path), found_at(step.after(subject), path)) else None
    return None


def _by_annotation(step: TracedStep, item: TracedItem, name: str, value: Any, *reads: Read) -> RawWrite:
    origin = step.annotation_origin(item, name)
    by = f"the annotation {name}"
    return RawWrite(step, by, value, Origin(origin and origin.place, frozenset(reads)))


def _after_pipeline(reconcile: Reconcile, key: str, path: FieldPath) -> Iterator[RawWrite]:
    assert reconcile.rendered
    asked, applied = (found_at(each[key], path) for each in (reconcile.rendered.asked, reconcile.rendered.resources))
    observed = reconcile.observed.composed.get(key, {}) if reconcile.observed else {}
    is_inherited = applied is not ABSENT and path == ("metadata", "labels", COMPOSITE_LABEL)
    if path in (_NAME, _NAMESPACE) and meta(observed, "name") and found_at(observed, path) == applied:
        yield RawWrite(None, "Crossplane, which keeps that of the resource that exists", applied)
    elif path == _NAMESPACE and reconcile.ref.namespace and applied is not ABSENT:
        yield RawWrite(None, "Crossplane, which puts it in the XR's namespace", applied)
    elif not isinstance(applied, dict) and (not _equal(asked, applied) or is_inherited):
        yield RawWrite(None, "Crossplane", applied)
    elif applied is ABSENT:
        stored = next((each.new for each in reconcile.changes if each.key == key and each.new), observed)
        if (value := found_at(stored, path)) is not ABSENT:
            is_old = found_at(observed, path) is not ABSENT
            by = "something else: it is on the observed resource" if is_old else "the API server"
            yield RawWrite(None, by, value)
