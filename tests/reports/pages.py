"""Makes pages as a user does, and reads their data without a browser."""

import json
import re
from pathlib import Path

from click.testing import CliRunner

from function.cli.render import render
from tests.files import XR, composition, kcl, write
from tests.tools.plan.planning import run
from tests.tools.plan.platforms import PRELUDE, composing


def rendered(items, *flags, xrs=(XR,), observed=(), code=0):
    """Return the page of a program that is the plan tests' prelude, and then these items on a line of their own."""
    step = kcl(f"{PRELUDE}items = [{items}]\n", spec={"autoReady": True})
    files = [write("xr.yaml", *xrs), write("composition.yaml", composition(step))]
    flags += ("-o", write("observed.yaml", *observed)) if observed else ()
    done = CliRunner().invoke(render, [*map(str, (*files, *flags)), "--html", "page.html"], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return Path("page.html")


def planned(items, code=1):
    done = run(write("new.yaml", composing(items)), "--output", "html")
    assert done.exit_code == code, done.output
    Path("page.html").write_bytes(done.stdout_bytes)
    return Path("page.html")


def groups(page):
    table = json.loads(re.search('<script id="data"[^>]*>(.*)</script>', page.read_text("utf-8"))[1])
    for entry in table:
        for name in entry if isinstance(entry, dict) else range(len(entry)) if isinstance(entry, list) else ():
            entry[name] = table[entry[name][0]] if isinstance(entry[name], list) else entry[name]
    return table[-1]["groups"]


def resources(page):
    """Return those of the first XR, by key and in the page's order."""
    return {each["key"]: each for each in groups(page)[0]["members"][0]["children"]}


def lines(node):
    return [f"{sign}{lead}{text}" for sign, lead, text, *_ in node["rows"]]


def last_write(node, path):
    return next(writes[-1] for *_, own, writes in node["rows"] if own == path)
