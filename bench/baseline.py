"""The engine call that function-kcl makes for each request: a lower bound on what a request costs it."""

import json
import os
import time

from kcl_lib import api

from bench.workloads import Workload

_KEY = "krm.kcl.dev/composition-resource-name"


def run(workload: Workload, call: int) -> tuple[float, dict, dict]:
    """Return the seconds that the engine took, and the resources by key and the XR's status that it gave."""
    xr, observed = workload.state(call)
    params = {
        "oxr": xr,
        "dxr": {"apiVersion": xr["apiVersion"], "kind": xr["kind"]},
        "ocds": {key: {"Resource": resource, "ConnectionDetails": {}} for key, resource in observed.items()},
        **{name: {} for name in ("dcds", "ctx", "extraResources", "requiredResources")},
    }
    config = {
        "apiVersion": "krm.kcl.dev/v1alpha1",
        "kind": "KCLRun",
        "spec": {"source": workload.source, "params": params},
    }
    resource_list = {
        "apiVersion": "config.kubernetes.io/v1",
        "kind": "ResourceList",
        "items": [],
        "functionConfig": config,
    }
    options = {"params": params, "resource_list": resource_list, "items": [], "env": {"PATH": os.environ["PATH"]}}
    arguments = api.ExecProgramArgs(
        k_filename_list=["prog.k"],
        k_code_list=[workload.source],
        args=[
            api.Argument(name=name, value=json.dumps(value, separators=(",", ":"))) for name, value in options.items()
        ],
        external_pkgs=[api.ExternalPkg(pkg_name=name, pkg_path=str(path)) for name, path in workload.packages.items()],
    )
    started = time.perf_counter()
    result = api.API().exec_program(arguments)
    seconds = time.perf_counter() - started
    assert not result.err_message, result.err_message
    resources, status = {}, {}
    for item in json.loads(result.json_result)["items"]:
        if item["kind"] == xr["kind"]:
            status = item["status"]
        else:
            resources[item["metadata"].pop("annotations", {}).get(_KEY) or item["metadata"]["name"]] = item
    return seconds, resources, status
