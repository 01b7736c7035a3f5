import base64
import json

from hypothesis import given
from hypothesis import strategies as st

from function.objects.redaction import Redactor, holds_digest, with_other_digests
from function.objects.secrets.finder import LAST_APPLIED


def encode(text):
    return base64.b64encode(text.encode()).decode()


def secret(**fields):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, **fields}


def test_equal_values_get_equal_digests_in_whichever_form_and_only_under_one_key():
    redactor = Redactor()
    given = secret(data={"a": encode("hunter2"), "b": encode("other"), "empty": ""}, stringData={"c": "hunter2"})
    redacted = redactor.redacted(given)
    digest = redacted["stringData"]["c"]
    assert digest == redactor.digest(b"hunter2").decode() != Redactor().digest(b"hunter2").decode()
    assert redacted["data"]["a"] == encode(digest) != redacted["data"]["b"]
    assert redacted["data"]["empty"] == ""
    assert given["stringData"] == {"c": "hunter2"}


def test_embedded_secrets_and_copies_in_annotations_are_redacted():
    inner = secret(data={"a": encode("hunter2")})
    inner["metadata"]["annotations"] = {"kapp.k14s.io/original": json.dumps(inner)}
    outer = {"metadata": {"annotations": {LAST_APPLIED: json.dumps(inner)}}, "spec": {"manifests": [inner], "n": 1}}
    redacted = Redactor().redacted(outer)
    assert encode("hunter2") not in json.dumps(redacted)
    assert (holds_digest(outer), holds_digest(redacted), redacted["spec"]["n"]) == (False, True, 1)


@given(st.text(max_size=6), st.text(max_size=3))
def test_a_digest_shows_inside_a_text_and_its_base64(before, after):
    text = before + Redactor().digest(b"hunter2").decode() + after
    assert holds_digest(text) and holds_digest({"data": [encode(text)]})
    assert not holds_digest(encode(before + after))


def test_other_digests_change_the_secret_values_and_nothing_else():
    redacted = Redactor().redacted(secret(data={"a": encode("x"), "empty": ""}, stringData={"a": "x"}))
    other = with_other_digests([redacted])[0]
    assert other["data"]["a"] == encode(other["stringData"]["a"]) != redacted["data"]["a"]
    assert holds_digest(other["data"]["a"])
    assert (other["metadata"], other["data"]["empty"]) == (redacted["metadata"], "")
