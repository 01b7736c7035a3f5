"""Which way a call goes, and that no way gives a stale answer."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.engine.calls import function, giving, run, send_once, write
from tests.server.running import eventually, request

_SPEC = giving('option("params").oxr.spec.n')


def test_a_program_is_compiled_once_and_a_repeat_is_cached():
    with function() as it:
        answers = [run(it, _SPEC, {"n": n}, meta={"tag": tag}) for n, tag in [(1, "a"), (2, "a"), (1, "b")]]
        assert [(each.value, each.mode) for each in answers] == [(1, "parked"), (2, "parked"), (1, "cached")]
        assert answers[2].response.meta.tag == "b"
        assert it.stats()["compiles_total"] == 2, "for the first call, and to park it"


def test_many_first_calls_park_once(size):
    with function() as it, ThreadPoolExecutor(20) as callers:
        values = list(callers.map(lambda n: run(it, _SPEC, {"n": n}).value, range(40)))
        assert (values, it.stats()["compiles_total"]) == (list(range(40)), 2)


def test_plain_turns_everything_off():
    with function(plain=True) as it:
        assert [run(it, _SPEC, {"n": 1}).mode for _ in range(2)] == ["plain", "plain"]
        assert it.stats()["compiles_total"] == 2


def test_where_forking_is_unsafe_each_call_starts_afresh():
    with function(forks=False) as it:
        answer = run(it, _SPEC, {"n": 1})
        assert (answer.value, answer.mode, answer.reason) == (1, "plain", "forking is unsafe on this platform")


@pytest.mark.parametrize(
    ("before", "expression", "builtin"),
    [
        ("import crypto", "crypto.uuid()", "crypto.uuid"),
        ("import crypto as c", "c.uuid()", "crypto.uuid"),
        ("import crypto\n_f = crypto.uuid", "_f()", "crypto.uuid"),
        ("import crypto", '"id-${crypto.uuid()}"', "crypto.uuid"),
        ("import lib", "lib.id", "crypto.uuid"),
        ("import crypto\nschema S:\n    id: str = crypto.uuid()", "S {}", "crypto.uuid"),
    ],
)
def test_an_impure_program_is_run_on_every_call(fast, engine, before, expression, builtin):
    spec = {"engine": engine, "files": {"lib.k": "import crypto\nid = crypto.uuid()"}}
    first, second = (run(fast, giving(expression, before), spec=spec) for _ in range(2))
    assert first.value != second.value
    assert (second.mode, second.reason) == ("parked", f"{builtin} is never cached")


@pytest.mark.parametrize("call", ["datetime.now()", 'file.exists("/")', 'net.fqdn("127.0.0.1")'])
def test_the_clock_files_and_the_network_are_impure(fast, call):
    source = giving("1", f"import {call.partition('.')[0]}\n_unused = lambda {{ {call} }}")
    assert [run(fast, source).mode for _ in range(2)] == ["parked", "parked"]


def test_pure_builtins_are_cached(fast):
    source = giving('crypto.sha256(regex.replace("a", "a", "b"))', "import crypto\nimport regex\nimport datetime")
    assert [run(fast, source).mode for _ in range(2)] == ["parked", "cached"]


_OBSERVED_XR = {"resource": {"apiVersion": "x/v1", "kind": "K"}}
_NEEDS = """{
    apiVersion = "meta.krm.kcl.dev/v1alpha1"
    kind = "RequiredResources"
    requirements.r = {apiVersion = "v1", kind = "Node"}
}"""


@pytest.mark.parametrize(
    ("spec", "change"),
    [
        ({}, {"meta": {"tag": "another"}}),
        ({}, {"context": {"a": 1}}),
        ({}, {"context": {}}),
        ({}, {"desired": {"resources": {"other": {"ready": "READY_TRUE"}}}}),
        ({}, {"observed": {"composite": _OBSERVED_XR}}),
        ({}, {"spec": {"ttl": "1s"}}),
        (
            {"autoReady": True},
            {"observed": {"resources": {"out": {"resource": {"apiVersion": "v1", "kind": "Secret"}}}}},
        ),
        ({"target": "PatchDesired"}, {"requiredResources": {"r": {}}}),
    ],
)
def test_a_cached_output_is_composed_with_the_request_as_it_is_now(fast, plain, spec, change):
    source, before = f"{giving(1).rstrip()} + [{_NEEDS}]", {"spec": spec, "observed": {}}
    earlier = [run(fast, source, **before) for _ in range(3)][-1]
    now = run(fast, source, **before | change)
    assert now.mode == "cached"
    assert earlier.response != now.response == run(plain, source, **before | change).response


def test_a_cached_call_prints_again(fast):
    assert [run(fast, giving("1", 'print("hello")')).printed for _ in range(2)] == ["hello\n", "hello\n"]


def test_engines_do_not_share_results(fast, engine):
    value = run(fast, giving('"A" + """ --rev """'), spec={"engine": engine}).value
    assert value == ("A --rev " if engine == "0.12.3" else "A--rev ")


_PACKAGE = {
    "app/kcl.mod": '[package]\nname = "app"\n[dependencies]\ndep = { path = "../dep" }\n',
    "app/main.k": giving("[lib.a, lib.b, one.x, sub.y, _n]", "import lib\nimport one\nimport dep.sub\n_n = 1"),
    "app/lib/a.k": "a = 1\nb = _b\n_b = 1",
    "app/one.k": "x = 1",
    "dep/kcl.mod": '[package]\nname = "dep"\n',
    "dep/sub/y.k": "y = 1",
}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"app/main.k": _PACKAGE["app/main.k"].replace("_n = 1", "_n = 2")}, [1, 1, 1, 1, 2]),
        ({"app/lib/a.k": "a = 2\nb = _b\n_b = 1"}, [2, 1, 1, 1, 1]),
        ({"app/lib/z.k": "_b = 2"}, [1, 2, 1, 1, 1]),
        ({"app/one/x.k": "x = 2"}, [1, 1, 2, 1, 1]),
        ({"dep/sub/y.k": "y = 2"}, [1, 1, 1, 2, 1]),
    ],
    ids=["the entry", "an import", "a new file", "a folder that shadows a file", "a dependency"],
)
def test_an_edit_takes_effect_on_the_next_call(fast, tmp_path, edit, expected):
    main = write(tmp_path, _PACKAGE) / "app/main.k"
    eventually(lambda: run(fast, main).mode == "cached")
    write(tmp_path, edit)
    assert run(fast, main).value == expected


def test_quick_edits_of_one_size_are_all_seen(fast, tmp_path):
    for n in range(10):
        assert run(fast, write(tmp_path, {"main.k": giving(n)})).value == n


def test_a_mounted_config_map_is_followed(fast, tmp_path):
    for version in "12":
        write(tmp_path, {f"..{version}/lib/a.k": f"a = {version}"})
    write(tmp_path, {"main.k": giving("lib.a", "import lib")})
    (tmp_path / "lib").symlink_to("..data/lib")
    for version in "12":
        (tmp_path / "..new").symlink_to(f"..{version}")
        (tmp_path / "..new").rename(tmp_path / "..data")
        assert [run(fast, tmp_path / "main.k").value for _ in range(3)] == [int(version)] * 3


def test_a_config_map_of_single_files_is_parked_and_named_without_its_hidden_folder(fast, tmp_path):
    source = giving("lib.a", 'import lib\nassert not option("params").oxr.spec.fail, "no"')
    write(tmp_path, {"..2026_01_01/main.k": source, "..2026_01_01/lib.k": "a = 1"})
    for link, target in {"..data": "..2026_01_01", "main.k": "..data/main.k", "lib.k": "..data/lib.k"}.items():
        (tmp_path / link).symlink_to(target)
    eventually(lambda: run(fast, tmp_path / "main.k").mode == "cached")
    assert run(fast, tmp_path / "main.k", {"fail": True}).fatal == "main.k:2: no"


@pytest.mark.parametrize("broken", ["main.k", "lib/a.k"])
def test_a_broken_program_that_is_mended_is_parked_again(fast, tmp_path, broken):
    files = {"main.k": giving("lib.a", "import lib"), "lib/a.k": "a = 1"}
    eventually(lambda: "not parse" in run(fast, write(tmp_path, files | {broken: "a = ["})).reason)
    write(tmp_path, {broken: files[broken]})
    eventually(lambda: run(fast, tmp_path).mode == "cached")


def test_a_folder_with_pattern_characters_is_taken_literally(fast, tmp_path):
    write(tmp_path, {"a/main.k": giving(1), "[a]/main.k": giving(2)})
    assert run(fast, tmp_path / "[a]/main.k").value == 2
    assert run(fast, write(tmp_path, {"kcl.mod": ""}) / "[a]/main.k").value == 2


def test_the_least_recently_used_program_is_evicted():
    with function(cache_bytes=0) as it:
        run(it, giving(0))
        size = it.stats()["parked_bytes"]
    with function(cache_bytes=0, parked_budget=int(2.5 * size)) as it:
        modes = [run(it, giving(n)).mode for n in (1, 2, 1, 3, 3, 1, 3)]
        assert modes == ["parked", "parked", "parked", "plain", "parked", "parked", "parked"]
        assert (it.stats()["parked_evictions_total"], it.stats()["parked_programs"]) == (1, 2)


def test_a_burst_of_new_programs_does_not_keep_evicted_ones_alive():
    others, most = set(psutil.Process().children()), 0
    with function(workers=1, parked_budget=10 * 2**20) as it, ThreadPoolExecutor(30) as callers:
        it.executor.start()
        (zygote,) = set(psutil.Process().children()) - others
        calls = [callers.submit(run, it, giving(n)) for n in range(30)]
        while not all(call.done() for call in calls):
            most = max(most, len(zygote.children()))
        assert [call.result().value for call in calls] == list(range(30))
    assert most <= 12  # Those that fit, two at work, the next one, and a few on their way out.


def test_a_program_larger_than_the_budget_takes_the_plain_run_and_is_still_cached():
    with function(parked_budget=1) as it:
        first, second = run(it, giving(1)), run(it, giving(1))
        assert (first.mode, second.mode) == ("plain", "cached")
        assert "--parked-memory" in first.reason


@pytest.mark.parametrize("limit", [{"cache_entries": 2}, {"cache_bytes": 50_000}])
def test_the_cache_is_bounded(limit):
    source = giving('[option("params").oxr.spec.n, "x" * 10000]')
    with function(**limit) as it:
        ways = [run(it, source, {"n": n}).mode for n in (1, 2, 1, 3, 1, 2)]
        assert ways == ["parked", "parked", "cached", "parked", "cached", "parked"]


@pytest.mark.parametrize("setting", [{"cache_entries": 0}, {"cache_bytes": 0}, {"cache_ttl": 0.001}])
def test_the_cache_can_be_off_or_expire(setting):
    with function(**setting) as it:
        run(it, giving(1))
        time.sleep(0.002)
        assert run(it, giving(1)).mode == "parked"


def test_closing_ends_every_process(size):
    before = set(psutil.Process().children(recursive=True))
    with function() as it:
        run(it, giving(1))
        started = set(psutil.Process().children(recursive=True)) - before
    assert started
    assert not [process for process in started if process.is_running()]
    assert run(it, giving(2)).fatal == "the function is shutting down"


def test_the_first_caller_waits_for_no_analysis_and_no_parking(tmp_path):
    with function() as it:
        for version in range(2):
            main = write(tmp_path, {"main.k": f"{_SPEC}# {version}"})
            time.sleep(0.03)  # For the edit to settle.
            answers = [send_once(it, request(str(main), {"n": 1})) for _ in range(3)]
            assert [(each.value, each.mode) for each in answers] == [(1, "plain"), (1, "parked"), (1, "cached")]


def test_a_server_parks_a_program_after_its_first_call():
    with function() as it:
        it.executor.start()
        assert send_once(it, request(_SPEC, {"n": 1})).mode == "plain"
        eventually(lambda: it.stats()["result_cache_entries"])
        assert [run(it, _SPEC, {"n": n}).mode for n in (1, 2)] == ["cached", "parked"]
        assert it.stats()["compiles_total"] == 2
