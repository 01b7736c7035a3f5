"""A trace that is used again must give the lines that a new one would."""

import random

from function.engine import tracing
from function.objects.fieldpath import leaves
from function.tools.plan.retracing import Retracer
from tests.engine.calls import run
from tests.explanation.programs import Program, spec
from tests.tools.plan.planning import planned
from tests.tools.plan.platforms import xr


def places(origins, execution):
    return {path: origins.at(path[:3], path[3:]) for path, _ in leaves(execution.output.documents())}


def compare(function, seed, count):
    """Return how many traces were used again, for XRs that differ in one field from the last."""
    rng, retracer, traces = random.Random(seed), Retracer(), []
    program, given = Program(rng), spec(rng)
    for _ in range(count):
        given = given | dict([rng.choice(list(spec(rng).items()))])
        execution = run(function, program.source, given, spec={"files": program.files}).outcome.execution
        if found := retracer.origins(execution):
            assert places(found, execution) == places(tracing.origins(execution), execution), (seed, given)
            traces.append(found)
    return len(traces) - len(set(map(id, traces)))


def test_generated_programs(function):
    assert sum(compare(function, seed, 15) for seed in range(4)) > 10


def test_xrs_with_the_same_output_by_other_lines(platform, monkeypatch):
    item = 'made("db", {\nname = p.oxr.metadata.name\nif size > 1:\n    zone = "%s"\nelse:\n    zone = "%s"\n})'
    platform(item % ("a", "a"), xrs=[xr(name, size) for name, size in zip("abcd", (1, 2, 1, 2), strict=True)])
    traced, origins = [], tracing.origins
    monkeypatch.setattr(tracing, "origins", lambda execution: traced.append(execution) or origins(execution))
    lines = [each["lines"][0]["line"] for each in planned(item % ("b", "b"))[1]["XApp"]]
    assert (len(traced), [each - lines[1] for each in lines]) == (2, [2, 0, 2, 0])
