from pathlib import Path

import pytest

from function.common import yamlio
from function.common.errors import FunctionError
from function.workspace.inputs import Inputs
from function.workspace.jobs import load_job
from tests.files import NAMESPACED_XR, XR, composition, emits, existing, installed, thing, wanted, write

COMPOSITION = composition(emits(wanted("a")))
ORDER = "; the order is XR, COMPOSITION, FUNCTIONS"


def load(xr=(XR,), comp=(COMPOSITION,), functions=(), observed=()):
    files = write("xr.yaml", *xr), write("c.yaml", *comp), write("f.yaml", *functions)
    return load_job(Inputs(*files, observed=[write("o.yaml", *observed)]))


def with_spec(**spec):
    return [COMPOSITION | {"spec": COMPOSITION["spec"] | spec}]


def owned_by(**owner):
    return existing("a", "a", ownerReferences=[{"controller": True, "kind": "XBucket", "name": "my-bucket"} | owner])


WRONG = {
    "swapped": ({"xr": [COMPOSITION], "comp": [XR]}, f'xr.yaml: expected an XR, found Composition "buckets"{ORDER}'),
    "functions second": ({"comp": [installed("f")]}, f'c.yaml: expected a Composition, found Function "f"{ORDER}'),
    "wrong third": ({"functions": [XR]}, f'f.yaml: expected Functions, found XBucket "my-bucket"{ORDER}'),
    "empty": ({"xr": []}, "xr.yaml: expected an XR, found an empty file"),
    "two XRs": (
        {"xr": [XR, XR | {"metadata": {"name": "b"}}]},
        'xr.yaml: expected one XR, found XBucket "my-bucket", XBucket "b"',
    ),
    "prose": ({"xr": ["hello"]}, "xr.yaml: line 1: expected a Kubernetes object, found a string"),
    "no kind": ({"xr": [{"a": 1}]}, "xr.yaml: line 2: not a Kubernetes object: it has no kind"),
    "no name": ({"xr": [XR | {"metadata": {}}]}, "xr.yaml: the XR has no metadata.name"),
    "a number for a name": (
        {"xr": [XR | {"metadata": {"name": 1}}]},
        "xr.yaml: line 2: metadata.name must be a string, not a number (put it in quotes)",
    ),
    "another kind": (
        {"xr": [XR | {"kind": "Bucket"}]},
        "xr.yaml: the XR is example.org/v1alpha1 Bucket, but c.yaml composes example.org/v1alpha1 XBucket "
        "(spec.compositeTypeRef); a claim needs its XRD, from --xrd",
    ),
    "selector": (
        {"xr": [XR | {"spec": {"crossplane": {"compositionSelector": {"matchLabels": {"a": "b"}}}}}]},
        'xr.yaml: compositionSelector wants the label a=b, and no Composition has all: found "buckets"',
    ),
    "patch and transform": (
        {"comp": with_spec(pipeline=None, resources=[{}])},
        "c.yaml: only a pipeline can be rendered, and this Composition has spec.mode Resources",
    ),
    "no steps": ({"comp": with_spec(pipeline=[])}, "c.yaml: spec.pipeline has no steps"),
    "a bad step": ({"comp": with_spec(pipeline=[{"step": "a"}])}, "c.yaml: spec.pipeline[0].functionRef is required"),
    "observed with no key": (
        {"observed": [thing("a")]},
        'o.yaml: line 2: the observed Thing "a" has no annotation crossplane.io/composition-resource-name '
        "to give its key",
    ),
    "observed elsewhere": (
        {"xr": [NAMESPACED_XR], "observed": [existing("a", "a", namespace="other")]},
        'o.yaml: line 2: the observed Thing "a" is not in the XR\'s namespace, team',
    ),
    "observed of another XR": (
        {"observed": [owned_by(name="other", uid="u")]},
        'o.yaml: line 2: the observed Thing "a" is controlled by something other than the XR '
        "(metadata.ownerReferences)",
    ),
}


@pytest.mark.parametrize(("files", "message"), WRONG.values(), ids=WRONG)
def test_a_wrong_file_gets_one_line(here, files, message):
    with pytest.raises(FunctionError) as caught:
        load(**files)
    assert str(caught.value) == message


OLD = {"an empty uid": owned_by(uid=""), "a cluster's uid": owned_by(uid="u"), "no name": existing("a")}


@pytest.mark.parametrize("resource", OLD.values(), ids=OLD)
def test_old_observed_files_are_accepted(here, resource):
    assert load(observed=[resource]).state.composed == {"a": resource}


def test_an_xr_may_share_its_file_with_core_objects(here):
    assert load(xr=[thing("n", kind="Namespace", api_version="v1"), XR]).state.xr == XR


def test_output_can_be_observed_and_is_stable(here, function):
    first = load().run(function).documents(results=True, context=True)
    assert load(observed=first).run(function).documents(results=True, context=True) == first


def test_folders_and_lists(here):
    write("seen/a.yml", existing("a", "a"))
    write("seen/b.yaml", {"apiVersion": "v1", "kind": "List", "items": [existing("b", "b")]})
    write("seen/notes.txt", "not read")
    write("seen/deeper/c.yaml", existing("c", "c"))
    files = write("xr.yaml", XR), write("c.yaml", COMPOSITION)
    assert list(load_job(Inputs(*files, observed=[Path("seen")])).state.composed) == ["a", "b"]
    Path("none").mkdir()
    with pytest.raises(FunctionError, match=r"none: the folder has no \.yaml or \.yml file"):
        load_job(Inputs(*files, required=[Path("none")]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(here, function, encoding):
    clean = load().run(function)
    for name, document in (("xr.yaml", XR), ("c.yaml", COMPOSITION)):
        Path(name).write_text(f"---\n{yamlio.dump([document])}---\n", encoding, newline="\r\n")
    assert load_job(Inputs(Path("xr.yaml"), Path("c.yaml"))).run(function) == clean
