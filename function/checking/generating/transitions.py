"""Generates what happens to an XR's resources: they come up, lapse and recover, and the XR is edited."""

from collections.abc import Iterator
from random import Random

from function.call.input import OWN_PREFIX
from function.checking.state_machine import StateMachine, Transition
from function.environment.statuses import Phase
from function.objects.fieldpath import walk
from function.objects.kubernetes import Ref
from function.objects.values import Object, difference

_MOST_REVERSED = 2


def random_transitions(
    machine: StateMachine, edited: Object, random: Random, *, eventful: bool
) -> Iterator[Transition]:
    """Yield each transition once the one before it has been taken."""
    fixtures = [Ref.of(each) for each in machine.subject.workspace.store.objects()]
    yield Transition(missing=(random.choice(fixtures),) if fixtures and random.random() < 0.1 else ())
    if not machine.history.root.last:
        return
    for _ in range(random.randint(1, 4) if eventful else random.randint(0, 1)):
        keys, new = machine.keys(), machine.history.scenario.new
        late = tuple(key for key in new if random.random() < 0.25)
        ahead = {key: _later("none" if key in new else machine.phases.get(key, "none"), random) for key in keys}
        yield Transition(ahead, late) if eventful else Transition(dict.fromkeys(keys, _lapse(random, "starting")))
    yield Transition(settle=True)
    # Whatever is rare about this XR, it may not come again. So every history has a lapse, and its lists are reversed.
    parts = walk(machine.history.xr.get("spec"), ("spec",))
    lists = [path for path, value in parts if isinstance(value, list) and value != value[::-1]]
    for path in random.sample(lists, min(len(lists), _MOST_REVERSED)):
        yield Transition(reverse=path)
    for _ in range(random.randint(1, 3) if eventful else 1):
        if keys := machine.keys():
            is_general = random.random() < (0.2 if eventful else 0.8)
            chosen = keys if is_general else random.sample(keys, random.choice((1, 1, (len(keys) + 1) // 2)))
            yield Transition(dict.fromkeys(chosen, _lapse(random, "unready")))
            if eventful:
                yield Transition() if machine.history.scenario.new else Transition(dict.fromkeys(chosen, "ready"))
    if eventful:
        yield Transition(settle=True)
    requirements = (each for each in machine.history.requirements() if not each.name.startswith(OWN_PREFIX))
    needed = [ref for each in requirements for ref in map(Ref.of, each.found) if ref in fixtures]
    if not needed or random.random() < 0.5:
        yield Transition(patch=difference(machine.history.xr, edited))
    else:
        yield Transition(missing=(random.choice(needed),))
    if eventful:
        yield Transition(settle=True)


def _lapse(random: Random, otherwise: Phase) -> Phase:
    return random.choice(("none", "none", "none", otherwise, otherwise, "starting", _partial(random)))


def _later(phase: Phase, random: Random) -> Phase:
    """Choose the next phase on the way up, where nothing that has been reported goes again."""
    if phase == "ready" or phase.startswith("partial"):
        return random.choice((phase, "ready"))
    return random.choice((phase, "starting", _partial(random), _partial(random), "ready", "ready"))


def _partial(random: Random) -> Phase:
    return f"partial {random.randrange(1000)}"
