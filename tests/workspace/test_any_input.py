"""Whatever is wrong in a file, the answer is a result or a FunctionError."""

import copy
import json
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from function.common import yamlio
from function.common.errors import FunctionError
from function.workspace.inputs import Inputs
from function.workspace.jobs import load_job
from tests.crossplane.test_builtin import CONFIGS, GOLD, builtin, extra, labelled, named
from tests.files import AUTO_READY, XR, composition, emits, existing, installed, secret, wanted
from tests.workspace.test_admission import HOLDER, xrd

CONNECTED = {"writeConnectionSecretToRef": {"name": "s", "namespace": "n"}}
STATUS = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
CREDENTIALS = [{"name": "c", "secretRef": {"name": "s", "namespace": "n"}}]
FILES = {
    "xr": XR | STATUS | {"metadata": {"name": "a", "labels": {"b": "c"}}, "spec": {"f": {}, "g": "a", **CONNECTED}},
    "composition": composition(
        builtin("environment-configs", environmentConfigs=[named("a", toFieldPath="x")]),
        builtin("extra-resources", extraResources=[extra("x", labelled(GOLD, sortByFieldPath="data.rank"))]),
        emits(wanted("a"), credentials=CREDENTIALS),
        AUTO_READY,
    ),
    "functions": installed("any", runtime="Docker"),
    "xrd": xrd({"f": HOLDER | {"required": ["a"]}, "g": {"pattern": "a", "minLength": 1, "enum": ["a"]}}, "v1"),
    "observed": existing("a", "a", ownerReferences=[{"controller": True, "uid": ""}], fields=STATUS),
    "required": CONFIGS[0],
    "credentials": secret("s", "n", data={"a": "YQ=="}, stringData={"b": "b"}),
}


def paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from paths(child, (*path, key))


def render(files, function):
    for name, value in files.items():
        Path(name).write_text(json.dumps(value))
    lists = {name: [Path(name)] for name in ("observed", "required", "credentials")}
    job = load_job(Inputs(*map(Path, ("xr", "composition", "functions", "xrd")), **lists))
    return yamlio.dump(job.run(function).documents(full_xr=True, results=True, context=True))


def test_the_unbroken_files_render(here, function):
    assert "reason: Available" in render(FILES, function)


WRONG = [None, "", "x\0", 0, -1.5, True, [], [None], [[1]], {}, {"a": None}]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(paths(FILES))), st.sampled_from(WRONG))
def test_one_wrong_value(here, function, path, wrong):
    parent = files = copy.deepcopy(FILES)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = wrong
    with suppress(FunctionError):
        assert render(files, function).startswith("---\napiVersion: ")
