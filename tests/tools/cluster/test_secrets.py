import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.objects.redaction import scrubbed
from tests.tools.cluster.objects import crd, resource, secret

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def assert_hidden(result, *values):
    for value in values:
        assert value not in result.out + result.err
        assert encoded(value) not in result.out + result.err


def test_a_diff_names_the_keys_and_masks_the_values(box):
    box.apply([secret("s", stringData={"same": "hunter0", "changed": "hunter1\nx", "removed": "hunter2"})]).ok()
    changed = secret("s", data={"same": encoded("hunter0")}, stringData={"changed": "hunter3\nx", "added": "hunter4"})
    assert box.diff([changed]).lines == [
        "~ change Secret NS/s",
        *("  data.added", '    + "***"'),
        *("  data.changed", '    - "***"', '    + "***"'),
        *("  data.removed", '    - "***"'),
        "1 to change",
    ]


@pytest.mark.parametrize("before", [None, {}, {"stringData": {"old": "hunter1"}}], ids=["new", "empty", "other keys"])
@pytest.mark.parametrize("embedded", [False, True], ids=["plain", "embedded"])
def test_no_value_shows_wherever_it_is(box, before, embedded):
    def wrapped(fields):
        copy = json.dumps(fields)
        inner = secret("s", {"annotations": {LAST_APPLIED: copy, "kapp.k14s.io/original": copy}}, **fields)
        outer = {"annotations": {LAST_APPLIED: copy}}
        return resource(f"{box.group}/v1", "Object", "o", outer, spec={"manifests": [inner]}) if embedded else inner

    if embedded:
        box.put(crd(box.group, "Object"))
    if before is not None:
        box.apply([wrapped(before)]).ok()
    result = box.diff([wrapped({"data": {"a": encoded("hunter2")}, "stringData": {"b": "hunter3"}})])
    assert result.code == 1
    assert "***" in result.out
    assert_hidden(result, "hunter1", "hunter2", "hunter3")


@pytest.mark.parametrize("command", ["diff", "apply"])
@pytest.mark.parametrize(
    "fields",
    [
        {"stringData": {"pin": 987654321}},
        {"data": {"pin": ["987654321"]}},
        {"data": "987654321"},
        {"data": {"pin": "987654321!"}},
        {"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": '{"auths": 987654321'}},
    ],
)
def test_an_invalid_secret_is_not_quoted(box, command, fields):
    result = getattr(box, command)([secret("s", **fields)])
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert_hidden(result, "987654321")


def test_a_webhook_that_quotes_old_and_new_values(box):
    box.apply([secret("s", stringData={"a": "hunter1"})]).ok()
    message = f'denied: "hunter2" ({encoded("hunter2")}) may not replace hunter1, [104 117 110 116 101 114 49]'
    denial = (400, {}, json.dumps({"message": message}).encode())
    box.proxy.disturb = lambda request: denial if request.method == "PATCH" else None
    errors = box.apply([secret("s", stringData={"a": "hunter2"})]).err
    assert errors == 'Error: Secret NS/s: denied: "***" (***) may not replace ***, ***\n'


def test_a_short_value_leaves_other_words_alone():
    assert scrubbed("invalid value a", secret("s", stringData={"key": "a"})) == "invalid value ***"


@given(st.text(st.characters(codec="utf-8", exclude_characters="*"), min_size=1))
def test_any_value_is_scrubbed_in_any_form(text):
    value = f"hunter{text}hunter"
    for obj in (secret("s", stringData={"a": value}), secret("s", data={"a": encoded(value)})):
        for form in (value, json.dumps(value)[1:-1], encoded(value)):
            assert scrubbed(" ".join(f"<{form}>".split()), obj) == "<***>"
