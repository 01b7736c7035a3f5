"""Writes the pages of the manual that come from the code: the commands' flags, and the input's fields.

`make generate` runs it, and a test fails while a page is out of date.
"""

import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from function.call.annotations import DESCRIPTIONS
from function.call.crd import crd_text
from function.cli.main import cli
from function.common import yamlio
from function.objects.values import Object

FOLDER = Path(__file__).parent.parent / "docs/reference"
_NOTICE = "<!-- Written by `make generate`. Edit the code that it describes, or scripts/reference.py. -->"
_SHARED_BY = 3  # A flag of this many commands is listed once.
_FLAG_COLUMNS = ("Flag", "Meaning")

_COMMANDS = """\
# Commands

```sh
function-kcl render xr.yaml composition.yaml    # A command. Each one takes --help
function-kcl --insecure                         # With no command, it serves
```

Most commands also take [shared flags](#shared-flags). A flag beats its variable, and a repository's
[settings file](tools.md#the-settings-file) gives defaults. Durations are Go's (`90s`, `1h30m`) and sizes are
Kubernetes' (`512Mi`). Every command exits with 2 if it could not do its work. [The tools](tools.md) exit with 130 when
interrupted, with 141 when stdout is closed, and with 143 on SIGTERM. They honour `NO_COLOR` and `FORCE_COLOR`."""

_INPUT = """\
# The input

A pipeline step's `input` says which KCL program to run, and what to do with its output.

```yaml
- step: compose
  functionRef: {name: function-kcl}
  input:
    apiVersion: krm.kcl.dev/v1alpha1
    kind: KCLInput
    spec:
      params: {team: data}
      source: |
        items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data.team = option("params").team}]
```

The kind is `KCLInput` or `KCLRun`, under any `apiVersion`, and `metadata` takes the fields of Kubernetes' ObjectMeta.
The whole input may be left out if `FUNCTION_KCL_DEFAULT_SOURCE` is set. Crossplane does not validate an input, so the
function does: an unknown field or a wrong type is fatal, and a null counts as absent.

[Programs](programs.md), [Composing](composing.md) and [Sources](sources.md) explain these fields and annotations.
Editors can read them from [the CRD](../../package/input/krm.kcl.dev_kclinputs.yaml)."""


def pages() -> dict[str, str]:
    """Return the text of each page by its file name."""
    parts = {"commands.md": _commands_page(), "input.md": _input_page()}
    return {name: "\n\n".join([_NOTICE, *filter(None, each)]) + "\n" for name, each in parts.items()}


def _commands_page() -> Iterator[str]:
    # A group such as `cluster` gets one section, and counts as one user of a flag.
    sections: dict[str, list[click.Context]] = defaultdict(list)
    for context in _commands(click.Context(cli, info_name="function-kcl")):
        sections[context.command_path.split()[1]].append(context)
    flags = {name: _flags_of_section(contexts) for name, contexts in sections.items()}
    users: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in sections:
        for flag in flags[name]:
            users[flag].append(f"`{name}`")

    yield _COMMANDS
    for name, contexts in sections.items():
        yield f"## {name}"
        yield from map(_usage, contexts)
        yield _table(_FLAG_COLUMNS, [flag for flag in flags[name] if len(users[flag]) < _SHARED_BY])
    yield "## Shared flags"
    yield _paragraph('"All" leaves out `init` and `engines`, which take none of these.')
    everyone = max(users.values(), key=len)
    shared = sorted(
        (flag for flag in users if len(users[flag]) >= _SHARED_BY), key=lambda flag: (-len(users[flag]), users[flag])
    )
    yield _table((*_FLAG_COLUMNS, "Commands"), [(*flag, _among(users[flag], everyone)) for flag in shared])


def _usage(context: click.Context) -> str:
    usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
    meaning = _escaped(inspect.cleandoc(context.command.help or "").replace("\b", ""))
    return _paragraph(f"`{usage}`: {meaning}")


def _flags_of_section(contexts: list[click.Context]) -> list[tuple[str, ...]]:
    """Return each flag once. One that only some commands of a group take says which."""
    takers: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for context in contexts:
        for flag in _flags(context):
            takers[flag].append(f"`{context.info_name}`")
    return [
        (flag, meaning if len(names) == len(contexts) else f"For {' and '.join(names)}: {meaning}")
        for (flag, meaning), names in takers.items()
    ]


def _among(names: list[str], everyone: list[str]) -> str:
    others = [name for name in everyone if name not in names]
    return ", ".join(names) if len(others) > 2 else f"All but {', '.join(others)}" if others else "All"


def _commands(context: click.Context) -> Iterator[click.Context]:
    if not isinstance(group := context.command, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        if command := group.get_command(context, name):
            yield from _commands(click.Context(command, context, info_name=name))


def _flags(context: click.Context) -> Iterator[tuple[str, ...]]:
    for option in context.command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            meaning = _escaped(record[1])
            if option.envvar and not option.show_envvar:
                variables = [option.envvar] if isinstance(option.envvar, str) else option.envvar
                meaning += f" [env var: {', '.join(variables)}]"
            yield f"`{record[0].strip()}`", meaning


def _input_page() -> Iterator[str]:
    schema = yamlio.parse_one(crd_text(), "the CRD")["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    yield _INPUT
    yield "## Fields"
    yield _table(("Under `spec`", "Type", "Meaning"), _fields(schema["properties"]["spec"], ""))
    yield "## Annotations"
    yield "These go on an item or a base. The function removes them, so they never reach the cluster."
    yield _table(("Annotation", "Value"), [(f"`{name}`", _meaning(text)) for name, text in DESCRIPTIONS.items()])


def _fields(schema: Object, parent: str) -> Iterator[tuple[str, ...]]:
    for name, field in schema.get("properties", {}).items():
        kind = ", ".join(f"`{each}`" for each in field.get("enum", [])) or field["type"]
        if "default" in field:
            kind += f"; by default `{'true' if field['default'] is True else field['default']}`"
        yield f"`{parent}{name}`", kind, _meaning(field["description"])
        yield from _fields(field, f"{parent}{name}.")
        yield from _fields(field.get("items", {}), f"{parent}{name}[].")


def _meaning(description: str) -> str:
    text, _, example = description.partition(" Example: ")
    return _escaped(text) + (f" Example: `{example.removesuffix('.')}`" if example else "")


def _escaped(text: str) -> str:
    """Keep Markdown from taking plain text for emphasis or HTML. Text in backticks stays as it is."""
    return re.sub(r"(`[^`]*`)|\*|<(?!=)", lambda match: match[1] or f"\\{match[0]}", text)


def _paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 120, break_on_hyphens=False)


def _table(columns: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", *lines]) if lines else ""


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
