"""The `function-kcl` command. With no subcommand it serves, as Crossplane starts it with flags alone."""

import gc
import importlib
import os
import sys
from typing import Any

import click

from function.cli import signals
from function.common.errors import FunctionError, stack_of
from function.reports.terminal import colour, say

# Loaded on demand, so that no command pays for another's libraries.
_COMMANDS = (
    "serve",
    "init",
    "render",
    "explain",
    "test",
    "check",
    "models",
    "snapshot",
    "plan",
    "gate",
    "replay",
    "cluster",
    "engines",
)
_RUN_KCL_AT_ONCE = ("render", "explain", "test", "replay", "plan")
_WITHOUT_SETTINGS = ("init", "engines")  # They have no flag that it sets.
_ERROR = 2
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143  # What a shell reports for each signal.


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, _with_command(args))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:  # click would exit with 1, which means "differs" or "a test failed".
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
            sys.exit(_PIPE_CLOSED)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = (option.get_help_record(ctx) for option in _load("serve").params)
        with formatter.section("Options when serving"):
            formatter.write_dl([record for record in records if record])


def _with_command(args: list[str]) -> list[str]:
    has_none = not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version"))
    return ["serve", *args] if has_none else args


def _load(name: str) -> click.Command:
    command: click.Command = getattr(importlib.import_module(f"function.cli.{name}"), name)
    return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="function-kcl-py")
@click.pass_context
def cli(context: click.Context) -> None:
    """A Crossplane composition function that runs KCL. With no command, it serves."""
    context.color = colour()
    if (name := context.invoked_subcommand) and name not in _WITHOUT_SETTINGS:
        from function.cli import settings_file  # `--version` needs no models.

        try:
            context.default_map = {name: settings_file.default_map(_load(name), settings_file.defaults())}
        except FunctionError:
            if name != "gate":  # It reads the file again, and puts the fault in its comment.
                raise


def _prepare(name: str) -> None:
    """Load a command beside the engine, with no collection of garbage: modules make none, and last to the end."""
    gc.disable()
    if name in _RUN_KCL_AT_ONCE:
        importlib.import_module("function.engine.processes.launches").ahead()
    if name in _COMMANDS:
        _load(name)
    gc.freeze()
    gc.enable()


def main() -> None:
    try:
        if (name := _with_command(sys.argv[1:])[0]) != "serve":
            signals.unwind()
        _prepare(name)
        sys.exit(cli.main(prog_name="function-kcl", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:  # Without click's usage banner, so that it is one line in a pod's log.
        say(f"Error: {error.format_message()}")
    except (click.Abort, KeyboardInterrupt):
        sys.exit(_INTERRUPTED)
    except signals.Terminated:
        sys.exit(_TERMINATED)
    except (FunctionError, OSError) as error:
        say(f"Error: {error}")
    except Exception as error:  # Python would exit with 1, which means "differs" or "a test failed".
        say(f"Error: internal error ({type(error).__name__}) at {stack_of(error)[-1]}")
    sys.exit(_ERROR)
