"""One kind of a CRD as a KCL file: a schema for the kind, and one for each object with properties inside it."""

from collections.abc import Iterator

from function.models import text
from function.models.builtin import META
from function.models.names import go_name
from function.objects.values import Object
from function.schemas.structure import subschemas

_UNCHECKED_FORMATS = ("date", "datetime", "uuid", "bsonobjectid", "base64", "duration")
_SIZES = {"maxLength": "<=", "minLength": ">=", "minItems": ">=", "maxItems": "<="}


def kind_file(api_version: str, kind: str, root: Object) -> str:
    """Return the KCL file of a kind, from the `openAPIV3Schema` of its CRD's version."""
    file = _KindFile(root)
    fixed = [
        text.Attribute("apiVersion", text.literal(api_version), required=True, default=api_version),
        text.Attribute("kind", text.literal(kind), required=True, default=kind),
        text.Attribute("metadata", f"{file.meta}.ObjectMeta"),
    ]
    file.add(kind, f"{api_version.replace('/', '.')}.{kind}", root, fixed)
    imports = f"import {META}{'' if file.meta == 'v1' else f' as {file.meta}'}\n"
    imports += f"import regex as {file.regex}\n" if file.has_patterns else ""
    return "\n".join([text.HEADER + imports, *file.schemas.values()])


class _KindFile:
    def __init__(self, root: Object) -> None:
        self.fields = set(_field_names(root))
        self.meta, self.regex = (text.unlike(name, self.fields) for name in ("v1", "_regex"))
        self.schemas: dict[str, str] = {}
        self.has_patterns = False

    def add(self, name: str, stem: str, node: Object, fixed: list[text.Attribute]) -> str:
        """Write a schema and return its name. The names of those inside it start from `stem`."""
        while name in self.schemas or (not fixed and name in self.fields):  # As with `a.bC` and `aB.c`.
            name += "_"
        self.schemas[name] = ""
        attributes = list(fixed)
        checks: list[str] = []
        for key, child in sorted((node.get("properties") or {}).items()):
            if any(key == attribute.name for attribute in fixed):
                continue
            required = key in (node.get("required") or ())
            attributes.append(self._attribute(stem, key, child or {}, required))
            if text.is_name(key):
                checks += self._checks(text.attribute_name(key), child or {}, required)
        self.schemas[name] = text.schema(text.attribute_name(name), node.get("description") or "", attributes, checks)
        return name

    def _attribute(self, stem: str, key: str, node: Object, required: bool) -> text.Attribute:
        description = node.get("description") or ""
        if node.get("properties"):
            # `kcl import` loses the default of such an object, so a providerConfigRef that is left out stays out.
            return text.Attribute(key, self._nested(stem + go_name(key), node), required, None, description)
        kcl_type = self._type(stem, key, node)
        return text.Attribute(key, _choices(node) or kcl_type, required, node.get("default"), description)

    def _nested(self, words: str, node: Object) -> str:
        return self.add(go_name(words), go_name(words), node, [])

    def _type(self, stem: str, key: str, node: Object, suffix: str = "") -> str:
        if node.get("x-kubernetes-int-or-string") or node.get("format") == "int-or-string":
            return "int | str"
        if node.get("type") == "number" and node.get("format") in ("int", "int8", "int16", "int32"):
            return "int"
        if node.get("type") in text.SCALARS:
            return text.SCALARS[node["type"]]
        if node.get("type") == "array":
            return f"[{self._type(stem, key, node.get('items') or {}, 'items0')}]"
        if node.get("properties"):
            return self._nested(f"{stem} {go_name(f'{key} {suffix}')}", node)
        if (values := node.get("additionalProperties")) not in (None, False):
            return f"{{str:{'any' if values is True else self._type(stem, key, values, 'Anon')}}}"
        return "any"

    def _checks(self, name: str, node: Object, required: bool) -> Iterator[str]:
        """An optional text or list that is empty is not checked, as with `kcl import`."""
        if_set, if_filled = ("", "") if required else (f" if {name} not in [None, Undefined]", f" if {name}")
        for key, sign, exclusive in (("maximum", "<", "exclusiveMaximum"), ("minimum", ">", "exclusiveMinimum")):
            if key in node:
                yield f"{name} {sign}{'' if node.get(exclusive) else '='} {text.literal(node[key])}{if_set}"
        for condition in self._conditions(name, node):
            yield condition + if_filled

    def _conditions(self, name: str, node: Object) -> Iterator[str]:
        if node.get("format") not in _UNCHECKED_FORMATS:
            yield from (self._size(name, sign, node[key]) for key, sign in _SIZES.items() if key in node)
            if node.get("pattern"):
                self.has_patterns = True
                as_text = f'"{{}}".format({name})' if "str" in self.fields else f"str({name})"
                yield f"{self.regex}.match({as_text}, {text.literal(node['pattern'])})"
        if node.get("uniqueItems"):
            index, entry = (text.unlike(word, self.fields) for word in ("index", "entry"))
            spelt_out = f"all {index}, {entry} in {name} {{ {entry} not in {name}[{index} + 1:] }}"
            yield spelt_out if "isunique" in self.fields else f"isunique({name})"
        if isinstance(node.get("multipleOf"), int):  # A float leaves remainders where the API server sees none.
            yield f"{name} % {node['multipleOf']} == 0"
        key, entry = (text.unlike(word, self.fields) for word in ("_", f"{name.lstrip('$')}_entry"))
        for variables, inner in ((entry, node.get("items")), (f"{key}, {entry}", node.get("additionalProperties"))):
            for check in self._checks(entry, inner, required=False) if isinstance(inner, dict) else ():
                yield f"all {variables} in {name} {{ {check} }}"

    def _size(self, name: str, sign: str, size: int) -> str:
        """A field hides the built-in function of its name from the checks, so then they do without it."""
        if "len" not in self.fields:
            return f"len({name}) {sign} {text.literal(size)}"
        return f"not {name}[{int(size)}:]" if sign == "<=" else f"{name}[{int(size) - 1}:]" if size > 0 else "True"


def _field_names(node: object) -> Iterator[str]:
    for steps, child in subschemas(node):
        yield from (*steps[1:], *_field_names(child))


def _choices(node: Object) -> str:
    values = [value for value in node.get("enum") or () if value is not None]
    literals = list(map(text.literal, values))
    # Only a scalar can be a type in KCL, and no negative number.
    return "" if any(literal[0] in "[{-" for literal in literals) else " | ".join(literals)
