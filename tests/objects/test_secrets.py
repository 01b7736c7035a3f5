"""What counts as a secret outside a Secret, and what does not."""

import json
import pickle

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from function.objects.diff import diff
from function.objects.redaction import Redactor, holds_digest, masked, scrubbed, with_other_digests
from function.objects.secrets.finder import from_base64, to_base64
from function.reports.differences import format_changes

HUSH = "Hush4me9x"
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{HUSH}\n-----END OPENSSH PRIVATE KEY-----\n"
NAMES = """password adminPassword DB_PASSWORD PGPASSWORD db.pass rootPwd passphrase token authToken GITHUB_TOKEN apiKey
    api_key APIKey clientSecret SESSION_SECRET secret secretKey secretAccessKey AWS_SECRET_ACCESS_KEY privateKey
    client-key-data credentials licenseKey SECRET_KEY_BASE passwordBase64 secretString"""
TEXTS = [
    f"postgres://app:{HUSH}@db.example.org:5432/shop?sslmode=require",
    f"redis://:{HUSH}@cache",
    f"amqp://me@example.org:{HUSH}@queue",
    f"https://{HUSH}{HUSH}@git.example.org/r.git",
    f"jdbc:postgresql://db/shop?user=app&password={HUSH}&ssl=true",
    f"Server=db;Uid=app;Pwd={HUSH};",
    f"app:{HUSH}@tcp(db:3306)/shop",
    f"--set=auth.password={HUSH}",
    f"run --password {HUSH} --verbose",
    f"Authorization: Bearer {HUSH}{HUSH}",
    f"ghp_{HUSH * 4}",
    f"password: {HUSH}",
    f"[db]\nuser = app\npassword = {HUSH}\n",
    f'#!/bin/sh\nexport API_TOKEN="{HUSH}"\nexec app\n',
    f"#!/bin/sh\necho note: this\nexport API_TOKEN={HUSH}\n",
    f"{{{{ if .x }}}}\nauth:\n  password: {HUSH}\n{{{{ end }}}}\n",
    f"a: 1\n# password: {HUSH}\n",
    KEY,
]
DOCUMENTS = [
    {"é": "ü€😀", "auth": {"password": HUSH, "user": "app"}},
    {"env": [{"name": "DB_PASSWORD", "value": HUSH}, {"name": "MODE", "value": "safe"}]},
    {"set": [{"name": "auth.rootPassword", "value": HUSH}]},
    {"password": {"value": HUSH}},
    {"passwords": [HUSH]},
    {"args": ["--user", "app", "--password", HUSH, "--verbose"]},
    {"apiVersion": "v1", "kind": "Secret", "stringData": {"a": HUSH}},
    {"tls": {"pem": KEY}, "after": 1},
    {"values": json.dumps({"a": {"token": HUSH}})},
]
INNOCENT = yaml.safe_load("""
metadata:
  name: db-password
  labels: {example.org/token: blue}
  annotations: {crossplane.io/external-name: token=abc123, nginx.ingress.kubernetes.io/auth-secret: basic-auth}
spec:
  passwordSecretRef: {name: db-x7k2p, namespace: team, key: password}
  env:
  - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
  - {name: API_TOKEN, value: $(OTHER)}
  - {name: PASSWORD_FILE, value: /run/secrets/db}
  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/run/google/key.json}
  - {name: DATABASE_URL, value: "postgres://app:$(DB_PASSWORD)@db/shop"}
  existingSecret: db-x7k2p
  dbSecret: orders-db
  secretName: tls-x7k2p
  secretKeys: {adminPasswordKey: postgres-password}
  data: [{secretKey: Admin1, remoteRef: {key: prod/db}}]
  credentials: {source: Secret}
  autoGeneratePassword: true
  requirePassword: "true"
  password: ""
  passwordLength: 320
  maxTokens: 4096
  httpTokens: required
  authorization: AWS_IAM
  tokenUrl: https://login.example.org:8443/token?for=a@example.org
  encryptionKey: arn:aws:kms:eu-west-1:1:key/1
  publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 me@laptop
  partitionKey: Tenant1
  repository: ssh://git@example.org/r.git
  image: registry.example.org:5000/app:v1@sha256:abcdef
  template: "password: '{{ .password }}'"
status:
  message: "cannot get secret: Secret db not found: spec.password: Required value"
  note: Basic authentication is off
""")


def shown(value):
    return json.dumps(value)


@pytest.mark.parametrize(
    "value",
    [
        *({name: HUSH} for name in NAMES.split()),
        *({"field": text} for text in TEXTS),
        *DOCUMENTS,
        *({"field": write(document)} for document in DOCUMENTS for write in (json.dumps, yaml.safe_dump)),
    ],
    ids=lambda value: shown(value)[:60],
)
def test_a_secret_is_hidden_and_its_change_still_shows(value):
    redactor, other = Redactor(), json.loads(shown(value).replace(HUSH, "Other4me9"))
    redacted = redactor.redacted(value)
    assert HUSH not in shown(redacted) + shown(masked(value))
    assert redactor.redacted(other) != redacted
    assert holds_digest(redacted) and with_other_digests(redacted) != redacted
    assert not diff(masked(value), masked(value))
    _, *lines = format_changes(diff(masked(value), masked(other)))
    assert lines and "4me9" not in "".join(lines)


def test_what_only_refers_to_a_secret_stays():
    assert Redactor().redacted(INNOCENT) == INNOCENT
    assert shown(masked(INNOCENT)) == shown(INNOCENT)
    for write in (json.dumps, yaml.safe_dump):
        assert Redactor().redacted({"values": write(INNOCENT)}) == {"values": write(INNOCENT)}


@pytest.mark.parametrize("document", DOCUMENTS)
@pytest.mark.parametrize("style", [None, "|", '"', "'"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_an_embedded_document_still_parses_to_the_same_but_for_its_secrets(document, style, line_break):
    text = yaml.safe_dump(document, default_style=style, line_break=line_break, allow_unicode=True)
    redactor = Redactor()
    assert yaml.safe_load(redactor.redacted(text)) == redactor.redacted(document)


def test_only_the_secret_part_of_a_text_goes():
    assert masked(TEXTS[0]).startswith("postgres://app:***@db.example.org:5432/")
    text = "# chart\nengine: postgres\npassword: postgres  # weak\nport: 5432\n"
    assert str(masked(text)) == text.replace("password: postgres", "password: ***")


def test_a_secret_in_base64_is_found_and_can_be_given_another_digest():
    redacted = Redactor().redacted(to_base64(f"#!/bin/sh\nexport DB_PASSWORD={HUSH}\n"))
    assert from_base64(redacted).startswith("#!/bin/sh\nexport DB_PASSWORD=redacted-secret-")
    assert from_base64(with_other_digests(redacted)) not in ("", from_base64(redacted))


def test_a_message_loses_the_objects_secrets_and_any_login():
    message = f'spec.password: Invalid value: "{HUSH}": cannot reach redis://:other-pw@cache'
    assert (
        scrubbed(message, {"password": HUSH}) == 'spec.password: Invalid value: "***": cannot reach redis://:***@cache'
    )


def test_a_password_that_is_a_number_is_hidden():
    assert "123456" not in shown([Redactor().redacted({"password": 123456.0}), masked({"password": 123456})])


def test_a_variable_that_is_renamed_does_not_show_its_secret():
    before, after = ({"name": name, "value": HUSH} for name in ("DB_PASSWORD", "DB_LOGIN"))
    assert [change.path for change in diff(masked(before), masked(after))] == [("name",)]


def test_a_mask_survives_the_way_between_processes():
    back = pickle.loads(pickle.dumps(masked(TEXTS[0])))
    assert (str(back), back) == (str(masked(TEXTS[0])), masked(TEXTS[0]))


@given(
    st.lists(st.sampled_from([*"{}[]:,-\"'\\\n &*|=#?!é", "password", ": ", "a", "://", "@", "\ud800"])).map("".join)
)
def test_any_text_can_be_redacted(text):
    assert isinstance(Redactor().redacted(text), str)
    assert masked(text) == text
