"""The settings file of a repository, which gives every command's flags their defaults. Version 1 is read for ever."""

import os
from pathlib import Path
from typing import Annotated, Any

import click
from pydantic import AfterValidator, Field

from function.cli.flags.types import expand_home, parse_release
from function.common import yamlio
from function.common.errors import FunctionError
from function.common.input_models import Model, OneOrMore, validate_version
from function.common.wording import quoted

NAME, VERSION = "function-kcl.yaml", 1
BASELINE = "function-kcl.baseline.yaml"


def _finding(text: str) -> str:
    from function.checking.findings import FindingSelector  # Most commands need none of the rules.

    FindingSelector.parse(text)
    return text


class SettingsFile(Model):
    """Defaults for the flags of function-kcl. Paths start at this file's folder."""

    version: int
    schemas: OneOrMore[str] = Field(default=[], description="CRDs, XRDs or OpenAPI documents: files or folders.")
    policies: OneOrMore[str] = Field(default=[], description="ValidatingAdmissionPolicies: files or folders.")
    required: OneOrMore[str] = Field(default=[], description="Resources that steps may ask for: files or folders.")
    replace: dict[str, str] = Field(default={}, description="A local folder for each source or dependency.")
    like: Annotated[str, AfterValidator(parse_release)] = Field(default="", description="A release of function-kcl.")
    skip_steps: OneOrMore[str] = Field(default=[], description="Steps to leave out of the pipelines that have them.")
    ignore: OneOrMore[Annotated[str, AfterValidator(_finding)]] = Field(
        default=[], description="Findings of check to leave out, as NAME[:RESOURCE]."
    )


def folder() -> Path:
    """Return the nearest folder with a settings file, or else the checkout's top. Outside a checkout, this one."""
    folders = [Path.cwd(), *Path.cwd().parents]
    top = next((index for index, each in enumerate(folders) if os.path.lexists(each / ".git")), 0)
    nearest = next((each for each in folders[:top] if os.path.lexists(each / NAME)), folders[top])
    return Path(os.path.relpath(nearest))


def parse(text: str, name: str) -> SettingsFile:
    raw = yamlio.parse_one(text, name, unique_keys=True)
    if not isinstance(raw, dict):
        raise FunctionError(f"{name}: not a settings file, which is a map that starts with `version: {VERSION}`")
    return validate_version(SettingsFile, raw, name, "settings", VERSION)


def defaults() -> dict[str, Any]:
    """Return the values of flags, by the names under which commands receive them."""
    file = folder() / NAME
    found: dict[str, Any] = {"baseline": file.with_name(BASELINE)}
    # Many a repository installs the Function itself from a manifest of this name.
    if not os.path.lexists(file) or _is_manifest(text := yamlio.read_text(file), str(file)):
        return found
    settings = parse(text, str(file))

    def path(key: str, text: str) -> Path:
        if not text or "\0" in text or not (at := file.parent / expand_home(text)).exists():
            raise FunctionError(f"{file}: {key}: there is no {quoted(text)}")
        return at

    found |= {key: [path(key, each) for each in getattr(settings, key)] for key in ("schemas", "policies", "required")}
    for name in (each for each in settings.replace if not each or {"=", "?"} & set(each)):
        raise FunctionError(f"{file}: replace: {quoted(name)} is no dependency's key, or source without its tag or ref")
    found["replacements"] = [f"{name}={path('replace', each)}" for name, each in settings.replace.items()]
    return found | {"like": settings.like, "skipped": settings.skip_steps, "ignore": settings.ignore}


def default_map(command: click.Command, values: dict[str, Any]) -> dict[str, Any]:
    if isinstance(command, click.Group):
        return {name: default_map(each, values) for name, each in command.commands.items()}
    return values


def _is_manifest(text: str, name: str) -> bool:
    return any(isinstance(each.value, dict) and "apiVersion" in each.value for each in yamlio.parse(text, name))
