"""A program sees only the variables that --allow-env names, and reading any other that is set is fatal."""

import pytest

from tests.engine.calls import function, giving, run, send, write
from tests.programs import second_engine
from tests.server.running import request

VARIABLES = {"API_KEY": "hush", "DB_PASSWORD": "hush", "REGION": "eu", "APP_A": "1", "APP_B": "2", "TEAM_A": "hush"}
IMPORTS = 'import file\nimport file as f\nimport runtime\n_name = option("params").oxr.spec.name\n'
# Each reads the variable NAME, which is also the XR's `spec.name`.
READS = [
    ('option("env").NAME', ""),
    ('option("env")?.NAME', ""),
    ('option("env")["NAME"]', ""),
    ('option("env")[_name]', ""),
    ('option(key="env", default={})?[_name[:1] + _name[1:]]', ""),
    ('(option("env") or {}).NAME', ""),
    ('({NAME = Undefined} | option("env")).NAME', ""),
    ("_env.NAME", '_env = option("env")'),
    ("_two[_name]", '_one: {str:str} = option("env") or {}\n_two = _one'),
    ("_env[_name] if _name in _env else Undefined", '_env = option("env")'),
    ('"${_env.NAME}" if "NAME" in _env else Undefined', '_env = option("env")'),
    ("_get(_name)", '_get = lambda name {\n\tenv = option("env")\n\tenv[name]\n}'),
    ("S {}.value", 'schema S:\n    value?: str = option("env").NAME'),
    ("S {}.value", 'schema S:\n    _env = option("env")\n    value?: str = _env[_name]'),
    ('file.read_env("NAME")', ""),
    ("f.read_env(key=_name)", ""),
    ("_read(_name)", "_read = file.read_env"),
    ('"é😀" and file.read_env(_name)', "# é\r\n_a = 1\r"),
    ('"""${file.read_env(_name)}""" if f.read_env(_name) else Undefined', ""),
]


@pytest.fixture(scope="module", params=[{}, {"plain": True}], ids=["default", "plain"])
def it(request):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in VARIABLES.items():
            patch.setenv(name, value)
        patch.delenv("UNSET", raising=False)
        with function(allow_env=("REGION", "APP_*"), engines=(second_engine(),), **request.param) as started:
            yield started


def reading(it, expression, before="", name="", engine="", **call):
    source = giving(expression, IMPORTS + before).replace("NAME", name)
    return send(it, request(source, {"name": name}, spec={"engine": engine}), **call)


def assert_hidden(answer, name):
    assert f"--allow-env {name}" in answer.fatal
    assert "hush" not in str(answer.response)


@pytest.mark.parametrize("engine", ["", "0.13"])
@pytest.mark.parametrize(("expression", "before"), READS)
def test_every_route_gives_what_is_allowed_and_refuses_what_is_hidden(it, engine, expression, before):
    for _ in range(3):  # The first call, a parked one and a cached one.
        assert reading(it, expression, before, "REGION", engine).value == "eu"
        assert_hidden(reading(it, f'({expression}) or "fallback"', before, "API_KEY", engine), "API_KEY")
    assert reading(it, f"typeof({expression})", before, "UNSET", engine).value == "UndefinedType"


def test_the_failure_names_the_line(it):
    assert reading(it, 'option("env").API_KEY').fatal == (
        "prog.k:6: the variable API_KEY is set, but hidden from programs; to let them read it, "
        "give the function --allow-env API_KEY"
    )


def test_one_program_is_judged_by_the_name_that_each_call_computes(it):
    source = giving('option("env")[_name]', IMPORTS)
    for _ in range(3):
        assert run(it, source, {"name": "APP_A"}).value == "1"
        assert_hidden(run(it, source, {"name": "TEAM_A"}), "TEAM_A")


@pytest.mark.parametrize("expression", ['option("PATH")', 'option("PA" + "TH")', 'file.read_env("PATH")'])
def test_the_path_is_a_variable_like_any_other(it, expression):
    assert_hidden(reading(it, expression), "PATH")


def test_a_program_cannot_catch_the_refusal(it):
    assert_hidden(reading(it, 'runtime.catch(lambda { file.read_env("API_KEY") })'), "API_KEY")


@pytest.mark.parametrize(
    ("expression", "before"),
    [
        ('option("env")', ""),
        ("[name for name in _env]", '_env = option("env")'),
        ('_get(option("env"))', "_get = lambda env { env.API_KEY }"),
        ('option("e" + "nv").API_KEY', ""),
        ("S {}", 'schema S:\n    env = option("env")'),
        ("map each in [1] { _env }", '_env = option("env")'),
        ('_option("env").API_KEY', "_option = option"),
        ('_option("env").API_KEY', "_same = lambda option { option }\n_option = option"),
        ('_option("env").API_KEY', "schema S:\n    option: int\n_option = option"),
        ('_get()("env").API_KEY', "_same = lambda option { option }\n_get = lambda { option }"),
        ('_option("env").API_KEY', "_map = {\n    if False: option = 1\n    get = option\n}\n_option = _map.get"),
        ("R {}", 'rule R:\n    not [get("env").API_KEY for get in [option]][0]'),
        ('_option("env").API_KEY', "_option = \\\n    option"),
        ('_get()("env").API_KEY', "_get = lambda {\n    _one = 1\n    option\n}"),
    ],
)
def test_using_all_of_them_is_refused_while_some_are_hidden(it, expression, before):
    assert_hidden(reading(it, expression, before), "")


def test_a_variable_that_is_the_output_uses_all_of_them(it):
    assert_hidden(run(it, 'apiVersion = "v1"\nkind = "ConfigMap"\nmetadata = {name = "c"}\ndata = option("env")'), "")


def test_a_loop_may_keep_the_names_with_an_allowed_prefix(it):
    loop = '{k: v for k, v in option("env") if k.startswith("%s")}'
    assert reading(it, loop % "APP_").value == {"APP_A": "1", "APP_B": "2"}
    kept, before = 'filter k, _ in _env { k.startswith("%s") }', '_env = option("env")'
    assert reading(it, kept % "APP_A", before).value == {"APP_A": "1"}
    assert_hidden(reading(it, kept % "TEAM_", before), "TEAM_A")
    assert_hidden(reading(it, loop % "TEAM_"), "TEAM_A")


@pytest.mark.parametrize(
    ("expression", "before"),
    [
        ('option("env").API_KEY if _name else 1', ""),
        ("_f({API_KEY = 1})", 'env = option("env")\n_f = lambda env { env.API_KEY * len(env) * env["API" + "_KEY"] }'),
        ("[option for option in [1]][0]", ""),
        ('_option("unset", default=1)', "_option = option"),
        ('option("un" + "set") or 1', ""),
        ('1 if option("env") and option("env") != None else 2', ""),
    ],
)
def test_what_reads_no_hidden_variable_is_not_refused(it, expression, before):
    assert reading(it, expression, before).value == 1


@pytest.mark.parametrize("engine", ["", "0.13"])
@pytest.mark.parametrize(
    ("expression", "before", "files"),
    [
        ("{option = 1, copy = option}.copy", "", {}),
        ("{option = 1, copy = 0 + option}.copy", "", {}),
        ("_f(1)", "_f = lambda option { (lambda { option })() }", {}),
        ("_f()", "_f = lambda {\n    if True:\n        option = 1\n    option\n}", {}),
        ("sum(map option in [1] { option })", "", {}),
        ("_map.copy", "_map = {\n    if True: option = 1\n    copy = option\n}", {}),
        ("S(1) {}.copy", "schema S[option]:\n    copy: int = option", {}),
        ("S {option = 1}.copy", "schema S:\n    option: int\n    copy: int = option", {}),
        (
            "B {}.copy",
            "import lib\nschema B(lib.A):\n    copy: int = option",
            {"lib/a.k": "schema A:\n    option: int = 1\n"},
        ),
        ("lib.copy", "import lib", {"lib/a.k": "option = 1\n", "lib/b.k": "copy = option\n"}),
    ],
)
def test_something_else_may_be_named_option(it, engine, expression, before, files):
    assert run(it, giving(expression, before), spec={"files": files, "engine": engine}).value == 1


def test_a_package_is_held_to_the_same_rule(it, tmp_path):
    files = {
        "app/kcl.mod": '[dependencies]\nlib = { path = "../lib" }\n',
        "lib/kcl.mod": "",
        "lib/a.k": 'env = option("env")\n',
        "lib/b.k": "get = lambda name {\n    env[name]\n}\n",
    }
    for at, expression in enumerate(("lib.get(_name)", "lib.env[_name]")):
        app = write(tmp_path / str(at), files | {"app/main.k": giving(expression, f"import lib\n{IMPORTS}")}) / "app"
        for _ in range(2):
            assert run(it, app, {"name": "REGION"}).value == "eu"
            assert_hidden(run(it, app, {"name": "API_KEY"}), "API_KEY")


def test_like_shows_more_to_its_own_calls_only(it):
    both = '[option("env").NAME, file.read_env(_name)]'
    for _ in range(3):
        assert reading(it, both, name="API_KEY", like="0.12.2").value == ["hush", "hush"]
        assert_hidden(reading(it, both, name="API_KEY"), "API_KEY")
    assert_hidden(reading(it, both, name="DB_PASSWORD", like="0.12.2"), "DB_PASSWORD")
    names = reading(it, '[name for name in option("env")]', like="0.12.2").value
    assert ("API_KEY" in names, "DB_PASSWORD" in names) == (True, False)


def test_an_override_cannot_read_one(it):
    overrides = {"config": {"overrides": ['_a=option("env").API_KEY']}}
    assert "config.overrides" in run(it, giving("_a", '_a = ""'), spec=overrides).fatal


def test_a_program_that_names_only_what_it_may_read_is_still_cached(monkeypatch):
    monkeypatch.setenv("REGION", "eu")
    with function(allow_env=("REGION",)) as it:
        answers = [run(it, giving('[option("env").REGION, option("env")?.UNSET]')) for _ in range(2)]
    assert [(each.value, each.mode) for each in answers] == [(["eu"], "parked"), (["eu"], "cached")]


def test_a_program_that_computes_a_name_is_still_parked_and_cached(monkeypatch):
    monkeypatch.setenv("REGION", "eu")
    with function(allow_env=("REGION",)) as it:
        answers = [reading(it, 'option("env")[_name]', name="REGION") for _ in range(2)]
    assert [(each.value, each.mode) for each in answers] == [("eu", "parked"), ("eu", "cached")]


@pytest.mark.parametrize("like", ["", "0.12.2"])
def test_a_guarded_program_is_still_where_it_was(it, tmp_path, like):
    source = giving("[file.read_env(_name), file.modpath(), file.current()]", IMPORTS)
    app = write(tmp_path, {"kcl.mod": "", "main.k": source})
    answer = send(it, request(str(app), {"name": "REGION"}), like=like)
    assert answer.value == ["eu", str(app), str(app / "main.k")]


def test_with_everything_allowed_nothing_is_refused(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "open")
    with function(allow_env=("*",)) as it:
        assert run(it, giving('option("env")')).value["DB_PASSWORD"] == "open"
