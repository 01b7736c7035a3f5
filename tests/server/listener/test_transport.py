"""What a gRPC client finds: both versions, health, reflection, and the limits on a request."""

import threading

import grpc
import pytest
from crossplane.function.proto.v1 import run_function_pb2 as pb
from crossplane.function.proto.v1beta1 import run_function_pb2 as beta
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as beta_grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from function.engine.wire import encode_field
from function.server.listener import transport
from tests.server.calls import ECHO, echoed, failure, later_step
from tests.server.running import RUN_FUNCTION, eventually, request, running

V1 = "apiextensions.fn.proto.v1.FunctionRunnerService"
V1BETA1 = "apiextensions.fn.proto.v1beta1.FunctionRunnerService"


def test_v1_answers(server):
    rsp = server.run(request(ECHO, {"size": 3}))
    assert (rsp.meta.tag, echoed(rsp)) == ("a-tag", {"size": 3})


def test_v1beta1_gives_the_same_answer(server):
    req = later_step(ECHO, {"size": 3})
    stub = beta_grpc.FunctionRunnerServiceStub(server.channel)
    rsp = stub.RunFunction(beta.RunFunctionRequest.FromString(req.SerializeToString()))
    assert pb.RunFunctionResponse.FromString(rsp.SerializeToString()) == server.run(req)


@pytest.mark.parametrize("service", ["", V1, V1BETA1])
def test_health(server, service):
    reply = health_pb2_grpc.HealthStub(server.channel).Check(health_pb2.HealthCheckRequest(service=service))
    assert reply.status == reply.SERVING


def test_reflection_lists_the_services(server):
    services = ProtoReflectionDescriptorDatabase(server.channel).get_services()
    assert sorted(services) == [V1, V1BETA1, "grpc.health.v1.Health", "grpc.reflection.v1alpha.ServerReflection"]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else "leaf"


def test_resources_nested_64_deep_go_in_and_come_out(server):
    assert echoed(server.run(request(ECHO, nested(64)))) == nested(64)


def struct_bytes(depth):
    """A Struct whose `spec` holds lists in lists, deeper than this process could build or print it."""
    value = b"\x20\x01"  # true
    for _ in range(depth):
        value = encode_field(6, encode_field(1, value))
    return encode_field(1, encode_field(1, b"spec") + encode_field(2, value))


@pytest.mark.parametrize("depth", [2_000, 32_000, 40_000], ids=["past Python", "past a usual stack", "past protobuf"])
@pytest.mark.parametrize("path", [(2, 1, 1), (4,)], ids=["observed XR", "input"])
def test_a_far_deeper_request_gets_a_fatal_result(server, depth, path):
    req = later_step(ECHO)
    deep = struct_bytes(depth)
    for number in reversed(path):
        deep = encode_field(number, deep)
    answer = server.channel.unary_unary(RUN_FUNCTION)(req.SerializeToString() + deep)
    assert "nested" in failure(req, pb.RunFunctionResponse.FromString(answer))


@pytest.mark.parametrize("depth", [32_000, 40_000], ids=["parsed", "too deep to parse"])
def test_a_far_deeper_context_comes_back_unchanged(server, depth):
    context = struct_bytes(depth)
    answer = server.channel.unary_unary(RUN_FUNCTION)(request(ECHO).SerializeToString() + encode_field(5, context))
    assert encode_field(4, context) in answer


@pytest.mark.parametrize("size", [2**20, 20 * 2**20])
def test_an_oversized_request_gets_a_fatal_result(server, size):
    req = later_step(ECHO, {"padding": "x" * size})
    assert failure(req, server.run(req)) == "the request is larger than the limit of 1 MiB (--max-recv-message-size)"


@pytest.mark.parametrize(
    ("data", "code"),
    [(lambda: bytes(65 * 2**20), "RESOURCE_EXHAUSTED"), (lambda: b"\xff not protobuf", "INVALID_ARGUMENT")],
    ids=["too large to read", "no message"],
)
def test_a_request_whose_desired_state_is_unknown_gets_no_response(server, data, code):
    with pytest.raises(grpc.RpcError) as raised:
        server.channel.unary_unary(RUN_FUNCTION)(data())
    assert raised.value.code().name == code


def test_an_empty_request_gets_a_fatal_result(server):
    assert "source" in failure(pb.RunFunctionRequest(), server.run(pb.RunFunctionRequest()))


def test_an_old_connection_is_replaced_and_no_call_fails():
    with running("--max-connection-age=200ms") as server:
        states = []
        server.channel.subscribe(states.append)

        def reconnected_twice():
            assert echoed(server.run(request(ECHO, {"n": 1}))) == {"n": 1}
            return states.count(grpc.ChannelConnectivity.READY) > 2

        eventually(reconnected_twice)
        server.channel.unsubscribe(states.append)


def test_a_call_waits_for_a_thread_when_no_more_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    release = threading.Event()
    with transport._Threads(10) as threads:
        threads.submit(release.wait, 60)
        monkeypatch.setattr(threading.Thread, "start", refuse)
        waiting = threads.submit(lambda: "answered")
        release.set()
        assert waiting.result() == "answered"
