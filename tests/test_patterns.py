"""The image's Python is 3.11.2, whose `re` gets a possessive repeat of a group wrong. An atomic group is right."""

import re

from tests.programs import ROOT


def test_no_pattern_repeats_a_group_possessively():
    found = [
        f"{file.relative_to(ROOT)}:{number}"
        for file in (ROOT / "function").rglob("*.py")
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if re.search(r"(?<![\\(])\)[*+?]\+", line)
    ]
    assert found == []
