from hashlib import sha256

from tests.compose.steps import NEEDS_VPC, failure, step, table, thing

DATA = {"data": {"a": 1, "b": [True, None]}}
# Pinned: another checksum for the same content would roll every user's pods.
CHECKSUM = sha256(b'[{"apiVersion":"test/v1","data":{"a":1.0,"b":[true,null]},"kind":"Thing"}]').hexdigest()
STAMPED = {"metadata": {"annotations": {"krm.kcl.dev/checksum": CHECKSUM}}}


def web(keys="config"):
    return thing("web", {"kind": "Deployment"}, restart_on=keys)


def wrapped(manifest):
    return {"kind": "Object", "spec": {"forProvider": {"manifest": manifest}}}


def checksum(items, **state):
    template = step(items, **state)["resources"]["web"]["spec"]["template"]
    return template["metadata"]["annotations"]["krm.kcl.dev/checksum"]


@table(
    "workload, stamped",
    {
        "Deployment": ({"kind": "Deployment"}, {"spec": {"template": STAMPED}}),
        "CronJob": ({"kind": "CronJob"}, {"spec": {"jobTemplate": {"spec": {"template": STAMPED}}}}),
        "any kind with a template": ({"spec": {"template": {"a": 1}}}, {"spec": {"template": {"a": 1} | STAMPED}}),
        "an Object": (wrapped({"kind": "Job"}), wrapped({"kind": "Job", "spec": {"template": STAMPED}})),
    },
)
def test_where_the_checksum_goes(workload, stamped):
    answer = step([thing("web", workload, restart_on="config"), thing("config", DATA)])
    assert answer == {"resources": {"web": thing("web", workload | stamped), "config": thing("config", DATA)}}


@table(
    "items, state",
    {
        "metadata": ([thing("other", DATA, composition_resource_name="config", note="a")], {}),
        "the order of keys": ([thing("config", {"data": {"b": [True, None], "a": 1.0}})], {}),
        "the step that made it": ([], {"desired": {"config": thing("config", DATA)}}),
        "a wrapper": ([thing("config", wrapped(thing("inner", DATA)))], {}),
        "being held back": ([thing("config", DATA, depends_on="web")], {}),
        "a value that keep overrides": ([thing("config", {"data": 9}, keep="data")], {"observed": {"config": DATA}}),
    },
)
def test_what_does_not_roll_pods(items, state):
    assert checksum([web(), *items], **state) == CHECKSUM


def test_only_content_rolls_pods():
    def of(keys, a, b):
        return checksum([web(keys), thing("a", {"data": a}), thing("b", {"data": b})])

    assert of("a, b", 1, 2) == of("b,a,a", 1, 2)
    assert len({of("a,b", 1, 2), of("a,b", 2, 1), of("a,b", True, 2), of("a,b", "1", 2), of("a", 1, 2)}) == 5


def test_the_order_of_workloads_does_not_matter():
    items = [web("worker"), thing("worker", {"kind": "Job"}, restart_on="config"), thing("config")]
    assert checksum(items) == checksum(items[::-1])


def test_a_key_that_may_come_later_is_left_out():
    items = [web("config, late"), thing("config", DATA)]
    assert checksum(items, context={"krm.kcl.dev/held-back": ["late"]}) == checksum([*items, NEEDS_VPC]) == CHECKSUM


def test_no_keys_give_no_checksum():
    assert step([web("")]) == {"resources": {"web": thing("web", {"kind": "Deployment"})}}


@table(
    "item, message",
    {
        "an unknown key": (web("confg"), 'no desired resource has the key "confg"; the nearest is "config"'),
        "no workload": (thing("web", restart_on="config"), "this Thing has no pod template at spec.template"),
        "a broken template": (web() | {"spec": {"template": 1}}, "spec.template: cannot set a map over a number"),
    },
)
def test_faults(item, message):
    assert failure([item, thing("config")]) == f'resource "web": annotation krm.kcl.dev/restart-on: {message}'
