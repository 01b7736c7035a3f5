"""The command as users run it."""

import os
import subprocess
from pathlib import Path

import pytest

from function.common import yamlio
from tests.files import XR, composition, emits, existing, kcl, reports, thing, wanted, write
from tests.programs import FUNCTION_KCL, second_engine


def command(*steps):
    return [FUNCTION_KCL, "render", write("xr.yaml", XR), write("c.yaml", composition(*steps))]


def run(arguments, *flags, **options):
    return subprocess.run([*arguments, *flags], capture_output=True, encoding="utf-8", timeout=120, **options)


def test_flags_and_streams(here):
    Path("context.json").write_text('{"from": "file"}')
    boot = [{"requirementName": "r", "apiVersion": "example.org/v1", "kind": "Thing", "matchLabels": {"a": "b"}}]
    counts = reports('[len(p.ocds), len(p.requiredResources.r), "on", "é"]', requirements={"requiredResources": boot})
    done = run(
        command(kcl('print("hello")\nitems = []', name="first"), counts),
        *("-rcx", "--verbose", "--crossplane-version=v2", "-o", write("o.yaml", existing("a", "a"))),
        *("-e", write("e1.yaml", thing("1", labels={"a": "b"}))),
        *("--extra-resources", write("e2.yaml", thing("2", labels={"a": "b"}))),
        *("--context-files=a=context.json", "--context-files=b=context.json", '--context-values=b={"x": "1,2=3"}'),
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    deletion = 'resource "a" (Thing a): Crossplane would delete it, as it is observed and no longer desired'
    assert (done.returncode, done.stderr) == (0, f"hello\nWarning: {deletion}\n")
    xr, result, context = (document.value for document in yamlio.parse(done.stdout, "stdout"))
    assert (xr["spec"]["size"], xr["status"]["seen"], result["kind"]) == (1, [1, 2, "on", "é"], "Result")
    assert context["fields"] == {"a": {"from": "file"}, "b": {"x": "1,2=3"}}


def test_warnings_are_not_lost_without_results(here):
    events = [{"event": {"type": "Warning", "message": "mind the gap"}}]
    done = run(command(emits({"apiVersion": "meta.krm.kcl.dev/v1alpha1", "kind": "Events", "events": events})))
    assert (done.returncode, done.stderr) == (0, 'Warning: Pipeline step "make": mind the gap\n')


def test_a_failed_pipeline_exits_1_and_prints_no_documents(here):
    done = run(command(kcl('print("before")\nassert False, "no"\n')))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith('before\nError: pipeline step "make" returned a fatal result: ')


def test_a_wrong_file_exits_2(here):
    done = run([FUNCTION_KCL, "render", "gone.yaml", "c.yaml"])
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "Error: gone.yaml: cannot read it: No such file or directory\n"


DEDENTED = '"a" + """ b"""'  # Engines after 0.12.3 drop the space.
COMPARISONS = {
    "the same": (emits(wanted("a")), 0, "KCL 0.13 changes nothing.\n"),
    "a field": (
        kcl(f'items = [{{apiVersion = "v1", kind = "Thing", metadata.name = "a", data.text = {DEDENTED}}}]'),
        1,
        'resource "a" would change:\n  data.text\n    - "a b"\n    + "ab"\n',
    ),
    "a key": (
        kcl(f'items = [{{apiVersion = "v1", kind = "Thing", metadata.name = ({DEDENTED}).replace(" ", "-")}}]'),
        1,
        'resource "a-b" would be DELETED\nresource "ab" would be created\n',
    ),
    "a failure": (kcl(f'assert ({DEDENTED}) == "a b"\nitems = []'), 1, 'the pipeline would fail: pipeline step "make"'),
}


@pytest.mark.parametrize(("step", "code", "report"), COMPARISONS.values(), ids=COMPARISONS)
def test_compare_engine(here, step, code, report):
    done = run(command(step), "--engine", second_engine(), "--compare-engine", "0.13")
    assert (done.returncode, done.stderr) == (code, "")
    assert report in done.stdout


@pytest.mark.parametrize(
    ("source", "engine", "message"), [("items = []", "0.99", "0.12.3"), ("assert False", "0.12", "nothing to compare")]
)
def test_a_comparison_that_cannot_be_made_exits_2(here, source, engine, message):
    done = run(command(kcl(source)), "--compare-engine", engine)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
