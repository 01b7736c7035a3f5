"""Tells from a field's name whether its value is a secret.

Objects mostly *refer* to secrets, as in `passwordSecretRef.name`, `existingSecret` and `secretKey: password`.
Programs look things up by such names, so taking one for a secret would make a plan wrong.
"""

import re
from functools import lru_cache
from typing import Literal

Sense = Literal["", "password", "secret", "secret or name"]

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENCODING = re.compile(r"(?i)[-_]?(?:base64|b64|pem|json|data|value|string|plaintext|hash)$")
_PASSWORD = re.compile(r"(?:pass(?:word|wd|phrase)s?|(?:^| )(?:pass|pwd)|requirepass|masterauth)$")
_KEY_KINDS = (
    "access|account|admin|api|app|application|auth|client|encryption|integration|licen[cs]e|master|"
    "private|session|shared|signing|storage|subscription"
)
_SECRET = re.compile(
    rf"""(?:token | tokens | (?:^|[ ])(?:psk|pat) | secret[ ]key[ ]base | dockerconfig
    | (?:{_KEY_KINDS})[ ]?keys?
    | (?:api|app|client|consumer|cookie|hmac|jwt|session|shared|signing|webhook)[ ]?secret(?:[ ]?key)?)$""",
    re.VERBOSE,
)
_SECRET_OR_NAME = re.compile(r"(?:secret(?: ?key)?|credentials?|creds|kubeconfig|^auth)$")
_REFERENCE = re.compile(
    r"(?:^| )(?:existing|pull|tls|connection) secret(?: key)?$|(?:page|idempotency) token$|proxy pass$"
)
_SWITCHES = "true|false|yes|no|on|off|none|null|auto|enabled|disabled|required|optional|always|never"
_NOT_A_VALUE = re.compile(
    rf"""(?i:{_SWITCHES}) | \s* | \*+
    | \$\(\w+\) | \$\{{[^{{}}]+\}} | \$[A-Z_]+ | \{{\{{.*\}}\}}  # Filled in later.
    | (?:/[a-z0-9_.-]+){{2,}} | (?:arn:aws|alias/|projects/|/subscriptions/)\S+""",
    re.VERBOSE,
)
_NAME = re.compile(r"[a-z]{1,15}|[a-z]+\d{0,2}(?:[-./_](?:[a-z]+\d{0,2}|\d{1,4}))+|[A-Z]+(?:_[A-Z]+)+|Secret")
_SHORTEST_NUMBER = 8  # `maxTokens: "4096"` is a count.


@lru_cache(2**14)
def sense(name: str) -> Sense:
    """Return what a field of this name holds. It may be in any case style, or a path such as `auth.password`."""
    words = " ".join(_WORDS.findall(_ENCODING.sub("", name[-100:]))).lower()
    if _REFERENCE.search(words):
        return ""
    if _PASSWORD.search(words):
        return "password"
    if _SECRET.search(words):
        return "secret"
    if _SECRET_OR_NAME.search(words):
        return "secret" if name.isupper() else "secret or name"  # A variable holds the secret itself.
    return ""


def is_secret(name: str, value: str) -> bool:
    if not (kind := sense(name)) or _NOT_A_VALUE.fullmatch(value):
        return False
    if kind != "password" and value.isdigit() and len(value) < _SHORTEST_NUMBER:
        return False
    return kind != "secret or name" or not _NAME.fullmatch(value)
