"""The old side of `--against`, which runs under the revision's own settings file."""

from dataclasses import replace
from pathlib import Path

import click
from click.core import ParameterSource

from function.cli import settings_file
from function.cli.flags.types import expand_home
from function.common.errors import FunctionError
from function.tools.plan.running import SideOptions
from function.workspace import git


def as_settled_in(revision: str, old: SideOptions, *, keep_like: bool = False) -> SideOptions:
    """Give the old side the revision's settings file, unless that is broken. Flags win on both sides."""
    file, context = settings_file.folder() / settings_file.NAME, click.get_current_context()
    text = git.text_at_revision(revision, file)
    try:
        then = settings_file.parse(text or "", str(file))
    except FunctionError:
        return old
    if not keep_like and context.get_parameter_source("like") in (ParameterSource.DEFAULT, ParameterSource.DEFAULT_MAP):
        old = replace(old, settings=replace(old.settings, like=then.like))
    settled = dict(each.split("=", 1) for each in (context.default_map or {}).get("replacements", ()))
    in_use = dict(old.settings.sources.replacements)
    flagged = {name for name, path in in_use.items() if name not in settled or Path(settled[name]).resolve() != path}
    folders = {name: file.parent / expand_home(path) for name, path in then.replace.items()}
    return replace(old, replacements={name: path.resolve() for name, path in folders.items() if name not in flagged})
