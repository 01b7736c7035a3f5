"""JSON for a reader of YAML, which takes neither surrogate pairs nor some characters that JSON allows as they are."""

import json
import re
from typing import Any

_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def json_as_yaml(value: Any) -> bytes:
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)).encode()
