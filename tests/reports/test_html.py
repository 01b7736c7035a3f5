"""What the page holds. test_html_in_browser.py tries how it behaves."""

import base64
import random
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from typing import get_args

import pytest
from click.testing import CliRunner

from function.cli.render import render
from function.common import yamlio
from function.reports.html import layout, rows
from function.reports.html.nodes import STATES, Node
from function.simulator.changes import Action
from function.tools.plan.planner import UNKNOWN
from tests.files import XR, existing, thing, write
from tests.programs import ROOT
from tests.reports.pages import groups, last_write, lines, planned, rendered, resources
from tests.tools.plan.planning import DB, WEB, ZONED
from tests.tools.plan.platforms import xr

pytestmark = pytest.mark.usefixtures("here")
READY = {"status": {"conditions": [{"type": "Ready", "status": "True"}], "id": "i-1"}}


def line_with(text, file):
    return next(number for number, line in enumerate(Path(file).read_text().splitlines(), 1) if text in line)


def test_a_render_has_readiness_dependencies_and_deletions_first():
    waiting = 'made("app", {db = p.ocds.db?.Resource?.status?.id}, {"depends-on" = "web"})'
    old = 'if size > 5: made("zebra")'
    found = resources(
        rendered(f"{DB}, {WEB}, {waiting}, {old}", observed=[existing("db", "d", fields=READY), existing("zebra", "z")])
    )
    states = [(key, each["state"]) for key, each in found.items()]
    assert states == [("zebra", "deleting"), ("web", "unready"), ("app", "waiting"), ("db", "ready")]
    assert (found["app"]["depends_on"], found["app"]["reads"]) == (["web"], ["db"])
    assert [key for key, each in found.items() if each["is_cause"]] == ["web"]
    assert found["zebra"]["why"]["conditions"][0]["text"] == "size > 5"


def test_a_field_has_its_line_and_its_inputs():
    found = last_write(resources(rendered(DB))["db"], "spec.size")
    assert (found["line"]["file"], found["line"]["line"]) == ("composition.yaml", line_with(DB, "composition.yaml"))
    assert [(each["label"], each["value"]) for each in found["inputs"]] == [("spec.size of the XR", "1")]


def test_nested_xrs_have_their_resources_and_the_output_stays_as_it_is():
    folder = shutil.copytree(ROOT / "tests/tools/platform", Path("apis"))
    arguments = [
        str(write("xr.yaml", thing("a", kind="App", namespace="n", fields={"spec": {"public": True}}))),
        str(folder / "app.yaml"),
        "--settle",
        "--compositions=apis",
    ]
    plain, drawn = (CliRunner().invoke(render, [*arguments, *more]) for more in ([], ["--html", "out/page.html"]))
    assert (drawn.exit_code, drawn.stdout, drawn.stderr) == (0, plain.stdout, plain.stderr)
    found = resources(Path("out/page.html"))
    assert [each["key"] for each in found["network"]["children"]] == ["gateway", "vpc"]
    assert found["server"]["reads"] == ["network"]
    assert last_write(found["network"], "status.vpcId")["inputs"][0]["name"] == "vpc"


def test_a_failing_pipeline_is_drawn_with_its_error():
    (failed,) = groups(rendered('made("db", {size = p.oxr.spec.size + "x"})', code=1))[0]["members"]
    assert failed["state"] == "fail"
    assert "unsupported operand" in "".join(failed["notes"])


def test_an_operation_is_drawn():
    folder = ROOT / "example/operation"
    done = CliRunner().invoke(render, [f"{folder}/operation.yaml", "-w", f"{folder}/watched.yaml", "--html", "o.html"])
    assert done.exit_code == 0, done.output
    assert [each["state"] for each in resources(Path("o.html")).values()] == ["applied"]


def test_rendered_xrs_that_fare_alike_are_one_group():
    xrs = [XR | {"metadata": {"name": f"x{size}"}, "spec": {"size": size}} for size in (1, 2, 9)]
    found = groups(rendered(f'made(p.oxr.metadata.name + "-db"), if size > 5: {WEB}', xrs=xrs))
    assert [[each["name"] for each in group["members"]] for group in found] == [["x1", "x2"], ["x9"]]


@pytest.mark.parametrize(
    ("flags", "message"), [(["--compare-like", "0.12.1"], "cannot be combined"), ([], "cannot write it")]
)
def test_a_page_that_cannot_be_made_is_an_error(flags, message):
    Path("page.html").mkdir()
    command = [sys.executable, "-c", "from function.cli.main import main; main()", "render", "--html", "page.html"]
    files = [ROOT / "example/default/xr.yaml", ROOT / "example/default/composition.yaml"]
    done = subprocess.run([*command, *files, *flags], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_render_holds_no_secret():
    secret = '{apiVersion = "v1", kind = "Secret", metadata.name = "%s", stringData = {url = %s}}'
    made = secret % ("own", '"db://me:" + p.oxr.spec.phrase + "@host", fixed = "written-in-code"')
    copy = 'made("copy", {text = "is " + base64.decode(p.ocds.old.Resource.data.key)})'
    data = {"data": {"key": base64.b64encode(b"in-the-cluster").decode()}}
    page = rendered(
        f"{made}, {copy}",
        xrs=[XR | {"spec": {"size": 1, "phrase": "in-the-spec"}}],
        observed=[existing("old", "old", kind="Secret", api_version="v1", fields=data)],
    )
    assert {"copy", "old", "own"} == resources(page).keys()
    for text in ("in-the-cluster", data["data"]["key"], "in-the-spec", "written-in-code"):
        assert text not in page.read_text()


def test_a_plan_has_groups_with_deletions_first_and_diffs_with_their_lines(platform):
    platform(f"{DB}, {WEB}", xrs=[xr("a"), xr("b", 2), xr("c", 9)])
    found = groups(page := planned(f'{ZONED}, made("cache", {{}}, {{"depends-on" = "db"}}), if size < 5: {WEB}'))
    assert [[each["name"] for each in group["members"]] for group in found] == [["n/c"], ["n/a", "n/b"]]
    web, db, cache = resources(page).values()
    assert [(each["key"], each["state"]) for each in (web, db, cache)] == [
        ("web", "delete"),
        ("db", "update"),
        ("cache", "create"),
    ]
    assert (web["detail"], web["why"]["conditions"][0]["text"]) == ("destroyed", "size < 5")
    assert "-  image: web:1" in lines(web)
    assert lines(db) == ["spec.zone", "-  a", "+  b"]
    assert last_write(db, "spec.zone")["line"]["line"] == line_with(ZONED, "new.yaml")
    assert ("+kind: Thing" in lines(cache), cache["depends_on"]) == (True, ["db"])


def test_each_action_has_a_state():
    assert set(get_args(Action)) <= STATES.keys()


def test_a_plan_with_no_change_says_so(platform):
    platform(DB)
    assert "No change in 1 XR." in (page := planned(DB, code=0)).read_text()
    assert groups(page) == []


def test_what_a_plan_makes_of_a_redacted_value_is_unknown(platform):
    digest = base64.b64encode(b"redacted-secret-" + b"a" * 30).decode()
    kept = f'p.ocds.key?.Resource?.data?.key or "{digest}"'
    key = f'{{apiVersion = "v1", kind = "Secret", metadata.name = "key", data.key = {kept}}}'
    platform(f"{DB}, {key}")
    secret = "base64.decode(p.ocds.key.Resource.data.key)"
    derived = f'made("new", {{sum = crypto.md5({secret}), odd = 1 if {secret}.endswith("a") else 2, zone = "a"}})'
    new = resources(planned(f"{DB}, {key}, {derived}"))["new"]
    assert {"+  sum: '***'", f"+  odd: {UNKNOWN}", "+  zone: a"} <= set(lines(new))


@pytest.mark.parametrize(
    "value",
    [
        {"a": [[1, 2], [], {"b": {}, "c": [None]}], "y": "no", "": 1e30, "k: v": 2**60},
        {"text": ["one\n  two\n\n", {"in": " lead\nand\n"}], "long": "word " * 40, "two\nlines": "1.0"},
        {"k" * 200: "# no comment", "nel": "a\x85b\n", "bell": "\a"},
    ],
)
def test_the_rows_are_the_yaml_of_the_value(value):
    text = "\n".join(each.lead + each.text for each in rows.of_value(value, rows.as_it_is))
    assert yamlio.parse_one(f"{text}\n", "rows") == value


@pytest.mark.parametrize("seed", range(40))
def test_no_cards_overlap_and_each_dependency_has_its_arrow(seed):
    chance = random.Random(seed)
    keys = [str(each) for each in range(chance.choice([2, 5, 12, 40, 150]))]
    nodes = [Node(key, "", "", "ready", depends_on=chance.sample(keys, chance.randrange(3))) for key in keys]
    clusters, undrawn = layout.clusters(nodes)
    assert sorted(index for each in clusters for index, *_ in each.cards) == list(range(len(keys)))
    for (_, x1, y1), (_, x2, y2) in (pair for each in clusters for pair in combinations(each.cards, 2)):
        assert abs(x1 - x2) >= layout.WIDTH or abs(y1 - y2) >= layout.HEIGHT
    arrows = sorted((arrow.source, arrow.target) for each in clusters for arrow in each.arrows)
    stated = sorted((int(need), int(each.key)) for each in nodes for need in each.depends_on if need != each.key)
    assert (arrows, undrawn) == (stated, 0)


def test_arrows_past_the_limit_are_counted():
    first = [f"a{each}" for each in range(250)]
    nodes = [Node(key, "", "", "ready") for key in first]
    clusters, undrawn = layout.clusters(
        nodes + [Node(f"b{each}", "", "", "ready", depends_on=first) for each in range(250)]
    )
    assert undrawn == 250 * 250 - sum(len(each.arrows) for each in clusters) > 0


def test_no_command_loads_the_page_before_it_is_asked_for():
    code = "import sys, function.cli.render, function.cli.plan, function.cli.serve; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jinja2", "fast_sugiyama", "function.reports.html"} & set(loaded)
