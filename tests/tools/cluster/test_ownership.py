import pytest

from tests.tools.cluster.objects import config_map, deployment, namespace, owned_by
from tests.tools.cluster.sandbox import INVENTORY, OWNER

UNOWNED = "it exists and has no owner; pass --adopt to take it over"
THING = config_map("thing")


def by_another_owner(box):
    box.apply([THING], owner="other").ok()


def by_a_namesake_in_another_namespace(box):
    box.put(namespace(f"{box.ns}-other"))
    box.apply([config_map("thing", {"namespace": box.ns})], "-n", f"{box.ns}-other").ok()


def by_a_controller(box):
    box.put(config_map("thing", owned_by(box.put(deployment("boss")))))


def by_us_and_then_by_a_controller(box):
    box.apply([THING]).ok()
    box.edit(THING, {"metadata": owned_by(box.put(deployment("boss")))})


def by_an_owner_reference(box):
    box.put(config_map("thing", owned_by(box.put(deployment("boss")), controller=False)))


@pytest.mark.parametrize("command", ["apply", "delete"])
@pytest.mark.parametrize(
    ("own", "reason"),
    [
        (by_another_owner, "it belongs to the owner NS/other, not to NS/app"),
        (by_a_namesake_in_another_namespace, "it belongs to the owner NS-other/app, not to NS/app"),
        (by_a_controller, "it belongs to its controller, Deployment boss"),
        (by_us_and_then_by_a_controller, "it belongs to its controller, Deployment boss"),
        (by_an_owner_reference, "it belongs to Deployment boss"),
    ],
)
def test_what_is_another_s_is_refused_even_with_adopt(box, command, own, reason):
    own(box)
    before, names = box.get(THING), box.names()
    result = getattr(box, command)([config_map("thing", key="new")], "--adopt")
    assert tuple(result) == (2, ["1 failed"], [f"Error: ConfigMap NS/thing: refused: {reason}"])
    assert (box.get(THING), box.names()) == (before, names)


@pytest.mark.parametrize(("command", "line"), [("apply", "changed (adopted)"), ("delete", "deleted")])
def test_what_has_no_owner_needs_adopt(box, command, line):
    before = box.put(THING)
    assert getattr(box, command)([THING]).err == f"Error: ConfigMap NS/thing: refused: {UNOWNED}\n"
    assert box.get(THING) == before
    assert getattr(box, command)([THING], "--adopt").ok().lines[0] == f"ConfigMap NS/thing {line}"
    assert box.exists(THING) == (command == "apply")


@pytest.mark.parametrize("how", ["applied", "created"])
def test_after_adopting_our_fields_can_go_and_theirs_stay(box, how):
    def objects(env, **data):
        return [config_map("c", **data), deployment("web", container={"env": [{"name": name} for name in env]})]

    for obj in objects("AB", ours="1", dropped="2", theirs="3"):
        if how == "applied":
            box.put(obj)
        else:
            box.server.http.post(box.path(obj).rpartition("/")[0], json=obj).raise_for_status()
    box.apply(objects("AB", ours="1", dropped="2"), "--adopt").ok()
    box.apply(objects("A", ours="1")).ok()
    assert box.get(config_map("c"))["data"] == {"ours": "1", "theirs": "3"}
    assert box.get(deployment("web"))["spec"]["template"]["spec"]["containers"][0]["env"] == [{"name": "A"}]


def test_a_copy_of_our_marks_is_not_ours(box):
    box.apply([config_map("original")]).ok()
    box.put(config_map("thing", {"annotations": box.get(config_map("original"))["metadata"]["annotations"]}))
    assert UNOWNED in box.apply([config_map("original"), THING]).err


def test_a_controller_reference_in_our_own_manifest_is_no_other_owner(box):
    ours = config_map("thing", owned_by(box.put(deployment("boss"))))
    box.apply([ours]).ok()
    assert box.apply([ours]).ok().lines[-1] == "1 unchanged"
    assert box.delete([ours]).ok().lines[-1] == "1 deleted"


def test_apply_refuses_what_is_being_deleted(box):
    held = config_map("thing", {"finalizers": ["example.org/hold"]})
    box.apply([held]).ok()
    box.remove(held)
    refusal = "Error: ConfigMap NS/thing: refused: it is being deleted; apply again when it is gone"
    assert tuple(box.apply([held], "--adopt")) == (2, ["1 failed"], [refusal])
    assert box.proxy.writes() == []


def test_an_inventory_cannot_be_adopted(box):
    box.apply([THING]).ok()
    assert "refused: it is an owner's inventory" in box.delete([config_map(INVENTORY)], "--adopt", owner="other").err


def test_removing_the_mark_hands_an_object_over(box):
    box.apply([THING, config_map("kept")]).ok()
    box.edit(THING, {"metadata": {"annotations": {OWNER: None}}})
    box.apply([THING], "--adopt", owner="other").ok()
    assert box.prune([config_map("kept")]).ok().lines[-1] == "1 unchanged"
    assert box.exists(THING)


@pytest.mark.parametrize("command", ["apply", "delete"])
def test_an_object_replaced_at_the_last_moment_is_left_alone(box, command):
    def replace(request):
        if request.is_write and request.path.endswith("/thing"):
            box.remove(THING)
            box.put(config_map("thing", key="theirs"))

    box.apply([THING]).ok()
    box.proxy.disturb = replace
    assert getattr(box, command)([config_map("thing", key="ours")]).code == 2
    assert box.get(THING)["data"] == {"key": "theirs"}
