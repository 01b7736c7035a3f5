"""Writes schemas/, the JSON Schemas that editors use for test files and the settings file."""

import json
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema

from function.cli.settings_file import SettingsFile
from function.common.input_models import OneOrMore
from function.tools.test.cases import CaseFile

FOLDER = Path(__file__).parents[1] / "schemas"


class _AsRead(GenerateJsonSchema):
    """Adds what the readers take beyond the models' types: a list's only entry, and null for an absent key."""

    def function_before_schema(self, schema):
        inner = super().function_before_schema(schema)
        is_one_or_more = schema["function"]["function"] is OneOrMore.__metadata__[0].func
        return {"anyOf": [inner, inner["items"]]} if is_one_or_more else inner

    def default_schema(self, schema):
        inner = self.generate_inner(schema["schema"])
        choices = inner.get("anyOf", [inner])
        return {"anyOf": [*(each for each in choices if each != {"type": "null"}), {"type": "null"}]}

    def field_title_should_be_set(self, schema):
        return False


def texts():
    for name, model in (("test", CaseFile), ("settings", SettingsFile)):
        schema = {"$schema": _AsRead.schema_dialect, **model.model_json_schema(schema_generator=_AsRead)}
        schema["properties"]["version"] = {"const": 1}
        yield FOLDER / f"{name}.schema.json", json.dumps(schema | {"title": f"function-kcl {name}"}, indent=2) + "\n"


if __name__ == "__main__":
    for file, text in texts():
        file.write_text(text)
