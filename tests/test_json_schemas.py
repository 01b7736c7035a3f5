"""The schemas for editors are those of today's models, and take what the readers take."""

from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from function.common import yamlio
from scripts.json_schemas import texts

ROOT = Path(__file__).parents[1]
SCHEMAS = dict(texts())


def test_they_are_current():
    assert {file: file.read_text() for file in SCHEMAS} == SCHEMAS, "run `make generate`"


@pytest.mark.parametrize(("name", "pattern"), [("test", "*.test.yaml"), ("settings", "function-kcl.yaml")])
def test_they_take_our_files_and_no_misspelt_key(name, pattern):
    validator = Draft202012Validator(yamlio.read(ROOT / f"schemas/{name}.schema.json")[0].value)
    files = [file for folder in ("example", "tests/promises") for file in (ROOT / folder).rglob(pattern)]
    assert files
    for value in (yamlio.read(file)[0].value for file in files):
        validator.validate(value)
        validator.validate(value | {"schemas": "one", "policies": None})
        assert not validator.is_valid(value | {"schema": "one"})
