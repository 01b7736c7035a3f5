import click

from function.objects.diff import diff
from function.reports.differences import format_changes


def test_format():
    old = {"labels": {"a.b/c": "1"}, "script": "a\nb\nc\nd\n"}
    new = {"labels": {"a.b/c": 1}, "list": ["\x9b31m"], "script": "a\nb\nc\nd \n"}
    lines = format_changes(diff(old, new))
    assert lines[1:3] == ["    " + click.style('- "1"', fg="red"), "    " + click.style("+ 1", fg="green")]
    assert [click.unstyle(line) for line in lines] == [
        "  labels[a.b/c]",
        '    - "1"',
        "    + 1",
        "  list",
        r'    + ["\x9b31m"]',
        "  script",
        "    @@ -3,2 +3,2 @@",
        r'      "c\n"',
        r'    - "d\n"',
        r'    + "d \n"',
    ]
