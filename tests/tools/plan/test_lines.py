"""Each change names the line that causes it."""

from pathlib import Path

from tests.tools.plan.planning import planned, run

OLD = '\nmade("db", {\nsize = size\nzone = "a"\ntier = "low"\n})\nmade("web")\nmade("cache")\n'
NEW = '\nmade("db", {\nsize = size\nzone = "b"\n})\nif size > 5: made("web")\n'


def test_updates_and_deletions_name_their_lines(platform):
    platform(OLD)
    _, effects = planned(NEW)
    text = Path("new.yaml").read_text().split("\n")
    found = {
        (effect["key"], each["path"]): "old" if each["old"] else text[each["line"] - 1].strip()
        for effect in effects["XApp"]
        for each in effect["lines"]
    }
    assert found == {
        ("db", "spec.zone"): 'zone = "b"',
        ("db", "spec.tier"): "old",
        ("web", ""): 'if size > 5: made("web")',
        ("cache", ""): "old",
    }
    said = run("new.yaml").stdout
    assert "    at prog.k:6 (before the edit), prog.k:18 (before the edit)\n" in said
