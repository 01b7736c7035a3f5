"""The condition in which an XR names the root cause."""

import base64

from tests.cases import XR_TYPE, request
from tests.compose.handover.platform import Shop
from tests.compose.lifecycle.test_causes import saying
from tests.compose.steps import HEALTHY, answer, thing
from tests.rendering import function, here  # noqa: F401

AUTO = {"source": "unused", "autoReady": True}


def failing(message):
    return saying(("Ready", "False", "Creating"), ("Synced", "False", "ReconcileError", message))


def told(items, said=None, details=(), **state):
    """Return the condition's message, or True if it is True. `said` is the message that the XR has now."""
    req = request(AUTO, **state)
    if said:
        conditions = [{"type": "ResourcesReady", "status": "False", "message": said}]
        req.observed.composite.resource.update(XR_TYPE | {"status": {"conditions": conditions}})
    req.observed.composite.connection_details.update(details)
    return next((each.message or True for each in answer(req, items).conditions if each.type == "ResourcesReady"), None)


def test_an_error_comes_before_what_merely_follows_from_it():
    observed = {
        "app": failing("cannot resolve references: not ready"),
        "cache": saying(("Ready", "False", "Creating")),
        "db": failing("over quota"),
    }
    items = [*map(thing, observed), thing("a-new"), thing("a-held", depends_on="db")]
    assert told(items, observed=observed) == "db (Thing): Synced is False (ReconcileError): over quota"


def test_another_attempt_does_not_change_the_text():
    texts = {told([thing("db")], observed={"db": failing(f"denied, RequestID: {each}")}) for each in ("A1", "B2")}
    assert len(texts) == 1


def test_it_holds_no_secret():
    secret = {"apiVersion": "v1", "kind": "Secret", "data": {"a": base64.b64encode(b"from-a-secret").decode()}}
    message = "bad from-a-secret, from-the-spec, from-details, postgres://u:from-a-url@db, token=from-a-setting"
    db = thing("db", {"spec": {"masterPassword": "from-the-spec"}})
    text = told([db], details={"key": b"from-details"}, observed={"db": failing(message), "login": secret})
    assert text.endswith("bad ***, ***, ***, postgres://u:***@db, token=***")


def test_it_turns_true_only_where_it_was_false():
    assert told([thing("db")], observed={"db": HEALTHY}) is None
    assert told([thing("db")], "db (Thing): it does not exist yet", observed={"db": HEALTHY}) is True


def test_two_steps_do_not_take_turns():
    observed = {"z": failing("over quota"), "a": failing("denied")}
    first = told([thing("z")], observed=observed)
    assert told([thing("a")], observed=observed, desired={"z": thing("z")}) == first
    assert told([thing("z")], "a (Thing): denied", observed=observed | {"z": HEALTHY}) is None


def test_it_is_carried_up_through_nested_xrs(function):  # noqa: F811
    unsupported = 'items = [database("instance") | {spec.managementPolicies = ["Create"]}]'
    shop = Shop(function, 'part("database")', part=unsupported)
    assert shop.condition("ResourcesReady")["message"] == (
        "data (XPart) > instance (Database): Synced is False (ReconcileError): "
        "`spec.managementPolicies` is set to a value which is not supported"
    )
