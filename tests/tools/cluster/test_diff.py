import pytest

from tests.tools.cluster.objects import config_map, crd, deployment, namespace, resource, service


def test_no_change_and_no_noise_from_defaults_or_others(box):
    objects = [
        deployment("web", container={"resources": {"limits": {"cpu": "1000m"}}}),
        service("web", type="NodePort"),
    ]
    box.apply(objects).ok()
    box.edit(objects[0], {"metadata": {"labels": {"theirs": "x"}}, "spec": {"replicas": 5}})
    box.set_status(objects[0], {"replicas": 5})
    assert tuple(box.diff(objects)) == (0, ["2 unchanged"], [])


def test_creates_changes_and_deletions(box):
    box.apply([config_map("old"), config_map("same"), deployment("web", minReadySeconds=5)]).ok()
    code, lines, errors = box.diff([config_map("new"), config_map("same"), deployment("web", "web:2", paused=True)])
    assert (code, errors) == (1, [])
    assert lines == [
        "+ create ConfigMap NS/new",
        "    + apiVersion: v1",
        "    + data:",
        "    +   key: value",
        "    + kind: ConfigMap",
        "    + metadata:",
        "    +   name: new",
        "    +   namespace: NS",
        "~ change Deployment.apps NS/web",
        "  spec.minReadySeconds",
        "    - 5",
        "  spec.paused",
        "    + true",
        "  spec.template.spec.containers[0].image",
        '    - "web:1"',
        '    + "web:2"',
        "- delete ConfigMap NS/old",
        "1 to create, 1 to change, 1 unchanged, 1 to delete",
    ]


def test_an_invalid_object_is_an_error_and_the_rest_is_still_shown(box):
    box.apply([deployment("web")]).ok()
    moved = deployment("web", selector={"matchLabels": {"app": "other"}})
    code, lines, errors = box.diff([config_map("new"), moved, service("bad", type="Nonsense")])
    assert (code, lines[0], lines[-1]) == (2, "+ create ConfigMap NS/new", "1 to create, 2 failed")
    assert 'spec.type: Unsupported value: "Nonsense"' in errors[0]
    assert "field is immutable" in errors[1]


def test_objects_whose_namespace_or_crd_comes_with_them(box):
    home = f"{box.ns}-new"
    objects = [namespace(home), crd(box.group, "Widget"), config_map("c"), resource(f"{box.group}/v1", "Widget", "w")]
    code, lines, errors = box.diff(objects, "-n", home)
    assert (code, errors) == (1, [])
    assert [line for line in lines if not line.startswith("    +")][2:] == [
        "+ create ConfigMap NS-new/c",
        "  ! not fully checked: Namespace NS-new does not exist yet",
        "+ create Widget.NS.example.org NS-new/w",
        "  ! not checked: its CRD is not applied yet",
        "4 to create",
    ]


def test_an_invalid_object_is_caught_although_its_namespace_is_new(box):
    home = f"{box.ns}-new"
    code, _, errors = box.diff([namespace(home), service("bad", type="Nonsense"), deployment("d", typo=1)], "-n", home)
    assert code == 2
    assert 'Unsupported value: "Nonsense"' in errors[0]
    assert ".spec.typo: field not declared in schema" in errors[1]


@pytest.mark.parametrize(
    ("obj", "error"),
    [
        (config_map("c", {"namespace": "nowhere"}), 'namespaces "nowhere" not found'),
        (resource("nowhere.example.org/v1", "Widget", "w"), "is its CRD installed?"),
    ],
)
def test_a_namespace_or_crd_that_nothing_brings_is_an_error(box, obj, error):
    code, _, (line,) = box.diff([namespace(f"{box.ns}-new"), obj])
    assert code == 2
    assert line.endswith(error)


def test_a_change_that_needs_a_change_of_its_crd(box):
    def objects(*fields):
        schema = {"type": "object", "properties": {field: {"type": "string"} for field in fields}}
        return [
            crd(box.group, "Widget", spec=schema),
            resource(f"{box.group}/v1", "Widget", "w", spec=dict.fromkeys(fields, "x")),
        ]

    box.apply(objects("a")).ok()
    code, lines, _ = box.diff(objects("a", "b"))
    assert (code, lines[-4:]) == (
        1,
        ["  ! not checked: its CRD is not applied yet", "  spec.b", '    + "x"', "2 to change"],
    )


def test_says_whose_field_would_be_taken_over(box):
    box.apply([deployment("web", replicas=2)]).ok()
    box.put(resource("apps/v1", "Deployment", "web", spec={"replicas": 5}), manager="autoscaler")
    assert box.diff([deployment("web", replicas=2)]).lines[1:-1] == [
        '  ! takes over spec.replicas from "autoscaler"',
        "  spec.replicas",
        "    - 5",
        "    + 2",
    ]


def test_says_what_apply_would_refuse(box):
    box.put(config_map("c"))
    note = "  ! apply would be refused: it exists and has no owner; pass --adopt to take it over"
    assert tuple(box.diff([config_map("c")])) == (0, ["= keep ConfigMap NS/c", note, "1 unchanged"], [])


def test_select_narrows_changes_and_deletions(box):
    box.apply([config_map("kept"), config_map("old"), service("old")]).ok()
    objects = [config_map("kept"), service("new")]
    assert box.diff(objects, "--select", "kind == 'ConfigMap'").lines == [
        "- delete ConfigMap NS/old",
        "1 unchanged, 1 to delete",
    ]
    assert tuple(box.diff(objects, "--select", "metadata.name == 'kept'")) == (0, ["1 unchanged"], [])


def test_another_write_during_the_diff_is_no_change(box):
    def meddle(request):
        if request.method == "PATCH":
            box.edit(config_map("c"), {"metadata": {"labels": {"theirs": "x"}}})

    box.apply([config_map("c")]).ok()
    box.proxy.disturb = meddle
    assert tuple(box.diff([config_map("c")])) == (0, ["1 unchanged"], [])


def test_text_cannot_steer_the_terminal(box):
    box.apply([config_map("a", text="x")]).ok()
    result = box.diff([config_map(name, text="\x1b[2J\x9b[bold]") for name in "ab"])
    assert result.out.count("[bold]") == 2
    assert result.out.replace("\n", "").isprintable()
