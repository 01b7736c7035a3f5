"""The Compositions of `planted/`. Each has one bug, of its file's kind, and a `fix` that makes its twin."""

from dataclasses import dataclass, field
from pathlib import Path

from function.checking.findings import fault_names
from function.common import yamlio
from tests.files import AUTO_READY, XR, composition, kcl, write

FOLDER = Path(__file__).with_name("planted")
CRD = FOLDER / "crd.yaml"
_PRELUDE = """\
oxr = option("params").oxr
ocds = option("params").ocds
spec = oxr.spec
"""
# Only those that a program calls are added, since `check` reads the text.
_HELPERS = {
    "managed(": """\
managed = lambda key: str, fields {
    {
        apiVersion = "cloud.example.org/v1"
        kind = "Thing"
        metadata.annotations = {"krm.kcl.dev/composition-resource-name" = key}
        spec.forProvider = fields
    }
}
""",
    "database(": """\
database = lambda key: str, fields {
    {
        apiVersion = "sql.example.org/v1"
        kind = "Database"
        metadata.annotations = {"krm.kcl.dev/composition-resource-name" = key}
        spec.forProvider = {region = "eu-west-1", **fields}
    }
}
""",
    "ready(": """\
ready = lambda key: str {
    conditions = ocds[key]?.Resource?.status?.conditions or []
    any each in conditions { each.type == "Ready" and each.status == "True" }
}
""",
    "marked(": """\
marked = lambda resource, isReady: bool {
    resource | {metadata.annotations: {"krm.kcl.dev/ready" = str(isReady)}}
}
""",
}
# Fields that have nothing to do with the bug, so that it has to be looked for and the XR has to be shrunk.
_OTHER_FIELDS = {
    "description": {"type": "string"},
    "deletionPolicy": {"type": "string", "enum": ["Delete", "Orphan"], "default": "Delete"},
    "tags": {"type": "object", "additionalProperties": {"type": "string"}},
    "contacts": {"type": "array", "items": {"type": "string"}},
    "maintenance": {"type": "object", "properties": {"day": {"type": "integer", "minimum": 1, "maximum": 7}}},
}


def xrd(spec, status=None):
    group, _, version = XR["apiVersion"].partition("/")
    properties = {"spec": {"type": "object", **spec}, "status": {"type": "object", **(status or {})}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": properties}}
    return {
        "apiVersion": "apiextensions.crossplane.io/v2",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": f"xbuckets.{group}"},
        "spec": {
            "scope": "Namespaced",
            "group": group,
            "names": {"kind": XR["kind"], "plural": "xbuckets"},
            "versions": [{"name": version, "served": True, "referenceable": True, "schema": schema}],
        },
    }


@dataclass(frozen=True)
class Bug:
    kind: str
    name: str
    source: str
    fix: tuple = ()
    spec: dict = field(default_factory=dict)
    status: dict = field(default_factory=dict)
    schemas: bool = False
    input: dict = field(default_factory=dict)
    like: str = ""
    required: tuple = ()
    autoReady: bool = True
    resource: str = ""
    """The key that the finding must name."""
    line: str = ""
    """Text on the line that the finding must name."""

    def __str__(self):
        return f"{self.kind}/{self.name}"

    def write(self, folder, *, fixed=False):
        """Return the arguments of `check`."""
        source = self.source.replace(*self.fix) if fixed else self.source
        assert not fixed or source != self.source
        imports = "".join(line for line in source.splitlines(keepends=True) if line.startswith("import "))
        helpers = "".join(text for call, text in _HELPERS.items() if call in source)
        program = imports + _PRELUDE + helpers + source.removeprefix(imports)
        spec = self.spec | {"properties": _OTHER_FIELDS | self.spec.get("properties", {})}
        arguments = [
            write(
                folder / "composition.yaml", composition(kcl(program, spec=self.input), *[AUTO_READY] * self.autoReady)
            ),
            *("--xrd", write(folder / "xrd.yaml", xrd(spec, self.status))),
            *(("--like", self.like) if self.like else ()),
            *(("--schemas", CRD) if self.schemas else ()),
            *(("--required-resources", write(folder / "required.yaml", *self.required)) if self.required else ()),
        ]
        return list(map(str, arguments))


BUGS = {
    f"{kind}/{name}": Bug(kind, name, **fields)
    for kind in fault_names()
    for name, fields in yamlio.parse_one((FOLDER / f"{kind}.yaml").read_text(), kind).items()
}
