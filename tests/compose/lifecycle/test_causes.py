from function.compose.lifecycle.causes import why_not_ready, without_volatile_parts
from tests.compose.steps import HEALTHY, THING, table


def saying(*conditions):
    names = ("type", "status", "reason", "message")
    return THING | {"status": {"conditions": [dict(zip(names, each, strict=False)) for each in conditions]}}


@table(
    "resource, cause",
    {
        "absent": (None, "it does not exist yet"),
        "deleted": (THING | {"metadata": {"deletionTimestamp": "now"}}, "it is being deleted"),
        "new": (THING, "it has no status yet"),
        "silent": (THING | {"status": {"id": 1}}, "it has no Ready condition"),
        "an error comes before Creating": (
            saying(("Ready", "False", "Creating"), ("Synced", "False", "ReconcileError", "over quota")),
            "Synced is False (ReconcileError): over quota",
        ),
        "creating": (saying(("Synced", "True"), ("Ready", "False", "Creating")), "Ready is False (Creating)"),
        "stale": (
            THING | {"metadata": {"generation": 2}, "status": {"observedGeneration": 1}},
            "its controller has not seen its latest spec",
        ),
        "claim": (
            {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Pending"}},
            "its phase is Pending",
        ),
        "balancer": ({"apiVersion": "v1", "kind": "Service", "spec": {"type": "LoadBalancer"}}, "it has no address"),
        "marked": (THING | HEALTHY, "it is healthy, but the pipeline does not mark it ready"),
    },
)
def test_the_cause(resource, cause):
    assert str(why_not_ready(resource)) == cause


def test_an_expression_that_judged_it_is_named():
    assert str(why_not_ready(THING | HEALTHY, "status.id")) == "ready-when does not hold: status.id"


@table(
    "one, other",
    {
        "aws": ("403, RequestID: 9XK2M, HostID: a+b/c=, denied", "403, RequestID: 1QQ7Z, HostID: zz/y=, denied"),
        "uuid": ("op 123e4567-e89b-12d3-a456-426614174000 failed", "op 00000000-e89b-12d3-a456-42661417ffff failed"),
        "time": ("at 2026-01-01T00:00:00Z after 1m2.5s", "at 2026-01-02T10:00:01.5+01:00 after 300ms"),
        "port": ("read tcp 10.0.0.1:51234->10.0.0.2:443", "read tcp 10.0.0.1:40000->10.0.0.2:443"),
        "count": ("attempt 3 failed", "attempt 14\nfailed"),
    },
)
def test_another_attempt_gives_the_same_text(one, other):
    assert without_volatile_parts(one) == without_volatile_parts(other)


def test_what_names_the_cause_stays():
    message = "subnet-0a1b2c3d4e5f60718 in k8s 1.31 has no db.t3.micro: status 400, port 10.0.0.2:5432"
    assert without_volatile_parts(message) == message
