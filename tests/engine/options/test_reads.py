"""What the analysis leaves out. That it never leaves out too much is the differential test's job."""

import pytest

from tests.engine.calls import giving, run

_P = '_p = option("params")\n'
_GET = "_get = lambda all_of, key { all_of[key]?.Resource?.status }\n"

# A program, a field of the observed resource that it cannot read, and one that it can.
_CASES = {
    "optional members": (giving('option("params").ocds["db"]?.Resource?.status?.id'), "status.other", "status.id"),
    "a computed key": (giving('_p.ocds["d" + "b"].Resource.status.id', _P), "status.other", "status.id"),
    "public variables": (giving("ocds.db.Resource.status", 'ocds = option("params").ocds'), "meta.v", "status.other"),
    "a loop": (giving("[v.Resource.status.id for k, v in _p.ocds]", _P), "meta.v", "status.id"),
    "another loop with the same variable": (
        giving("[[v.Resource.status.id for k, v in _p.ocds], [v for k, v in _p.oxr]]", _P),
        "meta.v",
        "status.id",
    ),
    "a quantifier": (giving("all k, v in _p.ocds { v.Resource.status.id }", _P), "status.other", "status.id"),
    "a lambda": (giving('_get(_p.ocds, "db").id', _P + _GET), "status.other", "status.id"),
    "or, if and in": (
        giving('(_p.ocds or {}).db.Resource.status.id if "db" in _p.ocds and len(_p.ocds) else ""', _P),
        "meta.v",
        "status.id",
    ),
    "a comparison with None": (giving("_p.ocds.db != None and _p.ocds.db.Resource.meta.v", _P), "status.id", "meta.v"),
    "a key spelt like a variable": (
        giving("{status = status.id}", 'status = option("params").ocds.db.Resource.status'),
        "status.other",
        "status.id",
    ),
    "a package's variable": (giving("lib.ocds.db.Resource.status.id", "import lib"), "meta.v", "status.id"),
    "a package's lambda": (giving('lib.get(_p.ocds, "db").id', f"import lib\n{_P}"), "meta.v", "status.id"),
    "a value that escapes": (giving("str(_p.ocds.db.Resource.status)", _P), "meta.v", "status.other"),
    "a loop over keys": (giving("[[k for k in _p.ocds], _p.ocds.db.Resource.status.id]", _P), "meta.v", "status.id"),
    "tests of type and emptiness": (
        giving("[_p.ocds != {}, bool(_p.ocds.db), typeof(_p.ocds), _p.ocds.db.Resource.status.id]", _P),
        "meta.v",
        "status.id",
    ),
    "loose types": (
        giving("_id(_all)", f"{_P}_all: {{str:any}} = _p.ocds\n_id = lambda o: {{str:}} {{ o.db.Resource.status.id }}"),
        "meta.v",
        "status.id",
    ),
    "a list of resources": (
        giving("[each.status.id for each in _all]", f"{_P}_all = [v.Resource for k, v in _p.ocds]"),
        "meta.v",
        "status.id",
    ),
    "a stream": (
        'import manifests\nocds = option("params").ocds\nmanifests.yaml_stream([{a = ocds.db.Resource.status.id}])',
        "meta.v",
        "status.id",
    ),
}


@pytest.mark.parametrize("name", _CASES)
def test_only_what_is_read_spoils_the_cache(fast, engine, name):
    source, unread, read = _CASES[name]
    spec = {"engine": engine, "files": {"lib.k": f'ocds = option("params").ocds\n{_GET[1:]}'}}

    def way(changed=None):
        resource = {"meta": {"v": "1"}, "status": {"id": "1", "other": "1"}}
        if changed:
            outer, inner = changed.split(".")
            resource[outer][inner] = "2"
        return run(fast, source, spec=spec, observed={"resources": {"db": {"resource": resource}}}).mode

    assert [way(), way(unread), way(read)] == ["parked", "cached", "parked"]


def test_a_variable_that_keeps_growing_ends_the_analysis(fast):
    steps = "\n".join(f"_x = _x?.{key} or _x" for key in "abcdefgh")
    answer = run(fast, giving("_x", f'_x = option("params").oxr.spec\n{steps}'), {"a": {"b": {"z": 1}}})
    assert (answer.value, answer.mode) == ({"z": 1}, "parked")


def test_a_tree_too_deep_to_analyse_takes_the_plain_run(fast):
    answer = run(fast, giving(" + ".join(["1"] * 1500)))
    assert answer.value == 1500
