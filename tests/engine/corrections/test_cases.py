from pathlib import Path

import pytest
import yaml

from tests.engine.calls import giving, run, write
from tests.engine.corrections.judging import judge
from tests.engine.corrections.programs import PLACEMENTS

_CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text())
_REPEATS = "_f = lambda { 2 }\n_l = [1]\nif False:\n    _l += [0]\n_l += [_f()]\n"


@pytest.mark.parametrize("case", _CASES, ids=lambda case: case["name"])
def test_the_answer_is_right_or_fatal(fast, plain, engine, case):
    engine = case["engines"][0] if "engines" in case else engine
    spec = {"engine": engine, "files": case.get("files", {})}
    for function in (fast, plain):
        answer = run(function, giving("v", case["source"]), spec=spec)
        if "value" in case:
            assert answer.value == case["value"]
        else:
            assert [words for words in case["fatal"] if words not in answer.fatal] == []
            assert "_fkpy" not in answer.fatal
            assert answer.outcome.failure.kind in ("crash", "compile")


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_generated_programs_give_what_the_language_defines(fast, engine, placement, tmp_path):
    verdicts = {seed: judge(fast, seed, placement, engine, tmp_path / str(seed)) for seed in range(12)}
    assert {seed: verdict for seed, verdict in verdicts.items() if verdict not in ("right", "refused")} == {}
    assert "right" in verdicts.values()


def test_a_program_that_assigns_each_global_once_is_not_touched(fast):
    source = '_s = option("params").oxr.spec\n_f = lambda n { {name = n} }\nif _s.on:\n    _x = 1\n_l = [_f("a"), _x]'
    answer = run(fast, giving("_l", source), {"on": True})
    assert (answer.value, answer.outcome.execution.output.corrections) == ([{"name": "a"}, 1], [])


def test_a_dependency_is_corrected_and_its_errors_name_its_own_file(fast, tmp_path):
    write(tmp_path, {"kcl.mod": '[package]\nname = "dep"', "sub/a.k": f"{_REPEATS}out = _l\nbad = lambda {{ _l[9] }}"})
    spec = {"dependencies": f'dep = {{ path = "{tmp_path}" }}'}
    assert run(fast, giving("sub.out", "import dep.sub"), spec=spec).value == [1, 2]
    assert run(fast, giving("sub.bad()", "import dep.sub"), spec=spec).fatal.startswith("prog.k:2: in dep/sub/a.k:7: ")


def test_a_package_behind_a_link_is_corrected(fast, tmp_path):
    write(tmp_path, {"kcl.mod": "", "main.k": giving("lib.out", "import lib"), "real/a.k": f"{_REPEATS}out = _l\n"})
    (tmp_path / "lib").symlink_to("real")
    assert run(fast, tmp_path / "main.k").value == [1, 2]


def test_an_edit_is_corrected_afresh(fast, tmp_path):
    for last in (3, 4):
        write(tmp_path, {"main.k": "\ufeff" + giving("_l", f"{_REPEATS}_l += [{last}]")})
        assert run(fast, tmp_path).value == [1, 2, last]


def test_an_override_of_a_corrected_variable_is_refused(fast):
    assert (
        "config.overrides sets `_l`"
        in run(fast, giving("_l", _REPEATS), spec={"config": {"overrides": ["_l=[5]"]}}).fatal
    )


def test_a_long_chain_of_assignments(plain):
    source = "_l = []\n" + "".join(f"if {n} % 2:\n    _l += [{n}]\n" for n in range(1500))
    assert run(plain, giving("len(_l)", source)).value == 750
