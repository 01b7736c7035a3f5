"""Promise 1: a script, a Deployment or a Composition that was written for a release keeps working."""

import inspect
from pathlib import Path

import pytest
import yaml

from function.call.input import parse_input
from function.cli.main import cli
from function.common.errors import FunctionError
from function.sources.kclmod.kpm import Kpm
from function.sources.remote.keychain import GivenLogin
from function.testing import check
from tests.cli.test_flags import settings_from
from tests.programs import ROOT
from tests.promises import each_release

SAMPLES = {"boolean": "true", "duration": "1m30s", "size": "64Mi", "integer range": "2", "text": "a"}
SAMPLES |= {"directory": str(ROOT), "path": str(ROOT), "file": __file__}


@each_release
def test_every_flag_and_its_variables(release):
    for name, flags in yaml.safe_load((release / "flags.yaml").read_text()).items():
        command = cli
        for word in name.split():
            command = command.get_command(None, word)
        options = {spelling: option for option in command.params for spelling in option.opts + option.secondary_opts}
        for flag in flags:
            (option,) = {options[spelling] for spelling in flag["names"]}
            variables = [option.envvar] if isinstance(option.envvar, str) else option.envvar or []
            assert set(flag.get("variables", ())) <= set(variables), (name, flag)
            assert option.is_flag == (flag["takes"] == "nothing"), (name, flag)
            assert option.multiple or not flag.get("repeatable"), (name, flag)
            for value in () if option.is_flag else flag.get("choices") or [SAMPLES[flag["takes"]]]:
                assert option.type.convert(value, option, None), (name, flag)


def test_the_variables_that_have_no_flag(monkeypatch):
    settings = settings_from(
        FUNCTION_KCL_DEFAULT_SOURCE="/src", FUNCTION_KCL_RENDER_CACHE_SIZE="7", FUNCTION_KCL_RENDER_CACHE_TTL="1m"
    )
    assert (settings.default_source, settings.engine.cache_entries, settings.engine.cache_ttl) == ("/src", 7, 60)
    variables = {"KCL_PKG_PATH": "/kcl", "KPM_REG": "localhost:1", "KPM_REPO": "team", "OCI_REG_PLAIN_HTTP": "on"}
    variables |= {"KCL_SRC_URL": "localhost:1", "KCL_SRC_USERNAME": "robot", "KCL_SRC_PASSWORD": "example"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Kpm.from_environment() == Kpm(Path("/kcl"), "localhost:1", "team", plain_http=True)
    assert GivenLogin.from_environment() == GivenLogin("localhost:1", "robot", "example")


def fields(crd):
    def walk(schema, path):
        for value in schema.get("enum") or [None]:
            yield path, schema.get("type"), value
        for name, inner in schema.get("properties", {}).items():
            yield from walk(inner, (*path, name))
        if "items" in schema:
            yield from walk(schema["items"], (*path, 0))

    (version,) = yaml.safe_load(crd.read_text())["spec"]["versions"]
    return set(walk(version["schema"]["openAPIV3Schema"], ()))


@each_release
def test_every_field_of_the_input(release):
    released = fields(release / "input-crd.yaml")
    assert released - fields(ROOT / "package/input/krm.kcl.dev_kclinputs.yaml") == set()
    valid = {"source": "items = []", "resources": [{"name": "a", "base": {"apiVersion": "v1", "kind": "K"}}]}
    texts = {"ttl": "1m", "engine": "0.12", "arguments": "a=b"}
    for path, kind, choice in released:
        if path[:1] == ("spec",) and len(path) > 1 and path[1] not in valid:
            text = next((texts[step] for step in path if step in texts), "a")
            value = choice or {"string": text, "boolean": True, "array": [], "object": {}}[kind]
            for step in reversed(path[1:]):
                value = [value] if step == 0 else {step: value}
            parse_input({"spec": valid | value}, "")
    with pytest.raises(FunctionError, match="unknown key"):
        parse_input({"spec": valid | {"neverReleased": True}}, "")


def test_the_public_function():
    inspect.signature(check).bind("a", Path("b"), match="", update=False, engines=(), replace=None)
    with pytest.raises(AssertionError, match="no-such-folder"):
        check("no-such-folder")
