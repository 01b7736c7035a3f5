from tests.cases import assert_same
from tests.compose.steps import failure, step, table, thing

NODE_PORTS = "spec[*].nodePort"


def port(name=None, port=None, node=None):
    return {field: value for field, value in {"name": name, "port": port, "nodePort": node}.items() if value}


@table(
    "paths, desired, observed, kept",
    {
        "a value": ("spec.a", {"a": 1, "b": 1}, {"a": 2, "b": 2}, {"a": 2, "b": 1}),
        "falsy values": ("spec.a, spec.b", {"a": 1, "b": True}, {"a": 0, "b": False}, {"a": 0, "b": False}),
        "a whole map": ("spec", {"a": 1}, {"b": 2}, {"b": 2}),
        "no value yet": ("spec.a, spec.b.c, spec.d[*].e, spec.f[0]", {"a": 1}, {"a": None, "b": 1}, {"a": 1}),
        "parents are made": ("spec.a[b.c/d]", {}, {"a": {"b.c/d": 1, "e": 2}}, {"a": {"b.c/d": 1}}),
        "an index": ("spec[1].a", [{}, {}], [{"a": 1}, {"a": 2}], [{}, {"a": 2}]),
        "a whole entry is added": ("spec.ips[0]", {}, {"ips": ["a", "b"]}, {"ips": ["a"]}),
        "a part of one is not": ("spec[1].a", [{}], [{}, {"a": 2}], [{}]),
        "by name": (
            NODE_PORTS,
            [port("a", 1), port("b", 2)],
            [port("b", 1, 31), port("a", 2, 32)],
            [port("a", 1, 32), port("b", 2, 31)],
        ),
        "by port": (
            NODE_PORTS,
            [port(None, 1), port("renamed", 2)],
            [port("b", 2, 32), port(None, 1, 31)],
            [port(None, 1, 31), port("renamed", 2, 32)],
        ),
        "by position": (NODE_PORTS, [{}, {}, {}], [port(node=31), port(node=32)], [port(node=31), port(node=32), {}]),
        "a new entry takes nothing": (NODE_PORTS, [port("new", 9)], [port("old", 1, 31)], [port("new", 9)]),
        "an entry is paired once": (
            NODE_PORTS,
            [port("udp", 53), port("tcp", 53)],
            [port("tcp", 53, 31)],
            [port("udp", 53), port("tcp", 53, 31)],
        ),
        "nested lists": (
            "spec[*].env[*].value",
            [{"name": "a", "env": [{"name": "x"}]}],
            [{"name": "sidecar"}, {"name": "a", "env": [{"name": "y", "value": 1}, {"name": "x", "value": 2}]}],
            [{"name": "a", "env": [{"name": "x", "value": 2}]}],
        ),
    },
)
def test_keep(paths, desired, observed, kept):
    answer = step([thing("a", {"spec": desired}, keep=paths)], observed={"a": {"spec": observed}})
    assert_same(answer, {"resources": {"a": thing("a", {"spec": kept})}})


def test_the_first_value_is_the_programs():
    assert step([thing("a", {"spec": 1}, keep="spec")]) == {"resources": {"a": thing("a", {"spec": 1})}}


def test_a_patch_can_keep_a_field_without_a_conflict():
    spec = {"target": "PatchDesired", "overwrite": False}
    answer = step([thing("a", keep="spec")], spec, desired={"a": {"spec": 1}}, observed={"a": {"spec": 2}})
    assert answer == {"resources": {"a": {"spec": 2}}}


@table(
    "paths, message",
    {
        "syntax": (
            "spec..a",
            '"spec..a" cannot be read from "..a" on; '
            "write field paths like spec.replicas, metadata.labels[a.b/c], spec.ports[*].nodePort",
        ),
        "through a scalar": ("kind.a", "kind.a: kind is a string, not a map"),
        "every entry of a map": ("metadata[*]", "metadata[*]: metadata is a map, not a list"),
        "an index first": ("[0]", "[0]: the resource is a map, not a list"),
    },
)
def test_a_bad_path_is_fatal_before_the_resource_exists(paths, message):
    assert failure([thing("a", keep=paths)]) == f'resource "a": annotation krm.kcl.dev/keep: {message}'
