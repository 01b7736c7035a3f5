"""Passwords that are in no Secret: a plan prints none, and is still right on a snapshot that has lost them."""

import pytest

from function.objects.index import ObjectIndex
from function.objects.redaction import Redactor
from function.tools.snapshot.redaction import without_secrets, written_in
from tests.files import write
from tests.tools.plan.planning import planned, run
from tests.tools.plan.platforms import composing, save, xr, xrd

CHART = """made("chart", {
    values = "auth:\\n  password: %(password)s\\nzone: %(zone)s\\n"
    env = [{name = "API_TOKEN", value = "%(password)s"}, {name = "URL", value = "redis://:%(password)s@%(zone)s"}]
})"""
FROM_THE_XR = "${p.oxr.spec.password}"


@pytest.mark.parametrize("output", ["text", "json", "markdown", "html"])
def test_a_changed_password_shows_as_a_change_and_not_as_text(platform, output):
    platform(CHART % {"password": "hush-old", "zone": "a"})
    done = run(write("new.yaml", composing(CHART % {"password": "hush-new", "zone": "a"})), "--output", output)
    assert "hush" not in done.output
    assert all(path in done.stdout for path in ("spec.values", "spec.env[0].value", "spec.env[1].value"))


@pytest.mark.parametrize("password", [FROM_THE_XR, "in-the-program"])
def test_a_redacted_snapshot_shows_the_edit_and_nothing_else(platform, password):
    subject, definition = xr("a"), xrd("XApp")
    subject["spec"]["password"] = "hush-the-xr"
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"]["spec"]["properties"]["password"] = {"type": "string", "maxLength": 20}
    chart = CHART % {"password": password, "zone": "a"}
    objects, redactor = ObjectIndex(), Redactor()
    for each in (*platform(chart, xrs=[subject]), definition):
        objects.add(each)
        redactor.public |= written_in(each)
    with open(save(list(without_secrets(objects, redactor)))) as file:  # noqa: PTH123
        assert "hush" not in file.read()

    assert planned(f"{chart}  # A comment.\n") == (0, {"XApp": []})
    (effect,) = planned(chart.replace("env =", "size = 2\nenv ="))[1]["XApp"]
    assert (effect["action"], effect["changes"]) == ("update", [{"path": "spec.size", "new": 2}])
