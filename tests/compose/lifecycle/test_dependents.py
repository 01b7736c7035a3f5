from function.objects.values import merged
from tests.compose.lifecycle.test_moves import keyed
from tests.compose.lifecycle.test_replace import AUTO, having
from tests.compose.steps import HEALTHY, NEEDS_VPC, THING, VPC_REQUIREMENT, failure, step, table, thing

ALWAYS = {"policy": {"resolve": "Always"}}
SELECTOR = {"matchControllerRef": True}
REF = {"name": "net"}
RESOLVED = {"vpcIdRef": REF, "vpcId": "vpc-1"}
EXTERNAL_NAME = "crossplane.io/external-name"


def managed(name, parameters, **annotations):
    return thing(name, {"spec": {"forProvider": parameters}}, **annotations)


def known_as(resource, external_name):
    return merged(resource, {"metadata": {"annotations": {EXTERNAL_NAME: external_name}}})


OLD = known_as(managed("net", {"cidr": "a"}), "vpc-1")
NEW = managed("net", {"cidr": "b"}, replace_on="spec.forProvider.cidr")


def replacing(desired, live, *more, old=OLD, **observed):
    """Return the arguments of a step that replaces `net`, given the parameters of `subnet`."""
    items = [NEW, *more, *([] if desired is None else [managed("subnet", desired)])]
    return {"items": items, "observed": {"net": old, "subnet": managed("subnet", live)} | observed}


@table(
    "desired, live, path, field",
    {
        "a reference": ({"vpcIdRef": REF}, RESOLVED, "vpcIdRef", "vpcIdRef"),
        "a selector": (
            {"vpcIdSelector": SELECTOR},
            RESOLVED | {"vpcIdSelector": SELECTOR},
            "vpcIdRef",
            "vpcIdSelector",
        ),
        "a selector alone": (
            {"vpcIdSelector": SELECTOR},
            {"vpcIdSelector": SELECTOR, "vpcId": "vpc-1"},
            "vpcIdSelector",
            "vpcIdSelector",
        ),
        "a list": (
            {"vpcIdRefs": [{"name": "other"}, REF]},
            {"vpcIdRefs": [{"name": "other"}, REF], "vpcIds": ["vpc-0", "vpc-1"]},
            "vpcIdRefs",
            "vpcIdRefs",
        ),
        "a value under another name": ({"netRefs": [REF]}, {"netRefs": [REF], "ids": ["vpc-1"]}, "netRefs", "netRefs"),
        "in a block": ({"a": [{"vpcIdRef": REF}]}, {"a": [RESOLVED]}, "a[0].vpcIdRef", "vpcIdRef"),
        "a reference that is no longer given": ({}, RESOLVED, "vpcIdRef", "vpcIdRef"),
        "the selector's policy counts": (
            {"vpcIdRef": REF | ALWAYS, "vpcIdSelector": SELECTOR},
            RESOLVED,
            "vpcIdRef",
            "vpcIdSelector",
        ),
    },
)
def test_a_dependent_that_would_keep_the_old_id(desired, live, path, field):
    assert failure(**replacing(desired, live)) == (
        f'resource "net": annotation krm.kcl.dev/replace-on: it cannot be replaced: "subnet" resolved '
        f"spec.forProvider.{path} to it and would keep the deleted one's id, so give its {field} policy.resolve: Always"
    )


ROLE = known_as(thing("net", {"kind": "Role"}), "role-1")


@table(
    "arguments",
    {
        "a reference that follows": replacing({"vpcIdRef": REF | ALWAYS}, RESOLVED),
        "a selector that follows": replacing({"vpcIdSelector": SELECTOR | ALWAYS}, RESOLVED),
        "a list that follows": replacing({"vpcIdRefs": [REF | ALWAYS]}, {"vpcIdRefs": [REF], "vpcIds": ["vpc-1"]}),
        "a later step's, which follows": replacing(None, RESOLVED | {"vpcIdRef": REF | ALWAYS}),
        "the program gives the id": replacing({"vpcId": "vpc-1"}, RESOLVED),
        "the block is dropped": replacing({}, {"a": [RESOLVED]}),
        "the external name stays": replacing({}, {"bucketRef": REF, "bucket": "net"}, old=known_as(OLD, "net")),
        "another resource": replacing({}, {"vpcIdRef": {"name": "other"}, "vpcId": "vpc-2"}),
        "another kind of that name": replacing({}, {"roleRef": REF, "role": "role-1"}, role=ROLE),
        "another namespace": replacing({}, RESOLVED, old=merged(OLD, {"metadata": {"namespace": "a"}})),
        "a Secret of that name": replacing({}, {"passwordSecretRef": REF | {"key": "a"}, "envSecretRef": REF}),
        "a selector that has found nothing": replacing({}, {"vpcIdSelector": SELECTOR}),
    },
)
def test_what_does_not_stop_a_replacement(arguments):
    assert "is being replaced" in step(**arguments)["results"][0]


def test_a_dependent_of_a_later_step_must_follow_beforehand():
    assert failure(**replacing(None, RESOLVED)).endswith("Always, and let that be applied before this change")


def test_the_refusal_waits_for_requirements():
    assert step(**replacing({}, RESOLVED, NEEDS_VPC))["requirements"] == VPC_REQUIREMENT


def test_an_object_whose_finalizer_would_stop_the_deletion():
    old = merged(OLD, {"metadata": {"finalizers": ["kubernetes.crossplane.io/referred-by-object-7"]}})
    user = THING | {"metadata": {"uid": "7"}} | HEALTHY
    assert '"user" keeps it from being deleted' in failure([NEW], observed={"net": old, "user": user})


def network(cidr, reference, *, fixed_name="", **annotations):
    """A program whose `net` is created first, under a name that Crossplane chooses."""

    def items(req):
        net = keyed("net", {"spec": {"forProvider": {"cidr": cidr}}}, replace_on="spec.forProvider.cidr")
        if "net" not in req.observed.resources:
            return [net]
        name = fixed_name or req.observed.resources["net"].resource["metadata"]["name"]
        return [net, managed("subnet", {"vpcIdRef": {"name": name} | reference}, **annotations)]

    return items, AUTO


def names(cluster):
    """Return the name of the one network, and the one that the subnet refers to."""
    [net] = cluster.living().keys() - {"subnet"}
    return net, cluster.living()["subnet"]["spec"]["forProvider"]["vpcIdRef"]["name"]


@table(
    "reference, annotations",
    {"resolved always": (ALWAYS, {}), "replaced too": ({}, {"replace_on": "spec.forProvider.vpcIdRef.name"})},
)
def test_a_dependent_follows_to_the_new_name(reference, annotations):
    cluster = having()
    cluster.settle(network("a", reference, **annotations))
    old, _ = names(cluster)
    cluster.settle(network("b", reference, **annotations))
    new, referred = names(cluster)
    assert referred == new != old


def test_the_old_one_stays_while_a_dependent_names_it():
    cluster = having()
    cluster.settle(network("a", ALWAYS))
    old, _ = names(cluster)
    steps = network("b", ALWAYS, fixed_name=old)
    cluster.reconcile(steps)
    cluster.make_ready()
    assert cluster.failure(steps).endswith(f'still names "{old}", so take the name from ocds')
