import json
from pathlib import Path

import pytest

from function.common.errors import FunctionError
from function.crossplane.errors import PipelineError
from function.workspace.inputs import Inputs
from function.workspace.jobs import load_job
from tests.files import XR, composition, emits, existing, kcl, reports, secret, seen, thing, wanted, write

META = 'apiVersion = "meta.krm.kcl.dev/v1alpha1"'
STORE = [
    thing("b", namespace="n", labels={"x": "1"}),
    thing("a", namespace="o", labels={"x": "1"}),
    thing("a", namespace="n", labels={"x": "2"}),
    thing("a"),
    thing("a", namespace="n", kind="Other", labels={"x": "1"}),
]
NAMES = '["{}/{}".format(r.Resource.metadata.namespace or "", r.Resource.metadata.name) for r in p.%s?.r or []]'


def asks(selector, kind="RequiredResources"):
    return (
        f'{{{META}, kind = "{kind}", requirements.r = {{apiVersion = "example.org/v1", kind = "Thing", {selector}}}}}'
    )


SELECTORS = {
    "name and namespace": ('name = "a", namespace = "n"', ["n/a"]),
    "a name alone is cluster-scoped": ('name = "a"', ["/a"]),
    "not found": ('name = "z"', []),
    "labels in every namespace, sorted": ('matchLabels.x = "1"', ["n/b", "o/a"]),
    "labels in one namespace": ('matchLabels.x = "1", namespace = "o"', ["o/a"]),
    "everything, observed resources too": ("", ["/a", "/seen", "n/a", "n/b", "o/a"]),
}


@pytest.mark.parametrize(("selector", "want"), SELECTORS.values(), ids=SELECTORS)
def test_required_resources(render, selector, want):
    step = reports(NAMES % "requiredResources", asks(selector))
    assert seen(render(step, required=STORE, observed=[existing("k", "seen")])) == want


def test_the_deprecated_map(render):
    step = reports(NAMES % "extraResources", asks('matchName = "a"', "ExtraResources"))
    assert seen(render(step, required=STORE)) == ["/a"]


def test_bootstrap_requirements_are_there_on_every_call(render):
    wants = [{"requirementName": "boot", "apiVersion": "example.org/v1", "kind": "Thing", "matchLabels": {"x": "2"}}]
    step = reports(
        "[p.requiredResources.boot[0].Resource.metadata.name, len(p.requiredResources)]",
        asks('name = "a"'),
        requirements={"requiredResources": wants},
    )
    assert seen(render(step, required=STORE)) == ["a", 2]


def test_a_step_whose_own_requirements_answer_it_is_called_once(render):
    wants = [{"requirementName": "r", "apiVersion": "example.org/v1", "kind": "Thing", "name": "a"}]
    items = asks('name = "a"') + f', {{{META}, kind = "Context", data.again = True}}'
    assert seen(render(reports("p.ctx", items, requirements={"requiredResources": wants}), required=STORE)) == {}


def counting(limit):
    """Asks for something new on each call, up to the limit."""
    count = f"min([(p.ctx.count or 0) + 1, {limit}])"
    return reports(count, asks(f"name = str({count})") + f', {{{META}, kind = "Context", data.count = {count}}}')


def test_a_step_is_called_six_times_at_most(render):
    assert seen(render(counting(5))) == 5
    with pytest.raises(PipelineError, match=r"""step "make" failed: requirements didn't stabilize .*\(5\)"""):
        render(counting(6))


def test_steps_pass_on_desired_state_and_context(render):
    first = emits(wanted("a"), {"apiVersion": "meta.krm.kcl.dev/v1alpha1", "kind": "Context", "data": {"b": 2}})
    rendered = render(first, reports("[[k for k in p.dcds], p.ctx]", name="second"), context={"a": 1})
    assert seen(rendered) == [["a"], {"a": 1, "b": 2}]


CREDENTIALS = [{"name": "db", "source": "Secret", "secretRef": {"namespace": "n", "name": "s"}}]


def test_credentials(render):
    given = secret("s", "n", data={"a": "b2xk", "b": "Yg==\n"}, stringData={"a": "a"})
    rendered = render(reports("p.credentials", credentials=CREDENTIALS), credentials=[given])
    assert seen(rendered) == {"db": {"a": "YQ==", "b": "Yg=="}}


@pytest.mark.parametrize(
    ("given", "message"),
    [(secret("s", "other"), "needs the Secret n/s"), (secret("s", "n", data={"a": "hunter2!"}), "must hold base64")],
)
def test_unusable_credentials(render, given, message):
    with pytest.raises(FunctionError, match=message) as caught:
        render(emits(credentials=CREDENTIALS), credentials=[given])
    assert "hunter2" not in str(caught.value)


def test_required_schemas_have_their_references_inlined(render, here):
    kinds = {"x-kubernetes-group-version-kind": [{"group": "example.org", "version": "v1", "kind": "Thing"}]}
    node = {"$ref": "#/components/schemas/Node"}
    schemas = {"Thing": {"properties": {"spec": {"allOf": [node]}}, **kinds}, "Node": {"properties": {"next": node}}}
    (here / "api/deep").mkdir(parents=True)
    (here / "api/deep/v1.json").write_text(json.dumps({"openapi": "3.0.0", "components": {"schemas": schemas}}))
    boot = {"requiredSchemas": [{"requirementName": "none", "apiVersion": "v1", "kind": "Thing"}]}
    step = reports("p.requiredSchemas", asks("", "RequiredSchemas"), requirements=boot)
    assert seen(render(step, schemas=[here / "api"])) == {
        "none": {},
        "r": {"properties": {"spec": {"properties": {"next": {"type": "object"}}}}, **kinds},
    }


def failure(run):
    with pytest.raises(PipelineError) as caught:
        run()
    return caught.value


def line_of(file, text):
    return next(number for number, line in enumerate(Path(file).read_text().splitlines(), 1) if text in line)


BROKEN = 'a = 1\n\nassert a == 2, "not two"\n'


def test_an_inline_error_is_located_in_the_composition(render):
    error = failure(lambda: render(emits(), kcl(BROKEN, name="second")))
    place = f"composition.yaml:{line_of('composition.yaml', 'assert')}"
    assert str(error).startswith('pipeline step "second" returned a fatal result: ')
    assert place in str(error)
    assert (error.kind, error.step, error.excerpt) == ("refusal", "second", [f'{place} | assert a == 2, "not two"'])


def test_an_error_in_a_file_beside_the_source(render):
    error = failure(lambda: render(kcl("import lib.x\nitems = [x.a]\n", spec={"files": {"lib/x.k": BROKEN}})))
    assert f"composition.yaml:{line_of('composition.yaml', 'assert')} | assert a == 2" in error.excerpt[0]


def test_an_error_in_a_quoted_source(here, function):
    Path("c.json").write_text(json.dumps(composition(kcl(BROKEN)), indent=1))
    error = failure(lambda: load_job(Inputs(write("xr.yaml", XR), Path("c.json"))).run(function))
    assert f"c.json:{line_of('c.json', 'assert')} (KCL line 3) | assert a == 2" in error.excerpt[0]


@pytest.mark.parametrize("source", ["./apis/bucket/kcl/main.k", "./kcl"])
def test_a_local_source_is_found_from_any_folder(here, function, source):
    path = write("repository/apis/bucket/c.yaml", composition(kcl(source)))
    (path.parent / "kcl").mkdir()
    (path.parent / "kcl/main.k").write_text(BROKEN)
    error = failure(lambda: load_job(Inputs(write("xr.yaml", XR), path)).run(function))
    assert "repository/apis/bucket/kcl/main.k:3 | assert a == 2" in error.excerpt[0]


def operation(kind, step):
    spec = {"mode": "Pipeline", "pipeline": [step]}
    spec = spec if kind == "Operation" else {"operationTemplate": {"spec": spec}}
    return write("op.yaml", thing("op", kind=kind, api_version="ops.crossplane.io/v1alpha1", fields={"spec": spec}))


@pytest.mark.parametrize("kind", ["Operation", "CronOperation", "WatchOperation"])
def test_operations(here, function, kind):
    output = {"apiVersion": "meta.krm.kcl.dev/v1alpha1", "kind": "Output", "data": {"done": 1}}
    path = operation(kind, emits(thing("a", namespace="n"), output))
    first, *resources = load_job(Inputs(path)).run(function).documents()
    assert resources == [thing("a", namespace="n")]
    assert [entry["type"] for entry in first["status"].pop("conditions")] == ["Succeeded", "ValidPipeline", "Synced"]
    assert first == {
        "apiVersion": "ops.crossplane.io/v1alpha1",
        "kind": "Operation",
        "metadata": {"name": "op"},
        "status": {
            "appliedResourceRefs": [{"apiVersion": "example.org/v1", "kind": "Thing", "name": "a", "namespace": "n"}],
            "pipeline": [{"step": "make", "output": {"done": 1}}],
        },
    }


def test_an_operation_names_nothing(here, function):
    error = failure(lambda: load_job(Inputs(operation("Operation", emits(wanted("a"))))).run(function))
    assert '"a" has no metadata.name' in str(error)


def test_an_error_in_an_operation_template_is_located(here, function):
    error = failure(lambda: load_job(Inputs(operation("CronOperation", kcl(BROKEN)))).run(function))
    assert f"op.yaml:{line_of('op.yaml', 'assert')} | " in error.excerpt[0]
