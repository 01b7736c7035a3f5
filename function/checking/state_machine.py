"""Takes an XR through transitions, each of which becomes the writes of providers and people, and a reconcile."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cachetools import LRUCache

from function.checking.findings import Finding
from function.checking.history import CASCADING, Harness, History
from function.common.wording import listed, quoted
from function.compose.aliases import program_key
from function.environment.providers import reporting
from function.environment.scenario import Composed, ExternalChanges
from function.environment.statuses import Phase, Provider
from function.objects.fieldpath import FieldPath, format_path, value_at, with_value
from function.objects.kubernetes import Ref, conditions_of
from function.objects.values import Object, difference, merge_patch

_LONGEST_WAIT = 45  # Reconciles in which everything should have become ready.
_MOST_REMEMBERED = 256
_MOST_KEYS = 5  # That a reconcile's description names.
_PLURAL = {"is": "are", "has": "have", "loses": "lose", "its": "their"}
_EVENTS = {"none": "loses its status", "starting": "is being created", "ready": "is ready", "unready": "is unready"}
_PARTIAL = "has part of its status"


@dataclass(frozen=True)
class Transition:
    """One step of a history, in terms that still make sense for a smaller XR."""

    phases: Mapping[str, Phase] = field(default_factory=dict)
    pending: tuple[str, ...] = ()
    patch: Object = field(default_factory=dict)
    reverse: FieldPath = ()
    """The way to a list of the XR that is put in reverse order."""
    missing: tuple[Ref, ...] = ()
    """The fixtures that are not there from now on."""
    settle: bool = False
    """Each resource becomes ready once it exists, for as many reconciles as that takes."""


@dataclass(frozen=True)
class SearchCase:
    """All that it takes to run one case again."""

    xr: Object
    transitions: tuple[Transition, ...]


class Reconciled(NamedTuple):
    """One reconcile of the XR and those nested in it, and what the rules found."""

    transition: Transition
    """The transition that leads to this reconcile alone."""
    events: ExternalChanges
    description: str
    """What happened before the reconcile, and what the reconcile made, in words."""
    findings: list[Finding]


class _Prefixes(LRUCache[bytes, tuple[History, list[Finding]]]):
    """Histories by a digest of the XR and of all that has happened to it. Many cases of a small XRD begin alike."""

    def __init__(self) -> None:
        super().__init__(_MOST_REMEMBERED)


class StateMachine:
    """The state of one case."""

    def __init__(self, harness: Harness, xr: Object, admitted: Object, *, patient: bool) -> None:
        self.history = History(harness, xr, admitted, patient=patient)
        """Other cases may share it, so it is only read, or forked."""
        self._prefixes, self._past = harness.memory(_Prefixes), hashlib.sha256(json.dumps(xr).encode())
        self.reconciled: list[Reconciled] = []
        self.transitions: list[Transition] = []
        self.subject = harness.subject
        self.phases: dict[str, Phase] = {}
        self._missing: tuple[Ref, ...] = ()
        self._secrets: dict[str, Object] = {}

    @property
    def is_at_a_limit(self) -> bool:
        return any(xr.failure and xr.failure.kind == "limit" for xr in self.history.xrs.values())

    def keys(self) -> list[str]:
        """Return the resources whose status is for a provider to write."""
        return list(reporting(self.history.scenario))

    def run(self, transitions: Iterable[Transition]) -> Iterator[Reconciled]:
        """Yield each reconcile as it ends."""
        for transition in transitions:
            yield from self._take(transition)

    def _take(self, transition: Transition) -> Iterator[Reconciled]:
        self.transitions.append(transition)
        if not transition.settle:
            yield from self._reconcile(transition)
            return
        for _ in range(_LONGEST_WAIT):
            yield from self._reconcile(Transition(dict.fromkeys(self.keys(), "ready"), settle=True))
            is_endless = any(each[0].code in CASCADING for each in self.reconciled[-1].findings)
            is_stuck = self.is_at_a_limit or not (self.history.root.now or self.history.root.observed.composed)
            if self.history.is_quiet or is_endless or is_stuck:
                return

    def _reconcile(self, transition: Transition) -> Iterator[Reconciled]:
        scenario, events = self.history.scenario, list[str]()
        composed, new = reporting(scenario), scenario.new
        pending = tuple(key for key in transition.pending if key in new)
        self.phases = {key: phase for key, phase in self.phases.items() if key in composed and key not in new}
        changed = {key: phase for key, phase in transition.phases.items() if phase != self.phases.get(key, "none")}
        status, edit, secrets = self._reports(transition, composed, pending, events)
        events += [_sentence(pending, "has not appeared yet")] if pending else []
        patch = self._patch(transition, events)
        required = None
        if transition.missing or secrets != self._secrets:
            self._missing, self._secrets = (*self._missing, *transition.missing), secrets
            fixtures = [each for each in self.subject.workspace.store.objects() if Ref.of(each) not in self._missing]
            required = [*fixtures, *secrets.values()]
            events += [f"the required {each.kind} {each.full_name} is missing" for each in transition.missing]
        if self.reconciled and not (events or transition.settle or new):
            return
        if not events:
            events = [_sentence(new, "is there, with no status yet") if new else "nothing happens"]
        happened = ExternalChanges(patch, status, edit, required, pending)
        findings = self._advance(happened)
        description = "; ".join(
            events if self.reconciled else ["nothing exists yet", *events[: len(transition.missing)]]
        )
        made = [key for key in self.history.scenario.new if key not in pending]
        description += f" -> creates {_keys(made)}" if made else ""
        self.reconciled.append(
            Reconciled(replace(transition, phases=changed, settle=False), happened, description, findings)
        )
        yield self.reconciled[-1]

    def _advance(self, events: ExternalChanges) -> list[Finding]:
        self._past.update(json.dumps(vars(events)).encode())
        if not (known := self._prefixes.get(self._past.digest())):
            history = self.history.fork()
            known = history, history.reconcile(events)
            if not any(provider.text.uses_clock for provider in history.harness.providers.values()):
                self._prefixes[self._past.digest()] = known
        self.history, findings = known
        return findings

    def _reports(
        self,
        transition: Transition,
        composed: Mapping[str, tuple[Composed, Provider]],
        pending: tuple[str, ...],
        events: list[str],
    ) -> tuple[Object, Object, dict[str, Object]]:
        status, edit, secrets = {}, {}, dict(self._secrets)
        keys_by_event: dict[str, list[str]] = {}
        for key, ((_, own_key, _, resource), provider) in composed.items():
            if key in pending:
                continue
            known, was = program_key(own_key, resource), self.phases.get(key, "none")
            phase = self.phases[key] = transition.phases.get(key, was)
            if fields := provider.edit(known, resource, phase):
                edit[key] = fields
            if (now := provider.status(known, resource, phase)) != resource.get("status"):
                status[key] = now
                if phase != was:
                    keys_by_event.setdefault(_event(was, phase), []).append(key)
            if phase == "ready" and (secret := provider.secret(known, resource)):
                secrets[key] = secret
        for text, keys in keys_by_event.items():
            part = f": {quoted(_brief(status[keys[0]]))}" if text == _PARTIAL and len(keys) == 1 else ""
            events.append(_sentence(keys, text) + part)
        return status, edit, secrets

    def _patch(self, transition: Transition, events: list[str]) -> Object:
        xr, patch = self.history.xr, transition.patch
        if transition.reverse:
            items = value_at(xr, transition.reverse)
            patch = difference(xr, with_value(xr, transition.reverse, items[::-1]) if isinstance(items, list) else xr)
        edited = merge_patch(xr, patch)
        if edited == xr or not self.history.admits(edited):
            return {}
        if transition.reverse:
            events.append(f"{format_path(transition.reverse)} is put in reverse order")
        else:
            events.append(f"the XR is edited: {quoted(patch)}")
        return patch


def _event(was: Phase, phase: Phase) -> str:
    is_emptied = (was, phase) == ("ready", "starting")
    return "loses its status, but for conditions" if is_emptied else _EVENTS.get(phase, _PARTIAL)


def _brief(status: Object | None) -> Object:
    conditions = [f"{each['type']}={each['status']}" for each in conditions_of({"status": status})]
    return (status or {}) | ({"conditions": conditions} if conditions else {})


def _sentence(keys: Sequence[str], text: str) -> str:
    words = (_PLURAL.get(word, word) if len(keys) > 1 else word for word in text.split())
    return " ".join([_keys(keys), *words])


def _keys(keys: Sequence[str]) -> str:
    return listed(map(quoted, keys), most=_MOST_KEYS if len(keys) > _MOST_KEYS + 1 else len(keys))
