"""The page in Chromium, opened from its file. Any request, dialog or error of its script fails the test."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from function.reports.html.nodes import Node, NodeGroup, Picture, Row
from function.reports.html.page import as_html
from tests.files import XR, existing
from tests.programs import need
from tests.reports.pages import planned, rendered
from tests.tools.plan.planning import DB, WEB, ZONED
from tests.tools.plan.platforms import xr

pytestmark = pytest.mark.usefixtures("here")
HOSTILE = """</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- {{ 7*7 }} &amp; '" é"""
SELECTED = '.card[aria-current="true"] b'
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("google-chrome") or need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_(file):
        page.goto(file.resolve().as_uri())
        return page

    yield open_
    page.close()
    assert faults == []


def drawn(*groups):
    Path("page.html").write_text(as_html(Picture("plan", HOSTILE, groups, [HOSTILE])), "utf-8")
    return Path("page.html")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_keyboard_leads_from_search_to_a_fields_line_and_back(opened):
    page = opened(rendered(f'{DB}, {WEB}, made("app", {{}}, {{"depends-on" = "web"}})'))
    expect(page.locator(".cause")).to_contain_text("Root cause: db is not ready")
    expect(page.locator("#graph .arrow")).to_have_count(1)
    press(page, "/")
    page.keyboard.type("SIZE: zone")
    expect(page.locator("#found")).to_have_text("1 match")
    press(page, "Enter", "Enter")
    expect(page.locator("#why .source").first).to_contain_text(DB)
    expect(page.locator("#why")).to_contain_text("from spec.size of the XR = 1")
    press(page, "ArrowDown")
    expect(page.locator("#why h3")).to_have_text("spec.zone")
    press(page, "Escape", "Escape", "Escape", "Enter", "ArrowDown")
    expect(page.locator(SELECTED)).to_have_text("web")
    press(page, "ArrowRight")
    expect(page.locator("#about")).to_contain_text('depends-on waits for "web"')


def test_a_plan_opens_on_its_deletion_and_shows_each_xrs_diff(opened, platform):
    platform(f"{DB}, {WEB}", xrs=[xr("a"), xr("b", 2)])
    page = opened(planned(ZONED.replace("size = size", "size = size * 10")))
    expect(page.locator(".composed .card b")).to_have_text(["web", "db"])
    expect(page.locator("#about h2")).to_have_text("web delete · destroyed")
    page.locator(".card", has_text="db").click()
    page.locator("select").select_option("n/b")
    expect(page.locator('.row[data-sign="+"]')).to_have_text(["20", "b"])
    page.locator('.row[data-sign="+"]').first.click()
    expect(page.locator("#why")).to_contain_text("from spec.size of the XR = 2")


def test_users_text_stays_text(opened):
    text = json.dumps(HOSTILE, ensure_ascii=False)
    items = f'made({text}, {{{text} = p.oxr.spec.text + {text}, "__proto__" = 7}}, {{}}, {text})'
    xrs = [XR | {"spec": {"size": 1, "text": "\u202e"}}]
    page = opened(rendered(items, xrs=xrs, observed=[existing("gone<b>", HOSTILE)]))
    page.locator(".card", has_text="alert").click()
    page.locator(".row", has_text="u202").click()
    for part in ("#about h2", "#rows", "#why"):
        expect(page.locator(part)).to_contain_text("</script><script>alert(1)</script><img src=x")
    expect(page.locator("#rows")).to_contain_text("__proto__: 7")
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    page = opened(drawn(NodeGroup(HOSTILE, [Node("", HOSTILE, HOSTILE, "fail", notes=[HOSTILE])] * 2)))
    for part in ("h1", "#warnings", ".group > summary", "select", "#about"):
        expect(page.locator(part)).to_contain_text(HOSTILE)
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_it_follows_the_systems_theme_until_the_button_is_pressed(opened):
    page = opened(drawn())
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#theme")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 25)")
    page.locator("#theme").press("Enter")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


def test_one_of_500_resources_and_one_of_1000_xrs_can_be_found(opened):
    def resource(number, state):
        needs = [f"r{number // 2}"] if number % 3 else []
        return Node(f"r{number}", "Thing", "", state, rows=[Row((), "id: ", f"id-{number}.")], depends_on=needs)

    large = Node(
        "", "XApp", "large", "same", children=[resource(n, "create" if n < 499 else "delete") for n in range(500)]
    )
    fleet = [Node("", "XApp", f"app-{n}.", "same", children=[resource(1, "update")]) for n in range(1000)]
    page = opened(drawn(NodeGroup("many", fleet), NodeGroup("one", [large])))
    expect(page.locator(".card")).to_have_count(501 + 2)
    expect(page.locator(SELECTED)).to_have_text("r499")
    expect(page.locator(SELECTED)).to_be_in_viewport()
    page.locator("#search").fill("id-317.")
    expect(page.locator(SELECTED)).to_have_text("r317")
    expect(page.locator(SELECTED)).to_be_in_viewport()
    page.locator("#search").fill("app-765.")
    expect(page.locator(".group > summary b")).to_have_text("1 of 1000 XRs")
    page.locator("#search").fill("")
    page.locator("#states button", has_text="1 delete").click()
    expect(page.locator(".card:not(.dim):visible b")).to_have_text(["r499"])
