from dataclasses import replace

import pytest

from function.common.errors import FunctionError
from function.objects.kubernetes import Ref, meta
from function.simulator.simulation import finishing_deletions
from function.workspace.inputs import Inputs
from function.workspace.jobs import Workspace
from tests.files import existing, write
from tests.real_crossplane.harness.kinds import crd
from tests.tools.plan.platforms import composing, xr

DB = 'made("db", {size = size})'
PART = 'made("part", {size = size}, {}, "XPart")'
SIZED = crd(
    "Thing", group="example.org", spec={"type": "object", "properties": {"size": {"type": "integer", "maximum": 5}}}
)


def usage(of, by=""):
    def end(name):
        return f'{{apiVersion = "example.org/v1", kind = "Thing", resourceRef.name = "{name}"}}'

    spec = f"{{of = {end(of)}, by = {end(by)}}}" if by else f'{{of = {end(of)}, reason = "keep"}}'
    kind = 'apiVersion = "protection.crossplane.io/v1beta1", kind = "Usage"'
    return f'{{{kind}, metadata.name = "{of}-{by}x", spec = {spec}}}'


def named(name, spec="{}"):
    return f'made("{name}", {spec}) | {{metadata.name = "{name}"}}'


@pytest.fixture
def start(here, function):
    def make(items, *others, observed=(), crds=(), enforce=True):
        inputs = Inputs(
            write("xr.yaml", xr("a")),
            write("composition.yaml", composing(items)),
            compositions=[write("more.yaml", *others)] if others else (),
            observed=[write("observed.yaml", *observed)] if observed else (),
            schemas=[write("crds.yaml", *crds)] if crds else (),
        )
        workspace = Workspace(inputs)
        job, platform = workspace.job(workspace.only_subject()), replace(workspace.platform(function), enforce=enforce)
        return workspace.simulation(job, function, lambda _: None, platform)

    return make


def brief(changes):
    return [(each.action, each.key) for each in changes]


def resize(simulation, size):
    assert not simulation.objects.edit(simulation.root, {"spec": {"size": size}})
    return simulation.settle()


def codes(reconcile):
    return [(each.code, each.key) for each in reconcile.diagnostics if each.severity != "note"]


def test_a_nested_xr_is_reconciled_until_nothing_changes(start):
    simulation = start(PART, composing(DB, "XPart"))
    trace = simulation.settle()
    assert (trace.converged, brief(trace.changes)) == (True, [("create", "part"), ("create", "db")])
    assert simulation.composed(simulation.xrs()["part",])["db"]["spec"] == {"size": 1}
    (update,) = resize(simulation, 2).changes[-1].fields
    assert tuple(update) == (("spec", "size"), 1, 2)


def test_each_call_of_a_step_is_in_the_trace(start):
    (call,) = start(DB).reconcile()[0].steps
    assert call.request.observed.composite.resource["metadata"]["name"] == "a"
    assert (list(call.response.desired.resources), call.outcome.failure) == (["db"], None)


def test_an_xr_with_no_composition_at_hand_is_a_resource_like_any_other(start):
    simulation = start(PART)
    simulation.settle()
    assert (list(simulation.xrs()), list(simulation.composed())) == ([()], ["part"])


def test_a_child_that_cannot_run_does_not_end_the_simulation(start):
    foreign = composing("", "XPart")
    foreign["spec"]["pipeline"] = [{"step": "go", "functionRef": {"name": "function-go-templating"}}]
    parent, child = start(PART, foreign).reconcile()
    assert (codes(parent), codes(child), child.diagnostics[0].xr_path) == ([], [("not-run", None)], ("part",))


def test_a_field_that_is_no_longer_applied_goes_and_another_manager_s_stays(start):
    simulation = start('made("db", {a = 1, b = 2} if size == 1 else {a = 1})')
    simulation.settle()
    simulation.objects.patch(simulation.refs()["db"], {"spec": {"c": 3}})
    resize(simulation, 2)
    assert simulation.composed()["db"]["spec"] == {"a": 1, "c": 3}


@pytest.mark.parametrize(("enforce", "size"), [(True, 1), (False, 9)])
def test_a_refused_apply(start, enforce, size):
    simulation = start(DB, crds=[SIZED], enforce=enforce)
    simulation.settle()
    assert codes(resize(simulation, 9).reconciles[-1]) == [("refused", "db")]
    assert simulation.composed()["db"]["spec"]["size"] == size


def test_what_is_held_back_is_validated(start):
    held = 'made("web", {sise = 1, size = None}, {"depends-on" = "db"})'
    (found,) = [each for each in start(f"{DB}, {held}", crds=[SIZED]).reconcile()[0].diagnostics if each.held]
    assert (found.key, found.path, found.fault) == ("web", ("spec", "sise"), "unknown")


@pytest.mark.parametrize("name", ["old", ""])
def test_observed_files_are_the_xr_s_own(start, name):
    observed = [existing(key, name and f"{name}-{key}") | {"status": {"id": key}} for key in ("db", "web")]
    simulation = start(DB, observed=observed)
    assert brief(simulation.settle().changes) == [("delete", "web"), ("update", "db")]
    assert simulation.composed()["db"]["status"] == {"id": "db"}


def test_a_fork_goes_its_own_way(start):
    simulation = start(f"{DB} if size == 1 else None")
    simulation.settle()
    resize(fork := simulation.fork(), 2)
    assert (list(simulation.composed()), list(fork.composed())) == (["db"], [])


def test_a_failure_changes_no_resource(start):
    simulation = start(f"{DB} if size == 1 else [][1]")
    simulation.settle()
    trace = resize(simulation, 2)
    assert (trace.converged, codes(trace.reconciles[-1]), list(simulation.composed())) == (
        True,
        [("failed", None)],
        ["db"],
    )


def test_a_program_that_goes_in_circles_does_not_converge(start):
    assert not start(f'{DB} if "db" not in p.ocds else None').settle().converged


def test_an_xr_that_composes_itself(start):
    with pytest.raises(FunctionError, match="nested more than 16 deep"):
        start('made("more", {size = 1}, {composed = "true"}, "XApp")').settle()


def test_a_usage_stops_the_reconcile_that_would_delete_its_resource(start):
    simulation = start(f"{named('db')} if size == 1 else {named('web')}, {usage('db')}")
    simulation.settle()
    trace = resize(simulation, 2)
    assert (trace.converged, codes(trace.reconciles[-1])) == (True, [("in-use", "db")])
    assert list(simulation.composed()) == ["db", "db-x"]


@pytest.mark.parametrize("foreground", [False, True])
def test_a_teardown_follows_usages_and_waits_for_providers(start, foreground):
    simulation = start(PART, composing(f"{named('db')}, {named('web')}, {usage('db', 'web')}", "XPart"))
    simulation.settle()
    simulation.objects.patch(Ref.to("example.org/v1", "Thing", "n", "web"), {"metadata": {"finalizers": ["provider"]}})
    assert not simulation.delete(simulation.root, foreground=foreground)
    simulation.settle()
    stuck = {each.resource.name: each.code for each in simulation.stuck() if each.resource.kind in ("Thing", "Usage")}
    assert stuck == {"web": "finalizer", "db-webx": "waiting", "db": "in-use"}
    trace = simulation.settle(finishing_deletions)
    assert (simulation.stuck(), simulation.objects.written(), trace.changes[-1].key) == ([], [], "db")


def test_a_resource_that_comes_back_is_another(start):
    simulation = start(f"{DB} if size == 1 else None")
    simulation.settle()
    first = meta(simulation.composed()["db"], "uid")
    resize(simulation, 2)
    resize(simulation, 1)
    assert meta(simulation.composed()["db"], "uid") not in ("", first)
