"""`function-kcl replay`: runs a call that `serve --record` kept."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click
from google.protobuf.json_format import MessageToDict

from function.call.recording import read_recording
from function.cli.flags.engine import runtime_options
from function.cli.flags.pipeline import PATH, use_engine
from function.common import yamlio
from function.common.errors import FunctionError
from function.fn import Function
from function.reports.terminal import say
from function.settings import Settings
from function.tools.replay import dropped, saving, steps
from function.tools.replay.running import as_recorded, comparison, losses, run_again
from function.tools.test.suite import run_tests


@click.command()
@click.argument("file", type=PATH)
@click.option("--source", metavar="PATH", help="Run this .k file, folder or location in place of the recorded program.")
@click.option("--composition", type=PATH, help="Take the step from this Composition or Operation.")
@click.option("--step", "step_name", metavar="NAME", help="Which of its KCL steps, if it has several.")
@click.option("--save", type=PATH, metavar="NAME.test.yaml", help="Also write a test that expects this outcome.")
@use_engine
@runtime_options
def replay(
    settings: Settings,
    file: Path,
    source: str | None,
    composition: Path | None,
    step_name: str | None,
    save: Path | None,
    default_engine: str,
) -> None:
    """Run a recorded call again, and print its response.

    Exits with 0 if the call succeeds, with 1 if it fails, and with 2 if it could not be made.
    """
    if composition and source:
        raise FunctionError("give either --source or --composition")
    if step_name and not composition:
        raise FunctionError("--step needs --composition")
    recording = read_recording(file)
    with ExitStack() as stack, ExitStack() as unless_saved:
        if save:
            test, folder = saving.places_for(save, file)
            unless_saved.callback(test.unlink, missing_ok=True)
        else:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "recorded").resolve()
        folder.mkdir(parents=True)
        unless_saved.callback(shutil.rmtree, folder)
        if composition:
            step = steps.from_file(recording.as_request(), composition, step_name)
        else:
            step = steps.from_recording(recording, folder, source)
        step, settings = as_recorded(recording, step, settings, default_engine)
        function = stack.enter_context(Function(settings))

        replayed = run_again(recording, step, function, lambda text: say(text.removesuffix("\n")))
        if replayed.response:
            click.echo(yamlio.dump([MessageToDict(replayed.response)]).encode(), nl=False)
            for loss in losses(recording, step, replayed.response):
                say(loss)
            if recording.dropped and replayed.outcome:
                for line in dropped.reasons(dropped.absences(recording.dropped, step, replayed.outcome, function)):
                    say(line)
        else:
            say(f"Error: {replayed.located}")
        say("\n".join(comparison(recording, replayed)))
        if save:
            saving.save(recording, step, replayed, test, folder)
            unless_saved.pop_all()
            # This also writes its golden file.
            if problems := [line for result in run_tests([test], function, update=True) for line in result.problems]:
                raise FunctionError("\n  ".join([f"{test} is written, but it needs your hand to pass:", *problems]))
            say(f"Saved as {test}, which passes.")
    sys.exit(1 if replayed.failure else 0)
