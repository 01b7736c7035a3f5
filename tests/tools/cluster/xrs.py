"""An XR and a Composition on disk, for a KCL program."""

from pathlib import Path

from function.common import yamlio
from tests.tools.cluster.objects import resource

KEY = "crossplane.io/composition-resource-name"
PRELUDE = """
params = option("params")
oxr = params.oxr
configMap = lambda key: str, values: any, meta: any = {} {
    {
        apiVersion = "v1"
        kind = "ConfigMap"
        metadata = meta | {annotations: {"krm.kcl.dev/composition-resource-name" = key}}
        data = values
    }
}
"""


def xr(box, metadata=None, **spec):
    return resource(f"{box.group}/v1", "App", "shop", metadata, spec=spec)


def files(composite, program, step=None, **input_spec):
    """Write both, and return them as arguments."""
    kcl = {
        "apiVersion": "krm.kcl.dev/v1alpha1",
        "kind": "KCLInput",
        "spec": {"source": PRELUDE + program, **input_spec},
    }
    spec = {
        "compositeTypeRef": {key: composite[key] for key in ("apiVersion", "kind")},
        "pipeline": [{"step": "kcl", "functionRef": {"name": "function-kcl"}, "input": kcl, **(step or {})}],
    }
    Path("xr.yaml").write_text(yamlio.dump([composite]))
    Path("composition.yaml").write_text(
        yamlio.dump([resource("apiextensions.crossplane.io/v1", "Composition", "app", spec=spec)])
    )
    return "xr.yaml", "composition.yaml"
