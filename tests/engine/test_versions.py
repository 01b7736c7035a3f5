import pytest

from function.common.errors import FunctionError
from function.engine import versions
from tests.engine.calls import function, giving, run, write

_INSTALLED = ["0.12.3", "0.12.30", "0.13.2", "0.11.1", "0.11.2"]


@pytest.mark.parametrize(
    ("wanted", "chosen"), [("", "0.12.3"), ("0.12.3", "0.12.3"), ("0.12", "0.12.3"), ("0.13", "0.13.2")]
)
def test_choice(wanted, chosen):
    assert versions.choose(wanted, _INSTALLED) == chosen


@pytest.mark.parametrize(
    ("wanted", "problem"), [("0.11", "several"), ("0.1", "not installed"), ("0.13.1", "not installed")]
)
def test_none_or_several_lists_those_installed(wanted, problem):
    with pytest.raises(FunctionError, match=rf"{problem}.*Installed: 0.12.3, 0.12.30, 0.13.2, 0.11.1, 0.11.2$"):
        versions.choose(wanted, _INSTALLED)


def test_a_folder_without_an_engine_is_refused(tmp_path):
    with pytest.raises(FunctionError, match="pip install --no-deps --target"):
        function(engines=(tmp_path,))


def test_an_engine_that_does_not_load_fails_only_its_own_calls(tmp_path):
    write(tmp_path, {"kcl_lib-9.0.0.dist-info/METADATA": "", "kcl_lib/__init__.py": "import built_for_another_python"})
    with function(engines=(tmp_path,)) as it:
        assert "cannot be loaded: ModuleNotFoundError" in run(it, giving(1), spec={"engine": "9"}).fatal
        assert run(it, giving(1)).value == 1
