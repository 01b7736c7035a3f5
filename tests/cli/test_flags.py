from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from function.cli.flags.engine import runtime_options
from function.common.errors import FunctionError
from function.settings.engine import EngineSettings


def settings_from(*arguments, **variables):
    command = click.command()(runtime_options(lambda settings: settings))
    options = {"env": variables, "standalone_mode": False, "catch_exceptions": False}
    return CliRunner().invoke(command, arguments, **options).return_value


def test_the_flags_defaults_are_the_settings_own():
    assert settings_from().engine == EngineSettings()


def test_flags_and_function_kcls_variables(tmp_path):
    settings = settings_from(
        *("--workers=3", "--timeout=1m30s", "--memory-limit=1Gi", "--plain", "--result-cache-size=0"),
        *("--allow-env=A_TOKEN", f"--allow-read={tmp_path}", "--max-depth=7"),
        FUNCTION_KCL_ENGINES=f"{tmp_path}:/",
        FUNCTION_KCL_DEFAULT_SOURCE="/src",
        FUNCTION_KCL_RENDER_CACHE_SIZE="12",
        FUNCTION_KCL_RENDER_CACHE_TTL="5m",
    )
    assert (settings.default_source, settings.max_depth) == ("/src", 7)
    assert settings.engine == EngineSettings(
        workers=3,
        timeout=90,
        memory_limit=2**30,
        plain=True,
        cache_bytes=0,
        allow_env=("A_TOKEN",),
        allow_read=(tmp_path,),
        engines=(tmp_path, Path("/")),
        cache_entries=12,
        cache_ttl=300,
    )


@pytest.mark.parametrize("name", ["FUNCTION_KCL_RENDER_CACHE_SIZE", "FUNCTION_KCL_RENDER_CACHE_TTL"])
def test_a_bad_variable_is_named(name):
    with pytest.raises(FunctionError, match=f"^{name}: 'many' is not"):
        settings_from(**{name: "many"})


def test_a_tilde_that_names_no_user_is_a_missing_folder():
    with pytest.raises(click.BadParameter, match="'~no-such-user/app' does not exist"):
        settings_from("--replace=app=~no-such-user/app")
