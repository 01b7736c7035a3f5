"""Promise 2: an adoption or a handover that a release began goes on in every later one. Never edit these texts."""

import json

import pytest

from tests.cases import XR_TYPE, request
from tests.compose.steps import answer, thing

ADOPTION, HANDOVER, NAME = "krm.kcl.dev/adoption", "krm.kcl.dev/handover", "crossplane.io/external-name"
SOURCE = '"source": {"apiVersion": "old/v1", "kind": "Thing", "name": "was", "namespace": "n", "uid": "1"}'
LOOKING = f'{{"externalName": "db-1", {SOURCE}, "stage": "looking"}}'
ITEM = thing("db", {"spec": {"forProvider": {}}})


def desired(items, live=None, orders=None):
    req = request({"source": "unused"}, observed={"db": live} if live else {})
    if orders:
        req.observed.composite.resource.update(XR_TYPE | {"metadata": {"annotations": {HANDOVER: orders}}})
    resources = answer(req, items).desired.resources
    return resources["db"].resource if "db" in resources else None


@pytest.mark.parametrize(
    "record, observes",
    [
        (LOOKING, True),
        (f'{{"externalName": "db-1", {SOURCE}, "stage": "found", "standIn": true}}', True),
        (f'{{"externalName": "db-1", {SOURCE}, "stage": "done"}}', False),
    ],
)
def test_an_object_that_takes_over_keeps_its_name_and_its_stage(record, observes):
    db = desired([ITEM], ITEM | {"metadata": {"name": "db", "annotations": {ADOPTION: record, NAME: "db-1"}}})
    notes = db["metadata"]["annotations"]
    assert (notes[NAME], json.loads(notes[ADOPTION])) == ("db-1", json.loads(record))
    assert ("managementPolicies" in db["spec"]) == observes


def test_a_nested_xr_receives():
    db = desired([ITEM], orders=f'{{"db": {{"adoption": {LOOKING}, "from": "store", "stage": "pending"}}}}')
    assert (db["metadata"]["annotations"][NAME], list(db["spec"]["managementPolicies"])) == ("db-1", ["Observe"])


def test_a_nested_xr_gives():
    old = ITEM | {"apiVersion": "old/v1", "metadata": {"name": "was", "namespace": "n", "uid": "1"}}
    orders = f'{{"db": {{"adoption": {LOOKING}, "stage": "STAGE", "to": "store"}}}}'
    assert "managementPolicies" not in desired([], old, orders.replace("STAGE", "pending"))["spec"]
    assert "Delete" not in list(desired([], old, orders.replace("STAGE", "released"))["spec"]["managementPolicies"])
    assert desired([ITEM], None, '{"db": {"stage": "done", "to": "store"}}') is None
