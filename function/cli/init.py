"""`function-kcl init`: a new project, or the gate for a repository that has one."""

import os
import re
from contextlib import closing, suppress
from pathlib import Path

import click

from function.cli import settings_file
from function.cli.flags.pipeline import PATH
from function.common.errors import FunctionError
from function.common.wording import printable
from function.reports.terminal import say
from function.settings.sources import SourceSettings
from function.sources.downloads import Downloads
from function.tools.models import write_models
from function.workspace import git

_WORKFLOW = ".github/workflows/function-kcl.yaml"
_UNKNOWN_ACTION = "OWNER/function-kcl-py@main"


@click.command()
@click.argument("file", type=PATH, required=False)
@click.option("--action", metavar="OWNER/REPOSITORY@REF", help="Where the workflow finds the Action.")
def init(file: Path | None, action: str | None) -> None:
    """Make a working project here from FILE, an XRD or an example XR. Nothing is overwritten.

    With no FILE, or where there are Compositions already, add only the settings file and the workflow.
    """
    from function.tools.init import creating, files  # They load Hypothesis, which `--help` does not need.

    if action and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", action):
        raise click.BadParameter("expected OWNER/REPOSITORY@REF", param_hint="--action")
    if file and creating.has_platform():
        say(f"Warning: there is a project or a Composition here already, so nothing is made from {file}")
        file = None
    top, action = Path(), action or creating.own_action()
    with suppress(FunctionError):  # GitHub looks only at a checkout's top, and this may not be a checkout yet.
        top = Path(os.path.relpath(git.top_of(Path())))
    texts = {Path(name): text for name, text in (creating.project_files(file) if file else {}).items()}
    texts[top / settings_file.NAME] = files.SETTINGS
    texts[top / _WORKFLOW] = files.WORKFLOW.format(action=action or _UNKNOWN_ACTION)
    created = {path: creating.create(path, text) for path, text in texts.items()}
    if program := next((path for path in texts if path.suffix == ".k"), None):
        link, models = program.with_name("model"), Path(files.MODELS)
        created |= {path: not os.path.lexists(path) for path in (link, models)}
        if created[link]:
            link.symlink_to(f"../../{models}")
        if created[models]:
            with closing(Downloads(SourceSettings())) as downloads:
                write_models(Path(), (), None, downloads)
    for path, is_new in created.items():
        click.echo(printable(f"{'created' if is_new else 'kept'} {path}"))
    if not action and created[top / _WORKFLOW]:
        say(f"Warning: in {top / _WORKFLOW}, put the owner of function-kcl-py's repository in place of OWNER")
    if program:
        click.echo(f"Next: edit {program}, and run `function-kcl test`.")
