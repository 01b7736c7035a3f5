from grpc_tools import protoc

from tests.programs import ROOT


def test_the_stubs_are_current(tmp_path):
    """If not, run `make generate`."""
    outputs = [f"--python_out={tmp_path}", f"--pyi_out={tmp_path}"]
    assert protoc.main(["protoc", f"-I{ROOT / 'proto'}", *outputs, "function/engine/protocol.proto"]) == 0
    for name in ("function/engine/protocol_pb2.py", "function/engine/protocol_pb2.pyi"):
        assert (ROOT / name).read_text() == (tmp_path / name).read_text()
