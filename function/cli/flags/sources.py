"""The flags that say how sources and dependencies are fetched."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from function.cli.flags.types import duration_option, expand_home, options, size_option, take_fields
from function.settings.sources import CACHE_DIR_VARIABLE, SourceSettings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def parse_replacements(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> tuple[tuple[str, Path], ...]:
    replacements: dict[str, Any] = {}
    for value in values:
        name, _, folder = value.partition("=")
        if not name or not folder or "?" in name:
            raise click.BadParameter(
                f"{value!r} is not NAME=DIR, where NAME is a dependency's key or a source without its tag or ref"
            )
        if name in replacements:
            raise click.BadParameter(f"{name} is replaced twice")
        # A shell leaves the ~ in NAME=~/DIR as it is.
        replacements[name] = _FOLDER.convert(expand_home(folder), parameter, context)
    settled = (context.default_map or {}).get(parameter.name or "", ())
    if others := tuple(each for each in settled if each.partition("=")[0] not in replacements):
        return parse_replacements(context, parameter, (*others, *values))  # A flag wins only for its own name.
    return tuple(replacements.items())


# Each option is named after its field of SourceSettings.
_OPTIONS = (
    click.option(
        "--dependencies",
        "dependencies_file",
        type=_FILE,
        help="File of dependencies that every program gets: the body of a kcl.mod [dependencies] table.",
    ),
    click.option(
        "--replace",
        "replacements",
        metavar="NAME=DIR",
        multiple=True,
        callback=parse_replacements,
        help="Use a local folder for a source (NAME is its reference without tag or ref), a dependency (its key), "
        "or outside the server the program inside a function (the Function's name). Repeatable.",
    ),
    click.option(
        "--cache-dir",
        type=click.Path(file_okay=False, path_type=Path),
        envvar=CACHE_DIR_VARIABLE,
        show_envvar=True,
        help="Folder for fetched packages.",
    ),
    size_option(
        "--cache-dir-size",
        "cache_size",
        default=SourceSettings.cache_size,
        help="Size above which the packages unused for longest are deleted.",
    ),
    size_option(
        "--max-package-size", default=SourceSettings.max_package_size, help="Largest package, downloaded or unpacked."
    ),
    duration_option(
        "--fetch-timeout", default=SourceSettings.fetch_timeout, help="Time limit for fetching one package."
    ),
    duration_option(
        "--refresh-interval",
        default=SourceSettings.refresh_interval,
        help="How often tags, branches and URLs are looked up again. With 0s, once for each process.",
    ),
    click.option(
        "--source-ca-file",
        "ca_files",
        type=_FILE,
        multiple=True,
        help="PEM file of more certificate authorities to trust when fetching. Repeatable.",
    ),
)


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which receives them as the one argument `sources`."""

    @functools.wraps(command)
    def with_sources(*args: Any, **kwargs: Any) -> Any:
        sources = SourceSettings(**take_fields(SourceSettings, kwargs))
        return command(*args, sources=sources, **kwargs)

    return options(*_OPTIONS)(with_sources)
