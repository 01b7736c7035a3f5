import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.common.errors import FunctionError
from function.workspace import remote
from function.workspace.inputs import Inputs
from function.workspace.jobs import load_job
from function.workspace.runners import identify
from tests.files import AUTO_READY, XR, composition, emits, installed, wanted, write

OTHER = {"step": "other", "functionRef": {"name": "other"}}
PATCHES = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources"}
ENVIRONMENT = "environmentconfigs.fn.crossplane.io/v1beta1"

IDENTITIES = {
    "input kind": ("x", "", {"apiVersion": "template.fn.crossplane.io/v1beta1", "kind": "KCLRun"}, "kcl"),
    "input group": ("x", "", {"apiVersion": "extra-resources.fn.crossplane.io/v1beta1"}, "extra-resources"),
    "package": ("x", "host:5000/mirror/function-auto-ready:v1", None, "auto-ready"),
    "package by digest": ("x", "host/function-kcl-py@sha256:00", None, "kcl"),
    "name": ("function-environment-configs", "", None, "environment-configs"),
    "name of a dependency": ("crossplane-contrib-function-auto-ready", "", None, "auto-ready"),
    "package before name": ("function-kcl", "host/function-auto-ready:v1", None, "auto-ready"),
    "a name that only mentions one": ("function-auto-ready-checker", "", None, None),
    "a fork": ("function-auto-ready", "host/acme/acme-function-auto-ready:v1", None, "auto-ready"),
    "a renamed fork, by its input": ("x", "host/env:v1", {"apiVersion": ENVIRONMENT}, "environment-configs"),
    "another package under the name": ("function-auto-ready", "host/acme/function-other:v1", None, None),
    "another input under the name": ("function-auto-ready", "", PATCHES, None),
    "another input under KCL's name": ("function-kcl", "", PATCHES, None),
    "the package, whatever it is sent": ("x", "host/function-auto-ready:v1", PATCHES, "auto-ready"),
    "an input with no type": ("function-kcl", "", {"spec": {"source": "items = []"}}, "kcl"),
    "an embedded program": ("network-function-kcl", "host/acme/network:v1", None, "kcl"),
    "anything else": ("function-go-templating", "host/function-go-templating:v1", {"kind": "GoTemplate"}, None),
}


@pytest.mark.parametrize(("name", "package", "given", "want"), IDENTITIES.values(), ids=IDENTITIES)
def test_functions_are_recognised(here, name, package, given, want):
    step = {"step": "s", "functionRef": {"name": name}, "input": given}
    job = load_job(
        Inputs(write("xr.yaml", XR), write("c.yaml", composition(step)), write("f.yaml", installed(name, package)))
    )
    assert identify(job.pipeline.steps[0], job.wiring) == want


@contextmanager
def serving(answer, version="v1"):
    """Run a composition function on loopback."""
    method = grpc.unary_unary_rpc_method_handler(
        answer, fnv1.RunFunctionRequest.FromString, fnv1.RunFunctionResponse.SerializeToString
    )
    service = f"apiextensions.fn.proto.{version}.FunctionRunnerService"
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service, {"RunFunction": method})]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


def stamp(req, _context):
    rsp = fnv1.RunFunctionResponse(desired=req.desired)
    rsp.context["remote"] = [len(req.meta.tag), len(req.meta.capabilities)]
    return rsp


def developed(name, target):
    return installed(name, runtime="Development", runtime_development_target=target)


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_another_function_is_called_over_grpc(render, version):
    with serving(stamp, version) as target:
        rendered = render(emits(wanted("a")), OTHER, functions=[developed("other", target)])
    assert (list(rendered.resources), rendered.context) == (["a"], {"remote": [64, 5]})


def test_kcl_runs_here_unless_it_has_an_explicit_target(render):
    steps, functions = (emits(wanted("a")), AUTO_READY), [installed("any", runtime="Development")]
    assert list(render(*steps, functions=functions).resources) == ["a"]
    with serving(stamp) as target:
        annotations = {"render.crossplane.io/runtime-development-target": target}
        rendered = render(*steps, functions=functions, annotations=annotations)
    assert (rendered.resources, list(rendered.context)) == ({}, ["remote"])


UNKNOWN = {
    "by name": (OTHER, None, '"other"'),
    "by package": (
        AUTO_READY,
        [installed("function-auto-ready", "h/x:v1")],
        '"function-auto-ready" (package "h/x:v1")',
    ),
    "by input": (
        AUTO_READY | {"input": PATCHES},
        None,
        '"function-auto-ready" (input "pt.fn.crossplane.io/v1beta1 Resources")',
    ),
}


@pytest.mark.parametrize(("step", "functions", "called"), UNKNOWN.values(), ids=UNKNOWN)
def test_no_step_is_skipped(render, step, functions, called):
    with pytest.raises(FunctionError, match="runtime: Development") as caught:
        render(emits(), step, functions=functions)
    assert f'step "{step["step"]}" calls {called}, which is not built in' in str(caught.value)


def test_a_function_that_fails(render):
    with (
        serving(lambda _, context: context.abort(grpc.StatusCode.INTERNAL, "boom")) as target,
        pytest.raises(FunctionError, match=r'step "other": calling .* failed: INTERNAL: boom'),
    ):
        render(OTHER, functions=[developed("other", target)])


def test_a_function_that_is_not_running(render, monkeypatch):
    monkeypatch.setattr(remote, "_CONNECT_TIMEOUT", 0.1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        target = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(FunctionError, match=f'step "other": no function answered at {target}'):
            render(OTHER, functions=[developed("other", target)])
