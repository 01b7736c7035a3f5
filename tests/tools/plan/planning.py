"""Runs `plan` on the snapshot that the fixture `platform` has saved."""

import json

from click.testing import CliRunner

from function.cli.plan import plan as command
from tests.files import write
from tests.tools.plan.platforms import composing

DB = 'made("db", {size = size, zone = "a"})'
WEB = 'made("web", {image = "web:1"})'
ZONED = DB.replace('"a"', '"b"')


def run(*arguments):
    return CliRunner().invoke(command, [*map(str, arguments), "--snapshot", "snapshot.yaml"], catch_exceptions=False)


def planned(*edited, flags=()):
    """Return the exit code, and the effects by the kind of XR or document."""
    edited = [composing(each) if isinstance(each, str) else each for each in edited]
    done = run(*([write("new.yaml", *edited)] if edited else []), "--output", "json", *flags)
    effects = {}
    found = json.loads(done.stdout)
    for each in [*(each for each in found["documents"] if each["effects"]), *found["xrs"]]:
        effects.setdefault(each["kind"], []).extend(each["effects"])
    return done.exit_code, effects


def brief(effects):
    return [(each["action"], each["key"], each["fate"], *(c["path"] for c in each["changes"])) for each in effects]
