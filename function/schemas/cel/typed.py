"""Compiles a rule against the types of its schema, as the API server does before it takes a CRD.

The library knows the fields only of protobuf messages, so each object that the rule can reach is described as one.
"""

import re
from typing import Any

from cel_expr_python import cel  # type: ignore[import-untyped]
from google.protobuf import descriptor_pb2, descriptor_pool, duration_pb2, struct_pb2, timestamp_pb2, wrappers_pb2
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from function.schemas.cel import library
from function.schemas.cel.declarations import element, fields, type_name
from function.schemas.cel.jobs import Compilation, with_optional_old_self

_WELL_KNOWN = (duration_pb2, struct_pb2, timestamp_pb2, wrappers_pb2)
_SCALARS = {
    "string": Field.TYPE_STRING,
    "int": Field.TYPE_INT64,
    "double": Field.TYPE_DOUBLE,
    "bool": Field.TYPE_BOOL,
    "bytes": Field.TYPE_BYTES,
}
_MESSAGES = {"duration": "google.protobuf.Duration", "timestamp": "google.protobuf.Timestamp"}
_ANY_VALUE = "google.protobuf.Value"


def result_type(job: Compilation) -> str:
    """Return the name of the expression's type, or raise RuntimeError."""
    messages = _Messages(set(re.findall(r"[A-Za-z_]\w*", job.text, re.ASCII)))
    own = messages.cel_type(job.schema)
    variables = {"self": own, "oldSelf": cel.Type.List(own) if job.old_is_optional else own}
    text = with_optional_old_self(job.text) if job.old_is_optional else job.text
    return str(library.compiled(text, library.environment(variables, messages.pool())).return_type().name()).lower()


class _Messages:
    def __init__(self, words: set[str]) -> None:
        self._words = words
        imports = [module.DESCRIPTOR.name for module in _WELL_KNOWN]
        self._file = descriptor_pb2.FileDescriptorProto(name="schema.proto", dependency=imports)

    def pool(self) -> descriptor_pool.DescriptorPool:
        pool = descriptor_pool.DescriptorPool()
        for module in _WELL_KNOWN:
            pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
        pool.Add(self._file)
        return pool

    def cel_type(self, schema: Any) -> Any:
        match name := type_name(schema):
            case "object":
                return cel.Type(self._message(schema))
            case "list":
                return cel.Type.List(self.cel_type(element(schema)))
            case "map":
                return cel.Type.Map(cel.Type.STRING, self.cel_type(element(schema)))
        return library.TYPES[name]

    def _message(self, schema: Any) -> str:
        message = self._file.message_type.add(name=f"object{len(self._file.message_type)}")
        named = [(name, child) for name, child in fields(schema).items() if name in self._words]
        for number, (name, child) in enumerate(named, 1):
            field = message.field.add(name=name, json_name=f"f{number}", number=number, label=Field.LABEL_OPTIONAL)
            container = type_name(child)
            if container == "map" and any(each.name == _entry_name(name) for each in message.nested_type):
                container = ""
            if container in ("list", "map"):
                field.label, child = Field.LABEL_REPEATED, element(child)
            if container == "map":
                entry = message.nested_type.add(name=_entry_name(name), options={"map_entry": True})
                entry.field.add(name="key", number=1, label=Field.LABEL_OPTIONAL, type=Field.TYPE_STRING)
                field.type, field.type_name = Field.TYPE_MESSAGE, entry.name
                field = entry.field.add(name="value", number=2, label=Field.LABEL_OPTIONAL)
            self._set_type(field, child)
        return message.name

    def _set_type(self, field: Field, schema: Any) -> None:
        """Protobuf has no lists of lists, so the inner ones may hold anything."""
        if (name := type_name(schema)) in _SCALARS:
            field.type = _SCALARS[name]
        else:
            field.type = Field.TYPE_MESSAGE
            field.type_name = f".{self._message(schema) if name == 'object' else _MESSAGES.get(name, _ANY_VALUE)}"


def _entry_name(field: str) -> str:
    """Protobuf takes only this name for the entries of a map."""
    return "".join(word[:1].upper() + word[1:] for word in field.split("_")) + "Entry"
