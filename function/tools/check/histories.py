"""What happens to an XR's resources, as moves that still make sense once the XR has been shrunk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

from function.call.input import OWN_PREFIX
from function.checking.findings import Finding
from function.checking.history import UPHEAVALS, History, Stage
from function.common.wording import listed, quoted
from function.compose.aliases import program_key
from function.environment.scenario import Composed, Events
from function.environment.statuses import Phase, Provider
from function.objects.fieldpath import FieldPath, format_path, value_at, walk, with_value
from function.objects.kubernetes import Ref, conditions_of
from function.objects.values import Object, difference, merge_patch
from function.tools.check.round_cache import RoundCache

_LONGEST_WAIT = 45  # Rounds in which everything should have become ready.
_MOST_REVERSED = 2
_MOST_KEYS = 5  # That a round's description names.
_PLURAL = {"is": "are", "has": "have", "loses": "lose", "its": "their"}
_SAID = {"none": "loses its status", "starting": "is being created", "ready": "is ready", "unready": "is unready"}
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
    """Each resource becomes ready once it exists, for as many rounds as that takes."""


@dataclass(frozen=True)
class Trial:
    xr: Object
    moves: tuple[Transition, ...]


class Played(NamedTuple):
    """One round that has been played, and what the rules found in it."""

    move: Transition
    """What it takes to play this round alone."""
    events: Events
    told: str
    """What happened before the round, and what the round made, in words."""
    findings: list[Finding]


class Director:
    """Turns moves into the rounds of one history."""

    def __init__(self, stage: Stage, xr: Object, admitted: Object, *, patient: bool) -> None:
        self._rounds = RoundCache(stage, xr, admitted, patient=patient)
        self.played: list[Played] = []
        self.moves: list[Transition] = []
        self.subject, self._providers = stage.subject, stage.providers
        self.phases: dict[str, Phase] = {}
        self._missing: tuple[Ref, ...] = ()
        self._secrets: dict[str, Object] = {}

    @property
    def history(self) -> History:
        return self._rounds.history

    @property
    def is_at_a_limit(self) -> bool:
        return any(xr.failure and xr.failure.kind == "limit" for xr in self.history.xrs.values())

    def keys(self) -> list[str]:
        """Return the resources whose status is for a provider to write."""
        return list(self._providers.reporting(self.history.scenario))

    def play(self, move: Transition) -> Iterator[Played]:
        self.moves.append(move)
        if not move.settle:
            yield from self._round(move)
            return
        for _ in range(_LONGEST_WAIT):
            yield from self._round(Transition(dict.fromkeys(self.keys(), "ready"), settle=True))
            is_endless = any(each[0].code in UPHEAVALS for each in self.played[-1].findings)
            is_stuck = self.is_at_a_limit or not (self.history.root.now or self.history.root.observed.composed)
            if self.history.is_quiet or is_endless or is_stuck:
                return

    def _round(self, move: Transition) -> Iterator[Played]:
        scenario, events = self.history.scenario, list[str]()
        composed, new = self._providers.reporting(scenario), scenario.new
        pending = tuple(key for key in move.pending if key in new)
        self.phases = {key: phase for key, phase in self.phases.items() if key in composed and key not in new}
        changed = {key: phase for key, phase in move.phases.items() if phase != self.phases.get(key, "none")}
        status, edit, secrets = self._reports(move, composed, pending, events)
        events += [_say(pending, "has not appeared yet")] if pending else []
        patch = self._patch(move, events)
        required = None
        if move.missing or secrets != self._secrets:
            self._missing, self._secrets = (*self._missing, *move.missing), secrets
            fixtures = [each for each in self.subject.workspace.store.objects() if Ref.of(each) not in self._missing]
            required = [*fixtures, *secrets.values()]
            events += [f"the required {each.kind} {each.full_name} is missing" for each in move.missing]
        if self.played and not (events or move.settle or new):
            return
        if not events:
            events = [_say(new, "is there, with no status yet") if new else "nothing happens"]
        happened = Events(patch, status, edit, required, pending)
        findings = self._rounds.play(happened)
        told = "; ".join(events if self.played else ["nothing exists yet", *events[: len(move.missing)]])
        made = [key for key in self.history.scenario.new if key not in pending]
        self.played.append(
            Played(
                replace(move, phases=changed, settle=False),
                happened,
                told + (f" -> creates {_keys(made)}" if made else ""),
                findings,
            )
        )
        yield self.played[-1]

    def _reports(
        self,
        move: Transition,
        composed: Mapping[str, tuple[Composed, Provider]],
        pending: tuple[str, ...],
        events: list[str],
    ) -> tuple[Object, Object, dict[str, Object]]:
        status, edit, secrets = {}, {}, dict(self._secrets)
        said: dict[str, list[str]] = {}
        for key, ((_, own_key, _, resource), provider) in composed.items():
            if key in pending:
                continue
            known, was = program_key(own_key, resource), self.phases.get(key, "none")
            phase = self.phases[key] = move.phases.get(key, was)
            if fields := provider.edit(known, resource, phase):
                edit[key] = fields
            if (now := provider.status(known, resource, phase)) != resource.get("status"):
                status[key] = now
                if phase != was:
                    said.setdefault(_event(was, phase), []).append(key)
            if phase == "ready" and (secret := provider.secret(known, resource)):
                secrets[key] = secret
        for text, keys in said.items():
            part = f": {quoted(_brief(status[keys[0]]))}" if text == _PARTIAL and len(keys) == 1 else ""
            events.append(_say(keys, text) + part)
        return status, edit, secrets

    def _patch(self, move: Transition, events: list[str]) -> Object:
        xr, patch = self.history.xr, move.patch
        if move.reverse:
            items = value_at(xr, move.reverse)
            patch = difference(xr, with_value(xr, move.reverse, items[::-1]) if isinstance(items, list) else xr)
        edited = merge_patch(xr, patch)
        if edited == xr or not self.history.admits(edited):
            return {}
        if move.reverse:
            events.append(f"{format_path(move.reverse)} is put in reverse order")
        else:
            events.append(f"the XR is edited: {quoted(patch)}")
        return patch


def improvise(director: Director, edited: Object, random: Random, *, eventful: bool) -> Iterator[Transition]:
    """Yield each move once the one before it has been played."""
    fixtures = [Ref.of(each) for each in director.subject.workspace.store.objects()]
    yield Transition(missing=(random.choice(fixtures),) if fixtures and random.random() < 0.1 else ())
    if not director.history.root.last:
        return
    for _ in range(random.randint(1, 4) if eventful else random.randint(0, 1)):
        keys = director.keys()
        late = tuple(key for key in director.history.scenario.new if random.random() < 0.25)
        ahead = {
            key: _later(
                director.phases.get(key, "none") if key not in director.history.scenario.new else "none", random
            )
            for key in keys
        }
        yield Transition(ahead, late) if eventful else Transition(dict.fromkeys(keys, _lapse(random, "starting")))
    yield Transition(settle=True)
    # Whatever is rare about this XR, it may not come again. So every history has a lapse, and its lists are reversed.
    parts = walk(director.history.xr.get("spec"), ("spec",))
    lists = [path for path, value in parts if isinstance(value, list) and value != value[::-1]]
    for path in random.sample(lists, min(len(lists), _MOST_REVERSED)):
        yield Transition(reverse=path)
    for _ in range(random.randint(1, 3) if eventful else 1):
        if keys := director.keys():
            is_general = random.random() < (0.2 if eventful else 0.8)
            chosen = keys if is_general else random.sample(keys, random.choice((1, 1, (len(keys) + 1) // 2)))
            yield Transition(dict.fromkeys(chosen, _lapse(random, "unready")))
            if eventful:
                yield Transition() if director.history.scenario.new else Transition(dict.fromkeys(chosen, "ready"))
    if eventful:
        yield Transition(settle=True)
    asked = [
        Ref.of(found)
        for each in director.history.requirements()
        if not each.name.startswith(OWN_PREFIX)
        for found in each.found
    ]
    needed = [each for each in asked if each in fixtures]
    is_edited = not needed or random.random() < 0.5
    yield (
        Transition(patch=difference(director.history.xr, edited))
        if is_edited
        else Transition(missing=(random.choice(needed),))
    )
    if eventful:
        yield Transition(settle=True)


def _lapse(random: Random, otherwise: Phase) -> Phase:
    return random.choice(("none", "none", "none", otherwise, otherwise, "starting", _partial(random)))


def _later(phase: Phase, random: Random) -> Phase:
    """On the way up, nothing that has been reported goes again."""
    if phase == "ready" or phase.startswith("partial"):
        return random.choice((phase, "ready"))
    return random.choice((phase, "starting", _partial(random), _partial(random), "ready", "ready"))


def _partial(random: Random) -> Phase:
    return f"partial {random.randrange(1000)}"


def _event(was: Phase, phase: Phase) -> str:
    is_emptied = (was, phase) == ("ready", "starting")
    return "loses its status, but for conditions" if is_emptied else _SAID.get(phase, _PARTIAL)


def _brief(status: Object | None) -> Object:
    conditions = [f"{each['type']}={each['status']}" for each in conditions_of({"status": status})]
    return (status or {}) | ({"conditions": conditions} if conditions else {})


def _say(keys: Sequence[str], text: str) -> str:
    words = (_PLURAL.get(word, word) if len(keys) > 1 else word for word in text.split())
    return " ".join([_keys(keys), *words])


def _keys(keys: Sequence[str]) -> str:
    more = [f"and {len(keys) - _MOST_KEYS} more"] if len(keys) > _MOST_KEYS + 1 else []
    return listed([*map(quoted, keys[:_MOST_KEYS] if more else keys), *more])
