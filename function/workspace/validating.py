"""Holds an XR, and what a round makes of it, against their schemas.

With `--validate` (strict), any violation is a failure.
The validator is imported where a schema has been found, so that a render with none does not load it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from function.common.errors import FunctionError
from function.common.log import logger
from function.common.wording import listed, quoted
from function.crossplane.errors import RejectedError
from function.crossplane.rounds import Round, XrState
from function.objects.diff import ABSENT
from function.objects.kubernetes import meta, type_of
from function.objects.redaction import masked
from function.objects.values import Object, dig, merged
from function.schemas.catalogue import Catalogue, KindSchema, schemaless
from function.schemas.violations import Unchecked, Verdict, Violation
from function.workspace.projects.schemas import ProjectSchemas

_NEED_THE_WHOLE = ("required", "rule", "transition")


def admitted(xr: Object, catalogue: Catalogue, place: object, named: Path | None, *, strict: bool) -> Object:
    """Return the XR as the program gets it, or raise RejectedError."""
    xrd, kind, version = catalogue.xrd(*type_of(xr)), catalogue.find(*type_of(xr)), xr["apiVersion"].rpartition("/")[2]
    if named and not xrd:
        raise FunctionError(f"{named}: found no CompositeResourceDefinition for {' '.join(type_of(xr))}")
    if xrd and not kind and (named or strict):
        raise FunctionError(f"{xrd.place}: the XRD has no version {version}, which the XR uses")
    if not kind:
        return xr
    from function.schemas.shaping import defaulted
    from function.schemas.validation import admit

    verdict = admit(kind, xr)
    if verdict.violations and (strict or (named and any(found.fault != "unknown" for found in verdict.violations))):
        raise RejectedError(_refusal(place, kind, listed(map(str, verdict.violations), "; ")))
    for violation in verdict.violations:
        logger().warning(_refusal(place, kind, violation))
    for unchecked in () if verdict.violations else verdict.unchecked:
        logger().warning(f"{place}: {unchecked}")
    return verdict.value | {key: value for key, value in defaulted(kind.root, xr).items() if key == "status"}


def _refusal(place: object, kind: KindSchema, faults: object) -> str:
    return f"{place}: the XR is not valid for {kind.place}: {faults}"


@dataclass
class Validation:
    """Checks rounds, and keeps count of what it could not check. A key of None stands for the XR."""

    catalogue: Catalogue
    strict: bool
    project: ProjectSchemas | None = None
    """Where to look, if strict, for a kind that the catalogue lacks."""
    no_schema: Counter[tuple[str, str]] = field(default_factory=Counter, init=False)
    """The most objects that one round had of each kind."""
    unchecked: dict[tuple[str | None, Unchecked], str] = field(default_factory=dict, init=False)
    """The rules by key, each with its line for people."""

    def violations(
        self, state: XrState | None, round_: Round, *, played: bool = False
    ) -> list[tuple[str | None, Violation]]:
        """Check the resources and the XR's status. `played` says that the model made the state, and not a user."""
        judges: dict[str | None, Callable[[], Verdict]] = {
            key: partial(self._composed, key, resource, state, played) for key, resource in round_.resources.items()
        }
        if state and (kind := self._kind(state.xr)):
            from function.schemas.validation import admit_xr_status

            judges[None] = partial(admit_xr_status, kind, round_.xr, state.xr)
        found: list[tuple[str | None, Violation]] = []
        for key, judge in judges.items():
            verdict = self._unless_broken(judge)
            found += ((key, violation) for violation in verdict.violations)
            self.unchecked |= {(key, rule): f"{_subject(key, round_)}: {rule}" for rule in verdict.unchecked}
        objects = [*([state.xr] if state else []), *round_.resources.values()] if self.strict else []
        self.no_schema |= Counter(type_of(each) for each in objects if not self._kind(each))
        return found

    def of_round(self, state: XrState | None, round_: Round, *, played: bool = False) -> list[str]:
        """Return each violation as a line that names its resource."""
        violations = [*(_stripped(round_) if self.strict else ()), *self.violations(state, round_, played=played)]
        return [f"{_subject(key, round_)}: {found}" for key, found in violations]

    def of_edit(self, old: Object, new: Object) -> list[str]:
        """Check the rules that compare an XR with its former self. `admitted` has checked the others."""
        if not (kind := self._kind(new)):
            return []
        from function.schemas.validation import admit

        violations = self._unless_broken(partial(admit, kind, new, old)).violations
        return [f"the XR ({_name(new)}): {found}" for found in violations if found.fault == "transition"]

    def gaps(self) -> list[str]:
        """Return what has not been checked so far."""
        kinds = listed(
            f"{' '.join(each)} ({count}{self._hint(*each)})" for each, count in sorted(self.no_schema.items())
        )
        line = f"{self.no_schema.total()} unchecked, for lack of a schema: {kinds}; --schemas takes their CRDs"
        causes = self.project.failures() if self.project else []
        return [*self.unchecked.values(), *([*causes, line] if self.no_schema else [])]

    def _hint(self, api_version: str, kind: str) -> str:
        """It is only a hint, as the schemas that were given need not be all that the cluster has."""
        catalogues = [self.catalogue, *([self.project.catalogue] if self.project else [])]
        likely = next(filter(None, (each.likely(api_version, kind) for each in catalogues)), "")
        return likely and f", perhaps meant as {likely}"

    def _kind(self, obj: Object) -> KindSchema | None:
        if not self.strict:
            return self.catalogue.find(*type_of(obj))
        found = self.catalogue.find_or_native(*type_of(obj))
        return self.project.find(*type_of(obj)) if self.project and not found else found

    def _unless_broken(self, judge: Callable[[], Verdict]) -> Verdict:
        try:
            return judge()
        except FunctionError as error:
            if self.strict:
                raise
            return Verdict({}, [], [Unchecked((), "", str(error))])

    def _composed(self, key: str, resource: Object, state: XrState | None, played: bool) -> Verdict:
        kind = self._kind(resource)
        misfits = list(self._misfits(resource, kind, state))
        if not kind and not self.strict:
            return Verdict(resource, misfits, [])
        from function.schemas.validation import admit, admit_applied

        kind = kind or schemaless(*type_of(resource))
        if not state:
            verdict = _as_patch(admit(kind, resource))
        elif played and key in state.composed:
            verdict = admit(kind, merged(state.foreign.get(key, {}), resource), state.composed[key])
        else:
            verdict = admit_applied(kind, resource, state.composed.get(key))
        return verdict._replace(violations=misfits + verdict.violations)

    def _misfits(self, resource: Object, kind: KindSchema | None, state: XrState | None) -> Iterator[Violation]:
        """Yield why the API server has no URL for the resource."""
        api_version, name = type_of(resource)
        if self.strict and not (api_version and name):
            yield Violation(("kind" if api_version else "apiVersion",), ABSENT, "must be set", "required")
        catalogues = [self.catalogue, *([self.project.catalogue] if self.project else [])]
        group = api_version.rpartition("/")[0]
        if home := next((each for each in catalogues if each.versions(group, name)), self.strict and self.catalogue):
            from function.schemas.apiserver import not_served

            yield from filter(None, [not_served(home, api_version, name)])
        xrd = state and self.catalogue.xrd(*type_of(state.xr))
        if kind and kind.namespaced and not meta(resource, "namespace") and xrd and xrd.scope != "Namespaced":
            yield Violation(("metadata", "namespace"), ABSENT, "must be set, as the XR has none to give", "metadata")


def _stripped(round_: Round) -> Iterator[tuple[str, Violation]]:
    """The API server would refuse these, but never sees them."""
    for key, part, culprits in round_.stripped:
        for name in culprits:
            path, rule = ("metadata", part, name), f"must be a string, or Crossplane drops all of the {part}"
            yield key, Violation(path, masked(dig(round_.asked[key], *path)), rule, "metadata")


def _as_patch(verdict: Verdict) -> Verdict:
    """An Operation may apply a few fields to an object that has the rest."""
    doubtful = [found for found in verdict.violations if found.fault in _NEED_THE_WHOLE]
    notes = [Unchecked(found.path, found.rule, "it fails unless the object exists and meets it") for found in doubtful]
    return Verdict(
        verdict.value, [found for found in verdict.violations if found not in doubtful], verdict.unchecked + notes
    )


def _subject(key: str | None, round_: Round) -> str:
    return f"the XR ({_name(round_.xr)})" if key is None else f"resource {quoted(key)} ({_name(round_.resources[key])})"


def _name(resource: Object) -> str:
    return f"{type_of(resource)[1]} {meta(resource, 'name')}".strip()
