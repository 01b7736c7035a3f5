"""The flags of every command that runs KCL."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from function.cli.flags.sources import source_options
from function.cli.flags.types import RELEASE, SIZE, duration_option, options, size_option, take_fields
from function.common.errors import FunctionError
from function.common.units import parse_duration
from function.settings import Sanitizing, Settings
from function.settings.engine import EngineSettings

_DEEPEST = 116  # KCL's JSON reader stops at 128 levels, and an option wraps a resource in up to 12.


def _positive(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and value <= 0:
        raise click.BadParameter("must be more than 0")
    return value


_limit = functools.partial(size_option, callback=_positive)
# Each option is named after its field of EngineSettings or Settings.
_OPTIONS = (
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        help="How many programs run at once.  [default: the CPUs available, memory allowing]",
    ),
    duration_option(
        "--timeout",
        default=EngineSettings.timeout,
        callback=_positive,
        help="Time limit for one run of a program, as a Go duration.",
    ),
    click.option(
        "--memory-limit",
        type=SIZE,
        callback=_positive,
        help="Memory limit for one run of a program.  [default: a share of the container's limit, up to 2 GiB]",
    ),
    _limit("--max-source-size", default=Settings.max_source_size, help="Limit on the text inside an input."),
    _limit("--max-output-size", default=EngineSettings.max_output_size, help="Limit on a program's output."),
    _limit("--max-response-size", default=Settings.max_response_size, help="Limit on a response."),
    click.option(
        "--max-depth",
        type=click.IntRange(1, _DEEPEST),
        default=Settings.max_depth,
        show_default=True,
        help="Limit on how deep a resource's maps and lists nest.",
    ),
    click.option(
        "--engine",
        "engines",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        multiple=True,
        envvar="FUNCTION_KCL_ENGINES",
        show_envvar=True,
        help="Folder with another KCL version, for spec.engine. Repeatable.",
    ),
    click.option(
        "--like",
        metavar="VERSION",
        type=RELEASE,
        envvar="FUNCTION_KCL_LIKE",
        show_envvar=True,
        help="Answer as this release of function-kcl does, with its KCL engine and its quirks.",
    ),
    click.option(
        "--allow-env",
        metavar="NAME",
        multiple=True,
        help="Let programs read this variable, or those that match a pattern such as APP_*. Repeatable.",
    ),
    click.option(
        "--allow-read",
        type=click.Path(exists=True, path_type=Path),
        multiple=True,
        help="Let programs read this file or folder. Repeatable.",
    ),
    click.option(
        "--plain",
        is_flag=True,
        help="Compile on every call, pass every option whole and cache no result, as function-kcl does.",
    ),
    click.option(
        "--parked-memory",
        "parked_budget",
        type=SIZE,
        callback=_positive,
        help="Memory for compiled programs.  [default: a share of the container's limit, or 1 GiB for up to 48]",
    ),
    size_option(
        "--result-cache-size",
        "cache_bytes",
        default=EngineSettings.cache_bytes,
        help="Memory for cached results; 0 turns the cache off.",
    ),
)


def runtime_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which receives them as the one argument `settings`."""

    @functools.wraps(command)
    def with_settings(*args: Any, **kwargs: Any) -> Any:
        engine = EngineSettings(**take_fields(EngineSettings, kwargs), **_render_cache())
        default_source = os.environ.get("FUNCTION_KCL_DEFAULT_SOURCE", "")
        settings = Settings(
            engine=engine, default_source=default_source, sanitizing=_sanitizing(), **take_fields(Settings, kwargs)
        )
        return command(*args, settings=settings, **kwargs)

    return options(*_OPTIONS, source_options)(with_settings)


def settings_of(flags: list[str], defaults: dict[str, Any] | None = None) -> Settings:
    """Return the settings that a command would get from these flags and the environment."""
    command = click.command()(runtime_options(lambda settings: settings))
    settings: Settings = command.main(flags, standalone_mode=False, default_map=defaults)
    return settings


def _sanitizing() -> Sanitizing | None:
    """Read function-kcl's variables. As there, anything that Go does not read as true is off."""
    switch, marker, message = (
        os.environ.get(f"FUNCTION_KCL_{name}", "").strip()
        for name in ("SANITIZE_ERRORS", "USER_ERROR_MARKER", "SANITIZED_ERROR_MESSAGE")
    )
    if switch not in ("1", "t", "T", "true", "True", "TRUE"):
        return None
    return Sanitizing(marker or Sanitizing.marker, message or Sanitizing.message)


def _render_cache() -> dict[str, Any]:
    """Read function-kcl's variables for its own result cache."""
    values: dict[str, Any] = {}
    if size := os.environ.get("FUNCTION_KCL_RENDER_CACHE_SIZE", "").strip():
        if not size.isascii() or not size.isdigit():
            raise FunctionError(f"FUNCTION_KCL_RENDER_CACHE_SIZE: {size!r} is not a number of entries")
        values["cache_entries"] = int(size)
    if ttl := os.environ.get("FUNCTION_KCL_RENDER_CACHE_TTL", "").strip():
        try:
            values["cache_ttl"] = parse_duration(ttl)
        except ValueError as error:
            raise FunctionError(f"FUNCTION_KCL_RENDER_CACHE_TTL: {error}") from None
    return values
