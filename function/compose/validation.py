"""`spec.validate`: check what the step composes against the cluster's schemas, before Crossplane applies any of it.

Imported only when used, since it loads the validator.
"""

import threading
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from operator import itemgetter
from typing import NamedTuple

from cachetools import LRUCache, cached
from google.protobuf.struct_pb2 import Struct

from function.call import annotations
from function.common.checkpoints import checkpoint
from function.common.errors import FunctionError
from function.common.wording import listed
from function.compose.instructions import SCHEMAS, Requirement
from function.compose.state import State
from function.objects.kubernetes import condition_of, type_of
from function.objects.structs import to_dict
from function.schemas.catalogue import KindSchema
from function.schemas.validation import admit_applied, admit_xr_status
from function.schemas.violations import Verdict

_CONDITION = "SchemasChecked"
_GROWTH = 4  # A schema in memory, over its size on the wire.


class _Check(NamedTuple):
    who: str
    type: tuple[str, str]
    judge: Callable[[KindSchema], Verdict]


def validate(state: State, *, fatal: bool) -> None:
    checks = _checks(state)
    names = {check.type: "schema/" + "/".join(check.type) for check in checks}
    schemas = {type_: state.calls.ask(SCHEMAS, name, Requirement.of(*type_)) for type_, name in names.items()}
    coming = any(schemas[type_] is None and state.calls.will_answer(SCHEMAS, name) for type_, name in names.items())
    if state.calls.wait() or coming:
        return
    kinds = {type_: _kind(type_, schema)[0] for type_, schema in schemas.items() if schema}
    missing = sorted(" ".join(type_) for type_ in schemas.keys() - kinds.keys())
    violations, unchecked = [], [f"Crossplane gave no schema for {listed(missing)}"] if missing else []
    for check in checks:
        checkpoint()
        try:
            verdict = check.judge(kinds[check.type]) if check.type in kinds else Verdict({}, [], [])
        except FunctionError as error:  # A schema that the validator cannot use.
            checkpoint()  # Unless the time is up.
            unchecked.append(f"{check.who}: {error}")
            continue
        violations += [f"{check.who}: {violation}" for violation in verdict.violations]
        unchecked += [f"{check.who}: {rule}" for rule in verdict.unchecked if not verdict.violations]
    if violations and fatal:
        raise FunctionError(f"spec.validate: {listed(violations, '; ')}")
    if violations:
        state.instructions.warn(f"spec.validate: {listed(violations, '; ')}")
    _report_unchecked(state, unchecked)


def _checks(state: State) -> list[_Check]:
    checks = []
    for key, resource in sorted((state.withheld | state.desired.written | state.replacements).items()):
        if all(type_of(resource)):
            old = None if key in state.replacing else state.observed.get(key)
            judge = partial(admit_applied, desired=resource, observed=old)
            checks.append(_Check(annotations.subject(key), type_of(resource), judge))
    if state.xr_type and (status := state.xr.written.get("status")):
        judge = partial(admit_xr_status, desired={"status": status}, observed=state.observed_xr)
        checks.append(_Check("the XR", type_of(state.xr_type), judge))
    return checks


@cached(
    LRUCache(32 * 2**20, itemgetter(1)),
    lambda type_, schema: (type_, sha256(schema.SerializeToString(deterministic=True)).digest()),
    threading.Lock(),
)
def _kind(type_: tuple[str, str], schema: Struct) -> tuple[KindSchema, int]:
    """Return the parsed schema, and its size for the cache."""
    kind = KindSchema(*type_, to_dict(schema), "the schema from Crossplane", from_openapi=True)
    return kind, max(schema.ByteSize(), 256) * _GROWTH


def _report_unchecked(state: State, unchecked: list[str]) -> None:
    """Say in a condition of the XR what was not checked. Warn only when the condition does not say so yet."""
    said = condition_of(state.observed_xr, _CONDITION)
    if unchecked:
        state.instructions.set_condition(_CONDITION, "Unknown", "Unchecked", message := listed(unchecked, "; "))
        if said.get("reason") != "Unchecked":
            state.instructions.warn(f"spec.validate goes on without checking everything: {message}")
    elif said:
        state.instructions.set_condition(_CONDITION, "True", "Checked")
