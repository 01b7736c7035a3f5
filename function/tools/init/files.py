"""The text of each file that `init` writes."""

from function.common import yamlio
from function.models.names import package_of
from function.objects.kubernetes import meta
from function.objects.values import Object, text_at
from function.schemas.xrd import Xrd
from function.workspace.projects.layout import CROSSPLANE_FILE, dns_label

MODELS = "schemas/kcl"

SETTINGS = """\
# Defaults for the flags of every function-kcl command. Paths start at this folder.
version: 1
# schemas: [crds]                 # The providers' CRDs, to validate what is composed.
# policies: [policies]            # ValidatingAdmissionPolicies, with their bindings.
# replace: {oci://registry.example.org/team/app: functions/app}
# like: 0.12.2                    # The release of function-kcl that your clusters run.
# ignore: [never-ready:ConfigMap]
"""
WORKFLOW = """\
name: function-kcl
on: pull_request
permissions: {{contents: read, pull-requests: write}}
concurrency: {{group: "function-kcl-${{{{ github.ref }}}}", cancel-in-progress: true}}
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with: {{fetch-depth: 2, persist-credentials: false}}
      - uses: {action}
"""
_PROJECT = """\
apiVersion: dev.crossplane.io/v1alpha1
kind: Project
metadata:
  name: "{name}"
spec:
  repository: registry.example.org/example/{name}
  dependencies:
    - type: k8s
      k8s: {{version: v1.33.0}}
"""
_COMPOSITION = """\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: {xrd_name}
spec:
  compositeTypeRef:
    apiVersion: {api_version}
    kind: "{kind}"
  mode: Pipeline
  pipeline:
    - step: compose
      functionRef:
        # Crossplane's name for functions/{name}, in the repository of crossplane-project.yaml.
        name: {function}
"""
_MODULE = """\
[package]
name = "{name}"
version = "0.0.1"

[dependencies]
models = {{ path = "./model" }}
"""
_PROGRAM = """\
import json
import models.io.k8s.api.core.v1 as core
import models.{package} as api

oxr = api.{kind} {{**option("params").oxr}}

items = [
    core.ConfigMap {{
        metadata.annotations = {{
            "krm.kcl.dev/composition-resource-name" = "settings"
            "krm.kcl.dev/ready" = "True"
        }}{namespace}
        data.name = oxr.metadata.name
    }}
]
"""
_TEST = """\
version: 1
xr: ../examples/{name}.yaml
composition: ../apis/{plural}/composition.yaml
tests:
  - name: the settings have the XR's name
    expect:
      resources:
        settings: {{kind: ConfigMap, data: {{name: "{xr_name}"}}}}
"""


def project(xrd: Xrd) -> dict[str, str]:
    """Return all but the example and its test."""
    words = _words(xrd)
    return {
        CROSSPLANE_FILE: _PROJECT.format_map(words),
        f"apis/{words['plural']}/definition.yaml": yamlio.dump_one(xrd.document),
        f"apis/{words['plural']}/composition.yaml": _COMPOSITION.format_map(words),
        f"functions/{words['name']}/kcl.mod": _MODULE.format_map(words),
        f"functions/{words['name']}/main.k": _PROGRAM.format_map(words),
        ".gitignore": f"/{MODELS}\n",
    }


def example(xrd: Xrd, xr: Object) -> dict[str, str]:
    words = _words(xrd) | {"xr_name": meta(xr, "name")}
    return {
        f"examples/{words['name']}.yaml": yamlio.dump_one(xr),
        f"tests/{words['name']}.test.yaml": _TEST.format_map(words),
    }


def _words(xrd: Xrd) -> dict[str, str]:
    name, api_version = xrd.kind.lower(), f"{xrd.group}/{xrd.referenceable}"
    return {
        "name": name,
        "kind": xrd.kind,
        "plural": text_at(xrd.document, "spec", "names", "plural"),
        "xrd_name": meta(xrd.document, "name"),
        "api_version": api_version,
        "package": package_of(api_version),
        "function": dns_label(f"example/{name}_{name}"),
        "namespace": "" if xrd.scope == "Namespaced" else '\n        metadata.namespace = "default"',
    }
